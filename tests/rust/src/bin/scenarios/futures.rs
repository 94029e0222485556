//! Async functions and the future adapter.

use partitur::{FutureExt, instrument, region};
use std::cell::Cell;
use std::error::Error;
use std::fmt::Display;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

/// Is pending once.
pub(crate) async fn give_way() {
    let mut polled = false;
    poll_fn(|context| {
        if std::mem::replace(&mut polled, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

fn poll<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

pub(crate) fn complete<F: Future + Send>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = poll(future.as_mut()) {
            return output;
        }
    }
}

#[instrument]
async fn coerces(text: &str) -> Result<Box<dyn Display>, Box<dyn Error>> {
    give_way().await;
    if text.parse::<u32>()? == 0 {
        return Ok(Box::new("zero"));
    }
    Ok(Box::new(1))
}

#[instrument]
async fn opaque<T: Copy>(items: &[T]) -> Option<impl Iterator<Item = T>> {
    give_way().await;
    Some(items.iter().copied())
}

/// `Cell` is not `Sync`, so a future that borrowed it would not be `Send`.
#[instrument(name = "cell {cell:?}", parameters(shown = format_args!("{cell:?}")))]
async fn owns(cell: Cell<u32>, mut extra: u32) -> u32 {
    give_way().await;
    extra += cell.get();
    extra
}

#[instrument]
fn prepares() -> impl Future<Output = ()> {
    let _set_up = region!("set-up");
    async { give_way().await }
}

#[instrument]
async fn brief_guards() {
    {
        let _scoped = region!("scoped");
    }
    give_way().await;
}

#[async_trait::async_trait]
trait Service {
    async fn call(&self, n: u32) -> u32;
}

struct Doubler<T>(T);

#[instrument]
#[async_trait::async_trait]
impl Service for Doubler<u32> {
    async fn call(&self, n: u32) -> u32 {
        *self.get().await * n
    }
}

#[instrument]
impl<T> Doubler<T> {
    async fn get(&self) -> &T {
        give_way().await;
        &self.0
    }
}

struct Noisy<'a>(u32, &'a Mutex<Vec<u32>>);

impl Drop for Noisy<'_> {
    fn drop(&mut self) {
        self.1.lock().unwrap().push(self.0);
    }
}

macro_rules! dropping {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        async fn $name(a: Noisy<'_>, (b, _c): (Noisy<'_>, Noisy<'_>), d: Noisy<'_>) {
            let _local = Noisy(a.0 + b.0 + d.0 + 1, a.1);
            give_way().await;
        }
    };
}
dropping!(plain_drops);
dropping!(
    #[instrument]
    measured_drops
);

pub(crate) fn signatures() {
    assert_eq!(complete(coerces("0")).unwrap().to_string(), "zero");
    assert!(complete(coerces("x")).is_err());
    assert_eq!(complete(opaque(&[1, 2])).unwrap().sum::<u32>(), 3);
    assert_eq!(complete(owns(Cell::new(1), 2)), 3);
    complete(prepares());
    complete(brief_guards());
    assert_eq!(complete(Doubler(2).call(4)), 8);

    let (plain, measured) = (&Mutex::default(), &Mutex::default());
    let noisy = |log| [1, 2, 3, 4].map(|n| Noisy(n, log));
    let [a, b, c, d] = noisy(plain);
    complete(plain_drops(a, (b, c), d));
    let [a, b, c, d] = noisy(measured);
    complete(measured_drops(a, (b, c), d));
    assert_eq!(*plain.lock().unwrap(), *measured.lock().unwrap());

    drop(give_way().in_region("never polled"));
    assert!(poll(pin!(give_way().in_region("cancelled"))).is_pending());
    std::panic::set_hook(Box::new(|_| {}));
    let panics = || complete(async { panic!() }.in_region("panics"));
    assert!(std::panic::catch_unwind(panics).is_err());
}

#[instrument(parameters(id, route))]
async fn request(id: u32, route: String) {
    for _ in 0..2 {
        thread::sleep(Duration::from_millis(10));
        give_way().in_region("inner").await;
    }
}

/// Polls one future on three threads, and waits a long time in between.
pub(crate) fn migration() {
    let mut future = Box::pin(request(7, "/index".into()));
    for last in [false, false, true] {
        let _waiting = region!("waiting");
        let once = || assert_eq!(poll(future.as_mut()).is_ready(), last);
        thread::scope(|scope| _ = scope.spawn(once));
        thread::sleep(Duration::from_millis(100));
    }
}

#[instrument]
async fn task() {
    for _ in 0..5 {
        wait().await;
        tokio::task::yield_now().await;
    }
}

#[instrument]
async fn wait() {
    tokio::time::sleep(Duration::from_millis(20)).await;
}

#[instrument]
#[tokio::main(worker_threads = 3)]
pub(crate) async fn tokio() {
    let tasks: Vec<_> = (0..50).map(|_| tokio::spawn(task())).collect();
    for task in tasks {
        task.await.unwrap();
    }
}

/// The attribute refuses this; in a plain future only the runtime can notice.
pub(crate) fn held_guard() {
    let holds = async {
        let _held = region!("held");
        give_way().await;
    };
    let mut future = pin!(holds.in_region("task"));
    while poll(future.as_mut()).is_pending() {
        drop(region!("other task"));
    }
}
