//! Two ranks exchange a halo inside marked functions.

use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};

#[partitur::instrument]
fn prepare() -> [f64; 3] {
    [1.0; 3]
}

#[partitur::instrument]
fn exchange(world: &SimpleCommunicator, halo: &mut [f64]) {
    let peer = world.process_at_rank(1 - world.rank());
    if world.rank() == 0 {
        peer.send(halo);
    } else {
        peer.receive_into(halo);
    }
}

fn main() {
    let mut halo = prepare();
    let universe = mpi::initialize().unwrap();
    exchange(&universe.world(), &mut halo);
    drop(universe);
    prepare();
}
