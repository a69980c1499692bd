//! Choosing steps, running them, and reporting those that were skipped.

use crate::need::Need;
use crate::{shell, target_dir};
use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Instant;

/// One check.
pub struct Step {
    /// Such as `host` or `programs/histogram`. What comes before a `/` names a group.
    pub name: String,
    needs: &'static [Need],
    lane: Option<&'static str>,
    on_request: bool,
    run: Box<dyn Fn() -> Result<()> + Sync>,
}

impl Step {
    /// A step that is skipped on a machine that lacks any of `needs`.
    pub fn new(
        name: &str,
        needs: &'static [Need],
        run: impl Fn() -> Result<()> + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), needs, lane: None, on_request: false, run: Box::new(run) }
    }

    /// Steps in one lane write to the same folders, and so never run at the same time.
    pub fn in_lane(self, lane: &'static str) -> Self {
        Self { lane: Some(lane), ..self }
    }

    /// The step is too slow for every run, and runs only when it is named.
    pub fn on_request(self) -> Self {
        Self { on_request: true, ..self }
    }

    /// The same step, as a member of `group`.
    pub fn in_group(self, group: &str) -> Self {
        Self { name: format!("{group}/{}", self.name), ..self }
    }

    fn is_called(&self, name: &str) -> bool {
        self.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// A line that names the step and says why it cannot run here.
    fn excuse(&self) -> Option<String> {
        let why = self.needs.iter().find_map(|need| need.lacking())?;
        Some(format!("  {}: {why}\n", self.name))
    }
}

/// What to do about steps that cannot run on this machine.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Skips {
    /// Run the others, and list these at the end.
    Report,
    /// Fail before anything runs.
    Fail,
}

/// The steps and groups called `names`, or all if there are none.
pub fn select(mut steps: Vec<Step>, names: &[String]) -> Result<Vec<Step>> {
    if let Some(name) = names.iter().find(|name| !steps.iter().any(|step| step.is_called(name))) {
        let known: Vec<_> = steps.iter().map(|step| step.name.as_str()).collect();
        bail!("there is no step `{name}`; choose from {}", known.join(", "));
    }
    steps.retain(|step| match step.on_request {
        true => names.contains(&step.name),
        false => names.is_empty() || names.iter().any(|name| step.is_called(name)),
    });
    Ok(steps)
}

/// Runs one step after another, and stops at the first that fails.
pub fn in_order(steps: &[Step], skips: Skips) -> Result<()> {
    let skipped = excuses(steps, skips)?;
    let runnable: Vec<_> = steps.iter().filter(|step| step.excuse().is_none()).collect();
    for Step { name, run, .. } in &runnable {
        eprintln!("== {name}");
        let start = Instant::now();
        run().with_context(|| format!("step `{name}` failed"))?;
        eprintln!("== {name} took {} s", start.elapsed().as_secs());
    }
    eprintln!("\nSteps: {} passed, {} skipped", runnable.len(), steps.len() - runnable.len());
    eprint!("{skipped}");
    Ok(())
}

fn excuses(steps: &[Step], skips: Skips) -> Result<String> {
    let skipped: String = steps.iter().filter_map(Step::excuse).collect();
    ensure!(
        skipped.is_empty() || skips == Skips::Report,
        "no step may be skipped here, and these cannot run:\n{}",
        skipped.trim_end()
    );
    Ok(skipped)
}

/// Runs three lanes at a time, since a step often keeps one core busy, or waits for another's build
/// folder. None is skipped, and none starts after a failure.
pub fn side_by_side(steps: &[Step]) -> Result<()> {
    excuses(steps, Skips::Fail)?;
    let (xtask, start) = (std::env::current_exe()?, Instant::now());
    let (queue, failure) = (Mutex::new(lanes(steps).into_iter()), OnceLock::new());
    let next_lane = || queue.lock().expect("no worker panics").next();
    let work = || {
        for step in std::iter::from_fn(next_lane).flatten().take_while(|_| failure.get().is_none())
        {
            if let Err(error) = in_child(&xtask, &step.name) {
                failure.get_or_init(|| error);
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(work);
        scope.spawn(work);
        work();
    });
    failure.into_inner().map_or(Ok(()), Err)?;
    eprintln!("\nSteps: {} passed in {} s", steps.len(), start.elapsed().as_secs());
    Ok(())
}

/// The named lanes come first, so that short ones are left to even out the end.
fn lanes(steps: &[Step]) -> Vec<Vec<&Step>> {
    let mut lanes: Vec<Vec<&Step>> = Vec::new();
    for step in steps {
        match lanes.iter_mut().find(|lane| step.lane.is_some() && lane[0].lane == step.lane) {
            Some(lane) => lane.push(step),
            None => lanes.push(vec![step]),
        }
    }
    lanes.sort_by_key(|lane| lane[0].lane.is_none());
    lanes
}

/// Runs [`alone`] in a new process, and prints its output in one piece.
fn in_child(xtask: &Path, name: &str) -> Result<()> {
    eprintln!("== {name} starts");
    // A pipe would be kept open by the servers that wine and sccache leave running.
    let log = shell()?.create_dir(target_dir().join("logs"))?.join(name.replace('/', "-"));
    let (start, file) = (Instant::now(), File::create(&log)?);
    let mut child = Command::new(xtask);
    let status = child.args(["step", name]).stdout(file.try_clone()?).stderr(file).status()?;
    let output = String::from_utf8_lossy(&fs::read(log)?).into_owned();
    eprintln!("== {name}\n{output}== {name} took {} s", start.elapsed().as_secs());
    // The other lanes go on printing, so the error repeats the cause where a reader looks for it.
    ensure!(status.success(), "step `{name}` failed:\n{output}");
    Ok(())
}

/// Runs the one step called `name`, with no heading.
pub fn alone(steps: &[Step], name: &str) -> Result<()> {
    let step = steps.iter().find(|step| step.name == name);
    (step.with_context(|| format!("there is no step `{name}`"))?.run)()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(name: &str) -> Step {
        Step::new(name, &[], || Ok(()))
    }

    fn names<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<&'a str> {
        steps.into_iter().map(|step| step.name.as_str()).collect()
    }

    #[test]
    fn a_name_selects_its_group_and_no_longer_name() -> Result<()> {
        let steps = ["host", "host-cas", "host/a"].map(step).into();
        assert_eq!(names(&select(steps, &["host".into()])?), ["host", "host/a"]);
        Ok(())
    }

    #[test]
    fn a_step_on_request_must_be_named() -> Result<()> {
        let steps = || vec![step("a/quick"), step("a/slow").on_request()];
        assert_eq!(names(&select(steps(), &[])?), ["a/quick"]);
        assert_eq!(names(&select(steps(), &["a".into()])?), ["a/quick"]);
        assert_eq!(names(&select(steps(), &["a/slow".into()])?), ["a/slow"]);
        Ok(())
    }

    #[test]
    fn a_failure_carries_what_the_step_printed() {
        // Cargo stands in for xtask, and has no command `step`.
        let error = in_child(Path::new(env!("CARGO")), "absent").expect_err("it passed");
        let error = error.to_string();
        assert!(error.starts_with("step `absent` failed") && error.contains("`step`"), "{error}");
    }

    #[test]
    fn every_step_is_in_one_lane() {
        let steps = [step("a"), step("b").in_lane("x"), step("c"), step("d").in_lane("x")];
        let lanes: Vec<_> = lanes(&steps).into_iter().map(names).collect();
        assert_eq!(lanes, [&["b", "d"][..], &["a"], &["c"]]);
    }
}
