//! Reads and writes CUBE4 profiles (`.cubex`), the format of Score-P, Scalasca and Cube.
//!
//! A profile is its [`Definitions`] and, for each metric and call node, a *row*: one value per
//! location. Rows are written and read one at a time, so no profile has to fit in memory.
//! Definitions refer to each other by their index in the lists of [`Definitions`].
//!
//! ```
//! use partitur_cube::*;
//!
//! let definitions = Definitions {
//!     metrics: vec![Metric::visits(), Metric::time()],
//!     regions: vec![Region::new("main"), Region::new("solve")],
//!     call_nodes: vec![CallNode::new(None, 0), CallNode::new(Some(0), 1)],
//!     system_nodes: vec![SystemNode::new(None, "machine", "Linux")],
//!     location_groups: vec![LocationGroup::process(0, 0, "Process")],
//!     locations: vec![Location::thread(0, 0, "Master thread")],
//!     ..Definitions::default()
//! };
//! let mut writer = Writer::new(std::io::Cursor::new(Vec::new()), &definitions)?;
//! writer.write_metric(0, |node, row| Ok(row[0] = [1_u64, 100][node]))?;
//! writer.write_metric(1, |node, row| Ok(row[0] = [2.0, 1.5][node]))?;
//! let cubex = writer.finish()?.into_inner();
//!
//! # #[cfg(feature = "read")] {
//! let profile = Reader::from_bytes(cubex)?; // or Reader::open("profile.cubex")
//! let time = profile.definitions().find_metric("time").expect("written above");
//! let mut rows = profile.rows(time)?;
//! let solve = rows.get(1)?.expect("only rows of zeros are absent");
//! assert_eq!(solve.values().collect::<Vec<_>>(), [Value::Double(1.5)]);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod forest;
mod layout;
mod metric;
mod model;
mod names;
#[cfg(feature = "read")]
mod read;
mod value;
mod write;

pub use forest::{Forest, Step};
pub use metric::{Metric, MetricKind};
pub use model::{
    Attribute, CallNode, Coordinate, Definitions, Dimension, Location, LocationGroup,
    LocationGroupKind, LocationKind, Parameter, ParameterValue, Region, SystemNode, Topology,
};
pub use names::{paradigm_name, role_name, unit_name};
#[cfg(feature = "read")]
pub use read::{Error, ErrorKind, Reader, Row, Rows, ScaleMeasurement, ScaleTerm, Value};
pub use value::{Number, ValueType};
pub use write::Writer;
