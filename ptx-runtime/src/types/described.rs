//! How a Rust type gets its [`Layout`].

use super::layout::{Kind, Layout, Pointer};
use std::{ffi::c_void, marker::PhantomData, mem::MaybeUninit, ptr::NonNull};

/// A type that has a layout: a `DeviceType`, or one that only launchers can take.
pub trait Described {
    /// Always `Self`. This says `Self: LayoutAt<D>` for every `D`, which no bound can.
    type This<D: Depth>: LayoutAt<D>;
}

/// The layout of a type, with `D` more pointers followed.
pub trait LayoutAt<D> {
    /// The layout.
    const LAYOUT: &'static Layout;
}

/// How many more pointers a layout follows.
///
/// A struct may point to itself, but a constant may not contain itself. So each pointer leads to
/// the layout of the next depth, and the last one to a layout that is not known.
pub trait Depth {
    /// The depth behind a pointer.
    type Next: Depth;
    /// What describes a `T` behind a pointer.
    type Pointee<T: Described>: LayoutAt<Self::Next>;
}

/// The depth at which no pointer is followed.
pub struct Stop;

/// The depth that follows one pointer more than `D`.
pub struct Follow<D>(PhantomData<D>);

/// The depth at which a declared type is compared.
///
/// Every declared parameter names it, and rustc would check an alias's whole nest each time.
pub struct FullDepth;

impl Depth for FullDepth {
    type Next = Follow<Follow<Follow<Follow<Follow<Follow<Follow<Stop>>>>>>>;
    type Pointee<T: Described> = T::This<Self::Next>;
}

impl Depth for Stop {
    type Next = Self;
    type Pointee<T: Described> = Self;
}

impl LayoutAt<Self> for Stop {
    // It has a size, or it would pass for an opaque handle.
    const LAYOUT: &'static Layout =
        &Layout::of::<u8>("_", Kind::Unknown("put it behind at most eight pointers"));
}

impl<D: Depth> Depth for Follow<D> {
    type Next = D;
    type Pointee<T: Described> = T::This<D>;
}

/// The layout of `T` at the depth `D`.
pub(crate) const fn layout_at<T: Described, D: Depth>() -> &'static Layout {
    T::This::<D>::LAYOUT
}

pub(super) const fn pointer_to<T: Described, D: Depth>(form: Pointer) -> Layout {
    Layout::pointer(form, D::Pointee::<T>::LAYOUT)
}

/// Implements [`Described`]. The brackets hold the type's parameters, and the layout may use `D`.
macro_rules! describe {
    ([$($parameters:tt)*] $ty:ty => $layout:expr) => {
        impl<$($parameters)*> $crate::types::Described for $ty {
            type This<D: $crate::types::Depth> = Self;
        }

        impl<D: $crate::types::Depth, $($parameters)*> $crate::types::LayoutAt<D> for $ty {
            const LAYOUT: &'static Layout = &$layout;
        }
    };
}
pub(super) use describe;

describe!([T: Described, const N: usize] [T; N] =>
    Layout::of::<Self>("", Kind::Array(layout_at::<T, D>(), N)));
describe!([T: Described] MaybeUninit<T> => *layout_at::<T, D>());
describe!([] c_void => Layout::of::<()>("c_void", Kind::Void));
describe!([] () => Layout::of::<()>("()", Kind::Void));

/// Stands in a check for a type that `#[unsafe(sizes_only(…))]` lists.
#[repr(transparent)]
pub struct SizesOnly<T>(T);

describe!([T] SizesOnly<T> => Layout::of::<T>("_", Kind::Untyped { has_align: true }));

/// A host pointer to any type, described or not.
pub trait HostPointer {
    /// Its layout, with only the size of what it points to.
    const OUTLINE: &'static Layout;
}

macro_rules! host_pointers {
    ($($pointer:ty: $form:ident;)*) => {$(
        describe!([T: Described] $pointer => pointer_to::<T, D>(Pointer::$form));

        impl<T> HostPointer for $pointer {
            const OUTLINE: &'static Layout = &Layout::pointer(Pointer::$form, undescribed::<T>());
        }
    )*};
}

host_pointers! {
    *const T: Raw;
    *mut T: Raw;
    NonNull<T>: Raw;
    Option<NonNull<T>>: Raw;
    &mut T: MutReference;
    Option<&mut T>: MutReference;
    &T: Reference;
    Option<&T>: Reference;
}

const fn undescribed<T>() -> &'static Layout {
    const REMEDY: &str = "put `#[ptx_runtime::launchers]` on a struct or enum of your own, list \
        another crate's type in `#[unsafe(sizes_only(…))]`, or turn on the feature `half` or \
        `float8` of ptx-runtime for those crates' types";
    const { &Layout::of::<T>("_", Kind::Unknown(REMEDY)) }
}

/// Gives a layout to whatever a launcher's declaration names, such as another crate's stream.
///
/// This is specialisation by inherent constants: rustc takes one from an inherent `impl` if its
/// bounds hold, and else from [`Fallback`]. That works only where `T` is no type parameter.
pub struct Reflect<T, D>(PhantomData<(T, D)>);

impl<T: Described, D: Depth> Reflect<T, D> {
    /// The layout of `T`, if it is described.
    pub const DESCRIBED: Option<&'static Layout> = Some(layout_at::<T, D>());
}

impl<T: HostPointer, D> Reflect<T, D> {
    /// What is known of `T` otherwise.
    pub const OUTLINE: &'static Layout = T::OUTLINE;
}

/// The constants of [`Reflect`] for a type that lacks the traits.
pub trait Fallback {
    /// It is not described.
    const DESCRIBED: Option<&'static Layout> = None;
    /// Only its size is known.
    const OUTLINE: &'static Layout;
}

impl<T, D> Fallback for Reflect<T, D> {
    const OUTLINE: &'static Layout = undescribed::<T>();
}
