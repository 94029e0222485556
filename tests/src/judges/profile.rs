//! Profiles, read by pycubexr.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

/// A CUBE profile.
#[derive(Debug, Deserialize)]
pub struct Profile {
    /// The file's attributes, such as `partitur::warning::<slug>`.
    pub attributes: BTreeMap<String, String>,
    /// The metrics' unique names.
    pub metrics: Vec<String>,
    /// The locations' names, in the order of each node's values.
    pub locations: Vec<String>,
    /// The call tree, depth first from its root.
    pub nodes: Vec<CallNode>,
}

/// One call path.
#[derive(Debug, Deserialize)]
pub struct CallNode {
    /// The region's name.
    pub region: String,
    /// The regions below the root down to this one, as `outer/inner`; empty for the root.
    pub path: String,
    /// The region's source file.
    pub file: String,
    /// The region's first line.
    pub line: i64,
    /// The region's role, such as `function`.
    pub role: String,
    /// The region's paradigm, such as `user`.
    pub paradigm: String,
    /// The parameters' values by name.
    pub parameters: BTreeMap<String, String>,
    /// Each metric's value per location, as stored: time includes the children, visits do not.
    pub stored: BTreeMap<String, Vec<f64>>,
    /// Each metric's value per location, without the children.
    pub exclusive: BTreeMap<String, Vec<f64>>,
}

impl Profile {
    /// Reads a `.cubex` file.
    #[track_caller]
    pub fn read(file: impl AsRef<Path>) -> Self {
        super::ask_python("read_profile.py", file.as_ref())
    }

    /// The one node with this [`path`](CallNode::path).
    #[track_caller]
    pub fn node(&self, path: &str) -> &CallNode {
        let found: Vec<_> = self.nodes.iter().filter(|node| node.path == path).collect();
        assert_eq!(
            found.len(),
            1,
            "nodes at {path:?} among {:?}",
            self.call_paths()
        );
        found[0]
    }

    /// The visits of every call path below the root, summed over locations and parameters.
    pub fn call_paths(&self) -> BTreeMap<&str, u64> {
        let mut paths = BTreeMap::new();
        for node in &self.nodes[1..] {
            *paths.entry(node.path.as_str()).or_default() += node.visits();
        }
        paths
    }

    /// The reasons for distrust, by their slugs.
    pub fn warnings(&self) -> BTreeMap<&str, &str> {
        let attributes = self.attributes.iter();
        attributes
            .filter_map(|(key, text)| Some((key.strip_prefix("partitur::warning::")?, &**text)))
            .collect()
    }

    /// A region's visits on all call paths and locations.
    pub fn visits(&self, region: &str) -> u64 {
        self.nodes
            .iter()
            .filter(|node| node.region == region)
            .map(CallNode::visits)
            .sum()
    }
}

impl CallNode {
    /// A metric's stored value, summed over locations.
    #[track_caller]
    pub fn total(&self, metric: &str) -> f64 {
        let Some(values) = self.stored.get(metric) else {
            panic!("no metric {metric:?} among {:?}", self.stored.keys());
        };
        values.iter().sum()
    }

    /// The visits, summed over locations.
    pub fn visits(&self) -> u64 {
        self.total("visits") as u64
    }
}
