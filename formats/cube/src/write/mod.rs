//! Writing a profile, row by row.

mod anchor;
mod archive;

use std::io::{self, Seek, Write};

use crate::layout::{self, ANCHOR, DATA_MAGIC, INDEX_MAGIC, SPARSE_INDEX};
use crate::{Definitions, Forest, Metric, MetricKind, Number, ValueType};
use archive::Archive;

/// Writes a `.cubex`: first the rows of each metric, then, in [`finish`](Self::finish), the
/// definitions. It buffers its output, so a small profile takes one write.
///
/// Call nodes are renumbered in the file as the format demands; callers use only their own
/// indices. After an error the output is of no use.
pub struct Writer<'a, W> {
    archive: Archive<W>,
    definitions: &'a Definitions,
    trees: Trees,
    written: Vec<bool>,
}

struct Trees {
    metrics: Forest,
    calls: Forest,
    system: Forest,
}

impl<'a, W: Write + Seek> Writer<'a, W> {
    /// Starts a profile at the current position of `output`.
    ///
    /// Definitions that contradict each other give [`io::ErrorKind::InvalidInput`].
    pub fn new(output: W, definitions: &'a Definitions) -> io::Result<Self> {
        if let Some(problem) = definitions.dangling_reference() {
            return Err(invalid(problem));
        }
        if definitions
            .metrics
            .iter()
            .any(|metric| metric.kind == MetricKind::Derived)
        {
            return Err(invalid("a derived metric cannot be written"));
        }
        if u32::try_from(definitions.call_nodes.len()).is_err() {
            return Err(invalid("a profile holds fewer than 2^32 call nodes"));
        }
        let ordered = |tree: Option<_>| tree.ok_or_else(|| invalid("a node precedes its parent"));
        let trees = Trees {
            metrics: ordered(Forest::new(definitions.metrics.iter().map(|m| m.parent)))?,
            calls: ordered(definitions.call_tree())?,
            system: ordered(Forest::new(
                definitions.system_nodes.iter().map(|n| n.parent),
            ))?,
        };
        let written = vec![false; definitions.metrics.len()];
        Ok(Self {
            archive: Archive::new(output),
            definitions,
            trees,
            written,
        })
    }

    /// The order in which the rows of such a metric are asked for, for callers that fetch ahead.
    pub fn row_order(&self, kind: MetricKind) -> Vec<usize> {
        layout::row_order(&self.trees.calls, kind)
    }

    /// Writes all rows of one metric. `fill` is called once per call node, with the node's index
    /// and a zeroed row of one value per location. Rows that stay zero take no room, except
    /// for minima and maxima.
    ///
    /// `T` must be the metric's type: `u64` for `Uint64`, `f64` for the doubles, and so on.
    pub fn write_metric<T: Number>(
        &mut self,
        metric: usize,
        mut fill: impl FnMut(usize, &mut [T]) -> io::Result<()>,
    ) -> io::Result<()> {
        if !T::holds(self.metric(metric)?.value_type) {
            return Err(invalid("the values are not of the metric's type"));
        }
        let mut row = vec![T::default(); self.definitions.locations.len()];
        self.write_metric_bytes(metric, &mut |node, bytes| {
            row.fill(T::default());
            fill(node, &mut row)?;
            T::encode(&row, bytes);
            Ok(())
        })
    }

    /// As [`write_metric`](Self::write_metric), for values of any type as little-endian bytes.
    pub fn write_metric_bytes(
        &mut self,
        metric: usize,
        fill: &mut dyn FnMut(usize, &mut [u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let &Metric {
            kind, value_type, ..
        } = self.metric(metric)?;
        if std::mem::replace(&mut self.written[metric], true) {
            return Err(invalid("a metric was written twice"));
        }
        let order = self.row_order(kind);
        let mut row = vec![0; value_type.size() * self.definitions.locations.len()];
        let zeros = row.clone();
        // pycubexr fails on a missing row of these types.
        let keeps_zeros = matches!(value_type, ValueType::MinDouble | ValueType::MaxDouble);
        let mut positions = Vec::new();

        let largest = (order.len() as u64).saturating_mul(row.len() as u64);
        self.archive
            .member(&format!("{metric}.data"), largest, &mut |data| {
                data.write_all(DATA_MAGIC)?;
                for (position, &node) in (0_u32..).zip(&order) {
                    row.fill(0);
                    fill(node, &mut row)?;
                    // pycubexr cannot read a metric without rows, so the first is always kept.
                    if position == 0 || keeps_zeros || row != zeros {
                        data.write_all(&row)?;
                        positions.push(position);
                    }
                }
                Ok(())
            })?;

        self.archive.member(
            &format!("{metric}.index"),
            4 * order.len() as u64,
            &mut |index| {
                index.write_all(INDEX_MAGIC)?;
                index.write_all(&1_u32.to_le_bytes())?;
                index.write_all(&[0, 0, SPARSE_INDEX])?;
                index.write_all(&(positions.len() as u32).to_le_bytes())?;
                positions
                    .iter()
                    .try_for_each(|position| index.write_all(&position.to_le_bytes()))
            },
        )
    }

    /// Writes the definitions and hands `output` back. Metrics that were not written have no data.
    pub fn finish(mut self) -> io::Result<W> {
        self.archive.member(ANCHOR, 0, &mut |xml| {
            anchor::write(xml, self.definitions, &self.trees)
        })?;
        self.archive.finish()
    }

    fn metric(&self, index: usize) -> io::Result<&'a Metric> {
        self.definitions
            .metrics
            .get(index)
            .ok_or_else(|| invalid("there is no such metric"))
    }
}

fn invalid(problem: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, problem)
}
