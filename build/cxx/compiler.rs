//! Compiles the programs in `probes/cxx` with the settings that `cc` would use for a dependent
//! crate.

use super::copy_folder;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A host compiler, or one of the two passes of nvcc or HIP. Each is probed separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Host,
    NvccHost,
    NvccDevice,
    HipHost,
    HipDevice,
}

impl Pass {
    pub const ALL: [Self; 5] =
        [Self::Host, Self::NvccHost, Self::NvccDevice, Self::HipHost, Self::HipDevice];

    pub fn name(self) -> &'static str {
        match self {
            Self::Host => "C++",
            Self::NvccHost => "nvcc, host pass",
            Self::NvccDevice => "nvcc, device pass",
            Self::HipHost => "HIP, host pass",
            Self::HipDevice => "HIP, device pass",
        }
    }

    /// The flags that run this pass on a probe.
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Host | Self::NvccHost | Self::HipHost => &["-c"],
            Self::NvccDevice => &["-ptx", "-DASK_DEVICE"],
            Self::HipDevice => &["-S", "-DASK_DEVICE"],
        }
    }
}

/// Sets `build` up to compile HIP with `HIPCXX`, or with hipcc if that is unset. The probes need
/// none of ROCm's headers or libraries.
fn as_hip(build: &mut cc::Build) -> &mut cc::Build {
    let named = env::var_os("HIPCXX").filter(|name| !name.is_empty());
    build.compiler(named.unwrap_or("hipcc".into())).std("c++14");
    // Without an architecture, hipcc would look for a card. Any will do, as all have the same
    // builtins.
    build.flags(["-xhip", "--offload-arch=gfx90a", "-nogpuinc", "-nogpulib"])
}

pub struct Compiler {
    pass: Pass,
    tool: cc::Tool,
    /// Holds a copy of the probes, and all that the compiler writes.
    folder: PathBuf,
}

impl Compiler {
    pub fn new(pass: Pass, out_dir: &Path) -> Result<Self, String> {
        if crate::rustc::cargo_cfg("target_arch") == ["nvptx64"] {
            return Err("C++ is built for a host, and this target is a GPU".into());
        }
        let folder = out_dir.join("probes").join(format!("{pass:?}"));
        copy_folder(Path::new("probes/cxx"), &folder).map_err(|error| error.to_string())?;

        let mut build = cc::Build::new();
        build.cpp(true).debug(false).opt_level(0).warnings(false).cargo_warnings(false);
        match pass {
            Pass::Host => build.std("c++14"),
            Pass::NvccHost | Pass::NvccDevice => build.cuda(true).flags(["-std=c++14", "-x=cu"]),
            Pass::HipHost => as_hip(&mut build).flag("--cuda-host-only"),
            Pass::HipDevice => {
                as_hip(&mut build).flags(["--cuda-device-only", "--no-gpu-bundle-output"])
            }
        };
        let tool = build.out_dir(&folder).try_get_compiler().map_err(|error| error.to_string())?;
        if tool.path().is_absolute() && tool.path().is_file() {
            println!("cargo::rerun-if-changed={}", tool.path().display());
        }
        Ok(Self { pass, tool, folder })
    }

    pub fn program(&self) -> &Path {
        self.tool.path()
    }

    /// The macros of `identity.cpp`, with the values of those that this compiler defines.
    pub fn identity(&self) -> Result<Vec<(String, Option<String>)>, String> {
        let expanded = self.run("identity", &["-E"])?;
        let code: String = expanded.lines().filter(|line| !line.starts_with('#')).collect();
        let Some((_, shown)) = code.rsplit_once("device_atomic_identity") else {
            return Err(format!("`{} -E` printed no source", self.program().display()));
        };
        let parse = |statement: &str| {
            let (name, value) = statement.split_once('=')?;
            let (name, value) = (name.trim().trim_matches('"'), value.trim());
            Some((name.to_owned(), (value != name).then(|| value.to_owned())))
        };
        Ok(shown.split(';').filter_map(parse).collect())
    }

    pub fn compile(&self, probe: &str, flags: &[&str]) -> Result<(), String> {
        self.run(probe, &[self.pass.flags(), flags].concat()).map(drop)
    }

    /// Returns the compiler's output, or its first error.
    fn run(&self, probe: &str, flags: &[&str]) -> Result<String, String> {
        let program = self.program().display();
        // Bypass any wrapper such as sccache, because its own failures would be mistaken for
        // answers.
        let output = Command::new(self.program())
            .args(self.tool.args())
            .envs(self.tool.get_envs())
            .args(flags)
            .arg(format!("{probe}.cpp"))
            // Relative paths keep temporary files in OUT_DIR, and hide any spaces or accents in
            // that path from nvcc.
            .current_dir(&self.folder)
            .envs(["TMPDIR", "TMP", "TEMP"].map(|variable| (variable, ".")))
            .output()
            .map_err(|error| format!("cannot start `{program}`: {error}"))?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        if output.status.success() {
            return Ok(stdout.into_owned());
        }
        let mut lines = stderr.lines().chain(stdout.lines());
        let complaint = lines.find(|line| line.contains("error") || line.contains("fatal"));
        let complaint =
            complaint.or(stderr.lines().next()).map_or(output.status.to_string(), String::from);
        Err(format!("`{program}` failed: {complaint}"))
    }
}
