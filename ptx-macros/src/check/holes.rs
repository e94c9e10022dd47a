//! Binds a symbol with holes to every kernel that matches it.

use super::{
    lookup::{self, Lookup},
    notes,
    search::Query,
    signature,
};
use crate::{
    catalog::{Catalog, Compiled},
    checked::{Instances, Set, SetMember},
    syntax::{Head, Param},
};
use ptx_manifest::Kernel;
use std::collections::BTreeMap;
use syn::{Error, Result};

/// `holes` gives the order of each kernel's values.
pub(super) fn bind<'a>(
    catalog: Option<&'a Catalog>,
    query: &Query<'_>,
    holes: &[String],
    head: &Head,
    params: &'a [Param],
) -> Instances<'a> {
    let found = match catalog {
        Some(catalog) => kernels_by_values(catalog, query, holes),
        None => Ok(BTreeMap::new()),
    };
    let mut values = Vec::new();
    let members = found.map(|kernels| {
        values.extend(kernels.keys().cloned());
        let member = |kernel| SetMember {
            kernel,
            assertions: signature::compare_kernel(kernel, head, params),
        };
        kernels.into_values().map(member).collect()
    });
    let mut modules = catalog.iter().flat_map(|catalog| &catalog.manifest.modules);
    let set = Set {
        params,
        members,
        check_only: modules.any(|module| module.check_only),
    };
    Instances { set, values }
}

fn kernels_by_values<'a>(
    catalog: &'a Catalog,
    query: &Query<'_>,
    holes: &[String],
) -> Result<BTreeMap<Vec<i128>, Compiled<'a, Kernel>>> {
    let mut kernels = BTreeMap::new();
    let Lookup::Found(matches) = lookup::instances(catalog, query)? else {
        return Ok(kernels);
    };
    for (kernel, found) in matches {
        let values = holes.iter().filter_map(|hole| found.value(hole)).collect();
        let Some(rival) = kernels.insert(values, kernel) else {
            continue;
        };
        lookup::require_one_module(catalog, query, &[rival, kernel], notes::kernel)?;
        let message = format!(
            "`{}` matches two kernels with the same values; \
             write every argument in full, or declare each by its mangled symbol{}{}",
            query.name,
            notes::kernel(rival.definition),
            notes::kernel(kernel.definition)
        );
        return Err(Error::new(query.span, message));
    }
    Ok(kernels)
}
