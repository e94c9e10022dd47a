//! From typed arguments to the array of pointers that a launch takes.

use crate::{DeviceType, Error, Queue, queue::Binding};
use std::{ffi::c_void, mem::MaybeUninit};

/// The most parameters that a kernel may have.
pub(crate) const MAX_PARAMETERS: usize = 256;

/// The parameter types of a kernel: a tuple of values, `&[T]`, `&mut [T]` and `Option`s of those.
///
/// A tuple holds up to 24; a last element that is a tuple again holds the rest. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel's parameter",
    note = "a parameter is a slice, an `Option` of one, or a `DeviceType`; derive that for your own structs and enums"
)]
pub trait Signature {
    /// What a launch on the queue `Q` takes: the same, with the queue's buffers in place of slices.
    type Arguments<'a, Q: Queue + 'a>
    where
        Self: 'a;

    #[doc(hidden)]
    type Bound<'a, Q: Queue + 'a>
    where
        Self: 'a;

    #[doc(hidden)]
    fn bind<'a, Q: Queue>(
        arguments: Self::Arguments<'a, Q>,
        binder: &mut Binder<'a, Q>,
    ) -> Self::Bound<'a, Q>
    where
        Self: 'a;

    #[doc(hidden)]
    fn point<'a, Q: Queue + 'a>(bound: &Self::Bound<'a, Q>, slots: &mut Slots)
    where
        Self: 'a;
}

/// Takes the addresses of buffers, and notes the first that is on another device.
pub struct Binder<'a, Q> {
    queue: &'a Q,
    position: usize,
    stranger: Option<(usize, [usize; 2])>,
}

type BoundBuffer<'a, Q> = (u64, Option<<Q as crate::queue::Backend>::Guard<'a>>);

impl<'a, Q: Queue> Binder<'a, Q> {
    #[inline]
    pub(crate) fn new(queue: &'a Q) -> Self {
        Self {
            queue,
            position: 0,
            stranger: None,
        }
    }

    #[inline]
    fn buffer(&mut self, binding: Option<Binding<'a, Q>>) -> BoundBuffer<'a, Q> {
        self.position += 1;
        match binding {
            Some(Ok((address, guard))) => return (address, Some(guard)),
            Some(Err(ordinals)) => self.note_stranger(ordinals),
            None => {}
        }
        (0, None)
    }

    #[cold]
    fn note_stranger(&mut self, ordinals: [usize; 2]) {
        self.stranger.get_or_insert((self.position, ordinals));
    }

    #[inline]
    pub(crate) fn finish(self) -> Result<(), Error> {
        self.stranger
            .map_or(Ok(()), |(argument, [buffer, stream])| {
                Err(Error::WrongDevice {
                    argument,
                    buffer,
                    stream,
                })
            })
    }
}

/// One pointer for each argument, on the stack.
pub struct Slots {
    pointers: [MaybeUninit<*const c_void>; MAX_PARAMETERS],
    len: usize,
}

impl Slots {
    #[inline]
    pub(crate) fn new() -> Self {
        Self {
            pointers: [const { MaybeUninit::uninit() }; MAX_PARAMETERS],
            len: 0,
        }
    }

    /// Values are never viewed as bytes, since their padding is not initialised.
    #[inline]
    fn push<T>(&mut self, value: &T) {
        // An empty C++ struct takes one byte, which the driver reads.
        let pointer = if size_of::<T>() == 0 {
            std::ptr::from_ref(&0u8).cast()
        } else {
            std::ptr::from_ref(value).cast()
        };
        self.pointers[self.len].write(pointer);
        self.len += 1;
    }

    #[inline]
    pub(crate) fn as_mut_ptr(&mut self) -> *mut *mut c_void {
        self.pointers.as_mut_ptr().cast()
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceType> Signature for T {
    type Arguments<'a, Q: Queue + 'a> = T;
    type Bound<'a, Q: Queue + 'a> = T;

    #[inline]
    fn bind<'a, Q: Queue>(value: T, binder: &mut Binder<'a, Q>) -> T
    where
        Self: 'a,
    {
        binder.position += 1;
        value
    }

    #[inline]
    fn point<'a, Q: Queue + 'a>(value: &T, slots: &mut Slots)
    where
        Self: 'a,
    {
        slots.push(value);
    }
}

// The slice's lifetime stands for the buffer's own, so that each argument can have another.
macro_rules! buffers {
    ($($declared:ty => $argument:ty, $bind:ident;)*) => {$(
        impl<'b, T> Signature for $declared {
            type Arguments<'a, Q: Queue + 'a> = $argument where Self: 'a;
            type Bound<'a, Q: Queue + 'a> = BoundBuffer<'a, Q> where Self: 'a;

            #[inline]
            fn bind<'a, Q: Queue>(buffer: Self::Arguments<'a, Q>, binder: &mut Binder<'a, Q>) -> Self::Bound<'a, Q>
            where
                Self: 'a,
            {
                let queue = binder.queue;
                binder.buffer(Option::from(buffer).map(|buffer| queue.$bind::<T>(buffer)))
            }

            #[inline]
            fn point<'a, Q: Queue + 'a>(bound: &Self::Bound<'a, Q>, slots: &mut Slots)
            where
                Self: 'a,
            {
                slots.push(&bound.0);
            }
        }
    )*};
}

buffers! {
    &'b [T] => &'a Q::In<'b, T>, bind_in;
    &'b mut [T] => &'a mut Q::Out<'b, T>, bind_out;
    Option<&'b [T]> => Option<&'a Q::In<'b, T>>, bind_in;
    Option<&'b mut [T]> => Option<&'a mut Q::Out<'b, T>>, bind_out;
}

/// Calls a macro once for each tuple from the empty one up to this many elements.
macro_rules! for_tuples {
    ($call:ident) => {
        $crate::signature::for_tuples!(@ $call [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11
            M 12 N 13 O 14 P 15 R 16 S 17 T 18 U 19 V 20 W 21 X 22 Y 23);
    };
    (@ $call:ident [$($done:tt)*]) => {
        $call!($($done)*);
    };
    (@ $call:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $call!($($done)*);
        $crate::signature::for_tuples!(@ $call [$($done)* $name $index] $($rest)*);
    };
}
pub(crate) use for_tuples;

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: Signature),*> Signature for ($($name,)*) {
            type Arguments<'a, Q: Queue + 'a> = ($($name::Arguments<'a, Q>,)*) where Self: 'a;
            type Bound<'a, Q: Queue + 'a> = ($($name::Bound<'a, Q>,)*) where Self: 'a;

            #[inline]
            fn bind<'a, Q: Queue>(arguments: Self::Arguments<'a, Q>, binder: &mut Binder<'a, Q>) -> Self::Bound<'a, Q>
            where
                Self: 'a,
            {
                ($($name::bind(arguments.$index, binder),)*)
            }

            #[inline]
            fn point<'a, Q: Queue + 'a>(bound: &Self::Bound<'a, Q>, slots: &mut Slots)
            where
                Self: 'a,
            {
                $($name::point(&bound.$index, slots);)*
            }
        }
    };
}

for_tuples!(tuple);
