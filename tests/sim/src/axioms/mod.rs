//! Both front ends against a brute-force check of their models' axioms, on tiny programs.

mod cxx_model;
mod exhaustive;
mod model;
mod program;
mod ptx_model;
mod ptx_run;
mod relation;
mod run;

use crate::bystanders::{Bystanders, Extra};
use crate::scoped::Scope;
use device_atomic::Ordering::{Relaxed, SeqCst};
use device_atomic::sim::Checker;
use device_atomic_sim::model::Rules;
use model::Execution;
use program::{Instruction, Op, Outcome, Program};
use ptx_run::Compiled;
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

/// The outcomes of a program that have no race, and whether it has a race.
#[derive(Default)]
struct Behaviour {
    outcomes: HashSet<Outcome>,
    is_racy: bool,
}

impl Behaviour {
    /// What the simulator should find.
    fn required(executions: &HashSet<Execution>) -> Self {
        Self::of(executions.iter().filter(|execution| !execution.is_late))
    }

    fn of<'a>(mut executions: impl Iterator<Item = &'a Execution> + Clone) -> Self {
        let race_free = executions.clone().filter(|execution| execution.races.is_empty());
        Self {
            outcomes: race_free.map(|execution| execution.outcome).collect(),
            is_racy: executions.any(|execution| !execution.races.is_empty()),
        }
    }

    fn includes(&self, other: &Self) -> bool {
        self.outcomes.is_superset(&other.outcomes) && self.is_racy >= other.is_racy
    }
}

impl Tally {
    fn add(&mut self, found: &Behaviour, wanted: &Behaviour) {
        self.outcomes
            .add(found.outcomes.intersection(&wanted.outcomes).count(), wanted.outcomes.len());
        self.racy_programs.add((found.is_racy && wanted.is_racy).into(), wanted.is_racy.into());
    }

    /// Prints the shares of outcomes and of racy programs, which must be at least these percentages.
    fn require(&self, title: &str, least: [f64; 2]) {
        let shares = [("outcomes", self.outcomes), ("racy programs", self.racy_programs)];
        for (name, share) in shares {
            let Share { found, allowed } = share;
            println!("{title}, {name}: {found} of {allowed}, {:.2}%", share.percent());
        }
        for ((name, share), least) in shares.into_iter().zip(least) {
            assert!(share.percent() >= least, "{title}, too few {name} were found");
        }
    }
}

/// Runs `program` with these `extra` threads and accesses, until all that is `wanted` is found, or for `SIM_SCHEDULES`.
/// Returns what it found, or else something that it did and that none of the `executions` does.
fn search(
    (program, executions): (&Program, &HashSet<Execution>),
    wanted: &Behaviour,
    extra: Extra,
    first_seed: u64,
) -> Result<Behaviour, String> {
    const BATCH: u32 = 50;
    let (allowed, bystanders) = (Behaviour::of(executions.iter()), Bystanders::new(extra));
    let compiled = (program.rules == Rules::Ptx).then(|| Compiled::new(program, extra));
    let (mut found, mut races, mut schedules) = (Behaviour::default(), 0, 0);
    let most = setting("SIM_SCHEDULES", 1000);
    for seed in first_seed.. {
        let checker = Checker::new().seed(seed).schedules(BATCH);
        let race = match &compiled {
            Some(it) => {
                it.run(seed * u64::from(BATCH)..(seed + 1) * u64::from(BATCH), &mut found.outcomes)
            }
            None => run::run(program, &bystanders, &checker, &mut found.outcomes),
        };
        // A batch ends at a race, which is mostly in its first few schedules.
        schedules += if race.is_some() { 4 } else { BATCH };
        if let Some(race) = race {
            (races, found.is_racy) = (races + 1, true);
            if !race.is_in(executions) {
                return Err(format!("a race at {} after {:?}", race.later, race.returned));
            }
        }
        if let Some(outcome) = found.outcomes.difference(&allowed.outcomes).next() {
            return Err(format!("{outcome:?}"));
        }
        if schedules >= most || (found.includes(wanted) && (schedules >= BATCH || races >= 4)) {
            break;
        }
    }
    Ok(found)
}

/// Runs `program`. Returns what it did that the axioms rule out for `judged`, if anything.
fn compare(program: &Program, judged: &Program, tally: &mut Tally) -> Result<(), String> {
    let executions = model::executions(judged);
    let required = Behaviour::required(&executions);
    tally.add(&search((program, &executions), &required, Extra::NONE, 0)?, &required);
    Ok(())
}

/// `SIM_PROGRAMS` sets how many are tried.
fn compare_many(rules: Rules, programs: u32) -> Tally {
    let (mut tally, mut wrong) = (Tally::default(), 0);
    for seed in 0..setting("SIM_PROGRAMS", programs).into() {
        let program = Program::random(rules, seed);
        if let Err(forbidden) = compare(&program, &program, &mut tally) {
            println!("the axioms rule out {forbidden} for seed {seed}, which is {program}");
            wrong += 1;
        }
    }
    assert_eq!(wrong, 0, "that many programs did what the axioms rule out");
    tally
}

#[test]
fn the_simulator_gives_what_the_axioms_allow_and_nothing_else() {
    // The rarest outcomes take more than the default 1,000 schedules. The manual has both figures.
    compare_many(Rules::Cxx, 2000).require("of what the axioms allow", [92.0, 99.0]);
}

#[test]
fn ptx_gives_what_its_axioms_allow_and_nothing_else() {
    compare_many(Rules::Ptx, 2000).require("of what PTX's axioms allow", [91.0, 99.0]);
}

/// What is found in each of these many `programs` alone must be found again among bystanders.
fn size_changes_no_verdict(rules: Rules, programs: u32) {
    let (mut enlarged, mut reseeded) = (Tally::default(), Tally::default());
    for (seed, extra) in (0..programs.into()).zip(Extra::ALL.into_iter().cycle()) {
        let program = Program::random(rules, seed);
        let executions = model::executions(&program);
        let search = |wanted: &Behaviour, extra, first_seed| {
            search((&program, &executions), wanted, extra, first_seed).unwrap_or_else(|what| {
                panic!("the axioms rule out {what} for program {seed} with {extra:?}")
            })
        };
        let alone = search(&Behaviour::required(&executions), Extra::NONE, 0);
        enlarged.add(&search(&alone, extra, 0), &alone);
        // The rarest outcomes are found by luck. Other seeds show how many are lost to that alone.
        reseeded.add(&search(&alone, Extra::NONE, 1 << 32), &alone);
    }
    reseeded.require("alone, with other seeds", [92.0, 99.0]);
    enlarged.require("among bystanders", [90.0, 99.0]);
}

#[test]
fn bystanders_hide_nothing_in_a_few_programs() {
    size_changes_no_verdict(Rules::Cxx, 30);
}

#[test]
fn bystanders_hide_nothing_in_a_few_ptx_programs() {
    size_changes_no_verdict(Rules::Ptx, 30);
}

#[test]
#[ignore = "it takes minutes"]
fn bystanders_hide_nothing_in_many_programs() {
    size_changes_no_verdict(Rules::Cxx, setting("SIM_PROGRAMS", 1000));
}

#[test]
#[ignore = "it takes minutes"]
fn bystanders_hide_nothing_in_many_ptx_programs() {
    size_changes_no_verdict(Rules::Ptx, setting("SIM_PROGRAMS", 1000));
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
    for rules in [Rules::Cxx, Rules::Ptx] {
        for (name, change) in changes {
            let is_caught = is_caught(rules, |program| program.code.iter_mut().for_each(change));
            assert!(is_caught, "under {rules:?}, the comparison is blind to {name}");
        }
    }
}

#[test]
fn ptx_is_caught_out_by_the_axioms_of_cxx() {
    assert!(is_caught(Rules::Ptx, |program| program.rules = Rules::Cxx));
}

/// Whether some program does what the axioms rule out for it after a `change`.
fn is_caught(rules: Rules, change: impl Fn(&mut Program)) -> bool {
    (0..2000).map(|seed| Program::random(rules, seed)).any(|program| {
        let mut changed = program.clone();
        change(&mut changed);
        compare(&program, &changed, &mut Tally::default()).is_err()
    })
}
