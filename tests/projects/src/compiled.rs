//! A launch in the simulator also runs as PTX. The kernels and their tests are in `compiled/`.

use crate::project::Project;
use anyhow::{Result, ensure};
use xtask::capture;
use xtask::standalone::{self, README};

#[test]
fn the_simulator_finds_what_only_the_ptx_shows() -> Result<()> {
    let project = Project::empty("compiled")?;
    standalone::copy(README, &project.sh.current_dir())?;
    project.sh.remove_path("src/main.rs")?;
    project.write("src/lib.rs", include_str!("../compiled/lib.rs"))?;
    project.write("tests/main.rs", include_str!("../compiled/main.rs"))?;
    let test = project.cargo("test --test main --config=profile.dev.package.adder.debug=true")?;
    let tested = capture(test)?;
    ensure!(tested.contains("5 passed"), tested);
    Ok(())
}
