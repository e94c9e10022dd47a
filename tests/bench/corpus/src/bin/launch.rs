//! Times warm and first launches beside the bare driver and cudarc.

use corpus::{in_new_process, medians, quantized, seconds, timed};
use cudarc::driver::{CudaStream, DevicePtr, LaunchConfig, PushKernelArg, sys};
use ptx_manifest::readers::fatbin;
use ptx_runtime::{Code, DeviceAddr, Launch, dynamic, lend};
use std::{ffi::c_void, ptr::null_mut, sync::Arc};

const BATCH: usize = 200;

fn image(module: &ptx_runtime::Module, code: Code) -> Vec<u8> {
    let images = fatbin::read(module.as_bytes()).unwrap().images;
    images
        .iter()
        .find(|image| image.target.code() == code)
        .unwrap()
        .unpack()
        .unwrap()
        .unwrap()
        .into_owned()
}

unsafe fn raw_launch(
    function: sys::CUfunction,
    stream: &CudaStream,
    arguments: &mut [*mut c_void],
) {
    unsafe {
        sys::cuLaunchKernel(
            function,
            1,
            1,
            1,
            32,
            1,
            1,
            0,
            stream.cu_stream(),
            arguments.as_mut_ptr(),
            null_mut(),
        )
        .result()
        .unwrap()
    };
}

/// The seconds for each launch of a batch: raw, by cudarc, ours, ours with lent buffers, and by a run-time handle.
fn batches(stream: &Arc<CudaStream>) -> impl FnMut(usize) -> f64 {
    let (x, mut y) = (
        stream.alloc_zeros::<f32>(32).unwrap(),
        stream.alloc_zeros::<f32>(32).unwrap(),
    );
    let (context, launch, bytes) = (
        stream.context(),
        Launch::for_len(32).block(32),
        image(timed::SAXPY.module(), Code::Machine),
    );
    let theirs = context
        .load_module(cudarc::nvrtc::Ptx::from_binary(bytes.clone()))
        .unwrap()
        .load_function("saxpy")
        .unwrap();
    let module = dynamic::Module::builder("timed")
        .image(dynamic::Image::from_cubin(&bytes).unwrap())
        .build()
        .unwrap();
    let held = module
        .kernel::<(f32, &[f32], &mut [f32], u32)>("saxpy")
        .unwrap();
    let function = timed::SAXPY.cu_function(context).unwrap();
    let (mut a, mut from, mut to, mut n) =
        (2f32, x.device_ptr(stream).0, y.device_ptr(stream).0, 32u32);
    let config = LaunchConfig {
        grid_dim: (1, 1, 1),
        block_dim: (32, 1, 1),
        shared_mem_bytes: 0,
    };
    move |contender| {
        stream.synchronize().unwrap();
        let repeat = |launch: &mut dyn FnMut()| (0..BATCH).for_each(|_| launch());
        let time = seconds(|| unsafe {
            match contender {
                0 => repeat(&mut || {
                    raw_launch(
                        function,
                        stream,
                        &mut [
                            (&raw mut a).cast(),
                            (&raw mut from).cast(),
                            (&raw mut to).cast(),
                            (&raw mut n).cast(),
                        ],
                    )
                }),
                1 => repeat(&mut || {
                    _ = stream
                        .launch_builder(&theirs)
                        .arg(&a)
                        .arg(&x)
                        .arg(&mut y)
                        .arg(&n)
                        .launch(config)
                        .unwrap()
                }),
                2 => repeat(&mut || timed::saxpy(stream, launch, a, &x, &mut y, n).unwrap()),
                3 => lend(stream, (&x, &mut y), |(x, mut y)| {
                    repeat(&mut || timed::saxpy(stream, launch, a, &x, &mut y, n).unwrap())
                })
                .unwrap(),
                _ => repeat(&mut || held.launch(stream, launch, (a, &x, &mut y, n)).unwrap()),
            }
        });
        time / BATCH as f64
    }
}

fn warm() {
    let context = ptx_runtime::context(0).unwrap();
    println!(
        "{}\n\n| µs a launch | raw | cudarc | ptx | ptx, lent | run-time handle |\n|---|---|---|---|---|---|",
        ptx_runtime::Device::of(&context).unwrap()
    );
    let show = |name, times: Vec<f64>| {
        println!(
            "| {name} |{}",
            String::from_iter(times.iter().map(|time| format!(
                " {:.3} ({:.3}×) |",
                time * 1e6,
                time / times[0]
            )))
        );
    };
    show(
        "default stream",
        medians(501, 5, batches(&context.default_stream())),
    );
    show(
        "created stream",
        medians(501, 5, batches(&context.new_stream().unwrap())),
    );

    let (start, streams) = (
        std::sync::Barrier::new(8),
        Vec::from_iter((0..8).map(|_| context.new_stream().unwrap())),
    );
    let each = |stream| {
        let mut batch = batches(stream);
        medians(101, 5, |contender| (start.wait(), batch(contender)).1)
    };
    let threads = std::thread::scope(|scope| {
        Vec::from_iter(
            Vec::from_iter(streams.iter().map(|stream| scope.spawn(|| each(stream))))
                .into_iter()
                .map(|thread| thread.join().unwrap()),
        )
    });
    show(
        "eight threads",
        (0..5)
            .map(|contender| threads.iter().map(|times| times[contender]).sum::<f64>() / 8.0)
            .collect(),
    );
}

/// Loads `quantized` and launches one of its kernels with no elements, in a context that is ready.
fn first(how: &str) -> f64 {
    let (stream, kernel) = (
        ptx_runtime::context(0).unwrap().default_stream(),
        quantized::DEQUANTIZE_BLOCK_Q4_0_F32,
    );
    let ptx = if how == "ptx" {
        [image(kernel.module(), Code::Ptx), vec![0]].concat()
    } else {
        Vec::new()
    };
    let (data, mut out) = (
        stream.alloc_zeros::<u8>(1024).unwrap(),
        stream.alloc_zeros::<f32>(1024).unwrap(),
    );
    let (mut from, mut to, mut count) = (
        DeviceAddr::of(&data, &stream),
        DeviceAddr::of(&out, &stream),
        0,
    );
    let arguments = &mut [
        (&raw mut from).cast(),
        (&raw mut to).cast(),
        (&raw mut count).cast(),
    ];
    let (mut library, mut handle, mut module, mut function, name) = (
        null_mut(),
        null_mut(),
        null_mut(),
        null_mut(),
        c"dequantize_block_q4_0_f32".as_ptr(),
    );
    stream.synchronize().unwrap();
    seconds(|| unsafe {
        if how == "ours" {
            kernel
                .launch(&stream, Launch::new(1, 32), (&data, &mut out, count))
                .unwrap();
        } else if how == "bare" {
            let (bytes, mut option) = (
                kernel.module().as_bytes().as_ptr().cast(),
                sys::CUlibraryOption::CU_LIBRARY_BINARY_IS_PRESERVED,
            );
            sys::cuLibraryLoadData(
                &mut library,
                bytes,
                null_mut(),
                null_mut(),
                0,
                &mut option,
                &mut std::ptr::without_provenance_mut(1),
                1,
            )
            .result()
            .unwrap();
            sys::cuLibraryGetKernel(&mut handle, library, name)
                .result()
                .unwrap();
            raw_launch(handle.cast(), &stream, arguments);
        } else {
            sys::cuModuleLoadData(&mut module, ptx.as_ptr().cast())
                .result()
                .unwrap();
            sys::cuModuleGetFunction(&mut function, module, name)
                .result()
                .unwrap();
            raw_launch(function, &stream, arguments);
        }
        stream.synchronize().unwrap();
    })
}

fn main() {
    if let Some(how) = std::env::args().nth(1) {
        return println!("{}", first(&how));
    }
    warm();
    let run = |how| {
        in_new_process(
            &[how],
            &[("CUDA_CACHE_PATH", tempfile::tempdir().unwrap().path())],
        ) * 1e3
    };
    let (times, ptx) = (
        medians(41, 2, |contender| run(["bare", "ours"][contender])),
        run("ptx"),
    );
    println!(
        "\nfirst launch: bare driver {:.2} ms, ptx {:.2} ms ({:.3}×), PTX text {ptx:.0} ms ({:.0}× slower)",
        times[0],
        times[1],
        times[1] / times[0],
        ptx / times[1]
    );
}
