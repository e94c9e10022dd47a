//! Gives the types in a bundle to what plain nvcc has compiled.

use super::PLAIN_VARIABLE;
use crate::cpp::is_private;
use ptx_manifest::{Interface, Item, Problem, Value};

/// An item gets its types only if the code has the same sizes. Any other is left with its sizes if
/// the user `is_content` with those, and else cannot be bound.
pub(super) fn add_types(compiled: &mut Interface, bundled: &Interface, is_content: bool) {
    let lack = (!is_content).then(|| {
        Problem::Unreadable(format!(
            "the bundle does not have it as this toolkit compiles it, and sizes alone are compared \
             only with {PLAIN_VARIABLE}=1"
        ))
    });
    let take = |item: &mut Item, known: Option<&Item>| match known {
        Some(known) => {
            item.name_with_enums = known.name_with_enums.clone();
            item.in_library = known.in_library;
            item.location = known.location.clone();
            item.problem = item.problem.take().or(known.problem.clone());
        }
        None => item.problem = item.problem.take().or(lack.clone()),
    };

    for kernel in &mut compiled.kernels {
        let known = counterpart(&kernel.item, &bundled.kernels, |known| &known.item);
        let known = known.filter(|known| same_sizes(&known.params, &kernel.params));
        take(&mut kernel.item, known.map(|known| &known.item));
        if let Some(known) = known {
            kernel.params = known.params.clone();
            kernel.aliases = known.aliases.clone();
        }
    }
    for variable in &mut compiled.variables {
        let known = counterpart(&variable.item, &bundled.variables, |known| &known.item);
        let known = known.filter(|known| known.value.size == variable.value.size);
        take(&mut variable.item, known.map(|known| &known.item));
        if let Some(known) = known {
            variable.value = known.value.clone();
            variable.read_only = known.read_only;
        }
    }
    for launcher in &mut compiled.launchers {
        let known = counterpart(&launcher.item, &bundled.launchers, |known| &known.item);
        let known = known.filter(|known| known.result.size == launcher.result.size);
        let known = known.filter(|known| same_sizes(&known.params, &launcher.params));
        take(&mut launcher.item, known.map(|known| &known.item));
        if let Some(known) = known {
            launcher.params = known.params.clone();
            launcher.result = known.result.clone();
        }
    }
    compiled.types = bundled.types.clone();
    compiled.template_parameters = bundled.template_parameters.clone();
    compiled.unlinked_launchers = bundled.unlinked_launchers.clone();
}

/// nvcc makes a private symbol from the source's path, so such an item is known by its name.
fn counterpart<'a, T>(item: &Item, known: &'a [T], item_of: fn(&T) -> &Item) -> Option<&'a T> {
    let by_symbol = known
        .iter()
        .find(|each| item_of(each).symbol == item.symbol);
    by_symbol.or_else(|| {
        let mut by_name = known.iter().filter(|each| item_of(each).name == item.name);
        let first = by_name.next();
        first.filter(|_| is_private(&item.symbol) && by_name.next().is_none())
    })
}

fn same_sizes(first: &[Value], other: &[Value]) -> bool {
    let size = |value: &Value| value.size;
    first.iter().map(size).eq(other.iter().map(size))
}
