fn main() {
    // `include_dir!` cannot tell Cargo what it reads.
    println!("cargo::rerun-if-changed=kernels");
}
