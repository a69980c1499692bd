//! The folder of fetched tools.

use crate::{run_aloud, shell};
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use xshell::cmd;

/// `DEVICE_ATOMIC_CACHE`, or `device-atomic` in the user's cache folder.
pub fn cache() -> Result<PathBuf> {
    std::env::var_os("DEVICE_ATOMIC_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("device-atomic")))
        .context("there is no cache folder; set DEVICE_ATOMIC_CACHE to one")
}

/// Keeps other threads and processes out of `folder` until the result is dropped.
pub fn lock(folder: &Path) -> Result<File> {
    let path = folder.with_added_extension("lock");
    let acquire = || {
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let file = File::create(&path)?;
        file.lock().map(|()| file)
    };
    acquire().with_context(|| format!("cannot lock {}", path.display()))
}

/// The folder of the tool `name`. The first call has `install` put it in the cache, or anywhere
/// else, and say where. An install that was cut short is started again.
pub fn cached(name: &str, install: impl FnOnce(&Path) -> Result<PathBuf>) -> Result<PathBuf> {
    let folder = cache()?.join(name);
    let _lock = lock(&folder)?;
    if let Some(installed) = installed(name)? {
        return Ok(installed);
    }
    eprintln!("Setting up {name}, once, for {}", cache()?.display());
    let sh = shell()?;
    sh.remove_path(&folder)?;
    let installed = install(&folder)?;
    sh.write_file(receipt(name)?, installed.as_os_str().as_encoded_bytes())?;
    Ok(installed)
}

/// The folder of the tool `name`, if it has been installed.
pub fn installed(name: &str) -> Result<Option<PathBuf>> {
    Ok(fs::read_to_string(receipt(name)?).ok().map(PathBuf::from).filter(|path| path.is_dir()))
}

fn receipt(name: &str) -> Result<PathBuf> {
    Ok(cache()?.join(name).with_added_extension("path"))
}

/// Installs conda-forge `packages` in `prefix`, and returns the folder that holds their `bin`.
pub fn micromamba(prefix: &Path, packages: &[&str]) -> Result<PathBuf> {
    let sh = shell()?;
    // Two installs at once would share micromamba's own package cache.
    let _lock = lock(&cache()?.join("micromamba"))?;
    run_aloud(cmd!(
        sh,
        "micromamba create --yes --prefix {prefix} --override-channels --channel conda-forge {packages...}"
    ))?;
    Ok(if cfg!(windows) { prefix.join("Library") } else { prefix.to_owned() })
}
