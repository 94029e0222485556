//! Converts markers and event comments.

use partitur_otf::{self as otf, Entry};
use partitur_otf2::{Marker, MarkerDefinition, MarkerId, MarkerScope, MarkerSeverity, Result};

use super::converter::Converter;
use crate::check::Rule;

impl Converter {
    pub fn marker(&mut self, entry: Entry<otf::Marker>) -> Result<()> {
        use MarkerSeverity as S;
        self.output
            .omit("key-values of markers", entry.key_values.len());
        match entry.record {
            otf::Marker::Definition { id, .. } if self.markers.contains_key(&Some(id)) => {}
            otf::Marker::Definition { id, name, severity } => {
                let severity = [S::NONE, S::HIGH, S::MEDIUM, S::LOW]
                    .get(severity as usize)
                    .copied();
                self.define_marker(Some(id), name, severity.unwrap_or(S::NONE))?;
            }
            otf::Marker::Spot {
                definition,
                time,
                process,
                text,
            } => self.mark(Some(definition), time, process, text)?,
            otf::Marker::Unknown { .. } => self.output.omit("unknown lines", 1),
        }
        Ok(())
    }

    fn define_marker(
        &mut self,
        token: Option<u32>,
        category: String,
        severity: MarkerSeverity,
    ) -> Result<MarkerId> {
        let id = MarkerId(self.markers.len() as u32);
        self.markers.insert(token, id);
        self.output.marker(MarkerDefinition {
            id,
            group: "OTF".to_owned(),
            category,
            severity,
        })?;
        Ok(id)
    }

    /// A marker or, without a token, an event comment.
    pub fn mark(
        &mut self,
        token: Option<u32>,
        time: u64,
        process: u32,
        text: String,
    ) -> Result<()> {
        let definition = match (self.markers.get(&token), token) {
            (Some(&id), _) => id,
            (None, None) => {
                self.define_marker(token, "comment".to_owned(), MarkerSeverity::NONE)?
            }
            (None, Some(number)) => {
                self.output.flag(
                    Rule::Reference,
                    format_args!("marker {number} is not defined"),
                );
                self.define_marker(token, format!("marker {number}"), MarkerSeverity::NONE)?
            }
        };
        let (scope_kind, scope) = match process {
            0 => (MarkerScope::GLOBAL, u64::MAX),
            _ => {
                self.processes.member(&mut self.output, process);
                (MarkerScope::LOCATION, process.into())
            }
        };
        self.output.marker(Marker {
            time,
            duration: 0,
            definition,
            scope_kind,
            scope,
            text,
        })
    }
}
