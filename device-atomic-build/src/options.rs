//! The script's choices, and the variables that override them.

use crate::script::setting;
use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

/// Set for the kernels' own build too, so that no script in it builds kernels in turn.
pub const SKIP: &str = "DEVICE_ATOMIC_SKIP_KERNELS";

/// The arguments of each method of `Kernels` that the script called, by the method's name. In this
/// form they can pass from one process to another.
pub type Request = BTreeMap<String, Vec<String>>;

pub struct Options {
    pub architectures: Vec<String>,
    pub ptx_version: Option<String>,
    pub kernel_crate: Option<PathBuf>,
    pub toolchain: Option<String>,
    /// Each is a feature of the kernels' package, or `PACKAGE/FEATURE`.
    pub without_features: Vec<String>,
    pub rustflags: Vec<String>,
    pub prefix: String,
    pub cache: Option<PathBuf>,
    pub skip: bool,
}

impl Options {
    pub fn new(request: &Request) -> Self {
        let all = |method: &str| request.get(method).cloned();
        let one = |method: &str| all(method).and_then(|mut values| values.pop());
        let list = |variable| setting(variable).map(|list| words(&list, &[',', ';', ' ']));

        // One kernel crate for all packages would give a dependency the wrong kernels.
        let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
        let package = package.to_uppercase().replace('-', "_");
        let kernel_crate = setting(&format!("DEVICE_ATOMIC_KERNEL_CRATE_{package}"));

        let host_cfgs = cfgs(&env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default());
        let flags = setting("DEVICE_ATOMIC_RUSTFLAGS").map(|flags| words(&flags, &[' ']));
        let without = [all("without_features"), list("DEVICE_ATOMIC_WITHOUT_FEATURES")];
        let architectures = list("DEVICE_ATOMIC_ARCHITECTURES").or(all("architectures"));
        Self {
            architectures: architectures.unwrap_or(vec!["sm_75".into()]),
            ptx_version: setting("DEVICE_ATOMIC_PTX_VERSION").or(one("ptx_version")),
            kernel_crate: kernel_crate.or(one("kernel_crate")).map(PathBuf::from),
            toolchain: setting("DEVICE_ATOMIC_TOOLCHAIN").or(one("toolchain")),
            without_features: without.into_iter().flatten().flatten().collect(),
            rustflags: [Some(host_cfgs), all("rustflags"), flags]
                .into_iter()
                .flatten()
                .flatten()
                .collect(),
            prefix: one("prefix").unwrap_or("KERNEL".into()),
            cache: setting("DEVICE_ATOMIC_CACHE").map(PathBuf::from),
            skip: [SKIP, "DOCS_RS"].map(setting).iter().flatten().any(|value| value != "0"),
        }
    }

    /// Kernels are optimized, unless their own rustflags say otherwise.
    pub fn opt_level(&self) -> String {
        codegen_option(&self.rustflags, "opt-level").unwrap_or("3".into())
    }
}

/// The value that rustc takes for `-C NAME` from these flags. It is empty if the flag has none.
pub fn codegen_option(flags: &[String], name: &str) -> Option<String> {
    codegen_options(flags, name).pop()
}

/// Every value that these flags give `-C NAME`.
pub fn codegen_options(flags: &[String], name: &str) -> Vec<String> {
    let mut flags = flags.iter().map(String::as_str);
    let mut values = Vec::new();
    while let Some(flag) = flags.next() {
        let option = match flag {
            "-O" => Some("opt-level=3"),
            "-g" => Some("debuginfo=2"),
            "-C" | "--codegen" => flags.next(),
            _ => flag.strip_prefix("-C").or(flag.strip_prefix("--codegen=")),
        };
        let option = option.unwrap_or_default();
        let (key, value) = option.split_once('=').unwrap_or((option, ""));
        if key.replace('_', "-") == name {
            values.push(value.into());
        }
    }
    values
}

pub fn words(list: &str, separators: &[char]) -> Vec<String> {
    list.split(separators).filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The `--cfg` flags among the host's, which choose code as features do. device-atomic's own cfgs
/// describe one target, so they are left out.
fn cfgs(encoded_rustflags: &str) -> Vec<String> {
    let flags = words(&encoded_rustflags.replace("--cfg\x1f", "--cfg="), &['\x1f']).into_iter();
    flags
        .filter(|flag| flag.starts_with("--cfg=") && !flag.starts_with("--cfg=device_atomic_"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_hosts_cfgs_are_passed_on() {
        let host =
            ["--cfg", "a", "-Ctarget-cpu=native", "--cfg=b=\"c d\"", "--cfg=device_atomic_x"];
        assert_eq!(cfgs(&host.join("\x1f")), ["--cfg=a", "--cfg=b=\"c d\""]);
    }

    #[test]
    fn the_last_spelling_of_a_codegen_option_wins() {
        for (flags, level) in [
            ("-Copt-level=1 -C opt_level=z", Some("z")),
            ("--codegen opt-level=1 -O", Some("3")),
            ("--cfg opt-level=1", None),
        ] {
            assert_eq!(codegen_option(&words(flags, &[' ']), "opt-level").as_deref(), level);
        }
    }
}
