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
    let Type::Path(path) = ungrouped(ty) else {
        return None;
    };
    let last = path.path.segments.last()?;
    if last.ident != "Option" {
        return None;
    }
    let PathArguments::AngleBracketed(arguments) = &last.arguments else {
        return None;
    };
    let GenericArgument::Type(argument) = arguments.args.first()? else {
        return None;
    };
    let argument = ungrouped(argument);
    matches!(argument, Type::Reference(_)).then_some(argument)
}
