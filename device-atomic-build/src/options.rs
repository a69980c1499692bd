//! The script's choices, and the variables that override them.

use crate::script::setting;
use std::env;
use std::path::PathBuf;

/// Set for the kernels' own build too, so that no script in it builds kernels in turn.
pub const SKIP: &str = "DEVICE_ATOMIC_SKIP_KERNELS";

#[derive(Clone, Debug)]
pub struct Options {
    pub architectures: Vec<String>,
    pub ptx_version: Option<String>,
    pub kernel_crate: Option<PathBuf>,
    pub toolchain: Option<String>,
    pub without_features: Vec<String>,
    pub rustflags: Vec<String>,
    pub prefix: String,
    pub cache: Option<PathBuf>,
    pub skip: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            architectures: vec!["sm_75".into()],
            ptx_version: None,
            kernel_crate: None,
            toolchain: None,
            without_features: Vec::new(),
            rustflags: Vec::new(),
            prefix: "KERNEL".into(),
            cache: None,
            skip: false,
        }
    }
}

impl Options {
    /// The options that hold, once the environment has had its say.
    pub fn overridden(self) -> Self {
        // One kernel crate for all packages would give a dependency the wrong kernels.
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let package = package.to_uppercase().replace('-', "_");
        let kernel_crate = setting(&format!("DEVICE_ATOMIC_KERNEL_CRATE_{package}"));

        let host_cfgs = cfgs(&env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default());
        let flags = words(&setting("DEVICE_ATOMIC_RUSTFLAGS").unwrap_or_default(), &[' ']);
        let architectures = setting("DEVICE_ATOMIC_ARCHITECTURES");
        Self {
            architectures: architectures
                .map_or(self.architectures, |list| words(&list, &[',', ';', ' '])),
            ptx_version: setting("DEVICE_ATOMIC_PTX_VERSION").or(self.ptx_version),
            kernel_crate: kernel_crate.map(PathBuf::from).or(self.kernel_crate),
            toolchain: setting("DEVICE_ATOMIC_TOOLCHAIN").or(self.toolchain),
            rustflags: [host_cfgs, self.rustflags, flags].concat(),
            cache: setting("DEVICE_ATOMIC_CACHE").map(PathBuf::from),
            skip: [SKIP, "DOCS_RS"].map(setting).iter().flatten().any(|value| value != "0"),
            ..self
        }
    }
}

fn words(list: &str, separators: &[char]) -> Vec<String> {
    list.split(separators).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The `--cfg` flags among the host's, which choose code as features do. device-atomic's own
/// describe one target, and stay behind.
fn cfgs(encoded_rustflags: &str) -> Vec<String> {
    let flags = words(&encoded_rustflags.replace("--cfg\x1f", "--cfg="), &['\x1f']).into_iter();
    flags
        .filter(|flag| flag.starts_with("--cfg=") && !flag.starts_with("--cfg=device_atomic_"))
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_hosts_cfgs_are_passed_on() {
        let host =
            ["--cfg", "a", "-Ctarget-cpu=native", "--cfg=b=\"c d\"", "--cfg=device_atomic_x"];
        assert_eq!(super::cfgs(&host.join("\x1f")), ["--cfg=a", "--cfg=b=\"c d\""]);
    }
}
