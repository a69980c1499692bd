//! The list of tests, and the counts that they report.

use crate::device::Device;
use anyhow::Result;
use libtest_mimic::{Completion, Failed, Trial};
use std::sync::Mutex;

/// Every test, for every build.
pub struct Suite {
    pub devices: &'static [Device],
    pub trials: Vec<Trial>,
}

impl Suite {
    /// Adds a test that needs no GPU.
    pub fn on_host(&mut self, name: &str, test: impl FnOnce() -> Result<()> + Send + 'static) {
        self.trials.push(Trial::test(format!("host::{name}"), || test().map_err(failure)));
    }

    /// Adds a test for each build that `builds` accepts. If no GPU can run a build, its test is
    /// reported as ignored.
    pub fn on_gpu(
        &mut self,
        name: &str,
        builds: impl Fn(&Device) -> bool,
        test: impl Fn(&Device) -> Result<Verdict> + Copy + Send + 'static,
    ) {
        for device in self.devices.iter().filter(|device| builds(device)) {
            let name = format!("{name}::{}", device.build.label);
            let trial = Trial::ignorable_test(name.clone(), move || {
                let (note, completion) = match test(device).map_err(failure)? {
                    Verdict::Passed => return Ok(Completion::Completed),
                    Verdict::Counted(counts) => (counts, Completion::Completed),
                    Verdict::Skipped(why) => (format!("skipped: {why}"), Completion::ignored()),
                };
                NOTES.lock().expect("no test panics here").push(format!("{name}: {note}"));
                Ok(completion)
            });
            self.trials.push(trial.with_ignored_flag(device.gpu().is_err()));
        }
    }
}

/// How a test that did not fail ended.
pub enum Verdict {
    Passed,
    /// It passed, with counts for the report.
    Counted(String),
    /// The GPU lacks a feature that the test needs.
    Skipped(String),
}

static NOTES: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Prints what the tests have counted or skipped.
pub fn report() {
    let mut notes = NOTES.lock().expect("no test panics here");
    notes.sort();
    notes.iter().for_each(|note| println!("{note}"));
}

fn failure(error: anyhow::Error) -> Failed {
    format!("{error:#}").into()
}
