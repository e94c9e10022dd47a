//! One interface from those of a module's files and targets.

use ptx_manifest::{Arch, Body, Interface, Item, Problem, Type, Value};
use std::collections::{BTreeMap, HashMap, btree_map::Entry};

/// Joins interfaces, each with the architectures that it holds for. Disagreements become problems.
pub(crate) fn merge(parts: Vec<(Vec<Arch>, Interface)>) -> Interface {
    let mut merged = Interface::default();
    let (mut kernels, mut variables) = (HashMap::new(), HashMap::new());
    let mut disputed = BTreeMap::new();
    for (archs, part) in parts {
        for (key, definition) in part.types {
            match merged.types.entry(key) {
                Entry::Vacant(entry) => _ = entry.insert(definition),
                // A struct that only one target reads is only defined for that one.
                Entry::Occupied(_) if matches!(definition.body, Body::Unknown(_)) => {}
                Entry::Occupied(mut entry) if matches!(entry.get().body, Body::Unknown(_)) => {
                    _ = entry.insert(definition)
                }
                Entry::Occupied(entry) if same_layout(entry.get(), &definition) => {}
                Entry::Occupied(entry) => _ = disputed.insert(entry.key().clone(), definition.name),
            }
        }
        for kernel in part.kernels {
            let at = *kernels
                .entry(kernel.item.symbol.clone())
                .or_insert(merged.kernels.len());
            if at == merged.kernels.len() {
                merged.kernels.push(kernel.clone());
            }
            let first = &mut merged.kernels[at];
            let agrees = same_values(&first.params, &kernel.params)
                && first.required_block == kernel.required_block;
            let dispute = (!agrees).then(|| [first.signature(), kernel.signature()]);
            absorb(&mut first.item, kernel.item, &archs, dispute);
        }
        for variable in part.variables {
            let at = *variables
                .entry(variable.item.symbol.clone())
                .or_insert(merged.variables.len());
            if at == merged.variables.len() {
                merged.variables.push(variable.clone());
            }
            let first = &mut merged.variables[at];
            let agrees = same_values(
                std::slice::from_ref(&first.value),
                std::slice::from_ref(&variable.value),
            );
            let dispute = (!agrees).then(|| [first.value.to_string(), variable.value.to_string()]);
            first.read_only |= variable.read_only;
            absorb(&mut first.item, variable.item, &archs, dispute);
        }
        merged.templates.extend(part.templates);
    }
    merged.templates.sort();
    merged.templates.dedup();
    mark_users_of(disputed, &mut merged);
    merged
}

fn absorb(first: &mut Item, other: Item, archs: &[Arch], dispute: Option<[String; 2]>) {
    if let (Some([one, another]), Some(first_arch), Some(other_arch)) =
        (dispute, first.archs.first(), archs.first())
    {
        let reason = format!("it is `{one}` on {first_arch} but `{another}` on {other_arch}");
        first.problem = Some(Problem::Conflicting(reason));
    }
    first.problem = first.problem.take().or(other.problem);
    first.archs.extend(archs);
    first.archs.sort();
    first.archs.dedup();
}

fn same_values(a: &[Value], b: &[Value]) -> bool {
    let same = |(a, b): (&Value, &Value)| {
        (&a.ty, a.size) == (&b.ty, b.size) && a.align.zip(b.align).is_none_or(|(a, b)| a == b)
    };
    a.len() == b.len() && a.iter().zip(b).all(same)
}

/// Enumerators may differ; they do not change the layout.
fn same_layout(a: &ptx_manifest::Definition, b: &ptx_manifest::Definition) -> bool {
    match (&a.body, &b.body) {
        (Body::Enum { .. }, Body::Enum { .. }) => a.size == b.size,
        _ => a == b,
    }
}

/// Whatever leads to a type that differs between targets differs too.
fn mark_users_of(mut disputed: BTreeMap<String, String>, interface: &mut Interface) {
    let culprit = |disputed: &BTreeMap<String, String>, ty: &Type| {
        disputed.get(super::named_in(ty)?).cloned()
    };
    let mut spreading = !disputed.is_empty();
    while std::mem::take(&mut spreading) {
        for (key, definition) in &interface.types {
            if let Body::Fields(fields) = &definition.body
                && let Some(name) = fields
                    .iter()
                    .find_map(|field| culprit(&disputed, &field.ty))
                && !disputed.contains_key(key)
            {
                disputed.insert(key.clone(), name);
                spreading = true;
            }
        }
    }
    let kernels = interface
        .kernels
        .iter_mut()
        .map(|kernel| (&mut kernel.item, &kernel.params[..]));
    let variables = interface
        .variables
        .iter_mut()
        .map(|variable| (&mut variable.item, std::slice::from_ref(&variable.value)));
    for (item, values) in kernels.chain(variables) {
        if let Some(name) = values
            .iter()
            .find_map(|value| culprit(&disputed, value.ty.as_ref()?))
        {
            item.problem = Some(Problem::Conflicting(format!(
                "the layout of `{name}` differs between targets"
            )));
        }
    }
}
