//! Walking trees that are given as parent indices, without recursion.

use std::iter::successors;

/// The shape of a list of nodes in which every parent precedes its children.
#[derive(Clone, Debug)]
pub struct Forest {
    links: Vec<Links>,
}

#[derive(Clone, Debug)]
struct Links {
    parent: Option<usize>,
    first_child: Option<usize>,
    next_sibling: Option<usize>,
}

/// One step of a depth-first walk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The walk reaches this node; its children come next.
    Enter(usize),
    /// The walk is done with this node and all below it.
    Leave(usize),
}

impl Forest {
    /// Links the nodes, keeping siblings in order. `None` if a node precedes its parent.
    pub fn new(parents: impl IntoIterator<Item = Option<usize>>) -> Option<Self> {
        let mut links: Vec<_> = parents
            .into_iter()
            .map(|parent| Links {
                parent,
                first_child: None,
                next_sibling: None,
            })
            .collect();
        let mut first_root = None;
        for node in (0..links.len()).rev() {
            links[node].next_sibling = match links[node].parent {
                Some(parent) => links[..node].get_mut(parent)?.first_child.replace(node),
                None => first_root.replace(node),
            };
        }
        Some(Self { links })
    }

    /// The nodes without a parent.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        self.siblings_from(self.first_root())
    }

    /// The nodes directly below `node`.
    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        self.siblings_from(self.links[node].first_child)
    }

    /// Visits every node depth first.
    pub fn walk(&self) -> impl Iterator<Item = Step> {
        successors(self.first_root().map(Step::Enter), |&step| match step {
            Step::Enter(node) => Some(
                self.links[node]
                    .first_child
                    .map_or(Step::Leave(node), Step::Enter),
            ),
            Step::Leave(node) => {
                let Links {
                    parent,
                    next_sibling,
                    ..
                } = self.links[node];
                next_sibling.map(Step::Enter).or(parent.map(Step::Leave))
            }
        })
    }

    /// Every node, ahead of its children and after the subtrees of its elder siblings.
    pub fn pre_order(&self) -> impl Iterator<Item = usize> {
        self.walk().filter_map(|step| match step {
            Step::Enter(node) => Some(node),
            Step::Leave(_) => None,
        })
    }

    fn first_root(&self) -> Option<usize> {
        (!self.links.is_empty()).then_some(0)
    }

    fn siblings_from(&self, first: Option<usize>) -> impl Iterator<Item = usize> {
        successors(first, |&node| self.links[node].next_sibling)
    }
}
