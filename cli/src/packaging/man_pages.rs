//! `partitur man-pages`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, italic, roman};
use partitur_config::{SETTINGS, Settings};

use crate::Cli;
use crate::build_tools::cc;

const SOURCE: &str = concat!("partitur ", env!("CARGO_PKG_VERSION"));

/// Write a man page for partitur and one for each of its commands
#[derive(clap::Args)]
pub struct Args {
    /// Where they go, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    directory: PathBuf,
}

pub fn run(Args { directory }: Args) -> Result<ExitCode> {
    write_all(&directory)
        .with_context(|| format!("cannot write man pages in {}", directory.display()))?;
    Ok(ExitCode::SUCCESS)
}

fn write_all(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)?;
    let mut partitur = Cli::command().disable_help_subcommand(true);
    partitur.build();
    write(directory, &partitur, &environment())?;
    for command in partitur.get_subcommands() {
        // It reads its options itself, so clap does not know them.
        let options = (command.get_name() == "cc").then(|| verbatim("USAGE", &cc::help()));
        write(directory, command, &options.unwrap_or_default())?;
    }
    Ok(())
}

fn write(directory: &Path, command: &Command, more: &Roff) -> Result<()> {
    let (man, mut page) = (Man::new(command.clone()).source(SOURCE), Vec::new());
    man.render(&mut page)?;
    page.extend(more.to_roff().into_bytes());
    Ok(fs::write(directory.join(man.get_filename()), page)?)
}

fn verbatim(heading: &str, text: &str) -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", [heading]).control("nf", []);
    for line in text.lines() {
        roff.text([roman(line)]);
    }
    roff.control("fi", []);
    roff
}

fn environment() -> Roff {
    let mut roff = Roff::new();
    roff.control("SH", ["ENVIRONMENT"]).text([roman(
        "A measured program reads these. PARTITUR_NAME and SCOREP_NAME are one setting; the first wins.",
    )]);
    for setting in SETTINGS {
        let default = match setting.value(&Settings::default()) {
            value if value.is_empty() => "unset".into(),
            value => value,
        };
        let syntax = setting.syntax.replace('`', "");
        let help = setting.help.replace('`', "");
        roff.control("TP", [])
            .text([bold(setting.variable()), roman(" "), italic(syntax)])
            .text([roman(format!("{help} [default: {default}]"))]);
    }
    roff
}
