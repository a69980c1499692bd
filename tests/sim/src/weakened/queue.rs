//! A bounded queue for many producers and consumers, whose slots count their turns.

use super::Strength;
use crate::grid;
use crate::scoped::{Scope::Device, at_scope};
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::{DeviceAtomic, DeviceCell, sim::Gpu};

pub fn test(gpu: &Gpu, strength: &Strength) {
    let slots: [(DeviceAtomic<u32>, DeviceCell<u64>); 2] = Default::default();
    let [head, tail] = [0_u32; 2].map(DeviceAtomic::new);
    let popped = DeviceAtomic::new(0);
    let watch = || _ = [&head, &tail, &slots[0].0, &slots[1].0].map(|cell| cell.load(Relaxed));
    strength.launch(gpu, grid(4, 2), watch, |item| {
        let pushes = item.block_index() % 2 == 0;
        let (end, [ticket, wait, pass]) = match pushes {
            true => (&tail, ["take a tail ticket", "wait for room", "publish the value"]),
            false => (&head, ["take a head ticket", "wait for a value", "free the slot"]),
        };
        let position =
            at_scope!(strength.scope(ticket, Device), end, |end| end.fetch_add(1, Relaxed));
        let (turns, value) = &slots[position as usize % 2];
        let mine = position / 2 * 2 + u32::from(!pushes);
        at_scope!(strength.scope(wait, Device), turns, |turns| {
            turns.wait_until(strength.order(wait, Acquire), |turn| turn == mine)
        });
        // SAFETY: it is this thread's turn, or the simulator stops here.
        unsafe {
            match pushes {
                true => value.write(1 << item.index()),
                false => popped.store_or(value.read(), Relaxed),
            }
        }
        at_scope!(strength.scope(pass, Device), turns, |turns| {
            turns.store(mine + 1, strength.order(pass, Release));
        });
    });
    assert_eq!(popped.into_inner(), 0b0011_0011);
}
