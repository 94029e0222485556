//! Parts of the report that are about one kind of data, such as files or memory.

use anyhow::Result;
use serde_json::Value;

use super::Report;

/// Gives `None` for a run without its kind of data.
type Maker = fn(&Report) -> Result<Option<Section>>;

/// In the order of the page.
const SECTIONS: &[Maker] = &[
    super::lines::section,
    super::files::section,
    super::memory::section,
];

/// What a section says. The report makes its text safe for a terminal, and fits it to the screen.
pub struct Section {
    /// The key of `json` in the JSON report.
    pub key: &'static str,
    /// All its data, at full precision.
    pub json: Value,
    /// A sentence or two above its table.
    pub title: String,
    /// Whether the title says something without the table.
    pub is_conclusion: bool,
    /// The headers of its table: numbers, the least dispensable first, and lastly a name.
    pub headers: &'static [&'static str],
    /// A cell for each header, the most important row first.
    pub rows: Vec<Vec<String>>,
    /// The metrics that it stands for, which the table of counters then leaves out.
    pub covers: &'static [&'static str],
}

pub fn all(report: &Report) -> Result<Vec<Section>> {
    let sections = SECTIONS.iter().map(|section| section(report));
    sections.filter_map(Result::transpose).collect()
}
