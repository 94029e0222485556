//! `-g`: writing a filter file.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use partitur_analysis::score::filter::{self, Criteria};
use partitur_analysis::score::{RegionKind, Score, Tally};
use partitur_config::Filter;
use partitur_cube::Definitions;

pub struct Request {
    criteria: Criteria,
    file: &'static str,
}

pub struct Generated {
    pub file: &'static str,
    /// Where an earlier file of that name went.
    pub moved_to: Option<String>,
    pub regions: usize,
    /// The trace with this filter.
    pub effect: Tally,
}

/// Whether the word after `-g` is no list of criteria.
pub fn is_path(word: &OsStr) -> bool {
    let text = word.to_string_lossy();
    !text.is_empty()
        && !text.eq_ignore_ascii_case("all")
        && (!text.contains('=') || Path::new(word).exists())
}

impl Request {
    pub fn parse(list: &str) -> Result<Self> {
        let mut request = Self {
            criteria: Criteria::default(),
            file: "initial_scorep.filter",
        };
        let list = list.to_ascii_lowercase().replace(' ', "");
        for item in list.split(',').filter(|item| !item.is_empty()) {
            let (key, value) = item.split_once('=').unwrap_or((item, ""));
            let number = |most: f64| {
                let number = value
                    .parse()
                    .ok()
                    .filter(|number| (0.0..=most).contains(number));
                let range = if most < f64::MAX {
                    format!("from 0 to {most}")
                } else {
                    "that is not negative".into()
                };
                number.with_context(|| format!("-g {item}: {key} takes a number {range}"))
            };
            let criteria = &mut request.criteria;
            match (key, value) {
                ("all", "") => {
                    request = Self {
                        criteria: Criteria::all(),
                        file: "max_scorep.filter",
                    }
                }
                ("bufferpercent", _) => criteria.share = number(100.0)? / 100.0,
                ("bufferabsolute", _) => criteria.bytes = number(f64::MAX)? * f64::from(1 << 20),
                ("timepervisit", _) => criteria.per_visit = number(f64::MAX)? * 1e-6,
                ("visits", _) => criteria.visits = number(f64::MAX)? as u64,
                ("type", "usr") => criteria.kinds = vec![RegionKind::User],
                ("type", "com") => criteria.kinds = vec![RegionKind::Communicating],
                ("type", "both") => criteria.kinds = Criteria::all().kinds,
                _ => bail!(
                    "-g does not know \"{item}\": it takes all, bufferpercent=N, timepervisit=N, visits=N, bufferabsolute=N and type=usr, com or both"
                ),
            }
        }
        Ok(request)
    }

    /// Writes the file into the current directory. An earlier one may have been edited, and is kept.
    pub fn write(
        &self,
        definitions: &Definitions,
        score: &Score,
        score_with: impl Fn(&Filter) -> Result<Score, partitur_cube::Error>,
    ) -> Result<Generated> {
        let has_name = |entry: &&partitur_analysis::score::RegionScore| {
            !filter::symbol(&definitions.regions[entry.region]).is_empty()
        };
        let chosen: Vec<_> = self.criteria.choose(score).filter(has_name).collect();
        let text = filter::file(definitions, chosen.iter().copied());
        let effect = score_with(&Filter::parse(text.as_bytes(), self.file).0)?
            .kept
            .all;

        let is_taken = |name: &str| fs::symlink_metadata(name).is_ok();
        let is_same = fs::read(self.file).is_ok_and(|old| old == text.as_bytes());
        let mut backups = (1..).map(|number| format!("{}.{number}", self.file));
        let moved_to = (is_taken(self.file) && !is_same)
            .then(|| backups.find(|name| !is_taken(name)))
            .flatten();
        if let Some(backup) = &moved_to {
            fs::rename(self.file, backup)
                .with_context(|| format!("cannot move {} aside", self.file))?;
        }
        if !is_same {
            File::create_new(self.file)
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .with_context(|| format!("cannot write {} in this directory", self.file))?;
        }
        Ok(Generated {
            file: self.file,
            moved_to,
            regions: chosen.len(),
            effect,
        })
    }
}
