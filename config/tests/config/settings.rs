use std::collections::HashSet;
use std::process::Command;
use std::time::Duration;

use partitur_config::{IGNORED, SETTINGS, Settings, SpoolMode, Timer};

fn clean(variables: &[(&str, &str)]) -> Settings {
    let (settings, warnings) = Settings::from_vars(variables.iter().copied());
    assert_eq!(warnings, [""; 0]);
    settings
}

/// The one warning of variables that leave every setting at its default.
fn warning(variables: &[(&str, &str)]) -> String {
    let (settings, mut warnings) = Settings::from_vars(variables.iter().copied());
    assert_eq!(settings, Settings::default());
    assert_eq!(warnings.len(), 1, "{variables:?}: {warnings:?}");
    warnings.remove(0)
}

#[test]
fn values_are_read_as_people_type_them() {
    for yes in ["true", "YES", " On ", "1", "7", "true\r"] {
        assert!(clean(&[("SCOREP_ENABLE_TRACING", yes)]).enable_tracing);
    }
    for (text, bytes) in [
        ("16000k", 16_384_000),
        ("2 GB", 2 << 30),
        ("1.5MiB", 3 << 19),
        ("9b", 9),
    ] {
        assert_eq!(
            clean(&[("SCOREP_TOTAL_MEMORY", text)]).total_memory,
            Some(bytes)
        );
    }
    let settings = clean(&[
        ("PARTITUR_SPOOL", "Copied"),
        ("PARTITUR_SPOOL_INTERVAL", ".25"),
        ("SCOREP_TIMER", "gettimeofday"),
        ("SCOREP_EXPERIMENT_DIRECTORY", "my run\r"),
        ("SCOREP_METRIC_PERF_SEP", " "),
    ]);
    assert_eq!(settings.spool, SpoolMode::Copied);
    assert_eq!(settings.spool_interval, Duration::from_millis(250));
    assert_eq!(settings.timer, Timer::Monotonic);
    assert_eq!(settings.experiment_directory, Some("my run".into()));
    assert_eq!(settings.metric_perf_sep, " ");
}

#[test]
fn our_own_prefix_wins_in_either_order_and_when_empty() {
    let (ours, theirs) = (("PARTITUR_VERBOSE", "no"), ("SCOREP_VERBOSE", "yes"));
    assert!(!clean(&[ours, theirs]).verbose);
    assert!(!clean(&[theirs, ours]).verbose);
    assert!(!clean(&[theirs, ("PARTITUR_VERBOSE", "")]).verbose);
}

#[test]
fn a_mistyped_name_gets_its_spelling() {
    for (typed, meant) in [
        ("SCOREP_ENABLE_TRACEING", "SCOREP_ENABLE_TRACING"),
        ("SCOREP_TRACING_ENABLE", "SCOREP_ENABLE_TRACING"),
        ("PARTITUR_TRACE", "PARTITUR_ENABLE_TRACING"),
        ("scorep_enable_tracing", "SCOREP_ENABLE_TRACING"),
        ("SCORE_ENABLE_TRACING", "SCOREP_ENABLE_TRACING"),
        ("SCOREP_FILTER_FILE", "SCOREP_FILTERING_FILE"),
        ("SCOREP_EXPERIMENT_DIR", "SCOREP_EXPERIMENT_DIRECTORY"),
        ("SCOREP_METRICS_PAPI", "SCOREP_METRIC_PAPI"),
    ] {
        let warning = warning(&[(typed, "secret")]);
        assert!(
            warning.starts_with(typed) && warning.ends_with(&format!("{meant}?")),
            "{warning}"
        );
        assert!(!warning.contains("secret"));
    }
}

#[test]
fn a_bad_value_gives_the_default_and_advice() {
    for (name, value, advice) in [
        (
            "SCOREP_ENABLE_PROFILING",
            "flase",
            "the default, true, is used; did you mean false?",
        ),
        ("PARTITUR_SPOOL", "maped", "did you mean mapped?"),
        ("PARTITUR_SPOOL_INTERVAL", "0", "positive"),
        (
            "SCOREP_TOTAL_MEMORY",
            "1,5G",
            "stays unset; it takes a size",
        ),
        ("SCOREP_TOTAL_MEMORY", "99E", "a size"),
        ("SCOREP_TIMER", "\x1b[2J", r#""\u{1b}[2J""#),
    ] {
        let warning = warning(&[(name, value)]);
        assert!(warning.contains(advice), "{warning}");
    }
}

#[test]
fn only_a_request_for_something_missing_is_reported() {
    let quiet = clean(&[
        ("SCOREP_CUDA_ENABLE", "no"),
        ("SCOREP_PAGE_SIZE", "8k"),
        ("SCOREP_PROFILING_FORMAT", "CUBE4"),
        ("SCOREP_WRAPPER_INSTRUMENTER_FLAGS", "--user"),
        ("SCOREP_PREFIX", "/opt"),
        ("CMAKE_VERBOSE", "1"),
    ]);
    assert_eq!(quiet, Settings::default());
    assert_eq!(
        warning(&[
            ("SCOREP_CUDA_BUFFER", "1M"),
            ("SCOREP_CUDA_ENABLE", "kernel")
        ]),
        "SCOREP_CUDA_ENABLE, SCOREP_CUDA_BUFFER are not supported: \
         GPUs and other accelerators are not measured"
    );
}

#[test]
fn plugins_have_variables_of_their_own() {
    let settings = clean(&[
        ("SCOREP_METRIC_PLUGINS", "x86_energy, other"),
        ("SCOREP_METRIC_X86_ENERGY", "package0"),
        ("SCOREP_METRIC_X86_ENERGY_INTERVAL_US", "100"),
    ]);
    assert_eq!(settings.plugin_metrics("x86_energy"), Some("package0"));
    assert_eq!(settings.plugin_metrics("other"), None);
    assert!(warning(&[("SCOREP_METRIC_X86_ENERGY", "*")]).contains("SCOREP_METRIC_PLUGINS"));
}

#[test]
fn no_name_is_listed_twice() {
    let ignored = IGNORED.iter().flat_map(|group| group.names).copied();
    let mut seen = HashSet::new();
    for name in SETTINGS.iter().map(|setting| setting.name).chain(ignored) {
        assert!(seen.insert(name), "{name}");
    }
}

#[test]
fn a_shell_reads_the_same_settings_back_from_the_cfg() {
    let pieces = [
        "1", "0", ".", "5", "k", "ms", "on", "mapped", "'", "$x", " ", "\n", "é", "\\",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let variables = SETTINGS
            .iter()
            .map(|setting| (setting.variable(), crate::jumble(&mut random, &pieces, 3)));
        let (settings, _) = Settings::from_vars(variables);
        let script = format!("set -a\n{}/usr/bin/env -0", settings.to_cfg());
        let output = Command::new("/bin/sh")
            .env_clear()
            .args(["-c", &script])
            .output()
            .unwrap();
        let output = String::from_utf8(output.stdout).unwrap();
        let read: Vec<_> = output
            .split('\0')
            .filter_map(|entry| entry.split_once('='))
            .collect();
        assert_eq!(clean(&read), settings);
    }
}
