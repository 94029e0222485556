//! The times of chosen regions and call paths, thread by thread.

use std::collections::HashMap;

use partitur_cube::{Error, Reader, Step};

use super::rows::{Column, add_row, rest};
use super::shape::Shape;

/// Rows of seconds, with one value for each of the profile's locations.
#[derive(Clone, Debug, PartialEq)]
pub struct ByThread {
    /// For each region that was asked for, its self times and its totals.
    pub regions: Vec<[Vec<f64>; 2]>,
    /// For each call node that was asked for, its totals.
    pub nodes: Vec<Vec<f64>>,
}

impl ByThread {
    /// `regions` are as [`RegionCosts`](super::RegionCosts) has them, and `nodes` as
    /// [`CallPathCosts`](super::CallPathCosts) does. Each row adds up to the summary's figure.
    pub fn of(profile: &Reader, regions: &[usize], nodes: &[usize]) -> Result<Self, Error> {
        let shape = Shape::of(profile.definitions());
        let mut time = Column::open(profile, "time")?;
        let zeros = time.values.clone();
        let mut found = Self {
            regions: vec![[zeros.clone(), zeros.clone()]; regions.len()],
            nodes: vec![zeros; nodes.len()],
        };
        let rows = |wanted: &[usize]| wanted.iter().copied().zip(0..).collect();
        let [region_rows, node_rows]: [HashMap<usize, usize>; 2] = [regions, nodes].map(rows);

        // For each open node, the summed totals of its children so far.
        let mut below: Vec<Vec<f64>> = Vec::new();
        for step in shape.tree.walk() {
            let Step::Leave(node) = step else {
                below.push(Vec::new());
                continue;
            };
            let mut children = below.pop().unwrap_or_default();
            time.read(node)?;
            children.resize(time.values.len(), 0.0);
            if !time.inclusive {
                add_row(&mut time.values, &children);
            }
            let region = shape.nodes[node].region.map(|it| shape.regions[it]);
            if let Some(&row) = region.and_then(|region| region_rows.get(&region)) {
                let [own, totals] = &mut found.regions[row];
                for ((own, total), called) in own.iter_mut().zip(&time.values).zip(children) {
                    *own += rest(*total, called);
                }
                if shape.nodes[node].outermost {
                    add_row(totals, &time.values);
                }
            }
            if let Some(&row) = node_rows.get(&node) {
                found.nodes[row].clone_from(&time.values);
            }
            if let Some(siblings) = below.last_mut() {
                add_row(siblings, &time.values);
            }
        }
        Ok(found)
    }
}
