//! The parameter types with which threads wait for each other.

use super::buffers::{cells, exactly, slices};
use super::{ByReference, LaunchScope, LaunchSpace, Parameter};
use crate::abi::{Address, Element, Pair, Plain, Span};
#[cfg(device_atomic_cpu)]
use crate::executor::{Error, Launch, Queued, Shape, Slice};
use crate::launch::{Grid, GridState, Item};
use crate::scatter::GridScatter;
use crate::sync::{ArrayQueue, Latch, Mutex, QueueSlot, QueueState, Semaphore, SliceQueue};
use core::slice;

cells! {
    impl[T: Element, S: LaunchScope, A: LaunchSpace] Mutex<T, S, A>, from Mutex<T>, lend;
    impl[S: LaunchScope, A: LaunchSpace] Semaphore<S, A>, from Semaphore, lend;
    impl[S: LaunchScope, A: LaunchSpace] Latch<S, A>, from Latch, lend;
    impl[T: Plain, const CAPACITY: usize, S: LaunchScope, A: LaunchSpace] ArrayQueue<T, CAPACITY, S, A>, from ArrayQueue<T, CAPACITY>, lend;
}

// SAFETY: the threads share a queue, whose buffers the launch borrows exclusively.
unsafe impl<T: Plain, S: LaunchScope, A: LaunchSpace> Parameter<ByReference>
    for SliceQueue<'_, T, S, A>
{
    type Raw = Pair<Span<QueueSlot<T>>, Address<QueueState>>;
    type Received<'a> = SliceQueue<'a, T, S, A>;
    #[cfg(device_atomic_cpu)]
    type Argument<'a> = &'a mut Queued<T>;

    #[cfg(device_atomic_cpu)]
    fn send(queue: &mut Queued<T>, launch: &mut Launch<'_>) -> Result<Self::Raw, Error> {
        let slots = Pair(launch.lend::<QueueSlot<T>, _>(&queue.slots, None)?, queue.slots.len());
        Ok(Pair(slots, launch.lend::<QueueState, _>(&queue.state, None)?))
    }

    #[inline(always)]
    unsafe fn receive(Pair(Pair(slots, len), state): Self::Raw, _: &Item) -> Self::Received<'_> {
        // SAFETY: the caller's promise, and a `Queued` keeps its two parts together.
        unsafe { SliceQueue::from_parts(&*state.0, slice::from_raw_parts(slots.0, len)) }
    }
}

/// `#[kernel]` passes the launch's own shape as the argument.
// SAFETY: the workspace is this launch's alone.
unsafe impl Parameter for Grid<'_> {
    type Raw = Address<GridState>;
    type Received<'a> = Grid<'a>;
    #[cfg(device_atomic_cpu)]
    type Argument<'a> = Shape;

    #[cfg(device_atomic_cpu)]
    fn send(shape: Shape, launch: &mut Launch<'_>) -> Result<Self::Raw, Error> {
        Ok(launch.workspace(shape)?.0)
    }

    #[inline(always)]
    unsafe fn receive(state: Self::Raw, item: &Item) -> Grid<'_> {
        // SAFETY: the caller's promise.
        Grid::new(*item, unsafe { &*state.0 })
    }
}

// SAFETY: the workspace is this launch's alone, and any bits are valid cells.
unsafe impl Parameter for GridScatter<'_> {
    type Raw = Pair<Address<GridState>, Pair<Span<u64>, Span<f32>>>;
    type Received<'a> = GridScatter<'a>;
    #[cfg(device_atomic_cpu)]
    type Argument<'a> = Shape;

    #[cfg(device_atomic_cpu)]
    fn send(shape: Shape, launch: &mut Launch<'_>) -> Result<Self::Raw, Error> {
        launch.workspace(shape)
    }

    #[inline(always)]
    unsafe fn receive(
        Pair(state, Pair(scratch, totals)): Self::Raw,
        item: &Item,
    ) -> GridScatter<'_> {
        // SAFETY: the caller's promise.
        unsafe {
            let scratch = slice::from_raw_parts(scratch.0.0.cast(), scratch.1);
            let totals = slice::from_raw_parts(totals.0.0.cast(), totals.1);
            GridScatter::new(Grid::new(*item, &*state.0), scratch, totals)
        }
    }
}
