//! What all threads of a measured process share.

use crate::buffers::Budget;
use crate::clock::{self, Clock};
use crate::config::Config;
use crate::handles::{RegionId, typed_handle};
use crate::image_file::ImageFile;
use crate::message::{Line, say};
use crate::place::Places;
use crate::registry::{MAX_DEFINITIONS, Registry};
use crate::{gate, os};
use partitur_spool::layout::{artificial, flags};
use partitur_spool::{Definition, Entry, Kind, Loss, ProcessName, Spool, ValueType};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::{fmt, io};

/// Without a trace, further texts count as `(others)`.
const MAX_PROFILE_TEXTS: u32 = 50_000;

pub(crate) struct Session {
    pub config: &'static Config,
    pub clock: Clock,
    pub spool: &'static Spool,
    pub registry: Registry,
    pub budget: Budget,
    pub process: ProcessName,
    pub place: Places,
    pub image_file: ImageFile,
    /// Whether the place is on a local file system that allocates blocks cheaply.
    pub is_local: bool,
    pub stopped: AtomicBool,
    pub anchor_is_locked: AtomicBool,
}

impl Session {
    pub fn is_tracing(&self) -> bool {
        self.config.settings.enable_tracing
    }

    pub fn has_stopped(&self) -> bool {
        self.stopped.load(Relaxed) || gate::is_in_stray_child()
    }

    /// The handle of a definition, which is added if it is new.
    pub fn define(&self, entry: &Entry) -> u32 {
        self.registry.find(entry).unwrap_or_else(|| self.add(entry))
    }

    #[cold]
    fn add(&self, entry: &Entry) -> u32 {
        let Some(definition) = Definition::from_entry(entry) else {
            return RegionId::IGNORED.0;
        };
        #[cfg(feature = "symbols")]
        if let Definition::Region(region) = &definition
            && let Some(code) = region.code()
        {
            return crate::naming::define(self, region, code);
        }
        if matches!(&definition, Definition::Region(region) if self.config.excludes(region)) {
            return RegionId::IGNORED.0;
        }
        if let Definition::RegionGroup { region, .. } = definition
            && !self.registry.knows(Kind::Region, region)
        {
            self.bad_call(format_args!(
                "a group was set for a handle that no region was defined for"
            ));
            return RegionId::IGNORED.0;
        }
        // A profile keeps only so many values of a parameter, so only a trace needs every text.
        if definition.kind() == Kind::String
            && !self.is_tracing()
            && self.registry.knows(Kind::String, MAX_PROFILE_TEXTS)
        {
            return artificial::OTHERS_STRING;
        }
        self.add_as(&definition, |id| match definition {
            Definition::Region(region) => self.config.region_handle(&region, id),
            Definition::Parameter { value_type, .. } => typed_handle(id, value_type),
            Definition::Metric(metric) => typed_handle(id, metric.value_type),
            Definition::Topology { .. } => typed_handle(id, ValueType::Signed),
            _ => id,
        })
    }

    /// Adds a definition whose handle `handle` makes from its id.
    pub fn add_as(&self, definition: &Definition, handle: impl FnOnce(u32) -> u32) -> u32 {
        let added = os::shielded(|| self.registry.add(&definition.to_entry(), handle));
        added.unwrap_or_else(|| self.refuse(definition))
    }

    fn refuse(&self, definition: &Definition) -> u32 {
        let text = format_args!(
            "there is no room for more names (the limit is {MAX_DEFINITIONS} of a kind); further regions are not measured, and further texts read \"(others)\""
        );
        self.lose(Loss::Definitions, 1, text);
        if matches!(definition, Definition::String(_)) {
            artificial::OTHERS_STRING
        } else {
            RegionId::IGNORED.0
        }
    }

    /// Counts a loss. The first of its kind is explained by `text`, on stderr and in the output.
    #[cold]
    pub fn lose(&self, loss: Loss, count: u64, text: fmt::Arguments) {
        if self.spool.lose(loss, count) {
            self.explain(loss, text);
        }
    }

    #[cold]
    pub fn explain(&self, loss: Loss, text: fmt::Arguments) {
        self.warn(loss.slug(), text);
    }

    #[cold]
    pub fn bad_call(&self, what: fmt::Arguments) {
        self.lose(
            Loss::BadCall,
            1,
            format_args!("{what}; such calls are ignored"),
        );
    }

    /// Gives a reason to distrust the data, on stderr and in the output.
    #[cold]
    pub fn warn(&self, slug: &str, text: fmt::Arguments) {
        say(format_args!("warning: {text}"));
        let line = Line::new(text);
        os::shielded(|| {
            self.registry.note(&Definition::Warning {
                slug: slug.as_bytes(),
                text: line.as_bytes(),
            })
        });
    }

    /// Ties ticks to time again, so that the clock's rate is known however the process ends.
    pub fn renew_anchor(&self) {
        let header = self.spool.header();
        let ([start, ..], [latest, _]) = (header.start.read(), header.anchor.read());
        // The rate's error falls with the distance from the start, so only a doubling pays.
        if self.clock.now().saturating_sub(start) / 2 >= latest.saturating_sub(start) {
            self.set_anchor();
        }
    }

    pub fn set_anchor(&self) {
        if !self.anchor_is_locked.swap(true, Acquire) {
            self.spool
                .header()
                .anchor
                .publish(self.clock.anchor(clock::read_both()));
            self.anchor_is_locked.store(false, Release);
        }
    }

    /// Brings the image file up to date, unless it is mapped and so always is.
    pub fn save_image(&self) {
        let _ = self
            .try_save_image()
            .inspect_err(|error| self.lose(Loss::SpoolCopy, 1, format_args!("{error}")));
    }

    /// The same; an error has the text of the warning.
    pub fn try_save_image(&self) -> io::Result<()> {
        self.set_anchor();
        let saved = self.image_file.save(self, false);
        crate::signals::arm(self.spool.is_mapped());
        saved.map_err(|error| {
            io::Error::other(format!(
                "the spool cannot be saved ({error}); if the process is killed, its data is lost"
            ))
        })
    }

    pub fn set_flags(&self, bits: u64) {
        self.spool.header().flags.fetch_or(bits, Release);
    }

    pub fn set_exit_status(&self, status: i32) {
        self.spool
            .header()
            .exit_status
            .store(status as u64, Relaxed);
        self.set_flags(flags::EXITED);
    }
}
