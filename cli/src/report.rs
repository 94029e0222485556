//! `partitur report`: where the time went.

use std::process::ExitCode;

use crate::experiment::ExperimentArg;

/// Show where the time went
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    experiment: ExperimentArg,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let experiment = args.experiment.find()?;
    anyhow::bail!(
        "{}: this build cannot read profiles",
        experiment.path.display()
    )
}
