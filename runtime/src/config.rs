//! The settings, the filter and the selective recording file, and what they say about a region.

use crate::handles::RegionId;
use crate::message::say;
use partitur_config::{Filter, Selection, Settings};
use partitur_otf2::{Paradigm, RegionFlag};
use partitur_spool::Region;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The user's wishes, which a forked child shares.
pub(crate) struct Config {
    pub settings: Settings,
    pub filter: Option<Filter>,
    pub selection: Option<Selection>,
    /// How often each region of the selection was entered.
    selected_visits: Vec<AtomicU64>,
}

impl Config {
    /// Reads the environment and the files that it names, which are relative to `base`.
    pub fn load(base: &Path) -> Self {
        fn reported<T>((value, warnings): (T, Vec<String>)) -> T {
            warnings
                .iter()
                .for_each(|warning| say(format_args!("warning: {warning}")));
            value
        }
        let settings = reported(Settings::from_env());
        let filter = settings
            .filtering_file
            .as_ref()
            .map(|file| reported(Filter::load(&base.join(file))));
        let selection = settings
            .selective_config_file
            .as_ref()
            .map(|file| reported(Selection::load(&base.join(file))));
        let selection = selection.filter(|selection| !selection.is_empty());
        let selected = selection.as_ref().map_or(0, Selection::len);
        if selected > RegionId::MAX_SELECTED {
            say(format_args!(
                "warning: only the first {} regions of the selective recording file are recorded",
                RegionId::MAX_SELECTED
            ));
        }
        Self {
            settings,
            filter,
            selection,
            selected_visits: (0..selected).map(|_| 0.into()).collect(),
        }
    }

    /// Counts a visit of the selection's region `index`, and says whether it is to be recorded.
    pub fn selects_next_visit(&self, index: usize) -> bool {
        let visit = self
            .selected_visits
            .get(index)
            .map(|visits| visits.fetch_add(1, Relaxed));
        self.selection
            .as_ref()
            .zip(visit)
            .is_some_and(|(selection, visit)| selection.records(index, visit))
    }

    pub fn excludes(&self, region: &Region) -> bool {
        let is_programs = [Paradigm::USER.0, Paradigm::COMPILER.0].contains(&region.paradigm);
        self.filter.as_ref().is_some_and(|filter| {
            if is_programs {
                filter.excludes(region.name, region.canonical_name(), region.file)
            } else {
                filter.excludes_call(region.name)
            }
        })
    }

    pub fn region_handle(&self, region: &Region, id: u32) -> u32 {
        let selected = self
            .selection
            .as_ref()
            .and_then(|selection| selection.find(region.name));
        let selected = selected
            .filter(|&index| index < RegionId::MAX_SELECTED)
            .map_or(0, |index| index as u32 + 1);
        let dynamic = region.flags & RegionFlag::DYNAMIC.0 != 0;
        selected << RegionId::SELECTION_SHIFT | (u32::from(dynamic) * RegionId::DYNAMIC) | id
    }
}
