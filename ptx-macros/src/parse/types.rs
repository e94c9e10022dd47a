//! Looks inside the Rust types that a declaration names.

use syn::{GenericArgument, PathArguments, Type};

/// Looks through parentheses, and the invisible brackets that `macro_rules!` puts around a type.
pub(super) fn ungrouped(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(paren) => ungrouped(&paren.elem),
        _ => ty,
    }
}

/// The `&T` or `&mut T` inside `Option<…>`, if the type has that form.
pub(super) fn optional_reference(ty: &Type) -> Option<&Type> {
    first_argument(ty, "Option").filter(|argument| matches!(argument, Type::Reference(_)))
}

/// Whether the type has the form `Result<(), …>`.
pub(super) fn is_result(ty: &Type) -> bool {
    matches!(first_argument(ty, "Result"), Some(Type::Tuple(value)) if value.elems.is_empty())
}

/// The `T` of `name<T, …>`.
fn first_argument<'a>(ty: &'a Type, name: &str) -> Option<&'a Type> {
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let last = path
        .path
        .segments
        .last()
        .filter(|last| last.ident == name)?;
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    match arguments.args.first()? {
        GenericArgument::Type(argument) => Some(ungrouped(argument)),
        _ => None,
    }
}
