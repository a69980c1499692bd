//! Connected components, by a lock-free union-find.

use device_atomic::prelude::*;

/// Puts the two ends of each edge in one tree. Every vertex must start as its own parent.
#[kernel]
pub fn join_edges(item: Item, edges: &[[u32; 2]], parents: &[DeviceAtomic<u32>]) {
    for edge in item.grid_stride(edges.len()) {
        Forest(parents).join(edges[edge]);
    }
}

/// Makes each vertex's parent the lowest vertex of its component. It runs after [`join_edges()`].
#[kernel]
pub fn label_vertices(item: Item, parents: &[DeviceAtomic<u32>]) {
    for vertex in item.grid_stride(parents.len()) {
        parents[vertex].store_min(Forest(parents).root(vertex as u32), Relaxed);
    }
}

/// Each vertex's parent. A root is its own parent.
///
/// A parent only ever decreases, and stays in its component. So a stale parent is still an
/// ancestor, no access needs an ordering, and each component's root ends as its lowest vertex.
#[derive(Clone, Copy)]
pub struct Forest<'a>(pub &'a [DeviceAtomic<u32>]);

impl<'a> Forest<'a> {
    /// Puts the two ends of an edge in one tree.
    #[inline]
    pub fn join(self, [mut a, mut b]: [u32; 2]) {
        loop {
            (a, b) = (self.root(a), self.root(b));
            if a == b {
                return;
            }
            (a, b) = (a.min(b), a.max(b));
            // This fails if another thread has just given `b` a parent.
            match self.parent(b).compare_exchange(b, a, Relaxed, Relaxed) {
                Ok(_) => return,
                Err(parent) => b = parent,
            }
        }
    }

    /// Finds the root of `vertex`, and shortens the path to it on the way.
    #[inline]
    fn root(self, mut vertex: u32) -> u32 {
        let mut parent = self.parent(vertex).load(Relaxed);
        loop {
            let grandparent = self.parent(parent).load(Relaxed);
            if grandparent == parent {
                return parent;
            }
            // A plain store could overwrite a lower parent that another thread has just stored.
            self.parent(vertex).store_min(grandparent, Relaxed);
            (vertex, parent) = (parent, grandparent);
        }
    }

    #[inline]
    fn parent(self, vertex: u32) -> &'a DeviceAtomic<u32> {
        &self.0[vertex as usize]
    }
}
