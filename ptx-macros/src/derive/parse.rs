//! Reads the attributes of a type that derives `DeviceType`.

use crate::tokens::has_helper;
use syn::{Attribute, Data, DeriveInput, Error, Result};

/// The name of the derive's helper attribute.
const HELPER: &str = "device_type";

/// Whether the type has `#[device_type(read_only)]`.
pub(super) fn is_read_only(input: &DeriveInput) -> Result<bool> {
    let read_only = has_helper(&input.attrs, HELPER, "read_only")?;
    refuse_helper_inside(&input.data)?;
    Ok(read_only)
}

/// rustc accepts a helper attribute on fields and variants too, where it would do nothing.
fn refuse_helper_inside(data: &Data) -> Result<()> {
    let inner: Vec<&Vec<Attribute>> = match data {
        Data::Struct(data) => data.fields.iter().map(|field| &field.attrs).collect(),
        Data::Union(data) => data.fields.named.iter().map(|field| &field.attrs).collect(),
        Data::Enum(data) => data.variants.iter().map(|variant| &variant.attrs).collect(),
    };
    for attribute in inner.into_iter().flatten() {
        if attribute.path().is_ident(HELPER) {
            let message = "`#[device_type(…)]` applies to the whole type; move it there";
            return Err(Error::new_spanned(attribute, message));
        }
    }
    Ok(())
}
