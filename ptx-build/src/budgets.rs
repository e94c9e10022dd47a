//! The limits that a build may set on its kernels.

use crate::{
    cargo::Script,
    config::Config,
    error::{ErrorKind, Result},
    output::Built,
};
use ptx_manifest::{Kernel, join};

pub(crate) fn enforce(script: &Script, config: &Config, built: &Built) -> Result<()> {
    if !config.deny_spills && config.register_budget.is_none() && config.size_budget.is_none() {
        return Ok(());
    }
    let (mut kernels, mut excesses) = (built.interface(script)?.kernels, Vec::new());
    for (name, used) in kernels.iter().flat_map(|kernel| {
        kernel
            .resources
            .iter()
            .map(|used| (&kernel.item.name, used))
    }) {
        if config.deny_spills && used.spill_stores + used.spill_loads > 0 {
            excesses.push(format!(
                "`{name}` spills {} bytes on {}, and `deny_spills` is on",
                used.spill_stores, used.arch
            ));
        }
        if let Some(budget) = config
            .register_budget
            .filter(|budget| used.registers > u64::from(*budget))
        {
            excesses.push(format!(
                "`{name}` uses {} registers on {}, and `register_budget` is {budget}",
                used.registers, used.arch
            ));
        }
    }
    let size = built.module.fatbin.as_ref().map_or(0, |fatbin| fatbin.size);
    if let Some(budget) = config.size_budget.filter(|budget| size > *budget) {
        let code = |kernel: &Kernel| kernel.resources.iter().map(|used| used.code).sum::<u64>();
        kernels.sort_by_key(|kernel| std::cmp::Reverse(code(kernel)));
        let largest = join(
            kernels
                .iter()
                .take(5)
                .map(|kernel| format!("`{}` ({} bytes)", kernel.item.name, code(kernel))),
        );
        excesses.push(format!("it takes {size} bytes, and `size_budget` is {budget}; its largest kernels before compression are {largest}"));
    }
    if excesses.is_empty() {
        return Ok(());
    }
    Err(ErrorKind::Budget.with(format!(
        "the module `{}` is over budget:\n  {}",
        built.module.name,
        excesses.join("\n  ")
    )))
}
