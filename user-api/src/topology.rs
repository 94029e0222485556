//! Grids on which threads take places.

use crate::runtime::{self, Handle};

/// One axis of a [`Topology`].
#[derive(Clone, Copy, Debug)]
pub struct Dimension<'a>(runtime::Dimension<'a>);

impl<'a> Dimension<'a> {
    /// An axis with `size` points.
    #[inline]
    pub const fn new(name: &'a str, size: u32) -> Self {
        Self(runtime::Dimension {
            name: name.as_bytes(),
            size,
            periodic: false,
        })
    }

    /// The same axis with its ends as neighbours.
    #[inline]
    pub const fn periodic(mut self) -> Self {
        self.0.periodic = true;
        self
    }
}

/// A Cartesian grid, by which viewers can arrange the threads.
///
/// ```no_run
/// use partitur::{Dimension, Topology};
///
/// let grid = Topology::new("tiles", [Dimension::new("x", 4).periodic(), Dimension::new("y", 2)]);
/// grid.place([3, 0]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Topology<const DIMENSIONS: usize> {
    handle: Handle,
    sizes: [u32; DIMENSIONS],
}

impl<const DIMENSIONS: usize> Topology<DIMENSIONS> {
    /// A grid with these axes.
    #[inline]
    pub fn new(name: &str, dimensions: [Dimension; DIMENSIONS]) -> Self {
        let dimensions = dimensions.map(|dimension| dimension.0);
        Self {
            handle: runtime::define_topology(name, &dimensions),
            sizes: dimensions.map(|dimension| dimension.size),
        }
    }

    /// Puts the calling thread at these coordinates, which count from 0. A place outside the grid
    /// is reported and ignored.
    #[inline]
    pub fn place(&self, coordinates: [u32; DIMENSIONS]) {
        let sizes = &self.sizes;
        if coordinates.iter().zip(sizes).all(|(at, size)| at < size) {
            runtime::set_coordinates(self.handle, &coordinates);
        } else {
            runtime::bad_call(format_args!(
                "the place {coordinates:?} is outside a topology of the size {sizes:?}"
            ));
        }
    }
}
