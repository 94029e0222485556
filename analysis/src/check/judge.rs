//! Where the rules report to, and the checks that any record needs.

use std::fmt;

use partitur_otf2::{Attribute, CollectiveRoot, CommId, Event, Field, Reference};

use super::catalog::Catalog;
use super::{Findings, Moment, Place, Rule, Severity};

/// Reports a breach at the current record: `flag!(judge, Rule, "format", ...)`.
macro_rules! flag {
    ($judge:expr, $rule:ident, $($message:tt)*) => {
        $judge.flag($crate::check::Rule::$rule, format_args!($($message)*))
    };
}

/// Like `flag!`, for a breach that missing events would explain.
macro_rules! unpaired {
    ($judge:expr, $rule:ident, $($message:tt)*) => {
        $judge.unpaired($crate::check::Rule::$rule, format_args!($($message)*))
    };
}

pub(super) use {flag, unpaired};

pub struct Judge<'a> {
    pub catalog: &'a Catalog<'a>,
    pub findings: Findings,
    /// The current record.
    pub now: Moment,
    /// Makes a place of `now`.
    pub place: fn(Moment) -> Place,
    /// Whether measurement has been off, so that events may be missing.
    pub after_gap: bool,
}

impl<'a> Judge<'a> {
    pub fn new(catalog: &'a Catalog<'a>) -> Self {
        Self {
            catalog,
            findings: Findings::default(),
            now: Moment::default(),
            place: Place::Event,
            after_gap: false,
        }
    }

    #[cold]
    pub fn flag(&mut self, rule: Rule, message: fmt::Arguments<'_>) {
        self.findings.add(rule, (self.place)(self.now), message);
    }

    #[cold]
    pub fn unpaired(&mut self, rule: Rule, message: fmt::Arguments<'_>) {
        let properties = &self.catalog.anchor.properties;
        let admitted = rule
            .completeness_property()
            .and_then(|name| properties.get_bool(name))
            == Some(false);
        if !(self.after_gap || admitted) {
            return self.flag(rule, message);
        }
        let message = format_args!("{message} (the recording has gaps)");
        self.findings
            .add_many(rule, Severity::Remark, 1, (self.place)(self.now), message);
    }

    /// Turns to an earlier event, to report what it began and nothing ended.
    pub fn at(&mut self, moment: Moment) -> &mut Self {
        self.now = moment;
        self
    }

    /// Moves on to the next record of the location.
    ///
    /// Frequent events keep the result, not a copy of `now`: that would be one wide load of two
    /// narrow stores, on which the processor stalls.
    #[inline(always)]
    pub fn advance(&mut self, time: u64) -> Moment {
        let (location, number, before) = (self.now.location, self.now.number + 1, self.now.time);
        (self.now.number, self.now.time) = (number, time);
        if time < before {
            self.went_back(before);
        }
        Moment {
            location,
            number,
            time,
        }
    }

    #[cold]
    fn went_back(&mut self, before: u64) {
        flag!(
            self,
            TimeOrder,
            "the record before has the later time {before}"
        );
    }

    #[inline(always)]
    pub fn reference(&mut self, id: impl Into<Reference>) {
        let id = id.into();
        if self.catalog.lacks(id) {
            self.undefined(id);
        }
    }

    #[cold]
    fn undefined(&mut self, id: Reference) {
        flag!(self, Reference, "{} is not defined", self.catalog.label(id));
    }

    /// A field that may also refer to nothing.
    pub fn optional_reference(&mut self, field: Field<'_>) {
        if let Some(id) = field.reference().filter(|id| !id.is_undefined()) {
            self.reference(id);
        }
    }

    pub fn references(&mut self, event: &Event<'_>) {
        // A recorder may not know the program's name, or where a sample hit.
        let optional = matches!(
            event,
            Event::ProgramBegin { .. } | Event::CallingContextSample { .. }
        );
        event.fields(|_, field| match field {
            Field::Reference(id) if !(optional && id.is_undefined()) => self.reference(id),
            _ => {}
        });
    }

    #[inline(never)]
    pub fn attributes(&mut self, list: &[Attribute]) {
        for Attribute { id, value } in list {
            self.reference(*id);
            self.optional_reference(Field::Value(*value));
            let found = value.value_type();
            if let Some(stated) = self
                .catalog
                .definitions
                .attribute(*id)
                .map(|a| a.value_type)
                && stated != found
            {
                flag!(
                    self,
                    Attribute,
                    "{} is a {stated}, not a {found}",
                    self.catalog.label(*id)
                );
            }
        }
        if list.is_sorted_by(|a, b| a.id < b.id) {
            return;
        }
        let mut ids: Vec<_> = list.iter().map(|attribute| attribute.id).collect();
        ids.sort_unstable();
        for pair in ids.windows(2).filter(|pair| pair[0] == pair[1]) {
            flag!(
                self,
                Attribute,
                "{} is in the list twice",
                self.catalog.label(pair[0])
            );
        }
    }

    /// Checks the reference to `comm` as well.
    #[inline(always)]
    pub fn rank(&mut self, comm: CommId, rank: u32) {
        match self.catalog.comms.get(comm.0) {
            Some(known) if u64::from(rank) < known.ranks => {}
            Some(known) => self.rank_outside(comm, rank, known.ranks),
            None => self.reference(comm),
        }
    }

    #[cold]
    fn rank_outside(&mut self, comm: CommId, rank: u32, ranks: u64) {
        flag!(
            self,
            Rank,
            "{} has {ranks} ranks, so no rank {rank}",
            self.catalog.label(comm)
        );
    }

    /// Like [`rank`](Self::rank), for a communicator whose reference has been checked.
    pub fn member(&mut self, comm: CommId, rank: u32) {
        if self.catalog.comms.get(comm.0).is_some() {
            self.rank(comm, rank);
        }
    }

    pub fn root(&mut self, comm: CommId, root: CollectiveRoot) {
        if !matches!(
            root,
            CollectiveRoot::NONE | CollectiveRoot::SELF | CollectiveRoot::THIS_GROUP
        ) {
            self.member(comm, root.0);
        }
    }
}
