//! Lets every subcommand read OTF 1, by converting it to OTF2 first.

use std::io;
use std::ops::Deref;
use std::path::Path;

use anyhow::Result;
use partitur_analysis::check::{Findings, Rule, Severity};
use partitur_analysis::from_otf::{Converted, convert_file};
use partitur_otf2::{Archive, Layout};

use crate::check::write_tally;

/// A trace that is open for reading. It dereferences to an [`Archive`].
pub enum OpenTrace {
    /// The user's own archive.
    Otf2(Archive),
    /// A temporary one, which is removed when this is dropped.
    Otf(Converted),
}

impl OpenTrace {
    /// Converts an OTF 1 trace, and warns of what had to be mended.
    pub fn convert(master: &Path) -> Result<Self> {
        let converted = Converted::new(master)?;
        warn(&converted.findings, Severity::Fault)?;
        Ok(Self::Otf(converted))
    }

    /// Why the archive lacks events of the original. Damage in the archive shows when it is read.
    pub fn damage(&self) -> Vec<String> {
        match self {
            Self::Otf2(_) => Vec::new(),
            Self::Otf(converted) => damage(&converted.findings),
        }
    }
}

impl Deref for OpenTrace {
    type Target = Archive;

    fn deref(&self) -> &Archive {
        match self {
            Self::Otf2(archive) | Self::Otf(Converted { archive, .. }) => archive,
        }
    }
}

/// Converts an OTF 1 trace for good, says what was left out or mended, and returns the damage.
pub(crate) fn export(master: &Path, layout: Layout) -> Result<Vec<String>> {
    let findings = convert_file(master, layout)?;
    warn(&findings, Severity::Remark)?;
    Ok(damage(&findings))
}

fn warn(findings: &Findings, down_to: Severity) -> io::Result<()> {
    let mut tallies = findings.tallies().filter(|tally| tally.severity <= down_to);
    tallies.try_for_each(|tally| write_tally(&mut io::stderr(), tally))
}

/// One line at most, since [`warn`] has named the files.
fn damage(findings: &Findings) -> Vec<String> {
    let unreadable = findings
        .tallies()
        .filter(|tally| tally.rule == Rule::Unreadable);
    unreadable
        .map(|tally| {
            format!(
                "{} of the OTF 1 files could not be read to the end",
                tally.count
            )
        })
        .collect()
}
