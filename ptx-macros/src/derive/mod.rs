//! `#[derive(DeviceType)]`, in the same three stages as `kernel!`.

mod check;
mod expand;
mod parse;

use proc_macro2::TokenStream;
use syn::{DeriveInput, Result};

pub(crate) fn device_type(input: &DeriveInput) -> Result<TokenStream> {
    let attributes = parse::attributes(input)?;
    let checked = check::device_type(input, &attributes)?;
    Ok(expand::device_type(input, &checked))
}
