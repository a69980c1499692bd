//! Tests `#[kernel]` and `Executor` on the CPU and on a card. The kernels are embedded, as a user's are.

mod card;
mod cases;

use cases::{Case, panics, shapes};
use device_atomic::Executor;
use device_atomic::executor::{Error, ErrorKind};
use gpu_tests::launch as kernels;
use libtest_mimic::{Arguments, Failed, Trial};
use std::env;
use std::process::Command;

/// Set in a process that runs one test alone.
const ALONE: &str = "KERNEL_TESTS_ALONE";

const CLUSTERS: Case = ("clusters", shapes::the_blocks_of_a_cluster_run_at_once);

/// The trial is ignored if there is no executor for it.
fn trial(group: &str, executor: Option<Executor>, (name, case): Case) -> Trial {
    let is_ignored = executor.is_none();
    let run = move || Ok(case(&executor.ok_or("this machine has no card that can run it")?)?);
    Trial::test(format!("{group}::{name}"), run).with_ignored_flag(is_ignored)
}

/// `trial` in a process of its own, as a panic on a card ends the whole process's context.
fn alone(trial: Trial) -> Trial {
    if env::var_os(ALONE).is_some() || trial.has_ignored_flag() {
        return trial;
    }
    let name = trial.name().to_owned();
    Trial::test(name.clone(), move || {
        let child =
            Command::new(env::current_exe()?).args(["--exact", &name]).env(ALONE, "1").output()?;
        let log = String::from_utf8_lossy(&[child.stdout, child.stderr].concat()).into_owned();
        if child.status.success() && log.contains(" 1 passed") {
            Ok(())
        } else {
            Err(Failed::from(log))
        }
    })
}

fn main() -> Result<(), Error> {
    let mut arguments = Arguments::from_args();
    // One test takes all of the card's memory.
    arguments.test_threads = Some(1);
    let card = match Executor::cuda(0) {
        Err(error) if error.kind() == ErrorKind::NoDevice => None,
        opened => Some(opened?),
    };
    let has_clusters = |card: &Executor| {
        card.stream()
            .is_some_and(|it| it.context().compute_capability().is_ok_and(|sm| sm >= (9, 0)))
    };

    let on_cpu = cases::all().chain([CLUSTERS]).chain(panics::CASES.iter().copied());
    let mut trials = Vec::from_iter(on_cpu.map(|case| trial("cpu", Some(Executor::cpu()), case)));
    let on_card = |case| trial("card", card.clone(), case);
    trials.extend(cases::all().chain(card::CASES.iter().copied()).map(on_card));
    trials.push(trial("card", card.clone().filter(has_clusters), CLUSTERS));
    trials.extend(panics::CASES.iter().copied().map(on_card).map(alone));
    libtest_mimic::run(&arguments, trials).exit()
}
