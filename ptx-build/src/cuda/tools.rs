//! The toolkit as one build uses it: its targets, and nvcc's plan for each.

use super::nvcc::{NvccPlan, Toolkit};
use crate::{
    error::{ErrorKind, Result},
    exec::Context,
    plan::{Config, TargetRequest, Targets},
};
use ptx_manifest::Arch;
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Tools {
    pub(super) toolkit: Toolkit,
    pub(crate) targets: Targets,
    /// A plan for each architecture that is read, and at least one.
    plans: BTreeMap<Arch, NvccPlan>,
}

impl Tools {
    pub(crate) fn load(
        context: &Context<'_>,
        config: &Config,
        request: &TargetRequest,
    ) -> Result<Self> {
        let Context { script, cache, .. } = *context;
        let toolkit = Toolkit::load(script, cache, config)?;
        // nvcc does not list its targets with a suffix, so only a dry run tells whether it has one.
        let toolkit_has = |arch| match toolkit.plan(script, cache, config, arch) {
            Err(error) => error.kind() != ErrorKind::Target,
            Ok(_) => true,
        };
        let targets = request.select(&toolkit.archs, toolkit_has)?;

        let mut archs = targets.read.clone();
        if archs.is_empty() {
            archs.insert(toolkit.newest_arch()?);
        }
        let origin = if targets.embedded.is_empty() {
            "`min_arch`"
        } else {
            request.origin()
        };
        let mut plans = BTreeMap::new();
        for arch in archs {
            let plan = toolkit.plan(script, cache, config, arch).map_err(|error| {
                if error.kind() != ErrorKind::Target {
                    return error;
                }
                error.reworded(|cause| {
                    format!(
                        "{cause}\nDrop {} from {origin}, override the list with PTX_ARCHS, \
                         or use another toolkit.",
                        arch.short_name()
                    )
                })
            })?;
            plans.insert(arch, plan);
        }
        for warning in BTreeSet::from_iter(plans.values().map(|plan| &plan.warnings)) {
            script.warn(warning);
        }
        Ok(Self {
            toolkit,
            targets,
            plans,
        })
    }

    /// The plan for one of the architectures that are read.
    pub(super) fn plan(&self, arch: Arch) -> &NvccPlan {
        &self.plans[&arch]
    }

    /// A plan for the steps that are the same for every architecture.
    pub(super) fn any_plan(&self) -> &NvccPlan {
        self.plans
            .values()
            .next()
            .expect("`load` makes at least one plan")
    }

    /// What Clang must be told to read sources as this toolkit does.
    pub(crate) fn clangd_flags(&self) -> Vec<String> {
        let root = self.toolkit.root();
        let mut flags = vec![format!("--cuda-path={}", root.display())];
        // The oldest target is the one that Clang is likeliest to know.
        if let Some(arch) = self.targets.read.first() {
            flags.push(format!("--cuda-gpu-arch={arch}"));
        }
        flags.push(format!("-isystem{}", root.join("include/cccl").display()));
        flags
    }
}
