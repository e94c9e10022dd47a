//! Signatures, read from what the compiler leaves behind and checked against its PTX.
//!
//! `*.cudafe1.gpu` is the device code as plain C, after preprocessing and instantiation;
//! `*.cudafe1.stub.c` has the parameter types as the source wrote them. Neither is documented,
//! so all knowledge of them stays in this module, and nothing is believed that PTX contradicts.
//!
//! Start at `typed`. It has `device_code` find the declarations, `declaration` turn each into a
//! type, and `layout` and `enums` give those types their sizes. `questions` lists what the compiler
//! should confirm in a probe, and the next reading is held against those `findings`.

mod abi;
mod c_syntax;
mod declaration;
mod definitions;
mod device_code;
mod enums;
mod findings;
mod instances;
mod layout;
mod names;
mod outline;
mod questions;
mod stub;
mod templates;
#[cfg(test)]
mod tests;
mod typed;
mod types;

pub(crate) use abi::Abi;
pub(crate) use definitions::{Digest, digests};
pub(crate) use enums::has_fixed_enum;
pub(crate) use findings::{Answered, Findings, Question};
pub(crate) use instances::{InstanceMarks, instantiation};
pub(crate) use outline::Outline;
pub(crate) use questions::{by_tags, prelude, texts_of, without_device_builtin};
pub(crate) use templates::{KernelTemplate, Mention, has_variable_template, kernel_templates};
pub(crate) use typed::{Intermediates, Reading, read};
