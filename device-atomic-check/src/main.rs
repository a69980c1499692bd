//! The command `device-atomic-check`.

use std::process::ExitCode;

#[cfg(target_os = "linux")]
fn main() -> ExitCode {
    device_atomic_check::main()
}

#[cfg(not(target_os = "linux"))]
fn main() -> ExitCode {
    eprintln!("error: device-atomic-check runs only on Linux; use a container, or WSL");
    ExitCode::from(2)
}
