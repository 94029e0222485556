//! The workload in each way that partitur can measure it.

use partitur::{Metric, instrument, region};
use partitur_bench_programs::{Job, workload};
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

static AMOUNT: Metric<u32> = Metric::new("amount", "");

macro_rules! plain_function {
    ($name:ident, $value:ident, $body:block) => {
        #[instrument]
        #[inline(never)]
        fn $name($value: u32) $body
    };
}
workload!(plain, plain_function);

macro_rules! named_function {
    ($name:ident, $value:ident, $body:block) => {
        #[inline(never)]
        fn $name($value: u32) {
            let _region = region!(black_box(stringify!($name)));
            $body
        }
    };
}
workload!(named, named_function);

macro_rules! parameter_function {
    ($name:ident, $value:ident, $body:block) => {
        #[instrument(parameters($value))]
        #[inline(never)]
        fn $name($value: u32) $body
    };
}
workload!(parameter, parameter_function);

macro_rules! text_function {
    ($name:ident, $value:ident, $body:block) => {
        #[instrument(parameters(side = ["north", "east", "south", "west"][$value as usize % 4]))]
        #[inline(never)]
        fn $name($value: u32) $body
    };
}
workload!(text, text_function);

macro_rules! metric_function {
    ($name:ident, $value:ident, $body:block) => {
        #[instrument]
        #[inline(never)]
        fn $name($value: u32) {
            AMOUNT.record($value);
            $body
        }
    };
}
workload!(metric, metric_function);

macro_rules! dynamic_function {
    ($name:ident, $value:ident, $body:block) => {
        #[instrument(kind = "dynamic")]
        #[inline(never)]
        fn $name($value: u32) $body
    };
}
workload!(dynamic, dynamic_function);

/// Each call makes a future and polls it eight times.
macro_rules! polled_function {
    ($name:ident, $value:ident, $body:block) => {
        #[inline(never)]
        fn $name(value: u32) {
            #[instrument]
            async fn future($value: u32) {
                pending_seven_times().await;
                $body
            }
            complete(pin!(future(value)));
        }
    };
}
workload!(polled, polled_function);

fn pending_seven_times() -> impl Future<Output = ()> {
    let mut polls = 0;
    std::future::poll_fn(move |_| {
        polls += 1;
        if polls < 8 {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    })
}

/// Polls through a pointer, as an executor does.
fn complete(future: std::pin::Pin<&mut dyn Future<Output = ()>>) {
    let (mut future, mut context) = (black_box(future), Context::from_waker(Waker::noop()));
    while future.as_mut().poll(&mut context).is_pending() {}
}

fn main() {
    let job = Job::from_arguments();
    let rounds = match job.variant.as_str() {
        "plain" => plain::ROUNDS,
        "named" => named::ROUNDS,
        "parameter" => parameter::ROUNDS,
        "text" => text::ROUNDS,
        "metric" => metric::ROUNDS,
        "dynamic" => dynamic::ROUNDS,
        "polled" => polled::ROUNDS,
        unknown => panic!("no variant {unknown:?}"),
    };
    job.run(rounds, || ());
}
