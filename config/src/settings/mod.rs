//! Settings: reading them from the environment, and writing them out.

mod environment;
mod ignored;
mod mpi_groups;
mod table;
pub(crate) mod value;

use std::borrow::Cow;
use std::ffi::OsStr;

pub use ignored::{IGNORED, Ignored, Support};
pub use mpi_groups::MpiGroups;
pub use table::{SETTINGS, Setting, Settings};
pub use value::{Merge, Pthread, SpoolMode, Timer};

impl Settings {
    /// The settings of this process, and warnings about those that have no effect.
    pub fn from_env() -> (Self, Vec<String>) {
        Self::from_vars(std::env::vars_os())
    }

    /// The settings that these environment variables give, and the warnings about them.
    pub fn from_vars<K: AsRef<OsStr>, V: AsRef<OsStr>>(
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> (Self, Vec<String>) {
        let ours = variables
            .into_iter()
            .filter_map(|(key, value)| environment::Variable::new(key.as_ref(), value.as_ref()));
        environment::read(ours.collect())
    }

    /// The value of `SCOREP_METRIC_<PLUGIN>`, for a plugin that `metric_plugins` lists.
    pub fn plugin_metrics(&self, plugin: &str) -> Option<&str> {
        self.plugin_variables
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(plugin))
            .map(|(_, metrics)| metrics.as_str())
    }

    /// The text of `scorep.cfg`: every setting, as assignments that a shell can read.
    pub fn to_cfg(&self) -> String {
        let settings = SETTINGS
            .iter()
            .map(|setting| (setting.variable(), setting.value(self)));
        let plugins = self
            .plugin_variables
            .iter()
            .map(|(plugin, metrics)| (format!("SCOREP_METRIC_{plugin}"), metrics.clone()));
        settings
            .chain(plugins)
            .map(|(variable, value)| format!("{variable}={}\n", shell_quote(&value)))
            .collect()
    }
}

impl Setting {
    /// The variable's usual name.
    pub fn variable(&self) -> String {
        [self.prefix, self.name].concat()
    }

    /// The value that it has in `settings`; empty if it is unset.
    pub fn value(&self, settings: &Settings) -> String {
        (self.show)(settings)
    }
}

/// The text as one word of a POSIX shell, quoted only if it has to be.
pub fn shell_quote(text: &str) -> Cow<'_, str> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"+,-./:=@_".contains(&byte);
    if !text.is_empty() && text.bytes().all(plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}
