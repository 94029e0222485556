//! The bytes of the events that one visit puts in a trace.
//!
//! A record is a type, mostly a length, and numbers that take one byte more than their value needs.
//! Tests hold these figures against real traces.

use partitur_cube::{CallNode, Definitions, MetricKind, ParameterValue, Region};

use crate::marks;
use crate::summary::{Costs, Summary};

const TIMESTAMP: f64 = 9.0;
/// A record's type and length.
const HEAD: f64 = 2.0;
/// An id or a tag: one byte for 0, else two.
const SMALL: f64 = 1.5;
/// The beginning and the end of an event file.
const FILE: f64 = 20.0;
/// What a ProgramBegin and a ProgramEnd take beyond an Enter and a Leave.
const PROGRAM: f64 = 15.0;
/// A typical reading of a counter that the profile does not have.
const UNKNOWN_COUNT: f64 = 1e11;

/// The bytes of a number.
fn number(value: f64) -> f64 {
    1.0 + ((value.abs() + 1.0).log2() / 8.0).ceil().min(8.0)
}

/// The mean bytes of a number that grows evenly from 0 to `last`.
fn rising(last: f64) -> f64 {
    let shorter = 256_f64.powf(number(last) - 2.0);
    number(last) - (shorter / last.max(1.0)).min(1.0)
}

pub(super) struct Sizes {
    /// An Enter and a Leave, with their counters.
    pair: f64,
    /// The timestamp of an event to which partitur gives the time of its neighbour, and Score-P its own.
    stamp: f64,
    /// That of a parameter, which under sampling has the time of its Enter.
    parameter_stamp: f64,
    /// That of a Leave after a call's last event, which under sampling has a time of its own.
    closing_stamp: f64,
    /// The id of a region or a calling context.
    id: f64,
    ranks: f64,
    rank: f64,
    /// A number that counts a thread's requests, tasks or locks.
    sequence: f64,
    /// The places in the summary's metrics of the bytes that calls move.
    volumes: Vec<usize>,
    /// The places of the metrics that the program sets.
    user_metrics: Vec<usize>,
}

impl Sizes {
    pub fn new(definitions: &Definitions, summary: &Summary, more_counters: usize) -> Self {
        let threads = summary.run.threads.max(1) as f64;
        let (mut readings, mut volumes, mut user_metrics) =
            (vec![UNKNOWN_COUNT; more_counters], Vec::new(), Vec::new());
        let mut is_sampled = false;
        let stamp = if marks::is_ours(definitions) {
            0.0
        } else {
            TIMESTAMP
        };
        for (index, column) in summary.metrics.iter().enumerate() {
            let kind = definitions
                .find_metric(&column.name)
                .map(|metric| definitions.metrics[metric].kind);
            let name = column.name.as_str();
            if kind == Some(MetricKind::Inclusive) {
                let roots = summary
                    .call_paths
                    .iter()
                    .filter(|path| path.parent.is_none());
                readings.push(
                    roots
                        .map(|root| root.costs.metrics[index].total.to_f64())
                        .sum::<f64>()
                        / threads,
                );
            } else if name == "hits" {
                is_sampled = true;
            } else if name.contains("alloc") || name == "bytes_leaked" {
                // Allocations have no events of their own.
            } else if name.starts_with("bytes_") || name.starts_with("io_bytes_") {
                volumes.push(index);
            } else {
                user_metrics.push(index);
            }
        }
        let counters = match readings
            .iter()
            .map(|&last| 1.0 + rising(last))
            .reduce(|a, b| a + b)
        {
            Some(values) => TIMESTAMP - stamp + HEAD + SMALL + 1.0 + values,
            None => 0.0,
        };
        let numbered = summary.regions.iter().filter(|entry| {
            let region = &definitions.regions[entry.region];
            matches!(&*region.paradigm, "mpi" | "openmp" | "pthread") || region.role == "file io"
        });
        let numbered = numbered
            .map(|entry| entry.costs.times.visits as f64 / entry.costs.times.threads.max(1) as f64);
        // A calling context stands for a call path, and its events have a length and a distance.
        let id = rising(if is_sampled {
            summary.call_paths.len()
        } else {
            summary.regions.len()
        } as f64)
        .max(2.0);
        Self {
            pair: 2.0 * (TIMESTAMP + 1.0 + id + counters) + if is_sampled { 4.0 } else { 0.0 },
            stamp,
            parameter_stamp: if is_sampled { stamp } else { TIMESTAMP },
            closing_stamp: if is_sampled { TIMESTAMP - stamp } else { 0.0 },
            id,
            ranks: summary.run.processes as f64,
            rank: rising(summary.run.processes as f64),
            sequence: rising(numbered.fold(0.0, f64::max)),
            volumes,
            user_metrics,
        }
    }

    pub fn of_sample(&self) -> f64 {
        TIMESTAMP + HEAD + self.id + 2.0 + 1.0
    }

    pub fn of_visit(&self, region: &Region, call: &CallNode, costs: &Costs) -> f64 {
        let own = |&metric: &usize| costs.metrics[metric].own.to_f64();
        let moved = self.volumes.iter().map(own).fold(0.0, f64::max);
        let length = number(moved / costs.times.visits.max(1) as f64);
        let parameters = call
            .parameters
            .iter()
            .filter(|parameter| parameter.name != "instance");
        let parameters = parameters.map(|parameter| {
            let value = match parameter.value {
                ParameterValue::Integer(value @ 0..) => number(value as f64),
                ParameterValue::String(_) => 2.5,
                _ => 9.0,
            };
            self.parameter_stamp + HEAD + SMALL + value
        });
        // The profile has only their sums, so each is taken to be set once a visit.
        let metrics = self
            .user_metrics
            .iter()
            .filter(|metric| own(metric) != 0.0)
            .count();
        let events = match &*region.paradigm {
            "sampling" => return 0.0,
            // Score-P has every thread visit the root, and a node for all threads; neither is an event.
            "measurement" if call.parent.is_none() => {
                return FILE + (self.pair + PROGRAM) * self.first_threads(costs);
            }
            "measurement" if region.name == "THREADS" => return 0.0,
            "mpi" => self.of_mpi(region, length),
            "openmp" | "pthread" => self.of_threads(region, costs),
            _ => self.of_io(region, length),
        };
        self.pair
            + events
            + parameters.sum::<f64>()
            + metrics as f64 * (TIMESTAMP + HEAD + 2.0 * SMALL + 6.0)
    }

    /// A request's later events count for the call that starts it.
    fn of_mpi(&self, region: &Region, length: f64) -> f64 {
        let name = region
            .name
            .trim_start_matches("MPI_")
            .trim_end_matches("_c");
        let message = self.stamp + HEAD + self.rank + 2.0 * SMALL + length;
        let request = self.stamp + 1.0 + 2.0 * self.sequence;
        let collective = self.stamp + 2.0 * HEAD + 2.0 + SMALL + 2.0 * length;
        let access = self.stamp + HEAD + 1.0 + self.rank + length + self.sequence;
        let completion = self.stamp + HEAD + 1.0 + self.sequence;
        match name {
            "Send" | "Bsend" | "Rsend" | "Ssend" => message,
            "Recv" | "Mrecv" => message + self.closing_stamp,
            "Sendrecv" | "Sendrecv_replace" => 2.0 * message + self.closing_stamp,
            "Wait" | "Waitall" | "Waitany" | "Waitsome" => self.closing_stamp,
            "Isend" | "Ibsend" | "Irsend" | "Issend" | "Start" => message + request,
            // The length is known only to the call that completes it.
            "Irecv" | "Imrecv" => message + 1.5 + request,
            // The profile does not say how many it starts. An exchange has two.
            "Startall" => 2.0 * (message + request),
            "Put" | "Rput" | "Accumulate" | "Raccumulate" => access + 2.0 * completion,
            "Get" | "Rget" | "Get_accumulate" | "Rget_accumulate" | "Fetch_and_op"
            | "Compare_and_swap" => access + completion,
            "Win_fence" => collective + 1.0,
            _ if name.starts_with("Win_") => HEAD + 3.0 * SMALL,
            _ if name.ends_with("_init") => 0.0,
            _ => match &*region.role {
                "barrier" | "one2all" | "all2one" | "all2all" | "other collective"
                    if name.starts_with('I') =>
                {
                    collective + request
                }
                "barrier" | "one2all" | "all2one" | "all2all" | "other collective" => {
                    collective + self.closing_stamp
                }
                _ => self.of_io(region, length),
            },
        }
    }

    /// The part of a call path's threads that are the first of their process.
    fn first_threads(&self, costs: &Costs) -> f64 {
        (self.ranks / costs.times.threads.max(1) as f64).min(1.0)
    }

    fn of_threads(&self, region: &Region, costs: &Costs) -> f64 {
        let lock = self.stamp + HEAD + 1.0 + 2.0 + self.sequence;
        // Of several such events, the first has a timestamp under either.
        let first = TIMESTAMP - self.stamp;
        let task = self.stamp + HEAD + 2.0 * SMALL + self.sequence;
        let name = region.name.as_str();
        match &*region.role {
            "parallel" => {
                let fork_and_join = TIMESTAMP + self.stamp + 2.0 * HEAD + 4.0;
                2.0 * (TIMESTAMP + HEAD + SMALL) + fork_and_join * self.first_threads(costs)
            }
            "critical" => first + 2.0 * lock,
            "task create" => first + task,
            "task" | "untied task" => 2.0 * first + 3.0 * task - self.sequence,
            // With the new thread's first and last events.
            "thread create" => 3.0 * (first + task) + FILE,
            "thread wait" => first + task,
            _ if name.contains("cond_") && name.ends_with("wait") => first + 2.0 * lock,
            _ if name.contains("unlock") || name.starts_with("omp_unset_") => lock,
            _ if name.ends_with("lock") && !name.contains("init") && !name.contains("destroy") => {
                first + lock
            }
            _ => 0.0,
        }
    }

    fn of_io(&self, region: &Region, length: f64) -> f64 {
        match &*region.role {
            // A begin and a completion.
            "file io" => 2.0 * (self.stamp + HEAD + 2.0 + length + 2.0) + 3.0,
            "file io metadata" => self.stamp + HEAD + 2.0 + 4.0,
            _ => 0.0,
        }
    }
}
