//! Launchers: the `extern "C"` host functions of a module, and the symbols that reach them.
//!
//! Users' bundles hold a serialised [`Launcher`], so it may only gain optional fields.

use crate::{Item, POINTER_SIZE, Scalar, Type, Value, join, json};

/// The struct that a `cudaStream_t` points to.
const STREAM_STRUCT: &str = "CUstream_st";
/// The enums behind `cudaError_t` and `CUresult`.
const STATUS_ENUMS: [&str; 2] = ["cudaError", "cudaError_enum"];

/// One `extern "C"` host function.
#[derive(Clone, Debug, PartialEq)]
pub struct Launcher {
    /// Its names and place. It lists no architectures, since host code is compiled once.
    pub item: Item,
    /// The parameters. A reference is described as a pointer.
    pub params: Vec<Value>,
    /// What it returns, which may be `void`.
    pub result: Value,
}

json!(struct Launcher { item, params, result });

impl Launcher {
    /// The C++ declaration.
    pub fn signature(&self) -> String {
        let result = &self.result.spelling;
        format!("{result} {}({})", self.item.name, join(&self.params))
    }
}

impl Value {
    /// Whether its type is `cudaStream_t`.
    pub fn has_stream_type(&self) -> bool {
        let Some(Type::Pointer { to, .. }) = &self.ty else {
            return self.ty.is_none() && self.spelling == "cudaStream_t";
        };
        matches!(&**to, Type::Named(key) if key == STREAM_STRUCT)
    }

    /// Whether it is a `cudaStream_t`, or one of the types that people cast a stream to.
    pub fn can_hold_stream(&self) -> bool {
        match &self.ty {
            Some(Type::Pointer { to, .. }) => **to == Type::Void || self.has_stream_type(),
            Some(Type::Scalar(scalar)) => scalar.is_integer() && self.size == POINTER_SIZE,
            Some(_) => false,
            None => self.size == POINTER_SIZE,
        }
    }

    /// Whether its type is `cudaError_t` or `CUresult`.
    pub fn has_status_type(&self) -> bool {
        matches!(&self.ty, Some(Type::Named(key)) if STATUS_ENUMS.contains(&key.as_str()))
    }

    /// Whether it has such a type, or is an integer of that size.
    pub fn can_hold_status(&self) -> bool {
        self.has_status_type() || matches!(self.ty, Some(Type::Scalar(Scalar::I32 | Scalar::U32)))
    }

    /// Whether its type or else its name says that it is a stream.
    pub fn is_stream(&self) -> bool {
        let is_named_so = self.name == "stream" || self.name.ends_with("_stream");
        self.has_stream_type() || (is_named_so && self.can_hold_stream())
    }
}

/// A module's host code, which is linked into the crate together with its fatbin.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostCode {
    /// The start of each symbol that the build adds. No other module of any crate has it.
    pub prefix: String,
    /// Whether the device code has variables that can change, so that it must be loaded only once.
    pub has_state: bool,
}

json!(struct HostCode { prefix, has_state });

impl HostCode {
    /// The symbol of the fatbin's bytes.
    pub fn fatbin_symbol(&self) -> String {
        format!("{}_fatbin", self.prefix)
    }

    /// The symbol of the function that turns a call's launch errors and exceptions into a status.
    pub fn guard_symbol(&self) -> String {
        format!("{}_guard", self.prefix)
    }

    /// The symbol of the function that gives one kernel as the CUDA runtime has loaded it.
    pub fn any_kernel_symbol(&self) -> String {
        format!("{}_any_kernel", self.prefix)
    }

    /// The symbol that the build gives one of the module's functions or variables, except with MSVC.
    ///
    /// Demanglers take what follows a dot for the name of a clone, and still show the rest.
    pub fn private_symbol(&self, name: &str) -> String {
        format!("{name}.{}", self.prefix)
    }

    /// The symbol of the function that calls a launcher with an array of pointers to arguments.
    pub fn invoke_symbol(&self, launcher: &str) -> String {
        format!("{}_invoke_{launcher}", self.prefix)
    }
}
