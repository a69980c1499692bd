//! The simulator as a kernel's thread sees it. The platform calls nothing else.

use super::access::{Atomic, Outcome};
use super::coroutine::Context;
use super::{Offer, Run};
use crate::Ordering;
use crate::contract::{Ids, SpaceKind};
use crate::sim::memory::{SharedKey, Target, first_bytes};
use crate::sim::{Caller, misuse};
use core::any::TypeId;
use core::marker::PhantomData;
use device_atomic_sim::grid::{Barrier, BarrierKind, Slot};
use device_atomic_sim::model::Request;
use device_atomic_sim::schedule::{Checkpoint, Step};
use device_atomic_sim::{MAX_SHARED_BYTES, MAX_STATIC_BYTES, Scope};
use std::alloc::Layout;

/// Proof that the caller is a simulated thread. It is used only within the call that got it.
#[derive(Clone, Copy)]
pub struct Kernel(PhantomData<*const ()>);

/// Lanes that have converged, to merge an operation.
#[derive(Clone, Copy)]
pub struct Converged {
    pub lanes: u64,
    /// Those with the caller's address.
    pub members: u64,
}

impl Kernel {
    #[inline]
    pub fn current() -> Option<Self> {
        Context::is_set().then_some(Self(PhantomData))
    }

    pub fn ids(self) -> Ids {
        self.inspect(|run, slot| run.ids(slot))
    }

    /// A number that no other block of any launch has.
    pub fn block_serial(self) -> u64 {
        self.inspect(|run, slot| run.serial << 32 | u64::from(run.grid.thread(slot).block()))
    }

    pub fn lane(self) -> u32 {
        self.inspect(|run, slot| run.grid.topology().lane(run.grid.thread(slot)))
    }

    pub fn warp_width(self) -> u32 {
        self.inspect(|run, _| run.grid.topology().warp_width)
    }

    pub fn atomic(self, atomic: Atomic<'_>) -> Outcome {
        let step = |run: &mut Run, slot, site| run.atomic(slot, site, atomic);
        let (address, writes) =
            (atomic.target.address as u64, !matches!(atomic.request, Request::Load(_)));
        Context::note_state(address);
        let outcome = Context::with(|context| {
            loop {
                match context.step(atomic.target.caller, Step::Atomic { address, writes }, step)? {
                    Some(outcome) => return Some(outcome),
                    None => context.suspend(),
                }
            }
        });
        outcome.unwrap_or_else(|| atomic.run_directly())
    }

    /// Checks a plain access to the `size` bytes at `start`, and makes it if it is a `write`.
    ///
    /// # Safety
    ///
    /// The bytes must be valid for reads.
    pub unsafe fn plain(
        self,
        start: *const u8,
        size: usize,
        write: Option<&dyn Fn()>,
        caller: Caller,
    ) {
        let (scope, space) = (Scope::Thread, SpaceKind::Generic);
        let target = Target { address: start.addr(), size, scope, space, caller };
        let step = |run: &mut Run, slot, site| {
            // SAFETY: the caller's promise.
            run.plain(slot, site, target, unsafe { first_bytes(start, size) }, write)
        };
        if size > 0 && Context::with(|context| context.step(caller, Step::Plain, step)).is_none() {
            write.inspect(|write| write());
        }
    }

    /// Notes that the caller has just written a `MaybeUninit` to the `size` bytes at `start`. If that
    /// was the set-up of shared memory, the cell counts as unwritten.
    ///
    /// # Safety
    ///
    /// The cell must be valid for writes, and any bytes must be a value of its type.
    pub unsafe fn wrote_maybe_uninit(self, start: *mut u8, size: usize) {
        self.inspect(|run, slot| {
            if run.threads[slot].is_setting_up && run.memory.shared.region(start.addr()).is_some() {
                // SAFETY: the caller's promise.
                unsafe { run.memory.mark_uninit(start, size) };
            }
        });
    }

    pub fn fence(self, order: Ordering, scope: Scope, caller: Caller) {
        let step = |run: &mut Run, slot, site| {
            run.grid.fence(slot, order, scope, site);
            Ok(())
        };
        Context::with(|context| context.step(caller, Step::Event, step));
    }

    /// Notes that the last access was a poll in one of the crate's waits.
    pub fn pause(self, bounded: bool) {
        self.inspect(|run, slot| run.grid.note_wait(slot, bounded));
    }

    /// Notes that the wait with this `name` is about to poll, perhaps for the first time.
    pub fn poll(self, name: u64, is_first: bool) {
        let checkpoint = if is_first { Checkpoint::Wait(name) } else { Checkpoint::State(name) };
        self.inspect(|run, slot| run.grid.reach(slot, checkpoint));
    }

    /// Notes that the caller has taken the lock or a permit at `address`, or has given it back.
    pub fn note_holder(self, address: usize, holds: bool, caller: Caller) {
        self.inspect(|run, slot| {
            let site = holds.then(|| run.site(slot, caller));
            run.grid.note_holder(slot, address as u64, site);
        });
    }

    pub fn is_exhaustive(self) -> bool {
        self.inspect(|run, _| run.grid.is_exhaustive)
    }

    /// Notes that the steps at `caller` belong to the public collective with this `name` and type.
    pub fn enter(self, name: [&'static str; 2], caller: Caller) {
        self.inspect(|run, slot| run.threads[slot].entered = Some((caller, name)));
    }

    /// Returns the number of threads that voted `true`, or 0 at once if the caller is unwinding.
    pub fn barrier(self, kind: BarrierKind, vote: bool, caller: Caller) -> u32 {
        // As on a GPU, each kind has a barrier of its own, so one cannot stand in for another.
        let barrier = Barrier { id: kind as u8, kind, threads: None, is_aligned: false };
        let arrive = |run: &mut Run, slot: Slot, call| {
            run.threads[slot].is_setting_up ^= kind == BarrierKind::SetUp;
            run.grid.arrive_at_barrier(slot, call, barrier, vote)
        };
        Context::with(|context| {
            context
                .wait(caller, arrive)
                .map_or(0, |()| context.inspect(|run, slot| run.grid.votes(slot)[0]))
        })
    }

    /// Returns a shuffle's value or a ballot's mask.
    pub fn collective(self, mask: u64, offer: Offer, caller: Caller) -> u64 {
        let arrive = |run: &mut Run, slot: Slot, call| {
            run.threads[slot].offer = offer;
            run.grid.arrive_at_collective(slot, call, mask, offer.collective())?;
            run.complete_collectives()
        };
        // A thread that is unwinding runs alone. Only its own value is sure to be valid for the type.
        let alone = if let Offer::Shuffle { value, .. } = offer { value.into() } else { 0 };
        Context::with(|context| {
            context
                .wait(caller, arrive)
                .map_or(alone, |()| context.inspect(|run, slot| run.threads[slot].reply))
        })
    }

    /// The lanes that happen to be here with the same `key`, if any two have one address.
    pub fn converge(self, key: u64, address: usize, caller: Caller) -> Option<Converged> {
        Context::with(|context| {
            let step =
                |run: &mut Run, slot, _| Ok(run.grid.converge(slot, key, Some(address as u64)));
            let is_first = context.step(caller, Step::Event, step)??;
            context.suspend();
            let [lanes, members] = context.inspect(|run, slot| run.grid.converged(slot, is_first));
            (lanes != 0).then_some(Converged { lanes, members })
        })
    }

    /// Ends the merged operation of `group`, once all its lanes have arrived.
    pub fn diverge(self, group: Converged, caller: Caller) {
        self.collective(group.lanes, Offer::Ballot(false), caller);
        self.inspect(|run, slot| run.grid.end_merge(slot));
    }

    /// The start and size of the block's dynamic shared memory.
    pub fn dynamic_shared(self) -> (*mut u8, usize) {
        self.inspect(|run, slot| {
            let (block, size) = (run.grid.thread(slot).block(), run.grid.plan.shared_bytes);
            let layout = Layout::from_size_align(size, 16).expect("the launch checked the size");
            (run.memory.shared.array(block, SharedKey::Dynamic, layout).as_ptr(), size)
        })
    }

    /// The block's static shared memory for the declaration that `key` stands for.
    pub fn static_shared(self, key: TypeId, layout: Layout, caller: Caller) -> *mut u8 {
        let start = self.inspect(|run, slot| {
            run.memory.shared.array(run.grid.thread(slot).block(), SharedKey::Static(key), layout)
        });
        let check = |run: &mut Run, _, _| {
            let limit = MAX_STATIC_BYTES.min(MAX_SHARED_BYTES - run.grid.plan.shared_bytes);
            match run.memory.shared.static_bytes() {
                bytes if bytes > limit => Err(misuse::too_much_shared(bytes, limit, caller)),
                _ => Ok(()),
            }
        };
        Context::with(|context| context.step(caller, Step::Plain, check));
        start.as_ptr()
    }

    fn inspect<R>(self, look: impl FnOnce(&mut Run, Slot) -> R) -> R {
        Context::with(|context| context.inspect(look))
    }
}
