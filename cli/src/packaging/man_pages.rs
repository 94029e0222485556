//! `partitur man-pages`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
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
    for command in [&partitur].into_iter().chain(partitur.get_subcommands()) {
        let (man, mut page) = (Man::new(command.clone()).source(SOURCE), Vec::new());
        // It reads its options itself, so clap does not know them.
        if command.get_name() == "cc" {
            man.render_title(&mut page)?;
            man.render_name_section(&mut page)?;
            verbatim("SYNOPSIS", &cc::usage()).to_writer(&mut page)?;
        } else {
            man.render(&mut page)?;
        }
        if command.has_subcommands() {
            environment().to_writer(&mut page)?;
        }
        fs::write(directory.join(man.get_filename()), page)?;
    }
    Ok(())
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
