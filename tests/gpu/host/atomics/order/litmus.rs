//! Message passing, store buffering and load buffering.

use super::{BLOCKS, DISTANCES, Distance, THREADS};
use crate::device::Device;
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use gpu_tests::atomics::order::litmus::Form::{self, *};
use gpu_tests::atomics::order::litmus::{Job, Pattern, ROUNDS};

const PAIRS: u32 = THREADS / 2;
const LAUNCHES: u32 = 20;
const TRIALS: u32 = LAUNCHES * PAIRS * ROUNDS;
const _: () = assert!(TRIALS >= 10_000_000);

struct Litmus {
    name: &'static str,
    pattern: Pattern,
    /// The pair of values that the two reads must never return together.
    forbidden: [usize; 2],
    /// The forms that forbid that outcome.
    forms: &'static [Form],
    /// The forms that allow it, which serve as controls.
    controls: &'static [Form],
    /// Whether a GPU shows the forbidden outcome when the first form's scope is too narrow.
    needs_scope: bool,
}

const TESTS: &[Litmus] = &[
    Litmus {
        name: "message_passing",
        pattern: Pattern::MessagePassing,
        forbidden: [1, 0],
        forms: &[AcqRel, AcqRelRmw, AcqRelFence],
        controls: &[Relaxed],
        needs_scope: true,
    },
    Litmus {
        name: "store_buffering",
        pattern: Pattern::StoreBuffering,
        forbidden: [0, 0],
        forms: &[SeqCst, SeqCstRmw, SeqCstFence],
        controls: &[Relaxed, AcqRel],
        needs_scope: true,
    },
    Litmus {
        name: "load_buffering",
        pattern: Pattern::LoadBuffering,
        forbidden: [1, 1],
        forms: &[AcqRel, AcqRelFence],
        controls: &[Relaxed],
        needs_scope: false,
    },
];

pub fn add(suite: &mut Suite, seed: u64) {
    for test in TESTS {
        for distance in DISTANCES {
            suite.on_gpu(
                &format!("litmus::{}::{}", test.name, distance.scope),
                |device| distance.suits(device),
                move |device| test.check(device, distance, seed),
            );
        }
    }
}

impl Litmus {
    fn check(&self, device: &Device, distance: Distance, seed: u64) -> Result<Verdict> {
        let [a, b] = self.forbidden;
        let mut report = format!("forbidden in {TRIALS} trials:");
        for &form in self.forms {
            let counts = self.outcomes(device, distance, form, seed)?;
            ensure!(counts[a][b] == 0, "{form:?} gave the forbidden ({a}, {b}): {counts:?}");
            // These two outcomes occur when one thread runs entirely before the other.
            let raced = counts[1 - a][b] > 0 && counts[a][1 - b] > 0;
            ensure!(raced, "under {form:?} one thread was never first: {counts:?}");
            report += &format!(" {form:?} 0,");
        }
        report += " controls:";
        // The controls seldom fail within a block or a cluster, or under the `cas` backend, where
        // every store waits for its result.
        let weakness_shows = distance.blocks == BLOCKS && !device.is_cas();
        for &form in self.controls {
            let count = self.outcomes(device, distance, form, seed)?[a][b];
            ensure!(
                count > 0 || !(form == Relaxed && weakness_shows),
                "the Relaxed control never failed"
            );
            report += &format!(" {form:?} {count},");
        }
        if let Some(narrow) = distance.too_narrow() {
            let counts = self.outcomes(device, narrow, self.forms[0], seed)?;
            let shows = weakness_shows && self.needs_scope;
            ensure!(counts[a][b] > 0 || !shows, "the Block-scope control never failed");
            report += &format!(" Block scope {}", counts[a][b]);
        }
        Ok(Verdict::Counted(report))
    }

    /// Counts how often the two reads returned each pair of values.
    fn outcomes(
        &self,
        device: &Device,
        distance: Distance,
        form: Form,
        seed: u64,
    ) -> Result<[[u32; 2]; 2]> {
        let (mut counts, mut rng) = ([[0; 2]; 2], fastrand::Rng::with_seed(seed));
        let len = 2 * PAIRS * ROUNDS;
        let mut cells = device.zeros::<u32>(len as usize)?;
        let mut arrivals = device.zeros::<u32>(THREADS as usize)?;
        let mut results = device.zeros::<[u64; 2]>(PAIRS as usize)?;
        for _ in 0..LAUNCHES {
            let job = device.upload(&[Job {
                cells: cells.address(),
                arrivals: arrivals.address(),
                results: results.address(),
                grouping: distance.grouping(2),
                pattern: self.pattern,
                form,
                seed: rng.u32(..),
                mask: len - 1,
            }])?;
            let kernel = format!("litmus_{}", distance.scope);
            // SAFETY: the buffers are zeroed, and sized for this launch.
            unsafe { device.run(&kernel, distance.shape(), &[job.address()])? };
            for [first, second] in results.download()? {
                for (row, first) in counts.iter_mut().zip([!first, first]) {
                    row[0] += (first & !second).count_ones();
                    row[1] += (first & second).count_ones();
                }
            }
            cells.clear()?;
            arrivals.clear()?;
            results.clear()?;
        }
        Ok(counts)
    }
}
