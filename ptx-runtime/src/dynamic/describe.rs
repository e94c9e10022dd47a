//! Signatures as values, for the checks that can only be made at run time.

use crate::{DeviceType, Signature, signature::for_tuples, types::layout::Layout};

/// A [`Signature`] whose slices all have [`DeviceType`] elements, so that it can be checked at
/// run time. The trait is sealed.
pub trait Checkable: Signature {
    #[doc(hidden)]
    fn describe(parameters: &mut Vec<Parameter>);
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "rtc"), allow(dead_code))]
pub struct Parameter {
    pub(crate) size: usize,
    /// The value's type, or what it points to.
    pub(crate) layout: &'static Layout,
    pub(crate) access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Value,
    /// A pointer that C++ must declare `const`.
    ReadOnly,
    Pointer,
}

pub(crate) fn parameters<S: Checkable>() -> Vec<Parameter> {
    let mut parameters = Vec::new();
    S::describe(&mut parameters);
    parameters
}

impl<T: DeviceType> Checkable for T {
    fn describe(parameters: &mut Vec<Parameter>) {
        let (layout, access) = T::POINTEE.map_or((T::LAYOUT, Access::Value), |pointee| {
            (pointee, Access::Pointer)
        });
        // An empty C++ struct takes one byte.
        parameters.push(Parameter {
            size: size_of::<T>().max(1),
            layout,
            access,
        });
    }
}

macro_rules! buffers {
    ($($buffer:ty: $bound:path, $access:ident;)*) => {$(
        impl<T: $bound> Checkable for $buffer {
            fn describe(parameters: &mut Vec<Parameter>) {
                parameters.push(Parameter { size: 8, layout: T::LAYOUT, access: Access::$access });
            }
        }
    )*};
}

buffers! {
    &[T]: DeviceType, ReadOnly;
    Option<&[T]>: DeviceType, ReadOnly;
    &mut [T]: crate::AnyBits, Pointer;
    Option<&mut [T]>: crate::AnyBits, Pointer;
}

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
