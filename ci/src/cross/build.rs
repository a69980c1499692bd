//! Settings that the cross builds share.

use crate::target_dir;
use xshell::Shell;

/// Points `sh` at the folder that these builds share, and with it their build scripts.
pub fn isolated(sh: Shell) -> Shell {
    sh.set_var("CARGO_TARGET_DIR", target_dir().join("cross"));
    sh.set_var("CARGO_INCREMENTAL", "0");
    sh.set_var("CARGO_PROFILE_DEV_DEBUG", "false");
    sh
}

/// These builds run little of the simulator, which takes far longer to optimize than that saves.
pub const UNOPTIMIZED_SIMULATOR: &str =
    "--config=profile.dev.package.device-atomic-sim.opt-level=0";

/// `CARGO_TARGET_..._SETTING`
pub fn target_variable(target: &str, setting: &str) -> String {
    format!("CARGO_TARGET_{}_{setting}", target.to_uppercase().replace('-', "_"))
}
