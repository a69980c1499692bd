//! Compiling the programs in `tests/cuda`.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

/// PTX alone, as assembling it would only take time.
pub const USUAL: [&str; 3] =
    ["-cudart=shared", "-lineinfo", "-gencode=arch=compute_90,code=compute_90"];

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cuda").join(name)
}

/// The programs in a folder of `tests/cuda`.
pub fn sources(folder: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        source(folder).read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn stem(path: &Path) -> &str {
    path.file_stem().and_then(OsStr::to_str).unwrap()
}

fn nvcc_path(major: u32) -> PathBuf {
    env::var_os(format!("NVCC_{major}")).expect("run `cargo xtask step checker`").into()
}

pub fn nvcc(major: u32, flags: &[&str]) -> Command {
    let mut command = Command::new(nvcc_path(major));
    command.args(["-std=c++17", "-w"]).args(flags);
    command
}

/// Clang, with the headers and the libraries of CUDA 12.
pub fn clang() -> Command {
    let prefix = nvcc_path(12).ancestors().nth(2).unwrap().to_owned();
    let target = prefix.join("targets/x86_64-linux");
    // Clang includes this header of cuRAND's, which is not installed, and uses nothing of it.
    fs::write(folder().join("curand_mtgp32_kernel.h"), "").unwrap();
    let mut command = Command::new("clang++-19");
    command.arg("-I").arg(folder());
    command.arg(format!("--cuda-path={}", prefix.display()));
    command.arg("-I").arg(target.join("include")).arg("-L").arg(target.join("lib"));
    command.args(["-std=c++17", "-w", "-O2", "-gline-tables-only", "-lcudart"]);
    command.args(["--cuda-gpu-arch=sm_90", "--cuda-include-ptx=all"]);
    command
}

/// Builds the program `name` from `main`, unless it is newer than that and all of `parts`.
pub fn program(name: &str, mut compiler: Command, main: &Path, parts: &[PathBuf]) -> PathBuf {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let program = folder().join(name);
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
    let own = [main.into(), source("common.cuh"), source("../programs/build.rs")];
    if own.iter().chain(parts).any(|path| modified(path) >= modified(&program)) {
        let output = compiler.arg(main).arg("-o").arg(&program).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    program
}

/// Builds one program from many cases, so that the compiler starts and reads its headers once.
/// Its argument is a case's name. Each of `faults` has a twin, `NAME_fixed`.
pub fn suite(
    name: &str,
    compiler: Command,
    headers: &[&str],
    faults: &[PathBuf],
    sound: &[PathBuf],
) -> PathBuf {
    let mut text: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    text += &format!("#include {:?}\n", source("common.cuh"));
    let mut cases = String::new();
    for (paths, suffix) in [(faults, ""), (faults, "_fixed"), (sound, "")] {
        for path in paths {
            let (case, is_fixed) = (format!("{}{suffix}", stem(path)), !suffix.is_empty());
            text += &format!("namespace {case} {{\nconstexpr bool FIXED = {is_fixed};\n");
            text += &format!("#include {path:?}\n}}\n");
            cases += &format!("{{{case:?}, {case}::run}},\n");
        }
    }
    text += &format!("const Case CASES[] = {{\n{cases}}};\n");
    text += "int main(int argc, char** argv) { return run_case(CASES, argc, argv); }\n";
    let main = folder().join(name).with_extension("cu");
    if !fs::read_to_string(&main).is_ok_and(|old| old == text) {
        fs::write(&main, text).unwrap();
    }
    program(name, compiler, &main, &[faults, sound].concat())
}

fn folder() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("checker");
    fs::create_dir_all(&folder).unwrap();
    folder
}
