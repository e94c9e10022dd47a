//! Declarations for pasting, which may improve from one release to the next.

use super::{Bindings, infer};
use crate::{Body, Interface, Scalar, Type};

/// Like [`infer`], but with the exact type where that keeps to the one that callers already pass.
pub fn infer_exact(interface: &Interface) -> Bindings {
    let mut exact = interface.clone();
    for definition in exact.types.values_mut() {
        definition.probed = false;
        make_unsigned_where_cpp_is(&mut definition.body);
    }
    for param in exact
        .kernels
        .iter_mut()
        .flat_map(|kernel| &mut kernel.params)
    {
        if let Some(Type::Pointer { to, constant }) = &mut param.ty {
            *constant &= !interface.has_mutable(to);
        }
    }
    infer(&exact)
}

/// Corrects the sign of an enum that is held in a `bool`, or whose integer the compiler picks.
///
/// GCC and Clang pick an unsigned one unless a value is negative. One of the size of `int` stays
/// as it is, since MSVC makes that signed.
fn make_unsigned_where_cpp_is(body: &mut Body) {
    let Body::Enum {
        repr,
        fixed,
        values,
        is_bool,
    } = body
    else {
        return;
    };
    let has_negative = values.iter().any(|(_, value)| *value < 0);
    let is_picked_unsigned = !*fixed && !has_negative && *repr != Scalar::I32;
    if *is_bool || is_picked_unsigned {
        *repr = Scalar::integer(repr.size(), false);
    }
}
