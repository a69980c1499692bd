//! A kernel's thread, as the code that it runs sees it.

use super::batch::Batch;
use super::collectives::{Collective, Gathered};
use super::failure::{Cause, Place, Stopped};
use super::position::Position;
use crate::contract::Ids;
use crate::launch::Item;
use core::alloc::Layout;
use core::any::TypeId;
use core::cell::Cell;
use core::panic::{AssertUnwindSafe, Location};
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use std::boxed::Box;
use std::sync::Arc;
use std::{panic, thread, thread_local};

/// A wait on a cell that has lasted this many polls spreads its cluster. Most waits for another
/// block are over sooner.
const SPREAD_AT_POLL: u32 = 16;

thread_local! {
    /// The [`Thread`] that this OS thread is running, or null.
    static CURRENT: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

/// An OS thread's part in a launch. A worker uses one for all the threads of a batch in turn.
pub struct Thread<'a> {
    batch: &'a Arc<Batch>,
    /// The thread's number in its cluster.
    index: Cell<u32>,
    ids: Cell<Ids>,
    panicked_at: Cell<Option<Place>>,
}

impl Thread<'_> {
    #[inline]
    pub fn is_current() -> bool {
        !CURRENT.get().is_null()
    }

    /// Calls `body` with the calling thread, which must be in a kernel.
    #[inline]
    pub fn with<R>(body: impl FnOnce(&Thread<'_>) -> R) -> R {
        // SAFETY: the pointer is set only while `enter` is further up this OS thread's stack.
        body(unsafe { CURRENT.get().cast::<Thread<'_>>().as_ref() }.expect("this is not a kernel"))
    }

    /// Makes the calling OS thread part of `batch` while `body` runs.
    pub(super) fn enter(batch: &Arc<Batch>, body: impl FnOnce(&Thread<'_>)) {
        /// A kernel that calls rayon may run another launch's worker while it waits.
        struct Restore(*const ());

        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let ids = Ids { grid_size: [0; 3], block_size: [0; 3], block: [0; 3], local: [0; 3] };
        let thread = Thread { batch, index: 0.into(), ids: ids.into(), panicked_at: None.into() };
        let _restore = Restore(CURRENT.replace(ptr::from_ref(&thread).cast()));
        body(&thread);
    }

    /// Calls the kernel as thread `index` of a cluster.
    #[inline]
    pub(super) fn run(&self, index: u32, position: &Position) {
        self.index.set(index);
        self.ids.set(position.ids());
        let (grid, item) = (&self.batch.grid, self.item());
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(|| (grid.kernel)(item))) {
            let location = self.panicked_at.take();
            if !payload.is::<Stopped>() {
                grid.fail(Cause::panic(self.item(), &*payload, location));
            }
        }
    }

    /// Records where the thread is panicking, and returns whether to print that. A second panic of
    /// one thread is printed too, because it may be in a destructor and abort the process.
    pub(super) fn note_panic(&self, location: Option<&Location<'_>>) -> bool {
        let place = location.map(|at| (at.file().into(), at.line(), at.column()));
        let is_second = self.panicked_at.replace(place).is_some();
        !self.batch.grid.has_panicked.swap(true, Relaxed) || is_second
    }

    #[inline]
    pub fn ids(&self) -> Ids {
        self.ids.get()
    }

    #[inline]
    pub fn run_len(&self) -> u64 {
        self.batch.grid.launch.run_len
    }

    #[inline]
    pub fn item(&self) -> Item {
        Item::from_ids(self.ids()).with_run_len(self.run_len())
    }

    /// A number that no other block has.
    pub fn block_serial(&self) -> u64 {
        self.batch.block(self.index.get()).shared.serial
    }

    /// The block's shared array called `key`.
    pub fn static_shared(&self, key: TypeId, layout: Layout) -> *mut u8 {
        self.batch.block(self.index.get()).shared.get(key, layout)
    }

    pub fn dynamic_shared(&self) -> (*mut u8, usize) {
        struct Dynamic;

        let bytes = self.batch.grid.launch.shared_bytes;
        let layout = Layout::from_size_align(bytes, 16).expect("the launch is within the limits");
        (self.static_shared(TypeId::of::<Dynamic>(), layout), bytes)
    }

    /// Waits for the rest of the block or the warp, and returns what each thread brought. If the
    /// launch has failed by then, it unwinds instead.
    pub fn gather(&self, collective: Collective, value: u128, site: Site) -> Arc<Gathered> {
        let gathered = self.gather_even_if_failed(collective, value, site);
        if gathered.has_failed {
            stop();
        }
        gathered
    }

    /// [`gather`](Self::gather), for a collective after which no thread may stop alone.
    pub fn gather_even_if_failed(
        &self,
        collective: Collective,
        value: u128,
        site: Site,
    ) -> Arc<Gathered> {
        let (grid, item) = (&self.batch.grid, self.item());
        let collectives = &self.batch.block(self.index.get()).collectives;
        let diverged = || grid.fail(Cause::Divergent { item, location: site });
        loop {
            match collectives.arrive(item.local_index(), collective, value, &grid.failed, diverged)
            {
                Some(gathered) => return gathered,
                None => stop(),
            }
            // This is a destructor, which cannot unwind. Going on without having waited could be a
            // data race, so it waits again, for the conflicting threads to end.
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Called between two polls of a cell. If the launch has failed, the value may never come.
    pub fn pause(&self, round: u32) {
        let grid = &self.batch.grid;
        if grid.failed.load(Relaxed) {
            stop();
        }
        if !grid.has_waited.load(Relaxed) {
            grid.has_waited.store(true, Relaxed);
        }
        if round == SPREAD_AT_POLL {
            self.batch.spread();
        }
    }
}

/// Where the kernel called a collective.
type Site = &'static Location<'static>;

/// Unwinds the thread, or returns if it is unwinding already.
#[cold]
fn stop() {
    if !thread::panicking() {
        panic::resume_unwind(Box::new(Stopped));
    }
}
