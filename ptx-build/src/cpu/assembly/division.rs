//! Lets x86 code divide the lowest signed integer by -1.
//!
//! x86 traps on that. A GPU and Arm give the same integer again, and the remainder 0.

/// Whether the instruction divides signed integers of a width at which C++ can overflow.
pub(super) fn is_signed(name: &str) -> bool {
    matches!(name, "idivl" | "idivq")
}

/// Writes that instruction, and a way around it that negates instead if the divisor is -1.
pub(super) fn write(name: &str, operands: &str, text: &mut String) {
    let divisor = operands.split('#').next().unwrap_or_default().trim_end();
    let size = &name["idiv".len()..];
    let quotient = if size == "l" { "%eax" } else { "%rax" };
    *text += &format!(
        "\tcmp{size} $-1, {divisor}\n\
         \tjne 8f\n\
         \tneg{size} {quotient}\n\
         \txorl %edx, %edx\n\
         \tjmp 9f\n\
         8:\n\
         \t{name} {divisor}\n\
         9:\n"
    );
}
