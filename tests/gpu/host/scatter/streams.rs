//! Streams of updates that exercise each of the scatter's strategies.

use fastrand::Rng;
use gpu_tests::scatter::subjects::{SKIP, Update};

pub struct Stream {
    pub name: String,
    pub cells: usize,
    pub updates: Vec<Update>,
}

fn stream(name: &str, cells: u32, len: u32, index: impl Fn(u32, &mut Rng) -> u32) -> Stream {
    let rng = &mut Rng::with_seed(cells.into());
    let updates = (0..len).map(|at| [index(at, rng), rng.u32(..)]).collect();
    Stream { name: format!("{name} indices of {cells} cells"), cells: cells as usize, updates }
}

pub fn skewed(cells: u32, len: u32) -> Stream {
    stream("skewed", cells, len, |_, rng| f64::from(cells + 1).powf(rng.f64()) as u32 - 1)
}

/// The numbers of cells are chosen so that a block's shared memory holds 32 copies of the cells, a
/// few copies, exactly one copy, and a hash table.
pub fn all(len: u32) -> impl Iterator<Item = Stream> {
    [1, 201, 4096, 4097].into_iter().flat_map(move |cells| {
        let scramble = move |run: u32| run.wrapping_mul(0x9e37_79b9) % cells;
        [
            skewed(cells, len),
            stream("uniform", cells, len, |_, rng| rng.u32(..cells)),
            stream("short runs of", cells, len, |at, _| scramble(at / 5)),
            stream("long runs of", cells, len, |at, _| scramble(at / 100 % 3 * at / 9000)),
            stream("gaps in runs of", cells, len, |at, rng| {
                if rng.u8(..) < 9 { SKIP } else { scramble(at / 70) }
            }),
        ]
    })
}
