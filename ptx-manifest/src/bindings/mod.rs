//! Rust declarations inferred from an interface, for `pub mod` and for `cargo ptx bindings`.

mod names;
mod types;

pub use names::{camel, capitals};

use crate::{Interface, Item, Problem, Scalar, Type, Value};
use names::Scope;
use types::Mirrors;

/// The Rust side of a whole module.
pub struct Bindings {
    /// The source of the structs that the kernels and variables need.
    pub types: String,
    /// The kernels that can be bound.
    pub kernels: Vec<Function>,
    /// The variables that can be bound.
    pub variables: Vec<Static>,
    /// The C++ name of each item that cannot be bound, with the reason.
    pub refused: Vec<(String, String)>,
    /// The features of `ptx-runtime` that the types need.
    pub features: Vec<&'static str>,
}

/// A kernel's Rust declaration.
pub struct Function {
    /// Its position in the interface.
    pub index: usize,
    /// The wrapper's name.
    pub name: String,
    /// The parameters.
    pub params: Vec<Param>,
}

/// A parameter's Rust declaration.
pub struct Param {
    /// Its name.
    pub name: String,
    /// How it is passed.
    pub passing: Passing,
    /// The type of the value, or of the slice's elements.
    pub ty: String,
}

/// How an argument is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// By value.
    Value,
    /// As `&[T]`.
    In,
    /// As `&mut [T]`.
    Out,
}

/// A variable's Rust declaration.
pub struct Static {
    /// Its position in the interface.
    pub index: usize,
    /// The handle's name.
    pub name: String,
    /// Its type.
    pub ty: String,
}

/// Infers the declarations of every kernel and variable.
pub fn infer(interface: &Interface) -> Bindings {
    let mut mirrors = Mirrors::new(interface);
    let (mut kernels, mut variables, mut refused) = (Vec::new(), Vec::new(), Vec::new());
    let mut usable = |item: &Item, values: &[Value]| {
        let reason = match &item.problem {
            Some(Problem::Unreadable(reason) | Problem::Conflicting(reason)) => reason,
            None if values.iter().all(|value| value.ty.is_some()) => return true,
            None => "its file tells sizes but no types",
        };
        refused.push((item.name.clone(), reason.to_owned()));
        false
    };
    for (index, kernel) in interface.kernels.iter().enumerate() {
        if usable(&kernel.item, &kernel.params) {
            let params = kernel
                .params
                .iter()
                .map(|value| param(interface, &mut mirrors, value))
                .collect();
            kernels.push(Function {
                index,
                name: String::new(),
                params,
            });
        }
    }
    for (index, variable) in interface.variables.iter().enumerate() {
        if usable(&variable.item, std::slice::from_ref(&variable.value))
            && let Some(ty) = &variable.value.ty
        {
            variables.push(Static {
                index,
                name: String::new(),
                ty: mirrors.of(ty),
            });
        }
    }
    let mut bindings = Bindings {
        types: mirrors.source,
        kernels,
        variables,
        refused,
        features: mirrors.features,
    };
    assign_names(interface, &mut bindings, &mirrors.constructors);
    bindings
}

fn param<'a>(interface: &Interface, mirrors: &mut Mirrors<'a>, value: &'a Value) -> Param {
    let mut path = |ty: &'a Type, written: bool| match ty {
        Type::Scalar(Scalar::Bool) if !written => "bool".to_owned(),
        Type::Scalar(Scalar::U64) if value.spelling.contains("size_t") => "usize".to_owned(),
        _ => mirrors.of(ty),
    };
    let (passing, ty) = match value.ty.as_ref().unwrap_or(&Type::Void) {
        Type::Pointer { to, constant } if **to == Type::Void || interface.has_data(to) => (
            if *constant { Passing::In } else { Passing::Out },
            path(to, !constant),
        ),
        other => (Passing::Value, path(other, false)),
    };
    Param {
        name: value.name.clone(),
        passing,
        ty,
    }
}

/// Wrappers, handles, variables and the constructors of structs all share one namespace.
fn assign_names(interface: &Interface, bindings: &mut Bindings, constructors: &[String]) {
    let mut scope = Scope::default();
    for name in constructors {
        scope.claim(name.clone());
    }
    let mut overloads = std::collections::HashMap::new();
    for kernel in &interface.kernels {
        *overloads.entry(&kernel.item.name).or_insert(0) += 1;
    }
    for function in &mut bindings.kernels {
        let kernel = &interface.kernels[function.index];
        let mut name = kernel.item.name.clone();
        if overloads[&name] > 1 {
            name += &format!(
                "({})",
                crate::join(kernel.params.iter().map(|param| &param.spelling))
            );
        }
        let mut wanted = names::plain(&name, "kernel");
        if wanted == capitals(&wanted) {
            wanted.make_ascii_lowercase();
        }
        // The handle takes the same name in capitals.
        while !scope.is_free(&wanted) || !scope.is_free(&capitals(&wanted)) {
            wanted.push('_');
        }
        scope.claim(capitals(&wanted));
        function.name = scope.claim(wanted);
    }
    for variable in &mut bindings.variables {
        let name = names::plain(&interface.variables[variable.index].item.name, "variable");
        variable.name = scope.claim(capitals(&name));
    }
    for function in &mut bindings.kernels {
        let mut local = Scope::with(&["queue", "launch"]);
        for (position, param) in function.params.iter_mut().enumerate() {
            let mut wanted = names::plain(&param.name, &format!("arg{position}"));
            // A parameter named like a constant or constructor would be read as a pattern.
            while wanted.starts_with(|c: char| !c.is_lowercase()) && !scope.is_free(&wanted) {
                wanted.push('_');
            }
            param.name = local.claim(wanted);
        }
    }
}
