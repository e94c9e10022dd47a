//! The tests run build scripts of their own, which need to be told the target.

fn main() {
    let target = std::env::var("TARGET").unwrap();
    println!("cargo::rustc-env=TARGET={target}");
}
