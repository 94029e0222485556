//! The workload under fastrace and tracing.

use fastrace::collector::{Config, Reporter, SpanContext, SpanRecord};
use partitur_bench_programs::{Job, workload};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use tracing_subscriber::prelude::*;

macro_rules! fastrace_function {
    ($name:ident, $value:ident, $body:block) => {
        #[fastrace::trace]
        #[inline(never)]
        fn $name($value: u32) $body
    };
}
workload!(with_fastrace, fastrace_function);

macro_rules! tracing_function {
    ($name:ident, $value:ident, $body:block) => {
        #[inline(never)]
        fn $name($value: u32) {
            let _span = tracing::info_span!(stringify!($name)).entered();
            $body
        }
    };
}
workload!(with_tracing, tracing_function);

static REPORTED: AtomicUsize = AtomicUsize::new(0);

/// Writes nothing, which is to fastrace's advantage.
struct Counter;

impl Reporter for Counter {
    fn report(&mut self, spans: Vec<SpanRecord>) {
        REPORTED.fetch_add(spans.len(), Relaxed);
    }
}

fn main() {
    let job = Job::from_arguments();
    let registry = tracing_subscriber::registry;
    match job.variant.as_str() {
        "fastrace" => {
            fastrace::set_reporter(Counter, Config::default());
            // A root for each round, because a root takes only so many spans.
            job.run(with_fastrace::ROUNDS, || {
                let root = fastrace::Span::root("round", SpanContext::random());
                (root.set_local_parent(), root)
            });
            fastrace::flush();
            assert!(REPORTED.load(Relaxed) >= job.calls(), "spans were lost");
        }
        "chrome" => {
            let (layer, _flushes) = tracing_chrome::ChromeLayerBuilder::new().build();
            tracing::subscriber::set_global_default(registry().with(layer)).unwrap();
            job.run(with_tracing::ROUNDS, || ());
        }
        _ => {
            tracing::subscriber::set_global_default(registry().with(partitur::SpanLayer)).unwrap();
            job.run(with_tracing::ROUNDS, || ());
        }
    }
}
