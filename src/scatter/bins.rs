//! Runs a scatter: chooses between copies and a table, routes each update, and applies the totals
//! at the end.

use super::arena::Arena;
use super::bounds::cell_at;
use super::copies::Copies;
use super::memory::{Memory, Request};
use super::runs::{self, Runs};
use super::table::{Sample, Table};
use super::target::{Merge, Part, Target};
use core::cell::Cell;
use core::fmt;

/// Where a thread puts its updates to cells of type `C`, while a scatter of operation `O` is open.
pub struct Bins<'a, C, O> {
    cells: &'a [C],
    arena: Arena,
    copies: Option<Copies<O, C>>,
    table: Table<O, C>,
    /// The number of cells if updates go straight to the copies, and otherwise 0. One comparison
    /// then both checks the index and picks the strategy.
    direct: u32,
    /// The same as `direct` if the thread has the copies to itself, and otherwise 0.
    #[cfg(device_atomic_cpu)]
    private: u32,
    sample: Sample,
    /// The key from the last time that all lanes of the warp updated the same part.
    last_run: Cell<u32>,
}

/// Sets up the bins, passes them to `body`, and then applies their totals to `cells`.
#[inline(always)]
#[track_caller]
pub fn open<O, C: Target<O>, R>(
    memory: impl Memory,
    cells: &[C],
    body: impl FnOnce(&Bins<'_, C, O>) -> R,
) -> R {
    /// Applies a single thread's updates even if it panics. A block cannot do that, because after a
    /// panic its threads would not all reach the barrier.
    struct Alone<'a, C: Merge<O>, O>(Option<Bins<'a, C, O>>);

    impl<C: Merge<O>, O> Drop for Alone<'_, C, O> {
        #[inline(always)]
        fn drop(&mut self) {
            if let Some(bins) = &self.0 {
                bins.flush();
            }
        }
    }

    memory.with_arena::<C::Bits, R, _>(
        Request::of(cells),
        #[inline(always)]
        |arena| {
            let bins = Bins::new(arena, cells);
            bins.copies.as_ref().map_or_else(|| bins.table.clear(), Copies::clear);
            arena.barrier();
            // The guard gets a separate `Bins`. If it borrowed this one, the compiler would have to
            // keep this one in memory for unwinding.
            let _alone = Alone::<C, O>((!arena.is_shared()).then(|| Bins::new(arena, cells)));
            let result = body(&bins);
            if arena.is_shared() {
                arena.barrier();
                bins.flush();
                arena.barrier();
            }
            result
        },
    )
}

impl<C: Target<O>, O> Bins<'_, C, O> {
    /// Updates the cell at `index` with `value`, now or by the end of the scatter.
    ///
    /// # Panics
    ///
    /// If `index` is out of bounds. That update goes nowhere. On a host the earlier ones are still
    /// applied.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
    /// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
    /// let mut votes = [0_u32; 3];
    /// scatter::add(item, DeviceAtomic::from_mut_slice(&mut votes), |bins| {
    ///     bins.put(2, 1);
    ///     bins.put(2, 5);
    /// });
    /// assert_eq!(votes, [0, 0, 6]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn put(&self, index: usize, value: C::Operand) {
        // With the CPU executor a block may have one thread or many. The user's closure then has two
        // callers and is seldom inlined, so its loop cannot know that the copies are private.
        #[cfg(device_atomic_cpu)]
        if index < self.private as usize {
            // SAFETY: `private` is not 0, and the index is less.
            return unsafe { self.put_private(index, value) };
        }
        if index < self.direct as usize {
            // SAFETY: `direct` is not 0.
            return unsafe { self.put_direct(index, value) };
        }
        let cell = cell_at(self.cells, index, None);
        cell.split(
            value,
            #[inline(always)]
            |word, partial| self.put_with_lanes(cell, Part { index, word }, partial),
        );
    }

    /// [`put`](Self::put) for each index and value.
    ///
    /// With few cells, a GPU spends most of its time waiting for each update's loads. This takes
    /// several updates from the iterator at once, so that their loads overlap.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, launch::NdRange, scatter};
    /// # let item = NdRange::covering(1, 1)?.item(0).unwrap();
    /// let (labels, mut counts) = ([1, 0, 1], [0_u32; 2]);
    /// scatter::add(item, DeviceAtomic::from_mut_slice(&mut counts), |bins| {
    ///     bins.put_all(item.grid_stride(labels.len()).map(|at| (labels[at], 1)));
    /// });
    /// assert_eq!(counts, [1, 2]);
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[inline(always)]
    #[track_caller]
    pub fn put_all(&self, updates: impl IntoIterator<Item = (usize, C::Operand)>) {
        let mut updates = updates.into_iter();
        // A CPU overlaps the loads by itself, and the table gains nothing from batching.
        if self.direct == 0 || !self.arena.is_shared() {
            // ptxas compiles a `for` loop here to slower code, by a third on sorted indices.
            return updates.for_each(
                #[inline(always)]
                |(index, value)| self.put(index, value),
            );
        }
        while let Some(first) = updates.next() {
            let second = updates.next();
            let third = if second.is_some() { updates.next() } else { None };
            let fourth = if third.is_some() { updates.next() } else { None };
            for update in [Some(first), second, third, fourth] {
                let Some((index, value)) = update else { return };
                // SAFETY: `direct` is not 0.
                unsafe { self.put_direct(index, value) };
            }
        }
    }
}

impl<'a, C: Merge<O>, O> Bins<'a, C, O> {
    /// The arena must be cleared before any other method is called.
    #[inline(always)]
    fn new(arena: Arena, cells: &'a [C]) -> Self {
        let copies = Copies::fit(arena, cells.len());
        let is_direct = copies.as_ref().is_some_and(|copies| !copies.needs_merged_lanes());
        let direct = if is_direct { cells.len().try_into().unwrap_or(0) } else { 0 };
        Self {
            cells,
            arena,
            copies,
            table: Table::fit(arena),
            direct,
            #[cfg(device_atomic_cpu)]
            private: if arena.is_shared() { 0 } else { direct },
            sample: Sample::new(arena.thread()),
            last_run: Cell::new(runs::UNIQUE),
        }
    }

    /// # Safety
    ///
    /// `self.direct` must not be 0.
    #[inline(always)]
    #[track_caller]
    unsafe fn put_direct(&self, index: usize, value: C::Operand) {
        // SAFETY: by the caller's promise there are copies, and `direct` is the number of cells.
        let (copies, cells) = unsafe {
            (
                self.copies.as_ref().unwrap_unchecked(),
                self.cells.get_unchecked(..self.direct as usize),
            )
        };
        let cell = cell_at(cells, index, None);
        cell.split(
            value,
            // SAFETY: the index is in range, `split` yields a valid word, and `open` has cleared
            // the copies.
            #[inline(always)]
            |word, partial| unsafe { copies.merge(cell, Part { index, word }, partial) },
        );
    }

    /// # Safety
    ///
    /// `index` must be less than `private`.
    #[cfg(device_atomic_cpu)]
    #[inline(always)]
    unsafe fn put_private(&self, index: usize, value: C::Operand) {
        // SAFETY: by the caller's promise there are private copies, and the index is in range.
        let (copies, cell) = unsafe {
            (self.copies.as_ref().unwrap_unchecked().private(), self.cells.get_unchecked(index))
        };
        cell.split(
            value,
            // SAFETY: `split` yields a valid word, and `open` has cleared the copies.
            #[inline(always)]
            |word, partial| unsafe { copies.merge(cell, Part { index, word }, partial) },
        );
    }

    /// Merges the update with those of adjacent lanes on the same part. One lane of each run then
    /// passes the total on to the copies or the table.
    #[inline(always)]
    fn put_with_lanes(&self, cell: &C, part: Part, mut partial: C::Partial) {
        let key = part.key::<O, C>().try_into().unwrap_or(runs::UNIQUE);
        let may_evict = self.sample.may_evict();
        if let Some(runs) = self.arena.converged_warp().and_then(|warp| Runs::find(warp, key)) {
            if runs.is_one() && self.copies.is_none() && self.last_run.replace(key) != key {
                // The whole warp is on one part, and was on another last time. With sorted indices
                // that part never comes up again, so a table entry would be wasted. Send the total
                // straight to memory.
                if runs.merge(C::monoid().op, partial.as_mut()) {
                    C::apply(self.cells, part, partial);
                }
                return;
            }
            if !runs.merge(C::monoid().op, partial.as_mut()) {
                return;
            }
        }
        // SAFETY: `put` has checked the index, `split` yields a valid word, and `open` has cleared
        // the arena.
        unsafe {
            // A single thread never gets here with copies, because it puts to them directly.
            // Telling the compiler so leaves only one comparison in that thread's loop.
            match self.copies.as_ref().filter(|_| self.arena.is_shared()) {
                Some(copies) => copies.merge(cell, part, partial),
                None => self.table.offer(cell, part, partial, may_evict, self.apply()),
            }
        }
    }

    #[inline(always)]
    fn apply(&self) -> impl Fn(Part, C::Partial) {
        #[inline(always)]
        |part, total| C::apply(self.cells, part, total)
    }

    #[inline(always)]
    fn flush(&self) {
        // SAFETY: `open` has cleared the arena.
        unsafe {
            match &self.copies {
                Some(copies) => copies.flush(self.cells, self.apply()),
                None => self.table.flush(self.apply()),
            }
        }
    }
}

impl<C, O> fmt::Debug for Bins<'_, C, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bins").field("cells", &self.cells.len()).finish_non_exhaustive()
    }
}
