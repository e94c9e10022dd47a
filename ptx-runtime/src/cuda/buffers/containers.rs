//! Lending vectors, slices, arrays, options and tuples of buffers.

use super::lend::{Lend, LendMut, LendRef, Loan};
use crate::error::Error;
use std::marker::PhantomData;

/// Stands for the `Elements` of a container, so that no buffer's element type can be mistaken for it.
pub struct Each<Elements>(PhantomData<Elements>);

/// The same for a tuple, or a struct with `#[derive(Lend)]`.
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

/// Implements the lending traits for one tuple, given each item's type, `Elements` and index.
macro_rules! tuple {
    ($($item:ident $elements:ident $index:tt)*) => {
        impl<$($item: Lend<$elements>, $elements),*> Lend<($($elements,)*)> for ($($item,)*) {
            type Lent<'scope> = ($($item::Lent<'scope>,)*);

            fn lend<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error> {
                Ok(($(self.$index.lend(loan)?,)*))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($item: LendRef<$elements>, $elements),*> LendRef<Fields<($($elements,)*)>>
            for ($($item,)*)
        {
            type Lent<'scope> = ($($item::Lent<'scope>,)*);

            fn lend_ref<'a>(&'a self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error> {
                Ok(($($item::lend_ref(&self.$index, loan)?,)*))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($item: LendMut<$elements>, $elements),*> LendMut<Fields<($($elements,)*)>>
            for ($($item,)*)
        {
            type Lent<'scope> = ($($item::Lent<'scope>,)*);

            fn lend_mut<'a>(&'a mut self, loan: &mut Loan<'a>) -> Result<Self::Lent<'a>, Error> {
                Ok(($($item::lend_mut(&mut self.$index, loan)?,)*))
            }
        }
    };
}

tuple!(A TA 0);
tuple!(A TA 0 B TB 1);
tuple!(A TA 0 B TB 1 C TC 2);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6 H TH 7);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6 H TH 7 I TI 8);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6 H TH 7 I TI 8 J TJ 9);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6 H TH 7 I TI 8 J TJ 9 K TK 10);
tuple!(A TA 0 B TB 1 C TC 2 D TD 3 E TE 4 F TF 5 G TG 6 H TH 7 I TI 8 J TJ 9 K TK 10 L TL 11);
