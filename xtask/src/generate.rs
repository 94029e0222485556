//! `docs/settings.md`, written from the table of settings.

use anyhow::{Result, ensure};
use partitur_config::{IGNORED, Ignored, SETTINGS, Settings, Support};

use crate::Project;

const PAGE: &str = "docs/settings.md";

pub fn write(project: &Project) -> Result<()> {
    Ok(project.shell.write_file(PAGE, page())?)
}

pub fn check(project: &Project) -> Result<()> {
    let fresh = project.shell.read_file(PAGE)? == page();
    ensure!(fresh, "{PAGE} is stale; run `cargo xtask generate`");
    Ok(())
}

fn page() -> String {
    let (mut honoured, mut unnecessary, mut unsupported) = Default::default();
    for setting in SETTINGS {
        let default = match setting.value(&Settings::default()) {
            value if value.is_empty() => "unset".into(),
            value => format!("`{value}`"),
        };
        let variable = format!("`{}`", setting.variable());
        row(
            &mut honoured,
            &[&variable, setting.syntax, &default, setting.help],
        );
    }
    for Ignored {
        names,
        support,
        reason,
    } in IGNORED
    {
        let names = code_list("SCOREP_", names);
        match support {
            Support::Unnecessary => row(&mut unnecessary, &[&names, reason]),
            Support::Unsupported { harmless } => {
                row(
                    &mut unsupported,
                    &[&names, reason, &code_list("", harmless)],
                );
            }
        }
    }
    format!(
        include_str!("settings.md.in"),
        honoured = honoured.trim_end(),
        unnecessary = unnecessary.trim_end(),
        unsupported = unsupported.trim_end()
    )
}

fn row(table: &mut String, cells: &[&str]) {
    *table += &format!("| {} |\n", cells.join(" | "));
}

fn code_list(prefix: &str, words: &[&str]) -> String {
    let words: Vec<_> = words
        .iter()
        .map(|word| format!("`{prefix}{word}`"))
        .collect();
    words.join(", ")
}
