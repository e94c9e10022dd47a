//! The operations of a small tensor library, declared once for every element type and queue.

use ptx_runtime::half::{bf16, f16};

macro_rules! families {
    ($($name:ident [$f32:literal $f64:literal $f16:literal $bf16:literal $($u8:literal $u32:literal $i64:literal)?] $params:tt;)*) => {
        ptx_runtime::kernel! {$(
            #[symbol(f32 = $f32, f64 = $f64, f16 = $f16, bf16 = $bf16, $(u8 = $u8, u32 = $u32, i64 = $i64)?)]
            pub unsafe fn $name<T> $params;
        )*}
    };
}

families! {
    affine ["affine_f32" "affine_f64" "affine_f16" "affine_bf16" "affine_u8" "affine_u32" "affine_i64"]
        (n: usize, rank: usize, layout: Option<&[usize]>, x: &[T], out: &mut [T], mul: T, add: T);
    mul ["bmul_f32" "bmul_f64" "bmul_f16" "bmul_bf16" "bmul_u8" "bmul_u32" "bmul_i64"]
        (n: usize, rank: usize, layout: Option<&[usize]>, a: &[T], b: &[T], out: &mut [T]);
    less ["lt_f32" "lt_f64" "lt_f16" "lt_bf16" "lt_u8" "lt_u32" "lt_i64"]
        (n: usize, rank: usize, layout: Option<&[usize]>, a: &[T], b: &[T], out: &mut [u8]);
    fill ["fill_f32" "fill_f64" "fill_f16" "fill_bf16" "fill_u8" "fill_u32" "fill_i64"] (out: &mut [T], value: T, n: usize);
    copy ["ucopy_f32" "ucopy_f64" "ucopy_f16" "ucopy_bf16" "ucopy_u8" "ucopy_u32" "ucopy_i64"]
        (n: usize, rank: usize, layout: Option<&[usize]>, x: &[T], out: &mut [T]);
    choose ["where_u8_f32" "where_u8_f64" "where_u8_f16" "where_u8_bf16" "where_u8_u8" "where_u8_u32" "where_u8_i64"]
        (n: usize, rank: usize, layout: &[usize], condition: &[u8], a: &[T], b: &[T], out: &mut [T]);
    select ["is_u32_f32" "is_u32_f64" "is_u32_f16" "is_u32_bf16" "is_u32_u8" "is_u32_u32" "is_u32_i64"]
        (n: usize, rank: usize, layout: &[usize], ids: &[u32], x: &[T], out: &mut [T], left: usize, len: usize, picks: usize, right: usize);
    sqrt ["usqrt_f32" "usqrt_f64" "usqrt_f16" "usqrt_bf16"] (n: usize, rank: usize, layout: Option<&[usize]>, x: &[T], out: &mut [T]);
    sort ["asort_asc_f32" "asort_asc_f64" "asort_asc_f16" "asort_asc_bf16" "asort_asc_u8" "asort_asc_u32" "asort_asc_i64"]
        (x: &[T], order: &mut [u32], columns: i32, padded: i32);
}
