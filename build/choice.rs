//! Which platform and backend to use.

use crate::rustc::cargo_cfg;

/// The name of a variant of the crate's `Backend`, and the reason why it was chosen.
pub struct Choice {
    pub backend: &'static str,
    pub reason: &'static str,
}

const OVERRIDDEN: &str = "set by `--cfg device_atomic_backend`";

impl Choice {
    /// Whether the rustflags ask for core's own atomics.
    pub fn is_forced_intrinsic(&self) -> bool {
        self.backend == "Intrinsic" && self.reason == OVERRIDDEN
    }

    /// The choice for an AMD GPU whose probes have passed.
    pub fn on_amdgcn(self) -> Self {
        match self.reason {
            OVERRIDDEN => self,
            _ => Self { backend: "Amdgcn", reason: "the target is an AMD GPU; compiled only" },
        }
    }
}

/// Names the folder of `src/platform` to build. The caller overrides it if an AMD GPU's probes
/// pass.
pub fn platform(on_gpu: bool) -> &'static str {
    let is = |key, value| cargo_cfg(key).iter().any(|found| found == value);
    // Cargo.toml gives the simulator its dependencies on these hosts.
    let has_coroutines = match (is("target_family", "unix"), is("target_arch", "x86_64")) {
        (true, x86_64) => x86_64 || (is("target_arch", "aarch64") && is("target_endian", "little")),
        (false, x86_64) => x86_64 && is("target_family", "windows"),
    };
    match cfg!(feature = "sim") {
        _ if on_gpu => "nvptx",
        _ if is("target_arch", "amdgpu") => "host",
        true if has_coroutines => "sim",
        true => {
            println!(
                "cargo::warning=`device_atomic::sim` is left out: it needs Unix on x86-64 or \
                 AArch64, or Windows on x86-64"
            );
            "host"
        }
        false => "host",
    }
}

/// Chooses the target's default backend, unless the rustflags name another that works on the
/// target.
pub fn backend(on_gpu: bool) -> Result<Choice, String> {
    let asked = cargo_cfg("device_atomic_backend");
    let asked: Vec<&str> = asked.iter().map(String::as_str).collect();
    let (backend, reason) = match (asked.as_slice(), on_gpu) {
        ([], false) => ("Intrinsic", "the target is a host"),
        ([], true) => ("Ptx", "the target is nvptx64"),
        (["cas"], _) => ("Cas", OVERRIDDEN),
        (["intrinsic"], false) => ("Intrinsic", OVERRIDDEN),
        (["ptx"], true) => ("Ptx", OVERRIDDEN),
        (["intrinsic"], true) => {
            return Err("the `intrinsic` backend is wrong on nvptx64, where core's atomics have no scopes \
                        and can lose their ordering; set `device_atomic_backend` to \"ptx\" or \"cas\", or remove it"
                .into());
        }
        (["ptx"], false) => {
            return Err("the `ptx` backend runs only on nvptx64; move `--cfg device_atomic_backend=\"ptx\"` \
                        to that target's rustflags, or remove it"
                .into());
        }
        _ => {
            return Err(format!(
                "`device_atomic_backend` is {asked:?}; set it once, to \"intrinsic\", \"cas\" or \"ptx\""
            ));
        }
    };
    Ok(Choice { backend, reason })
}
