//! The GPUs to build for. Another vendor is one more variant of [`Vendor`].

use crate::options::Options;
use anyhow::{Context, Result, ensure};
use std::ops::RangeInclusive;

const NVPTX: &str = "nvptx64-nvidia-cuda";
const AMDGCN: &str = "amdgcn-amd-amdhsa";

/// Whether a target triple is one that kernels are built for.
pub fn is_gpu(target: &str) -> bool {
    [NVPTX, AMDGCN].contains(&target)
}

/// One build of the kernels.
pub struct Architecture {
    /// As `-Ctarget-cpu` takes it.
    pub name: String,
    pub vendor: Vendor,
}

pub enum Vendor {
    Nvidia {
        /// The compute capabilities that can run the build: 90 is 9.0.
        runs_on: Vec<RangeInclusive<u32>>,
        /// 84 is PTX 8.4.
        ptx: Option<u32>,
    },
    /// A build runs on the one GPU that it names. It is compiled only: no test has run one.
    Amd,
}

impl Architecture {
    pub fn parse_all(options: &Options) -> Result<Vec<Self>> {
        ensure!(!options.architectures.is_empty(), "name at least one architecture, such as sm_75");
        ensure!(
            !options.rustflags.iter().any(|flag| flag.contains("target-cpu")),
            "choose GPUs with `architectures` or DEVICE_ATOMIC_ARCHITECTURES, and not in rustflags"
        );
        let ptx = options.ptx_version.as_deref().map(ptx_version).transpose()?;
        let parse = |name: &String| {
            let is_plain = |letter: char| letter.is_ascii_alphanumeric();
            if name.starts_with("gfx") && name.chars().all(is_plain) {
                return Ok(Self { name: name.clone(), vendor: Vendor::Amd });
            }
            let runs_on = capabilities(name).with_context(|| {
                format!(
                    "{name:?} is not a GPU architecture; write sm_75 for compute capability 7.5, \
                     or a name such as gfx942 for AMD"
                )
            })?;
            Ok(Self { name: name.clone(), vendor: Vendor::Nvidia { runs_on, ptx } })
        };
        options.architectures.iter().map(parse).collect()
    }

    pub fn target(&self) -> &'static str {
        match self.vendor {
            Vendor::Nvidia { .. } => NVPTX,
            Vendor::Amd => AMDGCN,
        }
    }

    /// Of the file that holds the kernels.
    pub fn extension(&self) -> &'static str {
        match self.vendor {
            Vendor::Nvidia { .. } => "ptx",
            Vendor::Amd => "elf",
        }
    }

    /// The rustup components that linking needs, each with one of its programs.
    pub fn linkers(&self) -> &'static [(&'static str, &'static str)] {
        match self.vendor {
            Vendor::Nvidia { .. } => {
                &[("llvm-tools", "llc"), ("llvm-bitcode-linker", "llvm-bitcode-linker")]
            }
            Vendor::Amd => &[("llvm-tools", "llvm-as")],
        }
    }

    /// The flags of the last step alone.
    pub fn link_flags(&self) -> &'static [&'static str] {
        match self.vendor {
            // Older compilers default to a linker that is no longer kept.
            Vendor::Nvidia { .. } => &["-Clinker-flavor=llbc"],
            Vendor::Amd => &[],
        }
    }

    /// The flags of every crate of the kernels. device-atomic's probes must see these.
    pub fn flags(&self) -> Vec<String> {
        let mut flags = vec![format!("-Ctarget-cpu={}", self.name)];
        flags.extend(self.feature().map(|name| format!("-Ctarget-feature=+{name}")));
        if let Vendor::Amd = self.vendor {
            // The linker takes device-atomic's bitcode, and makes the kernels' descriptors late.
            flags.extend(
                ["-Clinker-plugin-lto", "-Clink-arg=--undefined-version"].map(String::from),
            );
        }
        flags
    }

    /// The target feature that sets the PTX version.
    pub fn feature(&self) -> Option<String> {
        match self.vendor {
            Vendor::Nvidia { ptx, .. } => ptx.map(|version| format!("ptx{version}")),
            Vendor::Amd => None,
        }
    }
}

/// PTX runs on all later GPUs. With the suffix `f` it keeps to its family, and with `a` to one GPU.
fn capabilities(name: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let rest = name.strip_prefix("sm_")?;
    let suffix = rest.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let sm = u32::from(rest.strip_suffix(suffix)?.parse::<u16>().ok()?);
    match (sm, suffix) {
        // From sm_75 on, a warp's lanes share some registers. In PTX for sm_6x, ptxas may then give one
        // of those two uses in the arms of a divergent branch.
        (..70, "") => Some(vec![sm..=74]),
        (_, "") => Some(vec![sm..=u32::MAX]),
        // CUDA 13 renamed sm_101 to sm_110. That GPU is not in the family of sm_100.
        (100, "f") => Some(vec![100..=100, 102..=109]),
        (101, "f") => Some(vec![101..=101, 110..=110]),
        (_, "f") => Some(vec![sm..=sm / 10 * 10 + 9]),
        (_, "a") => Some(vec![sm..=sm]),
        _ => None,
    }
}

fn ptx_version(text: &str) -> Result<u32> {
    let parse = || {
        let (major, minor) = text.split_once('.').filter(|(_, minor)| minor.len() == 1)?;
        Some(u32::from(major.parse::<u8>().ok()?) * 10 + minor.parse::<u32>().ok()?)
    };
    parse().with_context(|| format!("{text:?} is not a PTX version; write one such as 8.4"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suffix_narrows_the_gpus() {
        for (name, expected) in [
            ("sm_101", &[101, 103, 110, 120, 121][..]),
            ("sm_60", &[70]),
            ("sm_100f", &[100, 103]),
            ("sm_101f", &[101, 110]),
            ("sm_120f", &[120, 121]),
            ("sm_90a", &[90]),
        ] {
            let (ranges, mut gpus) =
                (capabilities(name).unwrap(), vec![70, 75, 90, 100, 101, 103, 110, 120, 121]);
            gpus.retain(|gpu| ranges.iter().any(|range| range.contains(gpu)));
            assert_eq!(gpus, expected, "{name}");
        }
        for name in ["75", "sm_", "sm_90b", "sm_+75", "sm_75/..", "sm_99999999999"] {
            assert_eq!(capabilities(name), None, "{name}");
        }
    }

    #[test]
    fn a_ptx_version_has_a_point() {
        assert_eq!(ptx_version("8.4").ok(), Some(84));
        assert!(["84", "8.40", "8.", "x.y"].iter().all(|text| ptx_version(text).is_err()));
    }
}
