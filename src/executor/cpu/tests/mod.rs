//! Launches closures directly. `tests/sim` also runs the GPU's own lane tests on this back end.

mod blocks;
mod failures;
mod progress;
mod shapes;

use super::{Failure, Launch};
use crate::launch::{Item, NdRange};
use crate::{DeviceAtomic, Ordering::Relaxed};
use std::sync::Arc;
use std::vec::Vec;

type Cells = [DeviceAtomic<u32>];

fn grid(blocks: u32, threads: u32) -> Launch {
    Launch::new(NdRange::from_grid([blocks, 1, 1], [threads, 1, 1]).unwrap())
}

/// Runs `kernel` on `len` cells that start at 0, and returns what they hold afterwards.
fn run(
    launch: Launch,
    len: usize,
    kernel: impl Fn(Item, &Cells) + Send + Sync + 'static,
) -> Result<Vec<u32>, Failure> {
    let cells: Arc<Cells> = (0..len).map(|_| DeviceAtomic::new(0)).collect();
    let lent = cells.clone();
    super::run(launch, move |item| kernel(item, &lent))?;
    Ok(cells.iter().map(|cell| cell.load(Relaxed)).collect())
}

/// Calls `body` from inside a new pool of `threads`.
fn in_pool<R: Send>(threads: usize, body: impl FnOnce() -> R + Send) -> R {
    rayon_core::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(body)
}
