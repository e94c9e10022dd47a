//! Looks inside the Rust types that a declaration names.

use syn::{GenericArgument, Ident, PathArguments, Type};

/// Looks through parentheses, and the invisible brackets that `macro_rules!` puts around a type.
pub(crate) fn ungrouped(ty: &Type) -> &Type {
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

/// The `T` of `wanted<T, …>`.
pub(crate) fn first_argument<'a>(ty: &'a Type, wanted: &str) -> Option<&'a Type> {
    let (_, arguments) = name_and_arguments(ty).filter(|(name, _)| *name == wanted)?;
    arguments.first().copied().map(ungrouped)
}

/// The name and the type arguments of a type such as `Vec<B>`.
pub(crate) fn name_and_arguments(ty: &Type) -> Option<(&Ident, Vec<&Type>)> {
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let last = path.path.segments.last()?;
    let mut types = Vec::new();
    if let PathArguments::AngleBracketed(list) = &last.arguments {
        for argument in &list.args {
            if let GenericArgument::Type(ty) = argument {
                types.push(ty);
            }
        }
    }
    Some((&last.ident, types))
}
