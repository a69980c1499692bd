//! Putting the stand-ins for CUDA's libraries where a program finds them.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, thread};
use tempfile::TempDir;

const LIBRARIES: [(&str, &[u8]); 3] = [
    ("libcuda.so.1", include_bytes!(concat!(env!("OUT_DIR"), "/libcuda.so.1"))),
    ("libcudart.so.12", include_bytes!(concat!(env!("OUT_DIR"), "/libcudart.so.12"))),
    ("libcudart.so.13", include_bytes!(concat!(env!("OUT_DIR"), "/libcudart.so.13"))),
];

/// The longest path of a temporary folder that leaves room for a socket's name in its address.
const LONGEST_FOLDER: usize = 50;

/// A private folder with the libraries, and with each schedule's socket.
pub struct StandIn(TempDir);

impl StandIn {
    pub fn new() -> io::Result<Self> {
        // The loader splits its variables at these, and has no way to escape them.
        let suits = |folder: &PathBuf| {
            let bytes = folder.as_os_str().as_bytes();
            folder.is_absolute()
                && bytes.len() <= LONGEST_FOLDER
                && !bytes.iter().any(|byte| b" :;$".contains(byte))
        };
        let parent = Some(env::temp_dir()).filter(suits).unwrap_or("/tmp".into());
        let folder = tempfile::Builder::new()
            .prefix("device-atomic-check-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent)?;
        // The loader would skip the libraries, and the program could then reach a real card.
        if rustix::fs::statvfs(folder.path())?
            .f_flag
            .contains(rustix::fs::StatVfsMountFlags::NOEXEC)
        {
            return Err(io::Error::other("the temporary folder is mounted with `noexec`"));
        }
        for (name, bytes) in LIBRARIES {
            fs::write(folder.path().join(name), bytes)?;
        }
        symlink("libcuda.so.1", folder.path().join("libcuda.so"))?;
        remove_on_signal(folder.path().into())?;
        Ok(Self(folder))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// Makes `command` load the stand-ins, and send its calls to `socket`. Preloading outranks a
    /// path that is linked into the program, and the search path serves `dlopen`.
    pub fn apply(&self, command: &mut Command, socket: &Path) {
        let libraries = LIBRARIES.map(|(name, _)| self.folder().join(name).into());
        let preloaded = old("LD_PRELOAD").into_iter().chain(libraries);
        let searched = [self.folder().into()].into_iter().chain(old("LD_LIBRARY_PATH"));
        // AddressSanitizer would refuse to start behind a preloaded library.
        let sanitizer = ["verify_asan_link_order=0".into()].into_iter().chain(old("ASAN_OPTIONS"));
        command
            .env("LD_PRELOAD", join(preloaded))
            .env("LD_LIBRARY_PATH", join(searched))
            .env("ASAN_OPTIONS", join(sanitizer))
            .env("DEVICE_ATOMIC_CHECK_SOCKET", socket);
    }
}

fn old(variable: &str) -> Option<OsString> {
    env::var_os(variable).filter(|value| !value.is_empty())
}

fn join(items: impl Iterator<Item = OsString>) -> OsString {
    items.collect::<Vec<_>>().join(":".as_ref())
}

/// A signal runs no destructor. The program ends by itself, at its next call.
fn remove_on_signal(folder: PathBuf) -> io::Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            let _ = fs::remove_dir_all(folder);
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    });
    Ok(())
}
