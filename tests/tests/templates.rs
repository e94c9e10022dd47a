//! Holes, spellings and inferred names of template instances, run on the CPU.

use ptx_runtime::{
    Cpu, DeviceType, Error, Instances, Launch, Untyped,
    cudarc::driver::{CudaSlice, sys::CUtensorMap},
    kernel,
};

ptx_runtime::embed!();

#[derive(Clone, Copy, DeviceType)]
#[repr(i16)]
enum Kv {
    Auto,
    Fp8 = 3,
}

kernel! {
    #[symbol(
        f32 = "paged<float, {kv}, {head}, {split}>",
        u16 = "paged<token, {kv}, {head}, {split}>",
        #[cfg(false)] u8 = "paged<char, {kv}, {head}, {split}>",
    )]
    unsafe fn paged<T>(out: &mut [T]);
    #[symbol = "paged<float, Kv::Fp8, {head}>"]
    unsafe fn paged_fp8(holes: &mut [f32]);
    #[symbol = "tiled<Tile<{rows}, {columns}>, Causal>"]
    unsafe fn tiled(out: &mut [i32]);
    #[symbol = "shift_by_{bits}"]
    unsafe fn shift(x: &mut [i32]);
    #[symbol(f32 = "u{op}_f32", f64 = "u{op}_f64")]
    #[hole(op = ["sqr", "halve"])]
    #[unsafe(contract(threads = n))]
    fn unary<T>(x: &mut [T], n: u32 = x.len());
    #[symbol = "tiled<Tile<{rows}, {columns}>, { mask }>"]
    #[hole(mask = ["Causal", "Full"], rows = ["64"])]
    unsafe fn masked(out: &mut [i32]);
    #[min_arch = "100"]
    #[symbol = "{op}_from_blackwell_on"]
    #[hole(op = ["neg"])]
    unsafe fn future_word(x: &mut [i32]);
    #[min_arch = "100"]
    #[symbol = "from_blackwell_on<{n}>"]
    unsafe fn future(x: &mut [i32]);

    #[symbol = "paged<token, cache::Kv::Fp8, WIDE>"]
    unsafe fn as_in_the_source(out: &mut [u16]);
    #[symbol = "paged < std::uint16_t,Kv :: Fp8 ,128u , false >"]
    unsafe fn by_other_names(out: &mut [u16]);
    #[symbol = "paged<float, cache::Kv::Auto, *>"]
    unsafe fn auto(out: &mut [f32]);

    #[symbol = "hopper"]
    unsafe fn with_tensor_map(map: CUtensorMap, texture: u64, out: &mut [f64]);

    mod templates;
    mod shapes;
}

fn one() -> Launch {
    Launch::new(1, 1)
}

#[test]
fn a_type_and_values_of_any_kind_pick_the_instance() -> Result<(), Error> {
    let cpu = Cpu::new();
    let mut floats = [0f32; 3];
    for head in [-1i64, 64] {
        unsafe { paged(&cpu, one(), (Kv::Auto, head, true), &mut floats[..])? };
        assert_eq!(floats, [0.0, head as f32, 1.0]);
    }
    unsafe { paged_fp8(&cpu, one(), [64usize], &mut floats)? };
    assert_eq!(floats, [3.0, 64.0, 0.0]);

    let mut tokens = [0u16; 3];
    let kernel = PAGED.of::<u16>()?.at((Kv::Fp8, 128u8, false))?;
    unsafe { kernel.launch(&cpu, one(), (&mut tokens[..],))? };
    assert_eq!(tokens, [3, 128, 0]);
    Ok(())
}

#[test]
fn a_handle_refuses_an_enum_whose_values_are_not_those_of_cpp() {
    #[derive(Clone, Copy, DeviceType)]
    #[repr(i16)]
    enum Stale {
        Fp8,
    }
    let refused = PAGED.member::<f32>().at((Stale::Fp8, 64, true));
    let message = refused.unwrap_err().to_string();
    let reason = "`Stale` does not match the hole `kv`: Rust's `Fp8` is 0, but C++'s `Fp8` is 3";
    assert!(message.ends_with(reason), "{message}");
}

#[test]
fn holes_stand_inside_types_and_plain_names() -> Result<(), Error> {
    let values = Vec::from_iter(TILED.values());
    assert_eq!(values, [[8, 16], [8, 32], [64, 16], [64, 32]]);
    assert_eq!(TILED.at([64, 16])?.name(), "tiled<Tile<64, 16>, 1>");

    let mut x = [1];
    unsafe { shift(&Cpu::new(), one(), [10], &mut x)? };
    assert_eq!(x, [1024]);
    Ok(())
}

#[test]
fn words_pick_a_kernel_alone_or_beside_numbers() -> Result<(), Error> {
    let cpu = Cpu::new();
    let mut floats = [3f32, 4.0];
    unary(&cpu, ["sqr"], &mut floats[..])?;
    assert_eq!(floats, [9.0, 16.0]);
    let mut doubles = [3f64];
    unary(&cpu, [String::from("halve").as_str()], &mut doubles[..])?;
    assert_eq!(doubles, [1.5]);

    let mut out = [7];
    for (mask, value) in [("Full", 0), ("Causal", 1)] {
        unsafe { masked(&cpu, one(), ("64", 32, mask), &mut out)? };
        assert_eq!(out, [value]);
    }
    assert_eq!(
        MASKED.at(("64", 16, "Full"))?.name(),
        "tiled<Tile<64, 16>, 0>"
    );
    assert!(
        MASKED
            .values()
            .eq([[0, 16, 0], [0, 16, 1], [0, 32, 0], [0, 32, 1]])
    );
    Ok(())
}

#[test]
fn only_a_listed_word_fills_its_hole() {
    let floats = UNARY.member::<f32>();
    assert_eq!(
        floats.at(["negate"]).unwrap_err().to_string(),
        r#"`u{op}_f32` has no match for `[op] = ["negate"]`; it has: ["sqr"], ["halve"]"#
    );
    let number = floats.at([0]).unwrap_err().to_string();
    assert!(
        number.ends_with("takes one of its words, as a `&str`"),
        "{number}"
    );
    let word = SHIFT.at(["2"]).unwrap_err().to_string();
    assert!(
        word.ends_with("takes a number, and lists no words"),
        "{word}"
    );
    assert!(FUTURE_WORD.at(["neg"]).is_err());
}

#[test]
fn values_without_a_kernel_are_told_what_exists() {
    assert_eq!(
        SHIFT.at([3]).unwrap_err().to_string(),
        "`shift_by_{bits}` has no match for `[bits] = [3]`; it has: [2], [10]"
    );
    const FLOATS: Instances<(&mut [f32],), 3> = PAGED.member::<f32>();
    assert!(FLOATS.at((0, -1, true)).is_ok());
    assert!(FLOATS.at((0, u64::MAX, true)).is_err());
    assert!(FLOATS.at((0, u128::MAX, true)).is_err());
    assert!(FUTURE.at([1]).is_err());
    let no_member = PAGED.of::<u8>().unwrap_err().to_string();
    assert!(no_member.ends_with("it has: f32, u16"), "{no_member}");
}

#[test]
fn an_instance_is_found_as_the_source_spells_it() -> Result<(), Error> {
    assert_eq!(
        AS_IN_THE_SOURCE.name(),
        "paged<unsigned short, 3, 128, false>"
    );
    assert_eq!(BY_OTHER_NAMES.name(), AS_IN_THE_SOURCE.name());

    assert_eq!(AUTO.names().len(), 4);
    for name in [
        "paged<float,0,64,true>",
        " paged < float, Kv::Auto , 64, true >",
    ] {
        assert_eq!(AUTO.by_name(name)?.name(), "paged<float, 0, 64, true>");
    }
    for name in [
        "paged<float, Kv::Fp8, 64, true>",
        "paged<float, 0, 64, {x}>",
    ] {
        assert!(AUTO.by_name(name).is_err(), "{name}");
    }
    Ok(())
}

#[test]
fn inferred_names_are_short() {
    assert_eq!(
        templates::PAGED_FLOAT_FP8_64_TRUE.name(),
        "paged<float, 3, 64, true>"
    );
    assert_eq!(
        templates::TILED_TILE_8_16_CAUSAL.name(),
        "tiled<Tile<8, 16>, 1>"
    );
}

#[test]
fn parameters_without_fields_need_no_name() -> Result<(), Error> {
    let mut out = [0];
    let plane = ptx_runtime::zeroed();
    let handle = ptx_runtime::zeroed();
    unsafe {
        templates::shaped_Plane(
            &Cpu::new(),
            one(),
            plane,
            ptx_runtime::zeroed(),
            handle,
            &mut out,
        )?;
    }
    assert_eq!(out, [1]);

    let mut map = CUtensorMap { opaque: [0; 16] };
    map.opaque[15] = u64::from_ne_bytes([1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!(
        shapes::CUtensorMapSt::from(map).bytes[119..],
        [0, 1, 2, 3, 4, 5, 6, 7, 8]
    );
    Ok(())
}

#[test]
fn any_buffer_passes_for_a_void_pointer() -> Result<(), Error> {
    let from = vec![1.5f32];
    let mut to = [0f32];
    unsafe {
        let to = &mut Untyped::new(&mut to);
        templates::copy_word(&Cpu::new(), one(), &Untyped::new(&from), to)?;
    }
    assert_eq!(to, [1.5]);
    Ok(())
}

/// That this compiles is the test.
#[expect(dead_code)]
unsafe fn any_device_buffer_passes_too(from: &CudaSlice<f32>, to: &mut CudaSlice<i32>) {
    let stream = from.stream();
    let _ =
        unsafe { templates::copy_word(stream, one(), &Untyped::new(from), &mut Untyped::new(to)) };
}
