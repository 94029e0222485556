//! `partitur settings`

use std::io::{self, Write};
use std::process::ExitCode;

use partitur_config::{Filter, IGNORED, SETTINGS, Selection, Settings, Support, shell_quote};

use crate::terminal::{self, safe};

/// List every setting with its value, and warn about mistakes as a run would
#[derive(clap::Args)]
pub struct Args {
    /// Also list the variables of Score-P that have no effect
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (settings, warnings) = read();
    let mut out = terminal::stdout();
    out.write_all(describe(&settings, args.all).as_bytes())?;
    out.flush()?;
    // After the list, which would scroll them out of sight.
    warn(&warnings)?;
    Ok(if warnings.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

/// The environment's settings, after any warnings about them.
pub fn current() -> io::Result<Settings> {
    let (settings, warnings) = read();
    warn(&warnings)?;
    Ok(settings)
}

fn read() -> (Settings, Vec<String>) {
    let (settings, mut warnings) = Settings::from_env();
    warnings.extend(
        settings
            .filtering_file
            .iter()
            .flat_map(|file| Filter::load(file).1),
    );
    warnings.extend(
        settings
            .selective_config_file
            .iter()
            .flat_map(|file| Selection::load(file).1),
    );
    (settings, warnings)
}

fn warn(warnings: &[String]) -> io::Result<()> {
    warnings
        .iter()
        .try_for_each(|warning| terminal::remark(&format!("warning: {warning}")))
}

/// Each setting with its value and meaning.
pub fn describe(settings: &Settings, with_ignored: bool) -> String {
    let paragraph = |text: &str| {
        let layout = textwrap::Options::new(80)
            .initial_indent("    ")
            .subsequent_indent("    ");
        textwrap::fill(text, layout) + "\n"
    };
    let mut text =
        String::from("PARTITUR_<NAME> and SCOREP_<NAME> are the same setting; the first wins.\n\n");
    for setting in SETTINGS {
        let (value, default) = (setting.value(settings), setting.value(&Settings::default()));
        let change = match default.as_str() {
            _ if value == default => String::new(),
            "" => "  (default: unset)".into(),
            _ => format!("  (default: {default})"),
        };
        text += &format!(
            "{}={}{change}\n",
            setting.variable(),
            safe(&shell_quote(&value))
        );
        text += &paragraph(&format!("{} Takes {}.", setting.help, setting.syntax));
    }
    for group in IGNORED.iter().filter(|_| with_ignored) {
        text.push('\n');
        text.extend(group.names.iter().map(|name| format!("SCOREP_{name}\n")));
        let verdict = if group.support == Support::Unnecessary {
            "Unnecessary"
        } else {
            "Unsupported"
        };
        text += &paragraph(&format!("{verdict}: {}.", group.reason));
    }
    text
}
