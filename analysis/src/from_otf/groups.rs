//! The groups of the archive, which share one space of ids.

use partitur_otf2::{GroupFlag, GroupId, GroupType, Paradigm, Result, def};

use super::output::Output;

/// Writes groups with ids that count up.
pub struct Groups<'a> {
    pub output: &'a mut Output,
    pub count: u32,
}

impl Groups<'_> {
    pub fn add(
        &mut self,
        name: &str,
        kind: GroupType,
        paradigm: Paradigm,
        members: impl IntoIterator<Item = u32>,
    ) -> Result<GroupId> {
        let (id, name) = (GroupId(self.count), self.output.string(name)?);
        self.count += 1;
        let members = members.into_iter().map(u64::from).collect();
        self.output.define(def::Group {
            id,
            name,
            members,
            kind,
            paradigm,
            flags: GroupFlag::NONE,
        })?;
        Ok(id)
    }
}
