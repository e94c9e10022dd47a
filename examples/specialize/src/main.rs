//! Compiles a template for a size and a type that are known only at run time: `specialize [count] [f32|i64]`.

use ptx_runtime::{
    AnyBits, Device, Error, Launch,
    rtc::{Sources, Specialization},
};

static KERNELS: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/kernels");

fn triple<T: AnyBits + From<u8> + PartialEq>(cpp_type: &str, count: usize) -> Result<(), Error> {
    let Ok(context) =
        ptx_runtime::context(0).inspect_err(|reason| println!("this needs a GPU: {reason}"))
    else {
        return Ok(());
    };
    let (sources, instance) = (
        Sources::from_dir(&KERNELS)?,
        format!("scale<{cpp_type}, {count}>"),
    );
    let scale = Specialization::new(&sources, "scale.cu", &instance)
        .compile::<(T, &mut [T])>(Device::of(&context)?.arch())?;

    let stream = context.default_stream();
    let mut values = stream.clone_htod(&vec![T::from(7); 32 * count])?;
    // SAFETY: each of the 32 threads has `count` elements.
    unsafe { scale.launch(&stream, Launch::new(1, 32), (T::from(3), &mut values))? };
    assert!(
        stream
            .clone_dtoh(&values)?
            .iter()
            .all(|value| *value == T::from(21))
    );
    println!("`{instance}` is right on the GPU");
    Ok(())
}

fn main() -> Result<(), Error> {
    let count = std::env::args()
        .nth(1)
        .and_then(|count| count.parse().ok())
        .unwrap_or(8);
    match std::env::args().nth(2).as_deref() {
        Some("i64") => triple::<i64>("long long", count),
        _ => triple::<f32>("float", count),
    }
}
