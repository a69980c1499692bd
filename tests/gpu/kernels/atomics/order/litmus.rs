//! Litmus tests: two threads make two accesses each, to two cells that start at zero.

use super::Grouping;

/// The trials of one pair of threads in one launch: one for each bit of a result.
pub const ROUNDS: u32 = u64::BITS;

/// The two threads' accesses. Each pattern has two reads, whose results are the outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Pattern {
    /// One thread writes data and then a flag. The other reads the flag and then the data.
    MessagePassing,
    /// Each writes its own cell, and then reads the other's.
    StoreBuffering,
    /// Each reads its own cell, and then writes the other's.
    LoadBuffering,
}

/// How a thread's two accesses are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Form {
    /// Not at all.
    Relaxed,
    /// Release stores and Acquire loads.
    AcqRel,
    /// A Release `store_add` and an Acquire `fetch_or`.
    AcqRelRmw,
    /// Relaxed accesses with an AcqRel fence between them.
    AcqRelFence,
    /// SeqCst stores and loads.
    SeqCst,
    /// A SeqCst `store_add` and `fetch_or`.
    SeqCstRmw,
    /// Relaxed accesses with a SeqCst fence between them.
    SeqCstFence,
}

/// What a litmus kernel is given. Addresses are the device's.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Job {
    /// Two zeroed `u32` for each trial. Their number is a power of two.
    pub cells: u64,
    /// A zeroed `u32` for each thread, where it tells its partner which round it has reached.
    pub arrivals: u64,
    /// Two zeroed `u64` for each pair of threads, one for each read. Bit `i` is set if that read
    /// saw a write in round `i`.
    pub results: u64,
    /// Which threads form a pair. Each group has two threads.
    pub grouping: Grouping,
    /// The two threads' accesses.
    pub pattern: Pattern,
    /// The orderings of those accesses.
    pub form: Form,
    /// Varies the cells' addresses and the threads' timing.
    pub seed: u32,
    /// The number of cells, minus one.
    pub mask: u32,
}

#[cfg(all(target_arch = "nvptx64", not(unoptimized)))]
mod kernel {
    use super::{Form, Job, Pattern, ROUNDS};
    use device_atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
    use device_atomic::launch::Item;
    use device_atomic::scope::Device;
    use device_atomic::space::Global;
    use device_atomic::{DeviceAtomic, Scope, fence};

    crate::atomics::order::at_every_scope!(run(Job):
        litmus_block = Block, litmus_cluster = Cluster, litmus_device = Device, litmus_system = System);

    type Cell<S> = DeviceAtomic<u32, S, Global>;

    /// Odd, so multiplying by it permutes the numbers below any power of two.
    const SCATTER: u32 = 0x9e37_79b1;

    #[inline(always)]
    unsafe fn run<S: Scope>(job: &Job) {
        let (pair, role) = job.grouping.place(Item::current().index() as u32);
        // SAFETY: the job has an arrival for each thread.
        let arrivals = unsafe { &*(job.arrivals as *const [Cell<Device>; 2]).add(pair as usize) };
        let mut seen = [0_u64; 2];
        for round in 0..ROUNDS {
            // Scatter the cells so that each lane uses different cache lines. Each lane is then a
            // separate trial, and also adds memory traffic for the others.
            let cells = [0, 1].map(|cell| {
                let index = (2 * (pair * ROUNDS + round) + cell).wrapping_add(job.seed);
                let index = index.wrapping_mul(SCATTER) & job.mask;
                let index = (index ^ index >> 9).wrapping_mul(SCATTER) & job.mask;
                // SAFETY: the mask keeps it inside the job's cells.
                unsafe { &*(job.cells as *const Cell<S>).add(index as usize) }
            });
            wait_for_partner(arrivals, role as usize, round + 1);
            let warp = 2 * (pair / 32) + role;
            random_delay((job.seed ^ (warp * ROUNDS + round)).wrapping_mul(SCATTER));
            let outcome = trial(job.pattern, job.form, role == 0, cells);
            seen = [0, 1].map(|read| seen[read] | u64::from(outcome[read]) << round);
        }
        // SAFETY: the job has a result for each pair.
        let results =
            unsafe { &*(job.results as *const [DeviceAtomic<u64>; 2]).add(pair as usize) };
        results.iter().zip(seen).for_each(|(result, seen)| result.store_or(seen, Relaxed));
    }

    /// Waits briefly for the other thread to reach this round, so that both start together. This
    /// orders no memory, and the test is still valid if the wait times out.
    #[inline(always)]
    fn wait_for_partner(arrivals: &[Cell<Device>; 2], role: usize, round: u32) {
        arrivals[role & 1].store(round, Relaxed);
        (0..200).any(|_| arrivals[!role & 1].load(Relaxed) >= round);
    }

    /// Spins for up to 4,096 cycles, mostly far fewer, so that either thread may be first.
    #[inline(always)]
    fn random_delay(random: u32) {
        let clock = || {
            let cycles: u32;
            // SAFETY: touches no memory.
            unsafe { core::arch::asm!("mov.u32 {}, %clock;", out(reg32) cycles, options(nostack)) };
            cycles
        };
        let (start, cycles) = (clock(), random >> 20 >> (random >> 17 & 7));
        while clock().wrapping_sub(start) < cycles {}
    }

    /// Runs this thread's two accesses, and returns its part of the outcome. A read that belongs to
    /// the other thread is reported as 0.
    #[inline(always)]
    fn trial<S: Scope>(
        pattern: Pattern,
        form: Form,
        first: bool,
        cells: [&Cell<S>; 2],
    ) -> [u32; 2] {
        // Each arm is straight-line code: a branch between two accesses could hide a reordering.
        let accesses = Accesses { pattern, first, cells };
        match form {
            Form::Relaxed => accesses.with::<false>(Relaxed, None, Relaxed),
            Form::AcqRel => accesses.with::<false>(Release, None, Acquire),
            Form::AcqRelRmw => accesses.with::<true>(Release, None, Acquire),
            Form::AcqRelFence => accesses.with::<false>(Relaxed, Some(AcqRel), Relaxed),
            Form::SeqCst => accesses.with::<false>(SeqCst, None, SeqCst),
            Form::SeqCstRmw => accesses.with::<true>(SeqCst, None, SeqCst),
            Form::SeqCstFence => accesses.with::<false>(Relaxed, Some(SeqCst), Relaxed),
        }
    }

    struct Accesses<'a, S> {
        pattern: Pattern,
        first: bool,
        cells: [&'a Cell<S>; 2],
    }

    impl<S: Scope> Accesses<'_, S> {
        #[inline(always)]
        fn with<const RMW: bool>(
            self,
            writing: Ordering,
            between: Option<Ordering>,
            reading: Ordering,
        ) -> [u32; 2] {
            let write = |cell: &Cell<S>| match RMW {
                true => cell.store_add(1, writing),
                false => cell.store(1, writing),
            };
            let read = |cell: &Cell<S>| match RMW {
                true => cell.fetch_or(0, reading),
                false => cell.load(reading),
            };
            let between = || between.into_iter().for_each(fence::<S>);
            let [x, y] = self.cells;
            let (mine, theirs) = if self.first { (x, y) } else { (y, x) };
            let seen = match self.pattern {
                Pattern::MessagePassing if self.first => {
                    x.store(1, Relaxed);
                    between();
                    write(y);
                    0
                }
                Pattern::MessagePassing => {
                    let flag = read(y);
                    between();
                    return [flag, x.load(Relaxed)];
                }
                Pattern::StoreBuffering => {
                    write(mine);
                    between();
                    read(theirs)
                }
                Pattern::LoadBuffering => {
                    let seen = read(mine);
                    between();
                    write(theirs);
                    seen
                }
            };
            if self.first { [seen, 0] } else { [0, seen] }
        }
    }
}
