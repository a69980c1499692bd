//! The exhaustive search against the axioms.

use super::program::{Op, Program};
use super::ptx_run::Compiled;
use super::{Behaviour, Tally, model, run, setting};
use crate::bystanders::{Bystanders, Extra};
use device_atomic::sim::Checker;
use device_atomic_sim::model::Rules;

/// Whether no two executions of `program` can have the same outcome. The order of two stores may
/// leave no trace, and nor may that of two updates that return nothing, or of two `fence.sc`.
fn outcome_is_execution(program: &Program) -> bool {
    let is_silent = |op| matches!(op, Op::Store | Op::StoreAdd | Op::UnusedAdd | Op::Write);
    let silent =
        |cell| program.code.iter().filter(|it| it.cell == cell && is_silent(it.op)).count();
    let has_fences =
        program.rules == Rules::Ptx && program.code.iter().any(|it| it.op == Op::Fence);
    !has_fences && program.code.iter().all(|code| silent(code.cell) < 2)
}

fn compare_many(rules: Rules) -> Tally {
    let (mut tally, checker) = (Tally::default(), Checker::new().exhaustive());
    let mut wrong = Vec::new();
    for seed in 0..setting("SIM_PROGRAMS", 2000).into() {
        let (program, mut outcomes) = (Program::random(rules, seed), Vec::new());
        let race = match rules {
            Rules::Cxx => {
                run::run(&program, &Bystanders::new(Extra::NONE), &checker, &mut outcomes)
            }
            Rules::Ptx => Compiled::new(&program, Extra::NONE).search(&mut outcomes),
        };
        let executions = model::executions(&program);
        let found =
            Behaviour { outcomes: outcomes.iter().copied().collect(), is_racy: race.is_some() };
        let mut required = Behaviour::required(&executions);
        if found.is_racy {
            // The search ends at its first race.
            required.outcomes.clear();
        }
        let problems = [
            (race.is_some_and(|race| !race.is_in(&executions)), "a race that is ruled out"),
            (!Behaviour::of(executions.iter()).includes(&found), "an outcome that is ruled out"),
            (!found.includes(&required), "too little"),
            (outcome_is_execution(&program) && outcomes.len() > found.outcomes.len(), "a repeat"),
        ];
        for (_, what) in problems.into_iter().filter(|it| it.0) {
            let missed: Vec<_> = required.outcomes.difference(&found.outcomes).collect();
            println!("the search finds {what} in {program}\nit misses {missed:?}");
            wrong.push(seed);
        }
        tally.add(&found, &required);
    }
    assert_eq!(wrong, [], "the search is wrong for the programs with these seeds");
    tally
}

#[test]
fn it_finds_each_execution_that_the_axioms_allow_once_and_no_other() {
    compare_many(Rules::Cxx).require("exhaustive, of what the axioms allow", [100.0; 2]);
}

#[test]
fn it_finds_each_execution_that_ptx_allows_once_and_no_other() {
    compare_many(Rules::Ptx).require("exhaustive, of what PTX's axioms allow", [100.0; 2]);
}
