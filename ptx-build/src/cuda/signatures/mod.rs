//! Signatures, read from what the compiler leaves behind and checked against its PTX.
//!
//! `*.cudafe1.gpu` is the device code as plain C, after preprocessing and instantiation;
//! `*.cudafe1.stub.c` has the parameter types as the source wrote them. Neither is documented,
//! so all knowledge of them stays in this module, and nothing is believed that PTX contradicts.
//!
//! Start at `typed`. It has `device_code` find the declarations, `declaration` turn each into a
//! type, and `layout` and `enums` give those types their sizes.

mod abi;
mod c_syntax;
mod declaration;
mod device_code;
mod enums;
mod instances;
mod int128;
mod layout;
mod merge;
mod names;
mod spelling;
mod stub;
mod templates;
#[cfg(test)]
mod tests;
mod typed;
mod types;
mod untyped;

pub(crate) use abi::Abi;
pub(crate) use instances::INSTANCE_MARK;
pub(crate) use merge::merge;
pub(crate) use names::{demangle, source_address};
pub(crate) use templates::find_templates;
pub(crate) use typed::{ByProducts, read};
pub(crate) use untyped::untyped;
