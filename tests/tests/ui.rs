//! Pins what rustc says of wrong declarations. `TRYBUILD=overwrite` updates the expected text.

#[test]
#[cfg_attr(not(feature = "slow"), ignore = "slow")]
fn wrong_declarations_do_not_compile() {
    // The cases inherit this package's kernels through the variable that its build script set.
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
