//! Runs the kernels of each file, and compares their results with those of nvcc's build.
//!
//! The arguments are nvcc's library, and the files that it was built from.

mod ffi {
    include!("ffi.rs");
}

use std::{
    ffi::{CString, c_char, c_int, c_void},
    ptr::{null, null_mut},
};

// The CUDA runtime comes with the launchers.
unsafe extern "C" {
    fn cudaGetDeviceCount(count: &mut c_int) -> c_int;
    fn cudaMalloc(memory: &mut *mut c_void, bytes: usize) -> c_int;
    fn cudaMemcpy(to: *mut c_void, from: *const c_void, bytes: usize, kind: c_int) -> c_int;
    fn cudaDeviceSynchronize() -> c_int;
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}
const CUDA_MEMCPY_DEFAULT: c_int = 4;
const RTLD_LAZY: c_int = 1;

const HEADS: u32 = 4;
const PAGE: u32 = 32;

#[rustfmt::skip]
type RunMha = unsafe extern "C" fn(
    *const c_void, *const c_void, *const c_void, *const c_void, *const c_void, *const c_void,
    *const i32, *const i32,
    u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32, u32,
    u32, u32, u32, u32, u32, f32, u32, u32, u32, u32, u32,
    c_int, c_int, c_int, c_int, c_int, f32,
    *const i32, u32, c_int, *const i32, u32, c_int, *mut c_void,
);

/// What one file has the kernels for.
struct Case {
    is_paged: bool,
    width: u32,
    is_bf16: bool,
    is_causal: bool,
}

impl Case {
    fn all() -> Vec<Self> {
        let plain = [32, 64, 96, 128, 160, 192, 224, 256, 512].map(|width| (false, width));
        let paged = [64, 128, 256, 512].map(|width| (true, width));
        let mut cases = Vec::new();
        for (is_paged, width) in plain.into_iter().chain(paged) {
            for (is_bf16, is_causal) in [(false, false), (false, true), (true, false), (true, true)]
            {
                cases.push(Self {
                    is_paged,
                    width,
                    is_bf16,
                    is_causal,
                });
            }
        }
        cases
    }

    fn file(&self) -> String {
        let paged = if self.is_paged { "splitkv_" } else { "" };
        let format = if self.is_bf16 { "bf16" } else { "fp16" };
        let causal = if self.is_causal { "causal_" } else { "" };
        format!(
            "flash_fwd_{paged}hdim{}_{format}_{causal}sm80.cu",
            self.width
        )
    }

    /// Numbers of either sign between 1/8 and 2.
    fn random(&self, count: usize, mut state: u32) -> Vec<u16> {
        let fraction_bits = if self.is_bf16 { 7 } else { 10 };
        let an_eighth: u16 = if self.is_bf16 { 0x3e00 } else { 0x3000 };
        Vec::from_iter((0..count).map(|_| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let bits = (state >> 16) as u16;
            (bits & 0x8000) | (an_eighth + bits % (4 << fraction_bits))
        }))
    }

    /// The attention of one sequence of this length.
    fn run(&self, run_mha: RunMha, length: u32) -> Vec<u16> {
        let &Self { width, .. } = self;
        let rounded = length.next_multiple_of(128);
        let row = HEADS * width;
        let count = (rounded * row) as usize;
        let [q, k, v] = [1, 2, 3].map(|seed| upload(&self.random(count, seed)));
        let mut result = vec![0; (length * row) as usize];
        let out = upload(&result);
        let sums = upload(&vec![0f32; (rounded * HEADS) as usize]);
        let pages = rounded / PAGE;
        let [mut table, mut ends] = [null::<i32>(); 2];
        let mut batch = count as u32;
        if self.is_paged {
            table = upload(&Vec::from_iter((0..pages).rev())).cast();
            ends = upload(&[0, length]).cast();
            batch = PAGE * row;
        }
        let right = if self.is_causal { 0 } else { -1 };
        // SAFETY: The buffers have the sizes that the strides and lengths give.
        #[rustfmt::skip]
        unsafe {
            run_mha(
                q, k, v, out, sums, null(), ends, ends,
                batch, batch, batch, batch, 0, row, row, row, row, width, width, width, width,
                1, HEADS, HEADS, width, width, 0.125, length, length, rounded, rounded, length,
                self.is_bf16.into(), self.is_causal.into(), self.is_paged.into(), -1, right, 0.0,
                table, pages, PAGE as c_int, null(), 0, 0, null_mut(),
            );
            assert_eq!(cudaDeviceSynchronize(), 0);
            assert_eq!(cudaMemcpy(result.as_mut_ptr().cast(), out, 2 * result.len(), CUDA_MEMCPY_DEFAULT), 0);
        };
        result
    }
}

fn upload<T>(values: &[T]) -> *mut c_void {
    let mut memory = null_mut();
    let bytes = size_of_val(values);
    // SAFETY: Both sides have that many bytes.
    unsafe {
        assert_eq!(cudaMalloc(&mut memory, bytes), 0);
        assert_eq!(
            cudaMemcpy(memory, values.as_ptr().cast(), bytes, CUDA_MEMCPY_DEFAULT),
            0
        );
    }
    memory
}

fn main() {
    // SAFETY: It only writes the count.
    let status = unsafe { cudaGetDeviceCount(&mut 0) };
    if status != 0 {
        return println!("it started, and the CUDA runtime finds no GPU (error {status})");
    }
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let path = CString::new(arguments[0].as_str()).unwrap();
    // SAFETY: The library was built from the same sources. It lacks some files, so it binds lazily.
    let peer = unsafe {
        let library = dlopen(path.as_ptr(), RTLD_LAZY);
        assert!(!library.is_null(), "{path:?} does not load");
        std::mem::transmute::<*mut c_void, RunMha>(dlsym(library, c"run_mha".as_ptr()))
    };
    let mut compared = 0;
    let cases = Case::all();
    for case in &cases {
        let file = case.file();
        let has_peer = arguments.contains(&file);
        // Whole and partial tiles have different kernels.
        for length in [512, 333] {
            let ours = case.run(ffi::run_mha, length);
            let written = ours.iter().filter(|&&bits| bits != 0).count();
            assert!(
                written > ours.len() * 9 / 10,
                "{file} wrote {written} values"
            );
            assert!(
                !has_peer || ours == case.run(peer, length),
                "{file} differs"
            );
        }
        compared += usize::from(has_peer);
    }
    println!(
        "{} files' kernels ran; the {compared} that nvcc built too gave its bits",
        cases.len()
    );
}
