//! A progress bar for anything slow.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use partitur_analysis::progress::Progress;

/// Quicker work shows nothing, since a bar would only flicker.
const PATIENCE: Duration = Duration::from_millis(300);
const FRAME: Duration = Duration::from_millis(100);
const STEPS: u64 = 1000;

/// Runs `work`. If that takes long and stderr is a terminal, a bar shows meanwhile how far it is.
///
/// ```
/// let sum = partitur_cli::progress::show("adding", |progress| {
///     progress.expect(100);
///     (1..=100).inspect(|_| progress.advance(1)).sum::<u32>()
/// });
/// assert_eq!(sum, 5050);
/// ```
pub fn show<T>(label: &str, work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    // A bar for a part of the work would overwrite that for the whole.
    static LINE: Mutex<()> = Mutex::new(());
    let Some(_line) = LINE.try_lock().ok().filter(|_| io::stderr().is_terminal()) else {
        return work(progress);
    };
    thread::scope(|scope| {
        let (_working, end) = mpsc::channel();
        // Without a thread to spare, the work goes on unseen.
        let _ = thread::Builder::new().spawn_scoped(scope, move || draw(label, progress, &end));
        work(progress)
    })
}

fn draw(label: &str, progress: &Progress, end: &Receiver<()>) {
    let lasts = |time| end.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if !lasts(PATIENCE) {
        return;
    }
    let style = |template| ProgressStyle::with_template(template).expect("a valid template");
    let bar = ProgressBar::new(STEPS)
        .with_style(style("{msg} {spinner} {elapsed}"))
        .with_message(label.to_owned());
    loop {
        match progress.fraction() {
            Some(fraction) => {
                bar.set_style(style("{msg} {wide_bar} {percent:>3}% {elapsed}"));
                bar.set_position((fraction * STEPS as f64) as u64);
                bar.tick();
            }
            None => bar.tick(),
        }
        if !lasts(FRAME) {
            return bar.finish_and_clear();
        }
    }
}
