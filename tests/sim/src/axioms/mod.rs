//! The simulator against a brute-force check of the model's axioms, on tiny programs.

mod model;
mod program;
mod relation;
mod run;

use crate::scoped::Scope;
use device_atomic::Ordering::{Relaxed, SeqCst};
use program::{Instruction, Op, Program};
use std::collections::HashSet;
use std::env;

/// How many of something the axioms allow, and how many of those the simulator found.
#[derive(Clone, Copy, Default)]
struct Share {
    found: usize,
    allowed: usize,
}

impl Share {
    fn add(&mut self, found: usize, allowed: usize) {
        (self.found, self.allowed) = (self.found + found, self.allowed + allowed);
    }

    fn percent(self) -> f64 {
        100.0 * self.found as f64 / self.allowed as f64
    }
}

#[derive(Default)]
struct Tally {
    /// Of executions that have no race.
    outcomes: Share,
    racy_programs: Share,
}

/// A number from the environment, for a longer run than CI's.
fn setting(name: &str, default: u32) -> u32 {
    env::var(name).map_or(default, |number| number.parse().unwrap())
}

/// Runs `program` until all is found, or for `SIM_SCHEDULES`. Returns what it did that the axioms
/// rule out for `judged`, if anything.
fn compare(program: &Program, judged: &Program, tally: &mut Tally) -> Result<(), String> {
    const BATCH: u32 = 50;
    let executions = model::executions(judged);
    let race_free = executions.iter().filter(|execution| execution.races.is_empty());
    let allowed: HashSet<_> = race_free.map(|execution| execution.outcome).collect();
    let is_racy = executions.iter().any(|execution| !execution.races.is_empty());

    let (mut outcomes, mut races, mut schedules) = (HashSet::new(), 0, 0);
    let most = setting("SIM_SCHEDULES", 1000);
    for seed in 0.. {
        let race = run::run(program, seed, BATCH, &mut outcomes);
        // A batch ends at a race, which is mostly in its first few schedules.
        schedules += if race.is_some() { 4 } else { BATCH };
        if let Some(race) = race {
            races += 1;
            let explains = |execution: &model::Execution| {
                let mut values = race.returned.iter().zip(execution.outcome.returned);
                values.all(|(&seen, value)| seen.is_none() || seen == value)
                    && race.earlier.iter().any(|&at| execution.races.has(at, race.later))
            };
            if !executions.iter().any(explains) {
                return Err(format!("a race at {} after {:?}", race.later, race.returned));
            }
        }
        if let Some(outcome) = outcomes.difference(&allowed).next() {
            return Err(format!("{outcome:?}"));
        }
        let has_all = outcomes.len() == allowed.len() && is_racy == (races > 0);
        if schedules >= most || (has_all && (schedules >= BATCH || races >= 4)) {
            break;
        }
    }
    tally.outcomes.add(outcomes.len(), allowed.len());
    tally.racy_programs.add(usize::from(races > 0), usize::from(is_racy));
    Ok(())
}

/// `SIM_PROGRAMS` sets how many are tried.
#[test]
fn the_simulator_gives_what_the_axioms_allow_and_nothing_else() {
    let mut tally = Tally::default();
    for seed in 0..setting("SIM_PROGRAMS", 10_000).into() {
        let program = Program::random(seed);
        if let Err(forbidden) = compare(&program, &program, &mut tally) {
            panic!("the axioms rule out {forbidden} for program {seed}: {program:#?}");
        }
    }
    // The rarest outcomes take more than the default 1,000 schedules. The manual has both figures.
    let shares = [("outcomes", tally.outcomes, 92.0), ("racy programs", tally.racy_programs, 99.0)];
    for (name, share, least) in shares {
        println!("{name}: {} of {}, {:.2}%", share.found, share.allowed, share.percent());
        assert!(share.percent() >= least, "too few {name} were found");
    }
}

/// The control: judged by the axioms for a stronger program, the simulator must be caught out.
#[test]
fn the_comparison_notices_each_ordering_and_scope() {
    type Change = fn(&mut Instruction);
    let changes: [(&str, Change); 5] = [
        ("Relaxed loads", |code| match code.op {
            Op::Load if code.order == Relaxed => code.order = SeqCst,
            _ => {}
        }),
        ("the orderings of stores", |code| {
            code.order = if code.op == Op::Store { SeqCst } else { code.order };
        }),
        ("the orderings of fences", |code| {
            code.order = if code.op == Op::Fence { SeqCst } else { code.order };
        }),
        ("the scopes of fences", |code| {
            code.scope = if code.op == Op::Fence { Scope::System } else { code.scope };
        }),
        ("the scopes of accesses", |code| {
            code.scope = if code.op == Op::Fence { code.scope } else { Scope::System };
        }),
    ];
    for (name, change) in changes {
        let is_caught = (0..2000).map(Program::random).any(|program| {
            let mut stronger = program.clone();
            stronger.code.iter_mut().for_each(change);
            compare(&program, &stronger, &mut Tally::default()).is_err()
        });
        assert!(is_caught, "the comparison is blind to {name}");
    }
}
