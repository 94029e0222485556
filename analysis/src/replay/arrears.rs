//! Which part of a sampled thread's time its samples account for.
//!
//! A thread that is blocked gives no samples, and those of a long system call all come at its end.
//! So a sample stands for its period, not for the time since the event before it.

/// How far the samples lag behind the clock.
#[derive(Default)]
pub(super) struct Arrears {
    /// Time up to here is accounted for.
    paid: u64,
    /// The time of the latest event.
    latest: u64,
    /// That of the latest event, if it is a sample of time; else 0.
    period: u64,
}

/// The time before an event that no sample stands for.
pub(super) struct Rest {
    /// The last sample's function may have gone on until then.
    pub from: u64,
    /// Whether it is too long for a late sample.
    pub is_off_cpu: bool,
}

impl Arrears {
    /// Takes in a sample. Returns until when the thread was off the processor before it, if it was,
    /// and until when it was in the sample's function then.
    pub fn pay(&mut self, time: u64, period: u64, patience: u64) -> (Option<u64>, u64) {
        let time = time.max(self.latest);
        let is_batch_over = time - self.latest > period / 2;
        let is_overdue = is_batch_over && self.latest - self.paid > patience;
        let off_cpu = is_overdue.then_some(self.latest);
        self.paid = time.min(off_cpu.unwrap_or(self.paid).saturating_add(period));
        (self.latest, self.period) = (time, period);
        (off_cpu, self.paid)
    }

    /// Takes in any other event, up to which all time must be accounted for.
    pub fn settle(&mut self, time: u64, patience: u64) -> Rest {
        let time = time.max(self.latest);
        let rest = Rest {
            from: time.min(self.paid.saturating_add(self.period)),
            is_off_cpu: time - self.paid > patience,
        };
        (self.paid, self.latest, self.period) = (time, time, 0);
        rest
    }
}
