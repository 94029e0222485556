//! The report's section on the source lines that samples have found running.

use anyhow::Result;
use partitur_analysis::wording::{file_name, percent};
use partitur_collect::sampled::HotLine;
use serde_json::json;

use super::Report;
use super::section::Section;

pub fn section(report: &Report) -> Result<Option<Section>> {
    let attributes = report.definitions.attributes.iter();
    let lines = attributes.filter_map(|(key, value)| HotLine::from_attribute(key, value));
    let function = |line: &HotLine| {
        let region = report.definitions.regions.get(line.region as usize);
        region.map_or("", |region| &region.name)
    };
    let (rows, json): (Vec<_>, Vec<_>) = lines
        .map(|line| {
            let (function, file) = (function(&line), line.file);
            let short = file_name(file);
            let share = format!("~{}", percent(line.share));
            (
                vec![share, format!("{short}:{} in {function}", line.line)],
                json!({"file": file, "line": line.line, "function": function, "share": line.share}),
            )
        })
        .unzip();
    Ok((!rows.is_empty()).then(|| Section {
        key: "lines",
        json: json.into(),
        title:
            "Source lines, by their share of the whole run's samples outside MPI, I/O and waiting."
                .into(),
        is_conclusion: false,
        headers: &["share", "line"],
        rows,
        covers: &[],
    }))
}
