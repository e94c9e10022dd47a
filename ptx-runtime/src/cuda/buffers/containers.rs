//! Lending vectors, slices, arrays and options of buffers.

use super::lend::{Lend, LendMut, LendRef, Loan};
use crate::error::Error;
use std::marker::PhantomData;

/// Stands for the `Elements` of a container, so that no buffer's element type can be mistaken for it.
pub struct Each<Elements>(PhantomData<Elements>);

/// The same for a struct with `#[derive(Lend)]`.
pub struct Fields<Elements>(PhantomData<Elements>);

/// Implements one of the lending traits for each container.
macro_rules! containers {
    ($lend:ident::$method:ident(&$($mutable:ident)?), $iterate:ident) => {
        impl<B: $lend<E>, E> $lend<Each<E>> for [B] {
            type Lent<'scope> = Vec<B::Lent<'scope>>;

            fn $method<'a>(
                &'a $($mutable)? self,
                loan: &mut Loan<'a>,
            ) -> Result<Self::Lent<'a>, Error> {
                self.$iterate().map(|item| B::$method(item, loan)).collect()
            }
        }

        impl<B: $lend<E>, E> $lend<Each<E>> for Vec<B> {
            type Lent<'scope> = Vec<B::Lent<'scope>>;

            fn $method<'a>(
                &'a $($mutable)? self,
                loan: &mut Loan<'a>,
            ) -> Result<Self::Lent<'a>, Error> {
                <[B] as $lend<Each<E>>>::$method(self, loan)
            }
        }

        impl<B: $lend<E>, E, const N: usize> $lend<Each<E>> for [B; N] {
            type Lent<'scope> = [B::Lent<'scope>; N];

            fn $method<'a>(
                &'a $($mutable)? self,
                loan: &mut Loan<'a>,
            ) -> Result<Self::Lent<'a>, Error> {
                let lent = <[B] as $lend<Each<E>>>::$method(self, loan)?;
                Ok(lent.try_into().ok().expect("each item gave one"))
            }
        }

        impl<B: $lend<E>, E> $lend<Each<E>> for Option<B> {
            type Lent<'scope> = Option<B::Lent<'scope>>;

            fn $method<'a>(
                &'a $($mutable)? self,
                loan: &mut Loan<'a>,
            ) -> Result<Self::Lent<'a>, Error> {
                match self {
                    Some(item) => B::$method(item, loan).map(Some),
                    None => Ok(None),
                }
            }
        }
    };
}

containers!(Lend::lend(&mut), iter_mut);
containers!(LendRef::lend_ref(&), iter);
containers!(LendMut::lend_mut(&mut), iter_mut);
