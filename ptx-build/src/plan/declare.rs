//! The macros that declare settings. They make each one say how it enters the cache and a bundle.

use super::compression::Compression;
use crate::exec::Script;
use ptx_toolkit::Options;
use std::path::PathBuf;

/// Declares the fields of `Config`, each like `split: bool { cache: commands, bundle: "split" }`.
///
/// `cache` says how a change to the setting comes to miss the cache:
///
/// | Value | Meaning |
/// |---|---|
/// | `commands` | It only chooses the steps, their commands or their inputs, which every key covers. |
/// | `preprocessor`, `front_end` | We act on it inside that [`CachedStep`], so it joins that key. |
/// | `no_code` | No compiler's output depends on it. |
///
/// `bundle` is the name under which a bundle records the setting, so that a change makes the bundle
/// stale. Users' bundles hold that name, so it never changes. `ignores` lets a bundle serve whatever
/// the value is.
macro_rules! settings {
    ($($field:ident: $type:ty { cache: $cache:ident, bundle: $bundle:tt })+) => {
        /// The settings of one build. Each is documented at the method of `Build` that sets it.
        #[derive(Clone, Debug, Default)]
        pub(crate) struct Config {
            $(pub(crate) $field: $type,)+
        }

        impl Config {
            /// Covers the settings that shape a step's result without showing in its command.
            pub(crate) fn key_for(&self, step: CachedStep) -> Key {
                let mut key = Key::for_purpose("settings");
                $(if settings!(@step $cache) == Some(step) {
                    key = key.add(format!("{:?}", self.$field));
                })+
                key.finish()
            }

            /// Gives `add` each value that a bundle records, after its setting's stored name.
            pub(crate) fn record(&self, script: &Script, mut add: impl FnMut(&str, String)) {
                $(settings!(@record add, $bundle, self.$field.values(script));)+
            }
        }
    };
    (@step commands) => { None };
    (@step no_code) => { None };
    (@step preprocessor) => { Some(CachedStep::Preprocessor) };
    (@step front_end) => { Some(CachedStep::FrontEnd) };
    (@record $add:ident, ignores, $values:expr) => {};
    (@record $add:ident, $name:literal, $values:expr) => {
        $values.into_iter().for_each(|value| $add($name, value))
    };
}
pub(super) use settings;

/// Declares methods of `Build` that change its `Config` and can be chained, under a heading.
macro_rules! setters {
    ($heading:literal, $config:ident; $(
        $(#[$doc:meta])+
        fn $method:ident $(<$lifetime:lifetime>)? ($($param:ident: $param_type:ty),*) $body:block
    )+) => {
        #[doc = $heading]
        impl Build {$(
            $(#[$doc])+
            pub fn $method $(<$lifetime>)? (&mut self, $($param: $param_type),*) -> &mut Self {
                let $config = &mut self.config;
                $body
                self
            }
        )+}
    };
}
pub(super) use setters;

/// A step whose key covers some settings. Later steps' keys cover its result.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CachedStep {
    Preprocessor,
    FrontEnd,
}

/// The type of a setting that a bundle records.
pub(super) trait Recorded {
    /// The setting as text that holds in any checkout.
    ///
    /// A default has no values, so that a setting which a later release adds makes no bundle stale.
    fn values(&self, script: &Script) -> Vec<String>;
}

impl Recorded for bool {
    fn values(&self, _: &Script) -> Vec<String> {
        Vec::from_iter(self.then(|| self.to_string()))
    }
}

impl Recorded for String {
    fn values(&self, _: &Script) -> Vec<String> {
        vec![self.clone()]
    }
}

impl Recorded for PathBuf {
    fn values(&self, script: &Script) -> Vec<String> {
        vec![script.portable(self)]
    }
}

impl Recorded for Options {
    fn values(&self, _: &Script) -> Vec<String> {
        self.nvcc_flags()
    }
}

impl Recorded for Compression {
    fn values(&self, _: &Script) -> Vec<String> {
        Vec::from_iter((*self != Self::default()).then(|| format!("{self:?}")))
    }
}

impl<T: Recorded> Recorded for Option<T> {
    fn values(&self, script: &Script) -> Vec<String> {
        self.iter().flat_map(|value| value.values(script)).collect()
    }
}

impl<T: Recorded> Recorded for Vec<T> {
    fn values(&self, script: &Script) -> Vec<String> {
        self.iter().flat_map(|value| value.values(script)).collect()
    }
}
