//! Lets x86 code use vectors at any address.
//!
//! A GPU's buffers start at a multiple of 256 bytes, so kernels freely read them as `float4`. A
//! slice is aligned only for its elements. The compiler trusts the type, and picks instructions
//! that fault on such an address. Other processors have none of those.

/// Each move that needs alignment, and its twin that is as fast and needs none.
const MOVES: [(&str, &str); 3] = [
    ("movaps", "movups"),
    ("movapd", "movupd"),
    ("movdqa", "movdqu"),
];

/// How the packed instructions start whose operand in memory is narrower than a register, or free
/// of alignment by design.
const NEVER_ALIGNED: [&str; 9] = [
    "mov", "lddqu", "pinsr", "pmov", "insertps", "cvtps2pd", "cvtdq2pd", "cvtpi2p", "pcmpistr",
];

/// Writes the instruction in `line`, or others that do the same at any address.
pub(super) fn write(line: &str, name: &str, operands: &str, text: &mut String) {
    // The compiler itself places what is on the stack or beside the code.
    let is_foreign_memory = operands.contains("mm")
        && operands.contains('(')
        && !operands.contains("(%rip)")
        && !operands.contains("(%rsp)");
    if !is_foreign_memory {
        text.extend([line, "\n"]);
    } else if let Some((aligned, unaligned)) =
        MOVES.iter().find(|(aligned, _)| name.contains(aligned))
    {
        text.extend([&line.replacen(aligned, unaligned, 1), "\n"]);
    } else if let Some(operands) = Operands::of(operands).filter(|_| reads_aligned_vector(name)) {
        write_through_register(name, &operands, text);
    } else {
        text.extend([line, "\n"]);
    }
}

/// Whether it is packed arithmetic of SSE. AVX's, which starts with `v`, takes any address.
fn reads_aligned_vector(name: &str) -> bool {
    let is_packed = name.starts_with('p')
        || name.ends_with("ps")
        || name.ends_with("pd")
        || name.ends_with("2dq");
    is_packed
        && !name.starts_with('v')
        && !NEVER_ALIGNED.iter().any(|start| name.starts_with(start))
}

/// The operands of an instruction that reads memory and writes a vector register.
struct Operands<'a> {
    /// What comes before the address, with its comma.
    leading: &'a str,
    address: &'a str,
    destination: &'a str,
}

impl<'a> Operands<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let without_comment = text.split('#').next()?.trim_end();
        let (sources, destination) = without_comment.rsplit_once(", ")?;
        let address_start = sources.rfind('(')?;
        let leading_len = sources[..address_start]
            .rfind(", ")
            .map_or(0, |comma| comma + 2);
        let (leading, address) = sources.split_at(leading_len);
        // An indexed address on the stack would move with the stack pointer below.
        let is_usable = destination.starts_with("%xmm") && !address.contains("%rsp");
        is_usable.then_some(Self {
            leading,
            address,
            destination,
        })
    }
}

/// Loads the operand into a borrowed register, which is saved below the 128 bytes of the red zone.
fn write_through_register(name: &str, operands: &Operands<'_>, text: &mut String) {
    let Operands {
        leading,
        address,
        destination,
    } = operands;
    let borrowed = if *destination == "%xmm15" {
        "%xmm14"
    } else {
        "%xmm15"
    };
    *text += &format!(
        "\tleaq -144(%rsp), %rsp\n\
         \tmovups {borrowed}, (%rsp)\n\
         \tmovups {address}, {borrowed}\n\
         \t{name} {leading}{borrowed}, {destination}\n\
         \tmovups (%rsp), {borrowed}\n\
         \tleaq 144(%rsp), %rsp\n"
    );
}
