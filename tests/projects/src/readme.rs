//! The program that README.md opens with, and its test.

use crate::project::Project;
use anyhow::{Result, ensure};
use xtask::capture;
use xtask::standalone::{self, README};

#[test]
fn the_program_is_right_and_its_test_needs_the_barrier() -> Result<()> {
    let project = Project::empty(README)?;
    standalone::copy(README, &project.sh.current_dir())?;
    let printed = project.run()?;
    ensure!(printed.trim_end().ends_with(": 2000"), printed);
    let tested = capture(project.cargo("test --bins")?)?;
    ensure!(tested.contains("1 passed"), tested);

    project.replace("src/lib.rs", "item.barrier();", "")?;
    let tested = project.cargo("test --bins")?.ignore_status().read()?;
    ensure!(tested.contains("1 failed") && tested.contains("DEVICE_ATOMIC_SEED"), tested);
    Ok(())
}
