//! The simulator as a kernel's thread sees it. The platform calls nothing else.

use super::access::{Atomic, Outcome};
use super::barrier::Barrier;
use super::coroutine::Context;
use super::grid::{Grid, Status};
use super::pairing::Call;
use super::switching::Step;
use super::warp::Collective;
use crate::Ordering;
use crate::contract::Ids;
use crate::sim::memory::{MAX_SHARED_BYTES, MAX_STATIC_BYTES, SharedKey, Target, first_bytes};
use crate::sim::model::Request;
use crate::sim::{ScopeKind, Site, SpaceKind, report};
use core::any::TypeId;
use core::marker::PhantomData;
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
        self.inspect(|grid, slot| grid.topology().ids(grid.tasks[slot].thread.id))
    }

    /// A number that no other block of any launch has.
    pub fn block_serial(self) -> u64 {
        self.inspect(|grid, slot| grid.serial << 32 | u64::from(grid.tasks[slot].thread.id.block))
    }

    pub fn lane(self) -> u32 {
        self.inspect(|grid, slot| grid.topology().lane(grid.tasks[slot].thread.id))
    }

    pub fn warp_width(self) -> u32 {
        self.inspect(|grid, _| grid.topology().warp_width)
    }

    pub fn atomic(self, atomic: Atomic<'_>) -> Outcome {
        let step = |grid: &mut Grid, slot| grid.atomic(slot, atomic);
        let Target { address, site, .. } = atomic.target;
        let writes = !matches!(atomic.request, Request::Load(_));
        Context::with(|context| context.step(site, Step::Atomic { address, writes }, step))
            .unwrap_or_else(|| atomic.run_directly())
    }

    /// Checks a plain access to the `size` bytes at `start`, and makes it if it is a `write`.
    ///
    /// # Safety
    ///
    /// The bytes must be valid for reads.
    pub unsafe fn plain(self, start: *const u8, size: usize, write: Option<&dyn Fn()>, site: Site) {
        let (scope, space) = (ScopeKind::Thread, SpaceKind::Generic);
        let target = Target { address: start.addr(), size, scope, space, site };
        // SAFETY: the caller's promise.
        let peek = || unsafe { first_bytes(start, size) };
        let step = |grid: &mut Grid, slot| grid.plain(slot, target, &peek, write);
        if size > 0 && Context::with(|context| context.step(site, Step::Plain, step)).is_none() {
            write.inspect(|write| write());
        }
    }

    /// Notes that the caller has just written a `MaybeUninit` to the cell at `start`. If that was the
    /// set-up of shared memory, the cell counts as unwritten.
    ///
    /// # Safety
    ///
    /// The cell must be valid for writes, and any bytes must be a value of its type.
    pub unsafe fn wrote_maybe_uninit(self, start: *mut u8) {
        self.inspect(|grid, slot| {
            if grid.tasks[slot].is_setting_up {
                // SAFETY: the caller's promise.
                unsafe { grid.memory.mark_uninit(start) };
            }
        });
    }

    pub fn fence(self, order: Ordering, scope: ScopeKind, site: Site) {
        let step = |grid: &mut Grid, slot| {
            grid.fence(slot, order, scope);
            Ok(())
        };
        Context::with(|context| context.step(site, Step::Event, step));
    }

    /// Notes that the last access was a poll in one of the crate's waits.
    pub fn pause(self, bounded: bool) {
        self.inspect(|grid, slot| grid.tasks[slot].spin.bounded = Some(bounded));
    }

    /// Notes that the steps at `site` belong to the public collective with this `name` and type.
    pub fn enter(self, name: [&'static str; 2], site: Site) {
        self.inspect(|grid, slot| grid.tasks[slot].entered = Some(Call { site, name: Some(name) }));
    }

    /// Returns the number of threads that voted `true`, or 0 at once if the caller is unwinding.
    pub fn barrier(self, barrier: Barrier, vote: bool, site: Site) -> u32 {
        let arrive = |grid: &mut Grid, slot| grid.arrive_at_barrier(slot, barrier, vote);
        Context::with(|context| context.wait(site, arrive)).unwrap_or_default() as u32
    }

    /// Returns a shuffle's value or a ballot's mask.
    pub fn collective(self, mask: u64, collective: Collective, site: Site) -> u64 {
        let arrive = |grid: &mut Grid, slot| grid.arrive_at_collective(slot, mask, collective);
        // A thread that is unwinding runs alone. Only its own value is sure to be valid for the type.
        let alone = if let Collective::Shuffle { value, .. } = collective { value } else { 0 };
        Context::with(|context| context.wait(site, arrive)).unwrap_or(alone.into())
    }

    /// The lanes that happen to be here with the same `key`, if any two have one address.
    pub fn converge(self, key: u64, address: usize, site: Site) -> Option<Converged> {
        Context::with(|context| {
            let is_first = context.step(site, Step::Event, |grid, slot| {
                Ok(grid.choices.converges().then(|| grid.converge(slot, key, address)))
            })??;
            context.suspend();
            let [lanes, members] = context.inspect(|grid, slot| {
                if is_first {
                    grid.finish_converging(slot, key);
                }
                debug_assert!(grid.tasks[slot].status == Status::Ready);
                grid.tasks[slot].reply
            });
            (lanes != 0).then_some(Converged { lanes, members })
        })
    }

    /// Ends the merged operation of `group`, once all its lanes have arrived.
    pub fn diverge(self, group: Converged, site: Site) {
        self.collective(group.lanes, Collective::Ballot(false), site);
        self.inspect(|grid, slot| grid.tasks[slot].merges.pop());
    }

    /// The start and size of the block's dynamic shared memory.
    pub fn dynamic_shared(self) -> (*mut u8, usize) {
        self.inspect(|grid, slot| {
            let (block, size) = (grid.tasks[slot].thread.id.block, grid.plan.shared_bytes);
            let layout = Layout::from_size_align(size, 16).expect("the launch checked the size");
            (grid.memory.shared.array(block, SharedKey::Dynamic, layout).as_ptr(), size)
        })
    }

    /// The block's static shared memory for the declaration that `key` stands for.
    pub fn static_shared(self, key: TypeId, layout: Layout, site: Site) -> *mut u8 {
        let start = self.inspect(|grid, slot| {
            let block = grid.tasks[slot].thread.id.block;
            grid.memory.shared.array(block, SharedKey::Static(key), layout)
        });
        let check = |grid: &mut Grid, _| {
            let limit = MAX_STATIC_BYTES.min(MAX_SHARED_BYTES - grid.plan.shared_bytes);
            match grid.memory.shared.static_bytes() {
                bytes if bytes > limit => Err(report::too_much_shared(bytes, limit, site)),
                _ => Ok(()),
            }
        };
        Context::with(|context| context.step(site, Step::Plain, check));
        start.as_ptr()
    }

    fn inspect<R>(self, look: impl FnOnce(&mut Grid, usize) -> R) -> R {
        Context::with(|context| context.inspect(look))
    }
}
