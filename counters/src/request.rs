//! What the user asked for.

use std::sync::Arc;

use partitur_config::Settings;

use crate::MetricPlugin;

/// The counters to measure, by the names that the settings give.
#[derive(Clone, Default)]
pub struct Request {
    /// Perf events of each thread.
    pub perf: Vec<String>,
    /// Perf events of the whole process.
    pub perf_per_process: Vec<String>,
    /// PAPI presets of each thread.
    pub papi: Vec<String>,
    /// PAPI presets of the whole process.
    pub papi_per_process: Vec<String>,
    /// Fields of `getrusage` for each thread, or `all`.
    pub rusage: Vec<String>,
    /// Fields of `getrusage` for the whole process, or `all`.
    pub rusage_per_process: Vec<String>,
    /// Plugin libraries, each with the metrics that it is asked for.
    pub libraries: Vec<(String, Vec<String>)>,
    /// Plugins that are part of the program.
    pub plugins: Vec<Arc<dyn MetricPlugin>>,
}

impl Request {
    /// What the `METRIC_*` settings ask for.
    pub fn from_settings(settings: &Settings) -> Self {
        let perf = |list| split_list(list, &settings.metric_perf_sep);
        let papi = |list| split_list(list, &settings.metric_papi_sep);
        let rusage = |list| split_list(list, &settings.metric_rusage_sep);
        // A slash means nothing special to a plugin.
        let plain = |list| {
            split_where(list, |character| {
                settings.metric_plugins_sep.contains(character)
            })
        };
        let with_metrics = |plugin: String| {
            let metrics = plain(settings.plugin_metrics(&plugin).unwrap_or_default());
            (plugin, metrics)
        };
        Self {
            perf: perf(&settings.metric_perf),
            perf_per_process: perf(&settings.metric_perf_per_process),
            papi: papi(&settings.metric_papi),
            papi_per_process: papi(&settings.metric_papi_per_process),
            rusage: rusage(&settings.metric_rusage),
            rusage_per_process: rusage(&settings.metric_rusage_per_process),
            libraries: plain(&settings.metric_plugins)
                .into_iter()
                .map(with_metrics)
                .collect(),
            plugins: Vec::new(),
        }
    }
}

/// Splits a list at each of the characters in `separators`, except between the slashes of
/// `pmu/.../`. Blanks around names and empty names are dropped.
///
/// ```
/// let names = partitur_counters::split_list("cycles, cpu/event=0x3c,umask=1/u,", ",");
/// assert_eq!(names, ["cycles", "cpu/event=0x3c,umask=1/u"]);
/// ```
pub fn split_list(list: &str, separators: &str) -> Vec<String> {
    // A slash without a partner is a mistake in one name, and must not swallow the others.
    let mut paired_slashes = list.matches('/').count() & !1;
    split_where(list, |character| {
        if separators.contains(character) {
            return paired_slashes.is_multiple_of(2);
        }
        if character == '/' {
            paired_slashes = paired_slashes.saturating_sub(1);
        }
        false
    })
}

fn split_where(list: &str, is_separator: impl FnMut(char) -> bool) -> Vec<String> {
    let names = list.split(is_separator).map(str::trim);
    names
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}
