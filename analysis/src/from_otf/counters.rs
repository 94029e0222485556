//! Converts counters, and finds those that are read at every Enter and Leave.
//!
//! OTF 1 writes such a reading after its Enter; OTF2 wants it before. So an Enter is held back
//! while readings of the same tick follow. Only counters that never turn up elsewhere become
//! synchronous metrics, which are the ones that a profile can attribute to regions.

use partitur_otf as otf;
use partitur_otf2::{Attribute, Event, MetricId, RegionId, Result};

use super::converter::Converter;
use super::timeline::Timeline;

/// More readings in one tick are taken for samples, which bounds the search among them.
const READINGS_PER_CALL: usize = 256;

/// What one location has between readings and their Enter or Leave.
#[derive(Default)]
pub struct Readings {
    held: Option<RegionId>,
    held_attributes: Vec<Attribute>,
    /// The counters whose readings have been written since the last other event.
    waiting: Vec<u32>,
}

impl Converter {
    /// Call it before each record but a counter's, and with `None` at the end.
    #[inline(always)]
    pub fn settle_readings(
        &mut self,
        timeline: &mut Timeline,
        next: Option<&otf::Event>,
    ) -> Result<()> {
        timeline.release()?;
        if !timeline.readings.waiting.is_empty() {
            let is_call = matches!(
                next,
                Some(otf::Event::Enter { .. } | otf::Event::Leave { .. })
            );
            if !(is_call && self.time == timeline.time) {
                self.sampled.extend(&timeline.readings.waiting);
            }
            timeline.readings.waiting.clear();
        }
        Ok(())
    }

    #[inline(always)]
    pub fn enter(&mut self, timeline: &mut Timeline, region: RegionId) -> Result<()> {
        timeline.stack.push(region);
        if self.catalog.counters.entries.is_empty() {
            return self.write(timeline, Event::Enter { region });
        }
        timeline.time = timeline.time.max(self.time);
        timeline.readings.held = Some(region);
        std::mem::swap(&mut timeline.readings.held_attributes, &mut self.attributes);
        Ok(())
    }

    /// Call it before a counter's record.
    #[inline(always)]
    pub fn expect_reading(&mut self, timeline: &mut Timeline, token: u32) -> Result<()> {
        let (index, waiting) = (
            self.catalog.counters.find(self.stream, token),
            &timeline.readings.waiting,
        );
        let repeats = index.is_some_and(|index| waiting.contains(&index));
        if self.time != timeline.time || repeats || waiting.len() == READINGS_PER_CALL {
            self.settle_readings(timeline, None)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn reading(&mut self, timeline: &mut Timeline, token: u32, bits: u64) -> Result<()> {
        let index = self
            .catalog
            .counters
            .index(&mut self.output, self.stream, token);
        timeline.readings.waiting.push(index);
        let value = self.catalog.counters.entries[index as usize]
            .fields
            .value(bits);
        self.write(
            timeline,
            Event::Metric {
                metric: MetricId(index),
                values: &[value],
            },
        )
    }
}

impl Timeline {
    /// Writes the Enter that was held back.
    #[inline(always)]
    fn release(&mut self) -> Result<()> {
        let Some(region) = self.readings.held.take() else {
            return Ok(());
        };
        let mut attributes = std::mem::take(&mut self.readings.held_attributes);
        self.write(self.time, &attributes, Event::Enter { region })?;
        attributes.clear();
        self.readings.held_attributes = attributes;
        self.readings.waiting.clear();
        Ok(())
    }
}
