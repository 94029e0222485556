//! `partitur counters`

use std::io::{self, Write};
use std::process::ExitCode;

use partitur_counters::{Access, Entry, Family, Reason, catalog};

use crate::terminal::{self, safe};

/// List what this machine lets you count, and how to unlock the rest
#[derive(clap::Args)]
pub struct Args {
    /// Show only the counters whose name or description contains this
    word: Option<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut entries = catalog();
    if let Some(word) = &args.word {
        let word = word.to_lowercase();
        entries.retain(|entry| {
            let mut texts = entry
                .aliases
                .iter()
                .chain([&entry.name, &entry.description]);
            texts.any(|text| text.to_lowercase().contains(&word))
        });
        anyhow::ensure!(
            !entries.is_empty(),
            "no counter's name or description contains '{word}'"
        );
    }
    let mut out = terminal::stdout();
    write_available(&mut out, &entries)?;
    write_unavailable(&mut out, &entries)?;
    if args.word.is_none() {
        writeln!(out, "A cheap counter is read without a system call.")?;
        writeln!(
            out,
            "PARTITUR_METRIC_PERF also takes raw codes (r01c2) and fields (cpu/event=0xc2,umask=1/)."
        )?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn heading(family: Family) -> &'static str {
    match family {
        Family::Software => "Software events, for PARTITUR_METRIC_PERF",
        Family::Hardware => "Hardware events, for PARTITUR_METRIC_PERF",
        Family::Pmu => "Events of this machine's PMUs, for PARTITUR_METRIC_PERF",
        Family::Machine => "Events of the whole machine, for PARTITUR_METRIC_PERF_PER_PROCESS",
        Family::Papi => "PAPI presets, for PARTITUR_METRIC_PAPI",
        Family::Rusage => "Resource usage, for PARTITUR_METRIC_RUSAGE",
    }
}

fn write_available(out: &mut impl Write, entries: &[Entry]) -> io::Result<()> {
    let available: Vec<_> = entries
        .iter()
        .filter(|entry| entry.access.is_ok())
        .collect();
    let width = available
        .iter()
        .map(|entry| entry.name.len())
        .max()
        .unwrap_or(0);
    for family in available.chunk_by(|a, b| a.family == b.family) {
        writeln!(out, "{}:", heading(family[0].family))?;
        for entry in family {
            let cost = match entry.access {
                Ok(Access::Memory | Access::Register) => "cheap",
                _ => "system call",
            };
            let mut line = format!("  {:width$}  {cost:11}  {}", entry.name, entry.description);
            if !entry.aliases.is_empty() {
                line += &format!(" (also {})", entry.aliases.join(", "));
            }
            writeln!(out, "{}", safe(line.trim_end()))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_unavailable(out: &mut impl Write, entries: &[Entry]) -> io::Result<()> {
    let mut by_reason: Vec<(&Reason, Vec<&str>)> = Vec::new();
    for entry in entries {
        let Err(reason) = &entry.access else { continue };
        match by_reason.iter_mut().find(|(known, _)| *known == reason) {
            Some((_, names)) => names.push(&entry.name),
            None => by_reason.push((reason, vec![&entry.name])),
        }
    }
    for (reason, names) in by_reason {
        write_wrapped(out, "", &format!("Not available: {reason}."))?;
        write_wrapped(out, "  ", &names.join(", "))?;
        writeln!(out)?;
    }
    Ok(())
}

fn write_wrapped(out: &mut impl Write, indent: &str, text: &str) -> io::Result<()> {
    let options = textwrap::Options::new(100)
        .initial_indent(indent)
        .subsequent_indent(indent);
    let whole_names = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    writeln!(out, "{}", textwrap::fill(&safe(text), whole_names))
}
