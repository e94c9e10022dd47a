//! Finds the kernels or the variable that a name means.

use super::{
    not_found, notes,
    search::{Query, SearchArea},
};
use crate::{
    catalog::{Catalog, Compiled, Place},
    checked::Absence,
};
use ptx_manifest::{
    Kernel, Variable,
    bindings::capitals,
    cpp_name::{DataModel, Match, Pattern, base_name, closest, normalise},
    matches_glob,
};
use std::collections::HashMap;
use syn::{Error, Result};

/// The outcome of a lookup that is not an error.
pub(super) enum Lookup<T> {
    Found(T),
    Absent(Absence),
}

/// One kernel or more.
pub(super) type Kernels<'a> = Vec<Compiled<'a, Kernel>>;

/// Kernels, each with the values that it has in a name's holes.
pub(super) type Matches<'a> = Vec<(Compiled<'a, Kernel>, Match)>;

/// The overloads or template instances of a name, which must all be in one module.
pub(super) fn kernels<'a>(catalog: &'a Catalog, query: &Query<'_>) -> Result<Lookup<Kernels<'a>>> {
    let area = SearchArea::new(catalog, query.scope)?;
    let index = catalog.kernels_by_name.get_or_init(|| index(catalog));

    let mut found = Vec::new();
    for model in [DataModel::Lp64, DataModel::Llp64] {
        let places = index.get(&normalise(&query.name, model));
        for &place in places.into_iter().flatten() {
            let kernel = catalog.kernel(place);
            if area.contains(place) && kernel.interface.data_model() == model {
                found.push(kernel);
            }
        }
    }
    if found.is_empty() && query.name.contains('<') {
        found.extend(matching(&area, query).into_iter().map(|(kernel, _)| kernel));
    }
    if found.is_empty() {
        return absent_or_error(&area, query, || not_found::kernel(&area, &query.name));
    }
    require_one_module(catalog, query, &found, notes::kernel)?;
    Ok(Lookup::Found(found))
}

/// The kernels that match a name with holes.
pub(super) fn instances<'a>(
    catalog: &'a Catalog,
    query: &Query<'_>,
) -> Result<Lookup<Matches<'a>>> {
    let area = SearchArea::new(catalog, query.scope)?;
    let found = matching(&area, query);
    if found.is_empty() {
        return absent_or_error(&area, query, || not_found::instances(&area, &query.name));
    }
    Ok(Lookup::Found(found))
}

/// Compares argument by argument, so that a name may mix spellings and leave out scopes.
fn matching<'a>(area: &SearchArea<'a>, query: &Query<'_>) -> Matches<'a> {
    let pattern = Pattern::new(&query.name);
    let kernels = area.kernels().into_iter();
    closest(kernels.filter_map(|kernel| {
        let model = kernel.interface.data_model();
        let found = pattern.matches(kernel.definition.spellings(), model)?;
        Some((kernel, found))
    }))
}

/// The kernels that match a pattern, sorted by name. They may be in several modules.
pub(super) fn set<'a>(catalog: &'a Catalog, query: &Query<'_>) -> Result<Lookup<Kernels<'a>>> {
    let area = SearchArea::new(catalog, query.scope)?;
    let pattern = Pattern::new(&query.name);

    let mut found = area.kernels();
    found.retain(|kernel| {
        let mut spellings = kernel.definition.spellings();
        let model = kernel.interface.data_model();
        spellings.any(|spelling| matches_glob(pattern.text(model), &normalise(spelling, model)))
    });
    if found.is_empty() {
        let message = || format!("no kernel matches `{}`", query.name);
        return absent_or_error(&area, query, message);
    }

    // The sort is stable, so the kernels of one name stay in the order of their modules.
    found.sort_by_key(name_of);
    for pair in found.windows(2) {
        let name = name_of(&pair[0]);
        if name == name_of(&pair[1]) && pair[0].place.module == pair[1].place.module {
            let message = format!("a set is picked from by name, but `{name}` is overloaded");
            return Err(Error::new(query.span, message));
        }
    }
    for namesakes in found.chunk_by(|a, b| name_of(a) == name_of(b)) {
        require_one_module(catalog, query, namesakes, notes::kernel)?;
    }
    Ok(Lookup::Found(found))
}

/// The variable of a name. If none has exactly that name, it may be the name in capitals.
pub(super) fn variable<'a>(
    catalog: &'a Catalog,
    query: &Query<'_>,
) -> Result<Lookup<Compiled<'a, Variable>>> {
    let area = SearchArea::new(catalog, query.scope)?;
    let pattern = Pattern::new(&query.name);
    // A symbol, or a name in capitals, has no types in it and so is the same in any data model.
    let wanted = pattern.text(DataModel::Lp64);

    let mut found = area.variables();
    found.retain(|variable| {
        let item = &variable.definition.item;
        let model = variable.interface.data_model();
        normalise(&item.name, model) == pattern.text(model) || item.symbol == wanted
    });
    if found.is_empty() {
        found = area.variables();
        found.retain(|variable| capitals(&variable.definition.item.name) == wanted);
    }
    require_one_module(catalog, query, &found, notes::variable)?;

    match found[..] {
        [] => absent_or_error(&area, query, || not_found::variable(&area, wanted)),
        [only] => Ok(Lookup::Found(only)),
        _ => {
            let mut message =
                format!("`{wanted}` could be several variables; pick one with `#[symbol = \"…\"]`");
            for variable in &found {
                message += &notes::variable(variable.definition);
            }
            Err(Error::new(query.span, message))
        }
    }
}

fn name_of<'a>(kernel: &Compiled<'a, Kernel>) -> &'a str {
    &kernel.definition.item.name
}

/// The outcome for a name that was not found. The message is costly, so it is made on demand.
fn absent_or_error<T>(
    area: &SearchArea<'_>,
    query: &Query<'_>,
    message: impl FnOnce() -> String,
) -> Result<Lookup<T>> {
    match area.absence(query.scope) {
        Some(absence) => Ok(Lookup::Absent(absence)),
        None => Err(Error::new(query.span, message())),
    }
}

/// Refuses a name that was found in more than one module.
pub(super) fn require_one_module<T>(
    catalog: &Catalog,
    query: &Query<'_>,
    found: &[Compiled<'_, T>],
    note: fn(&T) -> String,
) -> Result<()> {
    let spans_two_modules =
        |pair: &&[Compiled<'_, T>]| pair[0].place.module != pair[1].place.module;
    let Some([first, second]) = found.windows(2).find(spans_two_modules) else {
        return Ok(());
    };
    let first_module = &catalog.manifest.modules[first.place.module].name;
    let second_module = &catalog.manifest.modules[second.place.module].name;
    let message = format!(
        "`{}` is in the modules `{first_module}` and `{second_module}`; \
         pick one with `#[module = \"{first_module}\"]`{}{}",
        query.name,
        note(first.definition),
        note(second.definition)
    );
    Err(Error::new(query.span, message))
}

/// Lists every kernel under each of its names, so that a declaration costs one hash lookup.
fn index(catalog: &Catalog) -> HashMap<String, Vec<Place>> {
    let mut places: HashMap<String, Vec<Place>> = HashMap::new();
    for (module, interface) in catalog.interfaces.iter().enumerate() {
        for (index, kernel) in interface.kernels.iter().enumerate() {
            for name in declarable_names(kernel, interface.data_model()) {
                places
                    .entry(name)
                    .or_default()
                    .push(Place { module, index });
            }
        }
    }
    places
}

/// The normalised names that a declaration may use for a kernel, each once.
fn declarable_names(kernel: &Kernel, model: DataModel) -> Vec<String> {
    let item = &kernel.item;
    let mut names = vec![item.symbol.clone()];

    // A kernel whose name is not mangled is `extern "C"`, so it is no overload and no template.
    if item.name == item.symbol {
        return names;
    }
    names.extend(kernel.spellings().map(|name| normalise(name, model)));
    names.push(normalise(base_name(&item.name), model));
    names.push(normalise(&kernel.name_with_types(), model));
    names.sort();
    names.dedup();
    names
}
