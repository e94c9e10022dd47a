//! Compiles nothing, since the program compiles its kernel when it runs.

fn main() {
    // `include_dir!` cannot tell Cargo what it reads.
    println!("cargo::rerun-if-changed=kernels");
}
