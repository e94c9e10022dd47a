//! Reads and edits the compiler's assembly text, before it becomes an object file.
//!
//! That text has one statement a line, in much the same syntax for ELF, Mach-O and COFF. So this
//! does a linker's work for all of them, and needs no tool beside the compiler.

mod calls;
mod division;
mod linkage;
mod statement;
#[cfg(test)]
mod tests;
mod unaligned;

pub(super) use calls::undefined_calls;
use statement::Statement;

/// The assembly as it is linked. Only the symbols that start with `exported_prefix` stay global.
pub(super) fn edit(assembly: &str, exported_prefix: &str, is_x86: bool) -> String {
    let mut edited = String::with_capacity(assembly.len());
    let linkage = linkage::Linkage::new(assembly, exported_prefix);
    for line in assembly.lines() {
        match Statement::of(line) {
            Statement::Directive { name, operands } => {
                linkage.write(line, name, operands, &mut edited)
            }
            Statement::Instruction { name, operands } if is_x86 && division::is_signed(name) => {
                division::write(name, operands, &mut edited);
            }
            Statement::Instruction { name, operands } if is_x86 => {
                unaligned::write(line, name, operands, &mut edited);
            }
            _ => edited.extend([line, "\n"]),
        }
    }
    edited
}
