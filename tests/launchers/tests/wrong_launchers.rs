//! Pins what rustc says of wrong declarations. `TRYBUILD=overwrite` updates the expected text.

#[test]
fn wrong_declarations_do_not_compile() {
    // The cases inherit this package's launchers through the variable that its build script set.
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
