//! What compiling at build time and at run time have in common: finding NVIDIA's tools,
//! their options, and the cache.
//!
//! Depend on `ptx-build` or `ptx-runtime`, not on this crate: only the items that they
//! re-export are stable.

mod additions;
mod cache;
mod code_page;
mod cutlass;
mod driver;
mod env;
mod fetch;
mod key;
mod options;
mod paths;
mod pip;
mod search;
mod stored;
mod temp;
mod tool;

pub use additions::Addition;
pub use cache::{Cache, Usage};
pub use code_page::{CodePage, decode_output, in_code_page, spelling_with};
pub use cutlass::CutlassVersion;
pub use driver::{Gpu, Machine};
pub use env::Env;
pub use fetch::{FETCH_VARIABLE, LICENCE_NOTICE, NONE_FOR_MACOS, Release};
pub use key::{Hasher, Key};
pub use options::{CppStandard, IgnoredOption, LoadCaching, OptLevel, Options, StoreCaching};
pub use paths::{find_on_path, path_from_bytes};
pub use search::find_tool;
pub use stored::Stored;
pub use temp::TempDir;
pub use tool::{Found, Tool};
