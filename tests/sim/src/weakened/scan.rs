//! A look-back scan whose flags and sums are in separate words, so that it needs orderings.

use super::Strength;
use crate::grid;
use crate::scoped::{Scope::Device, at_scope};
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::{DeviceAtomic, DeviceCell, sim::Gpu};

const TILES: usize = 4;
const THREADS: usize = 40;

/// A tile's own sum, and its sum with all before it. The flag says how many of the two are there.
#[derive(Default)]
struct Post {
    flag: DeviceAtomic<usize>,
    sums: [DeviceCell<usize>; 2],
}

pub fn test(gpu: &Gpu, strength: &Strength) {
    let (tickets, posts) = (DeviceAtomic::new(0), <[Post; TILES]>::default());
    let mut output = [0; TILES * THREADS];
    let cells = DeviceCell::from_mut_slice(&mut output);
    let watch = || posts.iter().for_each(|post| _ = post.flag.load(Relaxed));
    strength.launch(gpu, grid(TILES as u32, THREADS as u32), watch, |item| {
        let (me, lanes) = (item.local_index() as usize, item.warp());
        // SAFETY: each access is ordered with those that it conflicts with, or the simulator stops.
        item.with_shared_cells(0, |[tile, before, warps @ ..]: &[DeviceCell<usize>; 4]| unsafe {
            if me == 0 {
                let scope = strength.scope("take a ticket", Device);
                tile.write(at_scope!(scope, tickets, |tickets| tickets.fetch_add(1, Relaxed)));
            }
            strength.barrier("after the ticket", || item.barrier());
            let index = tile.read() * THREADS + me;
            let in_warp = lanes.inclusive_sum(index);
            if lanes.lane() == lanes.width() - 1 {
                warps[lanes.index() as usize].write(in_warp);
            }
            strength.barrier("after the warps' sums", || item.barrier());
            if me == 0 {
                let own = warps[0].read() + warps[1].read();
                before.write(look_back(&posts[..=tile.read()], own, strength));
            }
            strength.barrier("after the look-back", || item.barrier());
            let earlier_warp = if lanes.index() == 1 { warps[0].read() } else { 0 };
            cells[index].write(before.read() + earlier_warp + in_warp);
        });
    });
    assert!(output.iter().enumerate().all(|(index, &sum)| sum == index * (index + 1) / 2));
}

/// Fills the last of `posts`, and returns the sum of the others.
fn look_back(posts: &[Post], own: usize, strength: &Strength) -> usize {
    let (mine, earlier) = posts.split_last().unwrap();
    let post = |place, count: usize, sum| {
        // SAFETY: no other thread reads the sum until the flag says so.
        unsafe { mine.sums[count - 1].write(sum) };
        at_scope!(strength.scope(place, Device), mine.flag, |flag| {
            flag.store(count, strength.order(place, Release));
        });
    };
    post("post the tile's sum", 1, own);
    let mut before = 0;
    for Post { flag, sums } in earlier.iter().rev() {
        let count = at_scope!(strength.scope("read a post", Device), flag, |flag| {
            flag.wait(0, strength.order("read a post", Acquire))
        });
        // SAFETY: the flag says that the sum is written.
        before += unsafe { sums[count - 1].read() };
        if count == 2 {
            break;
        }
    }
    post("post the prefix", 2, before + own);
    before
}
