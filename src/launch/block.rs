//! Barriers, and the block that every collective acts on.

use super::Item;
use crate::contract::{Block, Platform, refuse};
use crate::platform::Selected;

pub(super) type SelectedBlock = <Selected as Platform>::Block;

impl Item {
    /// Waits until every thread of the block has called it, or has ended.
    ///
    /// Whatever any thread of the block did before the barrier happens before whatever any of them
    /// does after it. It is a [collective](super#collectives).
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::Relaxed};
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// # let arrived = DeviceAtomic::new(0);
    /// arrived.store_add(1, Relaxed);
    /// item.barrier();
    /// assert_eq!(arrived.load(Relaxed), item.range().block_len());
    /// ```
    #[doc(alias("__syncthreads", "group_barrier"))]
    #[inline]
    #[track_caller]
    pub fn barrier(self) {
        if let Some(block) = self.real_block::<SelectedBlock>() {
            // SAFETY: `real_block` refuses the GPUs on which a barrier is unsafe.
            unsafe { block.barrier() };
        }
    }

    /// A [`barrier`](Self::barrier) that returns how many threads of the block passed `true`.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert_eq!(item.barrier_count(item.local_index() == 0), 1);
    /// ```
    #[doc(alias = "__syncthreads_count")]
    #[inline]
    #[track_caller]
    pub fn barrier_count(self, vote: bool) -> u32 {
        Selected::enter_collective::<()>("barrier_count");
        self.count_votes(vote)
    }

    /// A [`barrier`](Self::barrier) that returns whether any thread of the block passed `true`.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert!(item.barrier_any(item.local_index() == 0));
    /// ```
    #[doc(alias = "__syncthreads_or")]
    #[inline]
    #[track_caller]
    pub fn barrier_any(self, vote: bool) -> bool {
        Selected::enter_collective::<()>("barrier_any");
        self.count_votes(vote) != 0
    }

    /// A [`barrier`](Self::barrier) that returns whether no thread of the block passed `false`.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// assert!(!item.barrier_all(item.local_index() != 0));
    /// ```
    #[doc(alias = "__syncthreads_and")]
    #[inline]
    #[track_caller]
    pub fn barrier_all(self, vote: bool) -> bool {
        Selected::enter_collective::<()>("barrier_all");
        self.count_votes(!vote) == 0
    }

    #[inline]
    #[track_caller]
    fn count_votes(self, vote: bool) -> u32 {
        match self.real_block::<SelectedBlock>() {
            Some(block) => block.barrier_count(vote),
            None => vote.into(),
        }
    }

    /// The calling thread's block, or `None` for a host's block of one thread.
    ///
    /// `B` is always [`SelectedBlock`]. Making it a type parameter delays the build error for a GPU
    /// without collectives until a program actually uses one.
    #[inline]
    #[track_caller]
    pub(crate) fn real_block<B: Block>(self) -> Option<SelectedBlock> {
        const { refuse(B::REFUSAL) };
        let block = Selected::block();
        if const { !Selected::IS_DEVICE } && block.is_none() && self.range.block_len() != 1 {
            too_many_threads(self.range.block_len());
        }
        block.filter(|block| !block.is_alone())
    }
}

#[cold]
#[track_caller]
fn too_many_threads(threads: u32) -> ! {
    panic!(
        "the {threads} threads of this block cannot wait for each other, because its items are being run \
         separately; use blocks of one thread, as `NdRange::covering(tasks, 1)` gives, or run the kernel \
         on an `Executor` or in `sim::check`"
    )
}
