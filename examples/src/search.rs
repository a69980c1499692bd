//! A breadth-first search of a graph, in one kernel.

use device_atomic::prelude::*;
use device_atomic::sync::SliceQueue;

/// The distance of a vertex that the search has not reached.
pub const UNREACHED: u32 = u32::MAX;

/// Finds each vertex's distance from those in `frontier`, whose own distances are 0.
///
/// The neighbours of vertex `v` are `edges[starts[v]..starts[v + 1]]`. `frontier` needs room for every
/// vertex.
#[kernel]
pub fn search(
    grid: Grid,
    starts: &[u32],
    edges: &[u32],
    distances: &[DeviceAtomic<u32, Device>],
    frontier: &SliceQueue<u32, Device>,
) {
    for distance in 1.. {
        // Every thread must read the size of this level before any of them changes the queue.
        let level = frontier.len();
        if level == 0 {
            return;
        }
        grid.barrier();
        // The next level goes in behind this one, so exactly these pops take this one.
        for _ in grid.item().grid_stride(level) {
            let vertex = frontier.pop().expect("the level has a vertex for each pop") as usize;
            for &next in &edges[starts[vertex] as usize..starts[vertex + 1] as usize] {
                if distances[next as usize].fetch_min(distance, Relaxed) == UNREACHED {
                    frontier.push(next).expect("the queue has room for every vertex");
                }
            }
        }
        grid.barrier();
    }
}
