//! Compiles a template for a size and a type that are known only at run time.
//!
//! Run it as `specialize [count] [f32|i64]`.

use ptx_runtime::{
    AnyBits, Device, Error, Launch,
    rtc::{Sources, Specialization},
};

/// The sources are in the program, so it needs none of these files when it runs.
static KERNELS: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/kernels");

const THREADS: u32 = 32;
const DEFAULT_COUNT: usize = 8;

fn main() -> Result<(), Error> {
    let mut arguments = std::env::args().skip(1);
    let count = arguments.next().and_then(|count| count.parse().ok());
    let count = count.unwrap_or(DEFAULT_COUNT);
    match arguments.next().as_deref() {
        Some("i64") => triple::<i64>("long long", count),
        _ => triple::<f32>("float", count),
    }
}

/// Has each thread multiply `count` elements by three. `cpp_type` is what C++ calls `T`.
fn triple<T: AnyBits + From<u8> + PartialEq>(cpp_type: &str, count: usize) -> Result<(), Error> {
    let context = match ptx_runtime::context(0) {
        Ok(context) => context,
        Err(reason) => {
            println!("this needs a GPU: {reason}");
            return Ok(());
        }
    };

    let sources = Sources::from_dir(&KERNELS)?;
    let instance = format!("scale<{cpp_type}, {count}>");
    let arch = Device::of(&context)?.arch();
    // The tuple is the kernel's signature. It is an error if the C++ has another.
    let specialization = Specialization::new(&sources, "scale.cu", &instance);
    let scale = specialization.compile::<(T, &mut [T])>(arch)?;

    let stream = context.default_stream();
    let sevens = vec![T::from(7); THREADS as usize * count];
    let mut values = stream.clone_htod(&sevens)?;
    // SAFETY: the buffer has `count` elements for each thread.
    unsafe { scale.launch(&stream, Launch::new(1, THREADS), (T::from(3), &mut values))? };

    let results = stream.clone_dtoh(&values)?;
    assert!(results.iter().all(|value| *value == T::from(21)));
    println!("`{instance}` is right on the GPU");
    Ok(())
}
