//! Running a tiny program in the front end for Rust source.

use super::model::Execution;
use super::program::{CELLS, Instruction, MAX_LEN, Op, Outcome, Program};
use crate::bystanders::Bystanders;
use crate::grid;
use crate::scoped::{at_scope, fence};
use device_atomic::Ordering::Relaxed;
use device_atomic::launch::Item;
use device_atomic::sim::{Checker, Fault, FaultKind};
use device_atomic::{DeviceAtomic, DeviceCell};
use std::cell::Cell;
use std::collections::HashSet;

/// A race that the simulator reported, and what had happened by then.
pub struct Race {
    /// The instruction that it stopped at.
    pub later: usize,
    /// The instructions that the thread it named had run.
    pub earlier: Vec<usize>,
    pub returned: [Option<u32>; MAX_LEN],
}

impl Race {
    /// Whether one of the `executions` has this race.
    pub fn is_in(&self, executions: &HashSet<Execution>) -> bool {
        executions.iter().any(|execution| {
            let mut values = self.returned.iter().zip(execution.outcome.returned);
            values.all(|(&seen, value)| seen.is_none() || seen == value)
                && self.earlier.iter().any(|&at| execution.races.has(at, self.later))
        })
    }
}

/// Runs the schedules of `checker`, or up to the first race, and adds to the `outcomes`.
pub fn run(
    program: &Program,
    bystanders: &Bystanders,
    checker: &Checker,
    outcomes: &mut impl Extend<Outcome>,
) -> Option<Race> {
    let (returned, next) = (Cell::new([None; MAX_LEN]), Cell::new([0; 4]));
    let watched = program.watched_cells();
    let result = checker.run(|gpu| {
        returned.take();
        next.take();
        let cells: [DeviceAtomic<u32>; CELLS] = Default::default();
        let range = grid(program.blocks, program.block_len);
        let watch = || watched.iter().for_each(|&cell| _ = cells[cell].load(Relaxed));
        bystanders.launch(gpu, range, program.cluster_len, &watch, &|item| {
            let place = (item.block_id()[0], item.local_index());
            let Some(thread) = program.threads.iter().position(|&at| at == place) else { return };
            let (next, returned) = (&slots(&next)[thread], slots(&returned));
            let mut last = 0;
            for (at, code) in
                program.code.iter().enumerate().filter(|(_, code)| code.thread == thread)
            {
                next.set(at);
                bystanders.unrelated_work();
                if !code.guarded || last != 0 {
                    returned[at].set(execute(item, code, &cells[code.cell], 1 << at));
                    last = returned[at].get().unwrap_or(last);
                }
            }
            next.set(MAX_LEN);
        });
        outcomes.extend([Outcome {
            returned: returned.get(),
            cells: cells.map(|cell| cell.into_inner()),
        }]);
    });
    let [later, earlier] = named_threads(program, &result.err()?);
    let earlier = (0..next.get()[earlier].min(program.code.len()))
        .filter(|&at| program.code[at].thread == earlier);
    Some(Race { later: next.get()[later], earlier: earlier.collect(), returned: returned.get() })
}

fn slots<T>(cell: &Cell<[T]>) -> &[Cell<T>] {
    cell.as_slice_of_cells()
}

fn execute(item: Item, code: &Instruction, cell: &DeviceAtomic<u32>, bit: u32) -> Option<u32> {
    let Instruction { op, order, scope, .. } = *code;
    // SAFETY: the simulator stops at an access that would race, and does not make it.
    unsafe {
        let plain = &DeviceCell::from_raw_parts(cell.as_ptr(), 1)[0];
        match op {
            Op::Read => return Some(plain.read()),
            Op::Write => plain.write(bit),
            _ => {}
        }
    }
    at_scope!(scope, cell, |cell| match op {
        Op::Load => return Some(cell.load(order)),
        Op::Swap => return Some(cell.swap(bit, order)),
        Op::FetchAdd => return Some(cell.fetch_add(bit, order)),
        Op::Exchange { expected, failure } => {
            let (Ok(old) | Err(old)) = cell.compare_exchange(expected, bit, order, failure);
            return Some(old);
        }
        Op::Store => cell.store(bit, order),
        Op::StoreAdd => cell.store_add(bit, order),
        Op::UnusedAdd => _ = cell.fetch_add(bit, order),
        Op::Fence => fence(scope, order),
        Op::Barrier => item.barrier(),
        Op::Read | Op::Write => {}
    });
    None
}

/// The two threads that the report of a race names.
fn named_threads(program: &Program, fault: &Fault) -> [usize; 2] {
    assert!(matches!(fault.kind(), FaultKind::DataRace | FaultKind::NarrowScope), "{fault:?}");
    let report = fault.to_string();
    let mut threads = report.split(", by thread ").skip(1).map(|rest| {
        let words: Vec<_> = rest.split_whitespace().take(4).collect();
        let place = (words[3].parse().unwrap(), words[0].parse().unwrap());
        program.threads.iter().position(|&at| at == place).unwrap()
    });
    [(); 2].map(|()| threads.next().unwrap())
}
