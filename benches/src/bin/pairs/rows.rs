//! What is timed, and the most that it may cost.

use partitur_benches::programs::Program;

/// What is switched on.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Profile,
    Trace,
    Off,
    Filtered,
    /// A profile, recorded by a preloaded `libpartitur.so` for the program's own runtime.
    Forwarded,
    /// The program measures itself, or not at all.
    Own,
    Caliper(&'static str),
}

pub struct Row {
    pub name: String,
    pub program: Program,
    pub variant: &'static str,
    pub mode: Mode,
    /// In units of F.
    pub target: Option<f64>,
    /// Slow peers make only this fraction of the pairs.
    pub divisor: u64,
}

impl Row {
    fn new(name: &str, program: Program, variant: &'static str, mode: Mode) -> Self {
        Self {
            name: name.into(),
            program,
            variant,
            mode,
            target: None,
            divisor: 1,
        }
    }

    pub fn floor() -> Self {
        Self::new("floor", Program::UnmeasuredRust, "floor", Mode::Own)
    }

    pub fn pairs_per_visit(&self) -> u64 {
        if self.variant == "polled" { 8 } else { 1 }
    }

    pub fn has_spool(&self) -> bool {
        matches!(self.program, Program::Rust | Program::C | Program::Fortran)
            && matches!(self.mode, Mode::Profile | Mode::Trace | Mode::Forwarded)
    }
}

pub fn all() -> Vec<Row> {
    use {Mode::*, Program::*};
    let mut rows = vec![
        Row::floor(),
        Row::new("bare calls", UnmeasuredRust, "bare", Own),
    ];
    for (tool, program, profile_target, divisor) in [
        ("Rust", Rust, Some(1.15), 1),
        ("C", C, Some(1.25), 1),
        ("Fortran", Fortran, Some(1.25), 1),
        ("Score-P", ScoreP, None, 6),
    ] {
        for (work, variant, mode, target) in [
            ("profile", "plain", Profile, profile_target),
            ("profile and trace", "plain", Trace, Some(1.5)),
            ("by name", "named", Profile, Some(2.0)),
            ("both off", "plain", Off, Some(0.15)),
            ("filtered", "plain", Filtered, Some(0.25)),
            ("one parameter", "parameter", Profile, Some(2.0)),
            ("one metric", "metric", Profile, Some(2.0)),
            ("one text parameter", "text", Profile, Some(2.0)),
            ("one poll", "polled", Profile, Some(1.5)),
            ("forwarded", "plain", Forwarded, None),
        ] {
            let is_rust_only = matches!(variant, "text" | "polled") || mode == Forwarded;
            // With a parameter, Score-P 6's profile fails the check of the visit counts.
            let is_unchecked = program == ScoreP && variant == "parameter";
            if (program == Rust || !is_rust_only) && !is_unchecked {
                rows.push(Row {
                    target: target.filter(|_| program != ScoreP),
                    divisor,
                    ..Row::new(&format!("{tool}, {work}"), program, variant, mode)
                });
            }
        }
    }
    let caliper = |configuration| (Program::Caliper, "plain", Mode::Caliper(configuration));
    for (name, (program, variant, mode), divisor) in [
        (
            "Caliper, runtime-report",
            caliper("runtime-report(output=report)"),
            8,
        ),
        (
            "Caliper, event-trace",
            caliper("event-trace(output=trace)"),
            32,
        ),
        ("fastrace, nothing written", (RustPeers, "fastrace", Own), 8),
        ("tracing, tracing-chrome", (RustPeers, "chrome", Own), 32),
        (
            "tracing, SpanLayer profile",
            (RustPeers, "layer", Profile),
            8,
        ),
    ] {
        let row = Row::new(name, program, variant, mode);
        rows.push(Row { divisor, ..row });
    }
    rows
}
