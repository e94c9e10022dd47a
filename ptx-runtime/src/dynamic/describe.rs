//! Signatures as values, for the checks that can only be made at run time.

use crate::{
    args::{Signature, for_tuples},
    cudarc_api::CUtensorMap,
    types::{AnyBits, DeviceType, Kind, Layout},
};

/// A buffer reaches a kernel as a 64-bit address.
const POINTER_SIZE: usize = size_of::<u64>();

/// A [`Signature`] that can be compared with compiled code at run time. The trait is sealed.
///
/// The elements of its slices must be [`DeviceType`]s, and [`AnyBits`] if the slice is mutable.
pub trait Checkable: Signature {
    /// Appends a description of each parameter.
    #[doc(hidden)]
    fn describe(parameters: &mut Vec<Parameter>);
}

/// One declared parameter.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "rtc"), allow(dead_code))]
pub struct Parameter {
    /// The bytes that it takes among the arguments.
    pub(crate) size: usize,
    /// The value's type, or what it points to.
    pub(crate) layout: &'static Layout,
    pub(crate) access: Access,
}

/// How a kernel gets at the value of a parameter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    /// The value is the argument.
    Value,
    /// A pointer that C++ must declare `const`.
    ReadOnly,
    /// A pointer, `const` or not.
    Pointer,
}

/// The parameters of a signature, with nested tuples flattened.
pub(crate) fn parameters<S: Checkable>() -> Vec<Parameter> {
    let mut parameters = Vec::new();
    S::describe(&mut parameters);
    parameters
}

impl<T: DeviceType> Checkable for T {
    fn describe(parameters: &mut Vec<Parameter>) {
        // An empty C++ struct takes one byte.
        let size = size_of::<T>().max(1);
        parameters.push(match T::POINTEE {
            Some(layout) => Parameter {
                size,
                layout,
                access: Access::Pointer,
            },
            None => Parameter {
                size,
                layout: T::LAYOUT,
                access: Access::Value,
            },
        });
    }
}

impl Checkable for CUtensorMap {
    fn describe(parameters: &mut Vec<Parameter>) {
        parameters.push(Parameter {
            size: size_of::<Self>(),
            layout: const { &Layout::of::<Self>("CUtensorMap", Kind::Opaque) },
            access: Access::Value,
        });
    }
}

/// Implements `Checkable` for each way to declare a buffer, given what its elements must be.
macro_rules! buffers {
    ($($buffer:ty: $bound:path, $access:ident;)*) => {$(
        impl<T: $bound> Checkable for $buffer {
            fn describe(parameters: &mut Vec<Parameter>) {
                parameters.push(Parameter {
                    size: POINTER_SIZE,
                    layout: T::LAYOUT,
                    access: Access::$access,
                });
            }
        }
    )*};
}

buffers! {
    &[T]: DeviceType, ReadOnly;
    Option<&[T]>: DeviceType, ReadOnly;
    &mut [T]: AnyBits, Pointer;
    Option<&mut [T]>: AnyBits, Pointer;
}

/// Implements `Checkable` for one tuple, an element at a time.
macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Checkable),*> Checkable for ($($name,)*) {
            #[allow(unused_variables)]
            fn describe(parameters: &mut Vec<Parameter>) {
                $($name::describe(parameters);)*
            }
        }
    };
}

for_tuples!(tuple);
