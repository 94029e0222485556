//! Turns environment variables into settings and warnings.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::ignored::belongs_to_others;
use super::{IGNORED, Ignored, SETTINGS, Setting, Settings, Support};
use crate::spelling::closest;
use crate::text::quoted;

/// In the order in which they win.
const PREFIXES: [&str; 2] = ["PARTITUR", "SCOREP"];

/// A variable that is meant for us.
pub struct Variable {
    /// The name as typed.
    key: String,
    /// The prefix that it has or resembles.
    prefix: &'static str,
    /// What follows the prefix, in capitals.
    name: String,
    value: OsString,
}

impl Variable {
    pub fn new(key: &OsStr, value: &OsStr) -> Option<Self> {
        let key = key.to_str()?;
        let (typed_prefix, name) = key.split_once('_')?;
        let prefix = match PREFIXES.into_iter().find(|known| *known == typed_prefix) {
            Some(prefix) => prefix,
            // Another program's variable is taken for a slip only if the rest is one of our names.
            None => setting(name).and_then(|_| closest(typed_prefix, PREFIXES))?,
        };
        // A job script with Windows line ends leaves a carriage return on every value.
        let value = value.as_bytes();
        Some(Self {
            key: key.escape_debug().to_string(),
            prefix,
            name: name.to_ascii_uppercase(),
            value: OsStr::from_bytes(value.strip_suffix(b"\r").unwrap_or(value)).into(),
        })
    }

    fn is_well_formed(&self) -> bool {
        self.key.split_once('_') == Some((self.prefix, &self.name))
    }
}

fn setting(name: &str) -> Option<&'static Setting> {
    SETTINGS
        .iter()
        .find(|setting| setting.name.eq_ignore_ascii_case(name))
}

pub fn read(variables: Vec<Variable>) -> (Settings, Vec<String>) {
    let mut settings = Settings::default();
    let mut warnings = Vec::new();
    // An empty variable hides the other spelling, and itself means the default.
    let find = |name: &str| {
        let spelled = |prefix| {
            variables
                .iter()
                .find(|v| v.prefix == prefix && v.name == name && v.is_well_formed())
        };
        PREFIXES
            .into_iter()
            .find_map(spelled)
            .filter(|variable| !variable.value.is_empty())
    };

    for setting in SETTINGS {
        if let Some(variable) = find(setting.name)
            && (setting.set)(&mut settings, &variable.value).is_none()
        {
            warnings.push(bad_value(setting, variable, &settings));
        }
    }
    settings.plugin_variables = settings
        .metric_plugins
        .split(|c| settings.metric_plugins_sep.contains(c))
        .map(|plugin| plugin.trim().to_ascii_uppercase())
        .filter_map(|plugin| {
            let metrics = find(&format!("METRIC_{plugin}"))?.value.to_string_lossy();
            Some((plugin, metrics.into_owned()))
        })
        .collect();
    for group in IGNORED {
        warnings.extend(unsupported(
            group,
            group.names.iter().filter_map(|name| find(name)),
        ));
    }
    warnings.extend(
        variables
            .iter()
            .filter_map(|variable| unknown(variable, &settings)),
    );
    (settings, warnings)
}

fn bad_value(setting: &Setting, variable: &Variable, settings: &Settings) -> String {
    let typed = variable.value.to_string_lossy();
    let advice = match closest(typed.trim(), setting.words.iter().copied()) {
        Some(word) => format!("did you mean {word}?"),
        None => format!("it takes {}", setting.syntax),
    };
    let default = match setting.value(settings) {
        value if value.is_empty() => "it stays unset".into(),
        value => format!("the default, {value}, is used"),
    };
    let value = quoted(variable.value.as_bytes());
    format!(
        "{}={value} is not understood, so {default}; {advice}",
        variable.key
    )
}

fn unsupported<'a>(group: &Ignored, set: impl Iterator<Item = &'a Variable>) -> Option<String> {
    let Support::Unsupported { harmless } = group.support else {
        return None;
    };
    let asks_for_more = |variable: &&Variable| {
        let value = variable.value.as_bytes().trim_ascii();
        !harmless
            .iter()
            .any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
    };
    let keys: Vec<_> = set
        .filter(asks_for_more)
        .map(|variable| variable.key.as_str())
        .collect();
    let verb = if keys.len() == 1 { "is" } else { "are" };
    (!keys.is_empty())
        .then(|| format!("{} {verb} not supported: {}", keys.join(", "), group.reason))
}

fn unknown(variable: &Variable, settings: &Settings) -> Option<String> {
    let name = variable.name.as_str();
    let known = || {
        let ignored = IGNORED.iter().flat_map(|group| group.names).copied();
        SETTINGS.iter().map(|setting| setting.name).chain(ignored)
    };
    let for_plugin = name.strip_prefix("METRIC_");
    if variable.is_well_formed()
        && (known().any(|known| known == name)
            || for_plugin.is_some_and(|plugin| settings.plugin_metrics(plugin).is_some()))
        || belongs_to_others(name)
    {
        return None;
    }
    let advice = match closest(name, known()).or_else(|| same_words(name)) {
        Some(meant) => format!("did you mean {}_{meant}?", variable.prefix),
        // Plugins read further variables of their own choosing.
        None if for_plugin.is_some() && !settings.metric_plugins.is_empty() => return None,
        None if for_plugin.is_some() => "a plugin must be listed in SCOREP_METRIC_PLUGINS".into(),
        None => "`partitur settings` lists those that are".into(),
    };
    Some(format!(
        "{} is not a setting and has no effect; {advice}",
        variable.key
    ))
}

/// The setting whose name has all the typed words, whole or begun: `TRACING_ENABLE`, `FILTER_FILE`.
fn same_words(typed: &str) -> Option<&'static str> {
    let stem = |word: &str| word.chars().take(4).collect::<String>();
    SETTINGS.iter().map(|setting| setting.name).find(|name| {
        typed
            .split('_')
            .all(|word| word.len() >= 3 && name.split('_').any(|own| own.starts_with(&stem(word))))
    })
}
