//! The report for people.

use std::io::{Result, Write};

use partitur_analysis::wording::brief_name;

use super::section::Section;
use super::selection::Quantity;
use super::{Report, Row, next, overview};
use crate::output::table::{Column, Table};
use crate::output::{self, number};
use crate::terminal::{self, safe};

/// Deeper call paths show their depth as a number, so that a line stays short at any depth.
const DEEPEST_INDENT: usize = 40;

/// With fewer rows than this, a screen gives up its blank lines and explanations.
const ROOMY_ROWS: usize = 6;
/// With fewer, the table would say nothing, and the page rather scrolls.
const LEAST_ROWS: usize = 3;
/// The findings on one screen.
const FEW_FINDINGS: usize = 3;

/// How much a page may say.
#[derive(Clone, Copy)]
pub struct Room {
    /// The rows of its first table; `None` for a page without tables.
    pub rows: Option<usize>,
    /// Whether it is to fit one screen.
    pub is_screen: bool,
    /// Whether it does without blank lines, legends and advice.
    pub is_terse: bool,
}

pub struct Page<'a, W> {
    pub out: &'a mut W,
    pub report: &'a Report<'a>,
    pub sections: &'a [Section],
    pub width: usize,
    pub room: Room,
}

/// Writes up to `rows` rows, or as many as leave the page and a prompt within `height` lines.
pub fn write(
    out: &mut impl Write,
    report: &Report,
    sections: &[Section],
    rows: Option<usize>,
    height: Option<usize>,
) -> Result<()> {
    let width = terminal::width().unwrap_or(usize::MAX);
    let (Some(height), Some(_)) = (height, rows) else {
        let room = Room {
            rows,
            is_screen: false,
            is_terse: false,
        };
        return Page {
            out,
            report,
            sections,
            width,
            room,
        }
        .write();
    };
    let page = |rows: usize, is_terse| {
        let (mut text, room) = (
            Vec::new(),
            Room {
                rows: Some(rows),
                is_screen: true,
                is_terse,
            },
        );
        Page {
            out: &mut text,
            report,
            sections,
            width,
            room,
        }
        .write()
        .map(|()| text)
    };
    let fits = |rows: usize, is_terse| {
        page(rows, is_terse)
            .is_ok_and(|text| text.iter().filter(|&&byte| byte == b'\n').count() < height)
    };
    let is_terse = !fits(ROOMY_ROWS, false);
    let counts = Vec::from_iter(LEAST_ROWS + 1..=height.min(2 * report.rows.len() + ROOMY_ROWS));
    out.write_all(&page(
        LEAST_ROWS + counts.partition_point(|&rows| fits(rows, is_terse)),
        is_terse,
    )?)
}

impl<W: Write> Page<'_, W> {
    fn write(&mut self) -> Result<()> {
        let (
            report,
            Room {
                is_terse,
                is_screen,
                ..
            },
        ) = (self.report, self.room);
        let distrust = overview::distrust(report.summary);
        self.lines(&distrust)?;
        if !distrust.is_empty() {
            self.gap()?;
        }
        self.lines(&overview::run(report, is_terse))?;
        let time = overview::time(report.summary);
        if !time.is_empty() {
            self.gap()?;
        }
        self.lines(&time)?;

        let findings = &report.summary.findings;
        let shown = if is_screen {
            FEW_FINDINGS
        } else {
            findings.len()
        };
        for (number, finding) in (1..).zip(findings.iter().take(shown)) {
            if number == 1 {
                self.gap()?;
            }
            let text = format!("{number}. {}", overview::finding(finding, !is_terse));
            let options = textwrap::Options::new(self.width).subsequent_indent("   ");
            writeln!(self.out, "{}", textwrap::fill(&safe(&text), options))?;
        }

        if self.room.rows.is_some() {
            if report.shows(Quantity::Time) || report.shows(Quantity::Visits) {
                self.times()?;
            }
            self.metrics()?;
        }
        if report.quantities.is_empty() {
            self.sections
                .iter()
                .try_for_each(|section| self.section(section))?;
        }
        // A command is never broken over lines, so that it can be copied.
        let next = next::after(report);
        let command = format!("Next: {}", safe(&next.command));
        let line = format!("{command}   # {}", next.purpose);
        self.gap()?;
        writeln!(
            self.out,
            "{}",
            if textwrap::core::display_width(&line) <= self.width {
                line
            } else {
                command
            }
        )
    }

    pub fn say(&mut self, text: &str) -> Result<()> {
        output::say(self.out, text)
    }

    fn lines(&mut self, lines: &[String]) -> Result<()> {
        lines.iter().try_for_each(|line| self.say(line))
    }

    pub fn gap(&mut self) -> Result<()> {
        if self.room.is_terse {
            Ok(())
        } else {
            writeln!(self.out)
        }
    }

    pub fn paragraph(&mut self, text: &str) -> Result<()> {
        self.gap()?;
        self.say(text)
    }

    /// Says what a reader who knows the page can do without.
    pub fn explain(&mut self, text: &str) -> Result<()> {
        if self.room.is_terse {
            Ok(())
        } else {
            self.say(text)
        }
    }

    /// The rows of any table below the first.
    pub fn further_rows(&self) -> usize {
        let rows = self.room.rows.unwrap_or(0);
        if self.room.is_screen && self.report.shows(Quantity::Time) {
            rows / 2
        } else {
            rows
        }
    }

    fn section(&mut self, section: &Section) -> Result<()> {
        let rows = &section.rows[..section.rows.len().min(self.further_rows())];
        if section.is_conclusion || !rows.is_empty() {
            self.paragraph(&section.title)?;
        }
        let column = |(index, header): (usize, &&str)| {
            Column::new(
                header,
                rows.iter().map(|row| safe(&row[index]).into_owned()),
            )
        };
        let mut numbers: Vec<_> = section.headers.iter().enumerate().map(column).collect();
        let Some(names) = numbers.pop().filter(|_| !rows.is_empty()) else {
            return Ok(());
        };
        let mut table = Table {
            numbers,
            names: &names,
            sources: None,
        };
        table.narrow_to(self.width);
        table.write(self.out, self.width)?;
        self.mention_rest(section.rows.len() - rows.len())
    }

    pub fn names(&self, rows: &[&Row]) -> Column {
        let deepest = DEEPEST_INDENT.min(self.width / 16);
        let name = |row: &&Row| {
            let mut name = "  ".repeat(row.depth.min(deepest));
            if row.depth > deepest {
                name += &format!("[{}] ", row.depth);
            }
            name += &match row.region.name.len() > self.width / 3 {
                true => safe(&brief_name(&row.region.name)).into_owned(),
                false => safe(&row.region.name).into_owned(),
            };
            if !row.parameters.is_empty() {
                name += &format!(" ({})", safe(&row.parameter_list()));
            }
            name
        };
        Column::new(
            if self.report.tree {
                "call path"
            } else {
                "region"
            },
            rows.iter().map(name),
        )
    }

    pub fn mention_rest(&mut self, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        self.explain(&format!(
            "--all shows {}.",
            number::of(count, "more row", "more rows")
        ))
    }
}
