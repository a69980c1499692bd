//! Runs many threads that make the same [`Call`] on a few cells, and checks what they saw.

use super::calls::Call;
use super::{U32, U64};
use crate::case::Op;
use crate::machine::{Launch, Machine, Memory, Module, Schedule};
use anyhow::{Context, Result, ensure};
use std::cmp::Ordering::{Greater, Less};
use std::collections::BTreeMap;

/// How many cells, or arrays of cells, there are. A thread that picks a higher index makes no call.
pub const CELLS: usize = 4;

/// How threads pick their cells.
#[derive(Clone, Copy, Debug)]
pub enum Picks {
    One,
    Runs,
    /// Neighbouring lanes always pick different cells.
    Alternating,
    /// Each lane picks a random cell, or none.
    Random,
}

/// One launch in which threads contend for cells. The kernel takes a pointer to the cells' address,
/// the cell that each thread picks, and each thread's [`Record`].
#[derive(Clone, Copy, Debug)]
pub struct Contention {
    pub launch: Launch,
    pub memory: Memory,
    pub picks: Picks,
}

/// A thread's operand, its load of the cell before the call, the call's result, and its load after.
#[derive(Clone, Copy, Debug)]
pub struct Record {
    pub x: u128,
    pub before: u128,
    pub returned: u128,
    pub after: u128,
}

pub struct Outcome {
    call: Call,
    /// The cells' final values, for each block or thread that has its own copy. They start at 0.
    pub cells: Vec<u128>,
    /// The records of the threads on each cell, by its index in `cells`.
    pub records: BTreeMap<usize, Vec<Record>>,
    /// The fences that ran, and the accesses to the cells.
    pub trace: Vec<String>,
}

impl Contention {
    /// All threads use one cell, and each block is a whole warp and a partial one. The schedule
    /// lets the lanes that a leader acts for run ahead of it.
    pub const HOT: Self =
        Self { launch: Launch::new(2, 40), memory: Memory::Global, picks: Picks::One };

    pub fn in_schedule(self, schedule: Schedule) -> Self {
        Self { launch: Launch { schedule, ..self.launch }, ..self }
    }

    /// [`HOT`](Self::HOT), and then `count` seeded variations, in the memory that `call` can use.
    pub fn several(call: Call, sm: u32, count: u64) -> impl Iterator<Item = Self> {
        use Memory::{Global, Neighbour, Shared, Stack};
        let memories: &[_] = match call.space {
            "Global" => &[Global],
            "Shared" => &[Shared],
            _ if sm < 90 => &[Global, Shared, Global, Stack],
            _ => &[Global, Shared, Global, Stack, Neighbour],
        };
        let name = call.name();
        let mut random = fastrand::Rng::with_seed(name.bytes().map(u64::from).sum::<u64>() + count);
        let first = random.usize(..memories.len());
        let seeded = memories.iter().cycle().skip(first).take(count as usize).map(move |&memory| {
            let picks = [Picks::One, Picks::Runs, Picks::Alternating, Picks::Random, Picks::Random];
            let schedule = Schedule::several(3).nth(random.usize(..3));
            let schedule = schedule.filter(|_| random.bool());
            let test = Self { memory, picks: picks[random.usize(..picks.len())], ..Self::HOT };
            test.in_schedule(schedule.unwrap_or(Schedule::Random(random.u64(..))))
        });
        [Self { memory: memories[0], ..Self::HOT }].into_iter().chain(seeded)
    }

    /// Runs the kernel of `call`, and passes the outcome to `verify`.
    pub fn check(
        self,
        module: &Module,
        call: Call,
        verify: impl FnOnce(&Outcome) -> Result<()>,
    ) -> Result<()> {
        let verified = self.run(module, call).and_then(|outcome| verify(&outcome));
        verified.with_context(|| format!("`{}` on {} in {self:?}", call.text, call.ty))
    }

    fn run(self, module: &Module, call: Call) -> Result<Outcome> {
        let (Self { launch, memory, picks }, format) = (self, call.format());
        let mut random = fastrand::Rng::with_seed(match launch.schedule {
            Schedule::Random(seed) => seed,
            _ => 0,
        });
        let picks = Vec::from_iter((0..launch.threads()).map(|thread| match picks {
            Picks::One => 0,
            Picks::Runs => thread / 7 % CELLS,
            Picks::Alternating => thread % CELLS,
            Picks::Random => random.usize(..=CELLS),
        }));

        let mut machine = Machine::new(module, launch);
        let cells = machine.buffer(memory, format, vec![0; CELLS * call.width]);
        let records = picks.iter().flat_map(|_| [call.operand(&mut random), 0, 0, 0]);
        let records = machine.buffer(Memory::Global, format, records);
        let arguments = [
            machine.buffer(Memory::Global, U64, [cells.address.into()]),
            machine.buffer(Memory::Global, U32, picks.iter().map(|&pick| pick as u128)),
            records,
        ];
        machine.watch(cells);
        machine.run(&call.name(), &arguments.map(|buffer| buffer.address))?;

        let (cells, values) = (machine.values(cells), machine.values(records));
        let threads_per_copy = launch.threads() * CELLS * call.width / cells.len();
        let mut records = BTreeMap::<_, Vec<_>>::new();
        for (thread, &[x, before, returned, after]) in values.as_chunks().0.iter().enumerate() {
            if picks[thread] < CELLS {
                let cell = (thread / threads_per_copy * CELLS + picks[thread]) * call.width;
                records.entry(cell).or_default().push(Record { x, before, returned, after });
            }
        }
        Ok(Outcome { call, cells, records, trace: machine.trace().into() })
    }
}

impl Outcome {
    /// Checks that running the calls one at a time, in some order, would give the same results.
    pub fn fits_a_serial_order(&self) -> Result<()> {
        let call = self.call;
        for (cell, &left) in self.cells.iter().enumerate() {
            let nth = cell % call.width;
            let records = self.records.get(&(cell - nth)).map_or(&[][..], Vec::as_slice);
            let right = if call.fetches() {
                let steps = records.iter().map(|it| (it.returned, call.apply(it.returned, it.x)));
                end_of_chain(steps.collect()).with_context(|| format!("{records:x?}"))?
            } else {
                let operands = records.iter().flat_map(|it| vec![it.x; 1 + nth % 2]);
                operands.fold(0, |old, x| call.apply(old, x))
            };
            ensure!(left == right, "cell {cell} is {left:#x}, not {right:#x}");
        }
        Ok(())
    }

    /// Checks that each thread's load after its call saw the call's effect. This can be checked
    /// only for operations that always move the cell's value in one direction.
    pub fn fits_each_threads_own_order(&self) -> Result<()> {
        let (call, format) = (self.call, self.call.format());
        let too_early = match call.op {
            Op::Add | Op::Max | Op::Or => Less,
            Op::Min => Greater,
            _ => return Ok(()),
        };
        let is_stale = |record: &&Record| {
            let latest = if call.fetches() { record.returned } else { record.before };
            format.compare(record.after, call.apply(latest, record.x)) == Some(too_early)
        };
        let stale = Vec::from_iter(self.records.values().flatten().filter(is_stale));
        ensure!(
            stale.is_empty(),
            "{} threads missed their own update: {:x?}",
            stale.len(),
            stale[0]
        );
        Ok(())
    }

    /// How many of the accesses have one of `words` in their mnemonic.
    pub fn count(&self, words: &[&str]) -> usize {
        self.trace.iter().filter(|text| text.split('.').any(|word| words.contains(&word))).count()
    }
}

/// Links all the steps, each from an old value to a new one, into one chain that starts at 0, and
/// returns the value at its end.
/// This is Hierholzer's search for an Eulerian path.
fn end_of_chain(mut steps: Vec<(u128, u128)>) -> Result<u128> {
    let mut unused = steps.clone();
    let (mut open, mut backwards) = (vec![0], Vec::new());
    while let Some(&value) = open.last() {
        match unused.iter().position(|step| step.0 == value) {
            Some(step) => open.push(unused.swap_remove(step).1),
            None => backwards.extend(open.pop()),
        }
    }
    let mut chain = Vec::from_iter(backwards.windows(2).map(|pair| (pair[1], pair[0])));
    chain.sort_unstable();
    steps.sort_unstable();
    ensure!(chain == steps, "no serial order returns these values");
    Ok(backwards[0])
}

#[test]
fn a_chain_takes_every_step_once() {
    let end = |steps: &[_]| end_of_chain(steps.into()).ok();
    assert_eq!(end(&[(0, 1), (1, 3), (1, 2), (2, 1), (1, 1)]), Some(3));
    assert_eq!(end(&[(0, 1), (0, 2)]), None);
    assert_eq!(end(&[(0, 1), (5, 5)]), None);
}
