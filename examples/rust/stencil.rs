//! Heat spreads through a plate on four threads; then the program shows where its time went.
//!
//! `cargo run --release --example stencil`

use partitur::{instrument, region};
use std::process::ExitCode;
use std::sync::{Barrier, Mutex};
use std::thread;

const WIDTH: usize = 1024;
const STEPS: usize = 400;
/// The last thread has the most rows, so the report shows the others waiting for it.
const ROWS: [usize; 4] = [128, 128, 128, 256];

type Row = [f64; WIDTH];

/// One thread's rows, between a copy of each neighbour's nearest row.
struct Strip {
    rows: Vec<Row>,
    next: Vec<Row>,
}

/// What the threads share: the first and last row of each strip.
struct Edges {
    rows: Vec<Mutex<[Row; 2]>>,
    barrier: Barrier,
}

#[instrument]
impl Strip {
    fn new(rank: usize) -> Self {
        let mut rows = vec![[0.0; WIDTH]; ROWS[rank] + 2];
        for row in &mut rows {
            row.fill(20.0);
            row[0] = 100.0;
        }
        let next = rows.clone();
        Self { rows, next }
    }

    fn exchange(&mut self, rank: usize, edges: &Edges) {
        let last = self.rows.len() - 1;
        *edges.rows[rank].lock().unwrap() = [self.rows[1], self.rows[last - 1]];
        {
            let _wait = region!("wait for neighbours");
            edges.barrier.wait();
        }
        if rank > 0 {
            self.rows[0] = edges.rows[rank - 1].lock().unwrap()[1];
        }
        if let Some(below) = edges.rows.get(rank + 1) {
            self.rows[last] = below.lock().unwrap()[0];
        }
        let _wait = region!("wait for readers");
        edges.barrier.wait();
    }

    fn relax(&mut self) {
        for (near, next) in self.rows.windows(3).zip(&mut self.next[1..]) {
            for x in 1..WIDTH - 1 {
                next[x] = 0.25 * (near[0][x] + near[2][x] + near[1][x - 1] + near[1][x + 1]);
            }
        }
        std::mem::swap(&mut self.rows, &mut self.next);
    }

    fn heat(&self) -> f64 {
        self.rows[1..self.rows.len() - 1]
            .as_flattened()
            .iter()
            .sum()
    }
}

#[instrument]
fn simulate(rank: usize, edges: &Edges) -> f64 {
    let mut strip = Strip::new(rank);
    for _ in 0..STEPS {
        strip.exchange(rank, edges);
        strip.relax();
    }
    strip.heat()
}

fn main() -> ExitCode {
    let edges = &Edges {
        rows: ROWS.map(|_| Mutex::new([[0.0; WIDTH]; 2])).into(),
        barrier: Barrier::new(ROWS.len()),
    };
    let heat: f64 = thread::scope(|scope| {
        let spawn = |rank| scope.spawn(move || simulate(rank, edges));
        let others: Vec<_> = (1..ROWS.len()).map(spawn).collect();
        simulate(0, edges) + others.into_iter().flat_map(|t| t.join()).sum::<f64>()
    });
    let cells = WIDTH * ROWS.iter().sum::<usize>();
    println!("mean temperature: {:.2} °C\n", heat / cells as f64);

    // A program of your own needs none of this: let it end, and run `partitur report`.
    let Some(experiment) = partitur::finish() else {
        return ExitCode::SUCCESS;
    };
    let command = ["partitur", "report", "--tree"].map(AsRef::as_ref);
    partitur_cli::run(command.into_iter().chain([experiment.as_os_str()]))
}
