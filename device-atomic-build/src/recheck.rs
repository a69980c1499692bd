//! Lets `#[kernel]` bring the kernels up to date when the host's crate is compiled.
//!
//! Cargo does not run a build script again when only its command line changes, as with
//! `--features dependency/name`, `--package` or `--config`. It does compile the host's crate again.
//! So the macro starts the script itself, once for each way in which that crate is compiled. Its
//! half is the module `freshness` of device-atomic-macros, and the two share a folder:
//!
//! | File | Holds |
//! |---|---|
//! | `command` | the script's program, then each of its variables as `NAME=VALUE`, separated by NUL |
//! | `checked/` | a file, made by the macro, for each compilation that the kernels agree with |

use crate::options::Request;
use crate::script::{self, text};
use anyhow::Result;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// Gives the macro the shared folder.
const FOR_MACRO: &str = "DEVICE_ATOMIC_RECHECK_FOLDER";
/// Gives it to the script that the macro starts.
pub const FROM_MACRO: &str = "DEVICE_ATOMIC_RECHECK";

/// The folder that the script and the macro share.
pub struct Recheck(pub PathBuf);

impl Recheck {
    /// The folder, if the macro started this process.
    pub fn requested() -> Option<Self> {
        env::var_os(FROM_MACRO).map(|folder| Self(folder.into()))
    }

    /// Records how to run this script again, and tells the macro.
    pub fn offer(&self, requests: &[Request]) -> Result<()> {
        let variables = env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let variables = variables.filter(|(name, _)| script::is_script_variable(name));
        let mut command = vec![text(&env::current_exe()?)?.to_owned()];
        command.extend(variables.map(|(name, value)| format!("{name}={value}")));
        // The script's own code must not overwrite the files that the host's code is built from.
        command.push(format!("OUT_DIR={}", text(&self.0.join("unused"))?));
        command.push(format!("{FROM_MACRO}={}", text(&self.0)?));
        fs::create_dir_all(self.0.join("unused"))?;
        script::write(&self.0.join("command"), command.join("\0"))?;
        script::write(&self.0.join("requests.json"), serde_json::to_string(requests)?)?;
        println!("cargo::rustc-env={FOR_MACRO}={}", text(&self.0)?);

        // To Cargo, a file that is newer than the start of this run has changed.
        let old = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000);
        File::create(self.trigger())?.set_modified(old)?;
        script::watch(&self.trigger())
    }

    pub fn requests(&self) -> Result<Vec<Request>> {
        Ok(serde_json::from_str(&script::read(&self.0.join("requests.json"))?)?)
    }

    /// Runs `build`, which returns a digest of what it took from the host's build. If that has
    /// changed, or if the build fails halfway, the macro's earlier checks no longer hold.
    pub fn around(&self, build: impl FnOnce() -> Result<String>) -> Result<()> {
        let _lock = script::lock(&self.0)?;
        let (checked, held) = (self.0.join("checked"), self.0.join("held"));
        remove(&held)?;
        let had_checks = fs::rename(&checked, &held).is_ok();
        let changed = script::write(&self.0.join("plan"), build()?)?;
        if had_checks && !changed {
            // The macro in another rustc may have made the folder again.
            remove(&checked)?;
            fs::rename(&held, &checked)?;
        }
        // The kernels may now have inputs that Cargo does not watch. Its next run learns of them.
        if changed && Self::requested().is_some() {
            File::create(self.trigger())?.set_modified(SystemTime::now())?;
        }
        Ok(())
    }

    fn trigger(&self) -> PathBuf {
        self.0.join("trigger")
    }
}

fn remove(folder: &Path) -> std::io::Result<()> {
    if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) }
}
