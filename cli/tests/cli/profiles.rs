//! Profiles whose every number a test chooses.

use std::fs::{self, File};
use std::path::Path;

use partitur_cube::*;
use serde_json::Value;

use crate::calling::json;

/// A job with one root, `app`, below which paths are added.
pub struct Job {
    pub definitions: Definitions,
    /// For each call node: each location's self time, and the visits and bytes sent of those with any.
    rows: Vec<(Vec<f64>, u64, u64)>,
    /// The latest call node at each depth.
    open: Vec<usize>,
}

impl Job {
    pub fn new(ranks: usize, threads: usize) -> Self {
        let thread = |column: usize| match (column % threads) as u64 {
            0 => Location::thread(column / threads, 0, "Master thread"),
            number => Location::thread(column / threads, number, &format!("OMP thread {number}")),
        };
        let exclusive = |name, value_type| Metric::new(name, MetricKind::Exclusive, value_type, "");
        let definitions = Definitions {
            attributes: vec![("Creator".into(), "partitur".into())],
            metrics: vec![
                exclusive("time", ValueType::Double),
                Metric::visits(),
                exclusive("bytes_sent", ValueType::Uint64),
            ],
            regions: vec![Region {
                role: "artificial".into(),
                paradigm: "measurement".into(),
                ..Region::new("app")
            }],
            call_nodes: vec![CallNode::new(None, 0)],
            system_nodes: vec![SystemNode::new(None, "node", "host")],
            location_groups: (0..ranks as u64)
                .map(|rank| LocationGroup::process(0, rank, &format!("MPI Rank {rank}")))
                .collect(),
            locations: (0..ranks * threads).map(thread).collect(),
            ..Definitions::default()
        };
        Self {
            definitions,
            rows: vec![(vec![0.0; ranks * threads], 1, 0)],
            open: vec![0],
        }
    }

    /// Adds a call path, whose depth is the number of blanks before its name. What kind of region
    /// it has follows from the name, and its line is ten times its number.
    pub fn path(mut self, name: &str, own: &[f64]) -> Self {
        let (depth, name) = (name.len() - name.trim_start().len(), name.trim_start());
        let (paradigm, role) = match name.split(" @").next().unwrap() {
            "MPI_Allreduce" => ("mpi", "all2all"),
            "MPI_Send" | "MPI_Recv" => ("mpi", "point2point"),
            "write" | "fread" => ("none", "file io"),
            "open" => ("none", "file io metadata"),
            _ if name.starts_with("MPI_") => ("mpi", "function"),
            _ if name.starts_with('~') => ("sampling", "function"),
            construct => construct
                .strip_prefix("!$omp ")
                .map_or(("compiler", "function"), |role| ("openmp", role)),
        };
        let (node, has_source) = (self.rows.len(), !matches!(paradigm, "mpi" | "none"));
        self.definitions.regions.push(Region {
            paradigm: paradigm.into(),
            role: role.into(),
            file: if has_source { "/build/app.c" } else { "" }.into(),
            first_line: has_source.then_some(10 * node as u32),
            ..Region::new(name.trim_start_matches('~'))
        });
        self.open.truncate(depth + 1);
        self.definitions
            .call_nodes
            .push(CallNode::new(Some(self.open[depth]), node));
        self.open.push(node);
        self.rows
            .push((own.into(), u64::from(paradigm != "sampling"), 0));
        self
    }

    /// Sets the time outside all regions.
    pub fn unmarked(mut self, own: &[f64]) -> Self {
        self.rows[0].0 = own.into();
        self
    }

    /// Sets the visits of the last path, and the bytes that each sends.
    pub fn calls(mut self, visits: u64, bytes: u64) -> Self {
        let row = self.rows.last_mut().unwrap();
        (row.1, row.2) = (visits, visits * bytes);
        self
    }

    pub fn attribute(mut self, key: &str, value: &str) -> Self {
        self.definitions.attributes.push((key.into(), value.into()));
        self
    }

    pub fn write(&self, directory: &Path) {
        fs::create_dir_all(directory).unwrap();
        let file = File::create(directory.join("profile.cubex")).unwrap();
        let mut writer = Writer::new(file, &self.definitions).unwrap();
        let times = |node: usize, row: &mut [f64]| {
            row.copy_from_slice(&self.rows[node].0);
            Ok(())
        };
        writer.write_metric(0, times).unwrap();
        for metric in [1, 2] {
            let counts = |node: usize, row: &mut [u64]| {
                let (own, visits, bytes) = &self.rows[node];
                for (cell, _) in row.iter_mut().zip(own).filter(|(_, own)| **own > 0.0) {
                    *cell = if metric == 1 { *visits } else { *bytes };
                }
                Ok(())
            };
            writer.write_metric(metric, counts).unwrap();
        }
        writer.finish().unwrap();
    }

    /// A temporary directory that holds it as `run`.
    pub fn saved(&self) -> tempfile::TempDir {
        let directory = tempfile::tempdir().unwrap();
        self.write(&directory.path().join("run"));
        directory
    }

    pub fn report(&self) -> Value {
        json(self.saved().path(), "report")
    }
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64) {
    let is_near = value
        .as_f64()
        .is_some_and(|value| (value - expected).abs() < 1e-9);
    assert!(is_near, "{value} is not {expected}");
}

/// One member of each object in a list.
pub fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a Value> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|row| &row[key])
        .collect()
}
