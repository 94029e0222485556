//! Output for programs: JSON and CSV.

use std::io::{self, IsTerminal, Result, Write};

use partitur_analysis::summary::Warning;
use serde_core::Serialize;
use serde_json::ser::Formatter;
use serde_json::{Map, Value, json};

use crate::terminal::{safe, steers_terminal};

pub fn warning(warning: &Warning) -> Value {
    json!({"kind": warning.kind, "message": warning.message, "count": warning.count})
}

/// A row of a table as an object.
pub fn object<'a>(
    columns: impl IntoIterator<Item = &'a str>,
    row: impl IntoIterator<Item = Value>,
) -> Map<String, Value> {
    columns.into_iter().map(String::from).zip(row).collect()
}

/// Writes a JSON object whose last members are lists: one row to a line, and only one in memory.
pub fn write_object<'a>(
    out: &mut impl Write,
    head: impl IntoIterator<Item = (&'static str, Value)>,
    lists: impl IntoIterator<Item = (&'a str, impl Iterator<Item = Map<String, Value>>)>,
) -> Result<()> {
    for (index, (key, value)) in head.into_iter().enumerate() {
        write!(out, "{}\n  \"{key}\": ", if index == 0 { "{" } else { "," })?;
        write_value(out, &value)?;
    }
    for (key, rows) in lists {
        write!(out, ",\n  \"{key}\": [")?;
        for (index, row) in rows.enumerate() {
            write!(out, "{}\n    ", if index == 0 { "" } else { "," })?;
            write_value(out, &row.into())?;
        }
        write!(out, "\n  ]")?;
    }
    writeln!(out, "\n}}")
}

fn write_value(out: &mut impl Write, value: &Value) -> Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(
        out,
        ForTerminals,
    ))?)
}

/// JSON allows some characters in strings that a terminal would obey.
struct ForTerminals;

impl Formatter for ForTerminals {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> Result<()> {
        if !text.contains(steers_terminal) {
            return out.write_all(text.as_bytes());
        }
        text.chars()
            .try_for_each(|character| match steers_terminal(character) {
                true => write!(out, "\\u{:04x}", u32::from(character)),
                false => write!(out, "{character}"),
            })
    }
}

/// Writes CSV in which text stays text.
pub fn write_table(
    out: &mut impl Write,
    header: impl IntoIterator<Item = impl Into<Value>>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Value>>,
) -> Result<()> {
    let on_terminal = io::stdout().is_terminal();
    let mut csv = csv::Writer::from_writer(out);
    let mut write = |values: &mut dyn Iterator<Item = Value>| {
        // The csv crate's own conversion would hide that a pipe was closed.
        csv.write_record(values.map(|value| cell(value, on_terminal)))
            .map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })
    };
    write(&mut header.into_iter().map(Into::into))?;
    for row in rows {
        write(&mut row.into_iter())?;
    }
    csv.flush()
}

fn cell(value: Value, on_terminal: bool) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::String(text) if on_terminal => safe(&text).into_owned(),
        Value::String(text) => text,
        number => return number.to_string(),
    };
    // A spreadsheet would run such text as a formula.
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text
    }
}
