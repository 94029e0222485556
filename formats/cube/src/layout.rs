//! What the writer and the reader must agree on.
//!
//! A `.cubex` is a tar archive of `anchor.xml` (the definitions) and two members per metric:
//!
//! | Member | Bytes |
//! |---|---|
//! | `<id>.index` | `CUBEX.INDEX`, u32 1 (shows the byte order of both members), u16 version, u8 format; if sparse, a u32 count and that many u32 row positions |
//! | `<id>.data` | `CUBEX.DATA`, then a row per position, each a value per location |
//!
//! Rows that the index leaves out are zero.

use crate::{Forest, MetricKind};

pub(crate) const ANCHOR: &str = "anchor.xml";
pub(crate) const INDEX_MAGIC: &[u8] = b"CUBEX.INDEX";
pub(crate) const DATA_MAGIC: &[u8] = b"CUBEX.DATA";
pub(crate) const SPARSE_INDEX: u8 = 1;
pub(crate) const TAR_BLOCK: u64 = 512;

/// The call node at each row position.
///
/// Inclusive metrics keep siblings together, so that a viewer finds a node's own value with
/// one read. For the tree 0(1(2(3)), 4(5)) that gives 0 1 4 2 3 5, which is not breadth first.
pub(crate) fn row_order(calls: &Forest, kind: MetricKind) -> Vec<usize> {
    if kind != MetricKind::Inclusive {
        return calls.pre_order().collect();
    }
    let mut roots = calls.roots().peekable();
    let mut order = Vec::new();
    for node in calls.pre_order() {
        order.extend(roots.next_if_eq(&node));
        order.extend(calls.children(node));
    }
    order
}
