//! What the move to ptx could break, and candle's own tests would not notice.

use candle_core::{DType, Device, Result, Tensor, cuda::kernels};

/// Kernels of `quantized.cu` that a split build puts into different parts.
const LIGHT_KERNEL: &str = "quantize_q8_1";
const HEAVY_KERNEL: &str = "mul_mat_q3_K";

/// A build that defines `NO_BF16_KERNEL` for all its targets leaves the output unwritten.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn moe_gemm_wmma_is_right_in_bf16() -> Result<()> {
    const EXPERTS: usize = 2;
    const TOKENS: usize = 8;
    const SIZE: usize = 32;
    let gpu = Device::new_cuda(0)?;
    // bf16 holds these whole numbers exactly, and every sum of their products too.
    let numbers = |len: usize, modulus: usize| {
        let values = (0..len).map(|i| (i * i % modulus) as f32 - 2.0);
        Tensor::from_iter(values, &Device::Cpu)
    };
    let input = numbers(TOKENS * SIZE, 5)?.reshape((TOKENS, SIZE))?;
    let weights = numbers(EXPERTS * SIZE * SIZE, 7)?.reshape((EXPERTS, SIZE, SIZE))?;
    let experts = Tensor::new(&[0u32, 0, 0, 1, 1, 1, 1, 1], &Device::Cpu)?;
    let chosen = weights.index_select(&experts, 0)?;
    let expected = chosen.matmul(&input.unsqueeze(2)?)?.squeeze(2)?;

    let input = input.to_dtype(DType::BF16)?.to_device(&gpu)?;
    let weights = weights.to_dtype(DType::BF16)?.to_device(&gpu)?;
    let experts = experts.to_device(&gpu)?;
    let tokens = Tensor::arange(0, TOKENS as u32, &gpu)?;
    // Both outputs stay allocated, so that the second cannot inherit the memory of the first.
    let outputs = [true, false].map(|is_prefill| {
        candle_nn::moe::moe_gemm(&input, &weights, &None, &tokens, &experts, 1, is_prefill)
    });
    for output in outputs {
        let output = output?.to_dtype(DType::F32)?;
        assert_eq!(output.to_vec2::<f32>()?, expected.to_vec2::<f32>()?);
    }
    Ok(())
}

/// Other crates load `Module::ptx` themselves.
#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_ptx_of_a_split_module_has_the_kernels_of_all_parts() -> Result<()> {
    let module = kernels::QUANTIZED;
    let part = |kernel| module.fatbin_for(kernel).unwrap().as_ptr();
    assert_ne!(part(LIGHT_KERNEL), part(HEAVY_KERNEL));
    assert_eq!(kernels::ALL_IDS[module.index()], kernels::Id::Quantized);

    let gpu = Device::new_cuda(0)?;
    let text: &'static str = module.ptx();
    for kernel in [LIGHT_KERNEL, HEAVY_KERNEL] {
        gpu.as_cuda_device()?
            .get_or_load_custom_func(kernel, "quantized", text)?;
    }
    Ok(())
}
