//! The kernels that match a symbol with holes, as `kernel!` lists them.

use super::holder::Embedded;
use crate::error::Error;
use ptx_manifest::join;

/// The instances of one symbol.
pub struct InstanceTable {
    /// The symbol as it was written.
    pub symbol: &'static str,
    /// The names of its holes.
    pub holes: &'static [&'static str],
    /// Sorted by their values.
    pub instances: &'static [Instance],
    /// Whether the build only checks, so that instances may be missing.
    pub check_only: bool,
}

/// One kernel.
pub struct Instance {
    /// The number in each hole.
    pub values: &'static [i128],
    /// Where it is.
    pub place: Embedded,
}

impl InstanceTable {
    pub(super) const EMPTY: Self = Self {
        symbol: "",
        holes: &[],
        instances: &[],
        check_only: false,
    };

    #[inline]
    pub(super) fn find<const N: usize>(&self, values: [i128; N]) -> Result<Embedded, Error> {
        // With a length that is known, the comparison has no loop.
        let compare = |instance: &Instance| instance.values.first_chunk().cmp(&Some(&values));
        match self.instances.binary_search_by(compare) {
            Ok(position) => Ok(self.instances[position].place),
            Err(_) => Err(self.not_found(&values)),
        }
    }

    #[cold]
    fn not_found(&self, values: &[i128]) -> Error {
        // A build without code may not know the instances, which is not the same as having none.
        if self.check_only && self.instances.is_empty() {
            return Error::CheckOnly {
                name: self.symbol.into(),
            };
        }
        let list = |values: &[i128]| format!("[{}]", join(values));
        let asked = format!("[{}] = {}", join(self.holes), list(values));
        let available = Vec::from_iter(self.instances.iter().map(|known| list(known.values)));
        Error::no_such_kernel(self.symbol, &asked, available.iter().map(String::as_str))
    }
}
