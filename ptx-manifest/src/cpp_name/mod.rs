//! C++ names as people write them: with any spacing, with template arguments, and with holes.

mod holes;
mod normalise;
mod parts;

pub use holes::{Match, Pattern, closest, hole_names};
pub use normalise::{DataModel, normalise};
pub use parts::{base_name, split_list, template_arguments, unqualified};
