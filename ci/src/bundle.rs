//! One folder that runs on a GPU machine with no Rust and no CUDA toolkit.

use crate::program::{Choices, PROGRAMS, Program};
use crate::{shell, target_dir};
use anyhow::Result;

/// Each script runs the programs that it is given, or else `@PROGRAMS@`.
const SCRIPT: (&str, &str) = if cfg!(windows) {
    ("run.cmd", include_str!("../bundle/run.cmd"))
} else {
    ("run.sh", include_str!("../bundle/run.sh"))
};

/// Makes `target/bundle` afresh from the programs in `names`, or from all if there are none.
pub fn bundle(names: &[String], choices: &Choices) -> Result<()> {
    let mut programs = names.iter().map(|name| Program::named(name)).collect::<Result<Vec<_>>>()?;
    if programs.is_empty() {
        programs.extend(PROGRAMS);
    }
    // A mistyped label should not have to wait for the builds before it.
    programs.iter().try_for_each(|program| program.chosen_builds(&choices.builds).map(drop))?;
    let (sh, folder) = (shell()?, target_dir().join("bundle"));
    sh.remove_path(&folder)?;
    for program in &programs {
        program.install(&folder, choices)?;
    }
    let names: Vec<_> = programs.iter().map(|program| program.name).collect();
    let script = folder.join(SCRIPT.0);
    sh.write_file(&script, SCRIPT.1.replace("@PROGRAMS@", &names.join(" ")))?;
    #[cfg(unix)]
    std::fs::set_permissions(&script, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    println!("Copy {} to the GPU machine, and run its {}.", folder.display(), SCRIPT.0);
    Ok(())
}
