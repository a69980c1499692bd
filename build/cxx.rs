//! Asks each C++ compiler about its atomics, and installs the companion header with the answers.
//!
//! Cargo unifies features, so this can run in the build of a crate that has no use for C++. That is
//! why nothing in this module fails the build. `cmake/probe.cmake` asks the same questions for CMake.

#[path = "cxx/compiler.rs"]
mod compiler;
#[path = "cxx/config.rs"]
mod config;

use crate::report::{Answer, Finding};
use compiler::{Compiler, Pass};
use std::path::{Path, PathBuf};
use std::{env, fs, io, thread};

/// A file in `probes/cxx`, and the feature that it tests. If the file compiles, the config defines
/// `DEVICE_ATOMIC_HAS_` followed by the file's name.
struct Question {
    probe: &'static str,
    text: &'static str,
}

const BUILTINS: Question = Question { probe: "builtins", text: "__atomic_* builtins" };
const ORDERS: Question = Question { probe: "orders", text: "__ATOMIC_* definitions" };
const INTERLOCKED: Question = Question { probe: "interlocked", text: "_Interlocked* intrinsics" };
const PTX: Question = Question { probe: "ptx", text: "inline PTX" };
const SCOPED: Question = Question { probe: "scoped", text: "__scoped_atomic_* builtins" };

fn questions(pass: Pass) -> &'static [Question] {
    match pass {
        Pass::Host | Pass::NvccHost | Pass::HipHost => &[BUILTINS, ORDERS, INTERLOCKED],
        Pass::NvccDevice => &[BUILTINS, ORDERS, INTERLOCKED, PTX],
        Pass::HipDevice => &[SCOPED],
    }
}

/// The results of probing one compiler pass.
struct Reply {
    program: PathBuf,
    /// The predefined macros that identify this compiler, each with its value if it is defined.
    identity: Vec<(String, Option<String>)>,
    /// One answer for each of the pass's questions.
    answers: Vec<bool>,
}

/// Each pass, with its reply or the reason why it could not be asked.
type Replies = [(Pass, Result<Reply, String>); Pass::ALL.len()];

/// Probes the compilers. Passes the paths of the header and of each working GPU compiler to
/// dependent crates.
pub fn probe(out_dir: &Path) -> Vec<Finding> {
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-env-changed=HIPCXX");
    find_nvcc();
    let replies: Replies = thread::scope(|scope| {
        let jobs = Pass::ALL.map(|pass| (pass, scope.spawn(move || ask(pass, out_dir))));
        // `cc` panics if CXX carries arguments and nvcc is wanted.
        let refused =
            |_| Err("`cc` refused the settings; move any arguments in CXX to CXXFLAGS".into());
        jobs.map(|(pass, job)| (pass, job.join().unwrap_or_else(refused)))
    });

    let include = out_dir.join("include");
    match install(&replies, &include) {
        Ok(()) => println!("cargo::metadata=include={}", include.display()),
        Err(error) => println!("cargo::warning=cannot write {}: {error}", include.display()),
    }
    if let [_, (_, Ok(nvcc)), (_, Ok(_)), ..] = &replies {
        println!("cargo::metadata=nvcc={}", nvcc.program.display());
    }
    if let [.., (_, Ok(hip)), (_, Ok(_))] = &replies {
        println!("cargo::metadata=hipcxx={}", hip.program.display());
    }
    replies.iter().flat_map(|(pass, reply)| findings(*pass, reply.as_ref().ok())).collect()
}

/// `cc` looks for nvcc in `NVCC` and then in `PATH`. This makes it try `CUDA_PATH` before `PATH`.
fn find_nvcc() {
    println!("cargo::rerun-if-env-changed=CUDA_PATH");
    let set = |name| env::var_os(name).filter(|value| !value.is_empty());
    let Some(toolkit) = set("CUDA_PATH") else { return };
    let nvcc =
        Path::new(&toolkit).join("bin").join("nvcc").with_extension(env::consts::EXE_EXTENSION);
    if set("NVCC").is_none() && nvcc.is_file() {
        // SAFETY: the build script has no other thread yet.
        unsafe { env::set_var("NVCC", nvcc) };
    }
}

fn ask(pass: Pass, out_dir: &Path) -> Result<Reply, String> {
    let compiler = Compiler::new(pass, out_dir)?;
    let identity = compiler.identity()?;
    let compiles = |question: &Question| compiler.compile(question.probe, &[]).is_ok();
    let answers: Vec<_> = questions(pass).iter().map(compiles).collect();
    // The answers can be trusted only if the compiler can both accept and reject code. If they do
    // not show both, compile a control that does.
    if !answers.contains(&true) {
        compiler.compile("control", &[])?;
    }
    if !answers.contains(&false) && compiler.compile("control", &["-DMUST_FAIL"]).is_ok() {
        return Err(format!("`{}` accepts code that is wrong", compiler.program().display()));
    }
    Ok(Reply { program: compiler.program().into(), identity, answers })
}

fn findings(pass: Pass, reply: Option<&Reply>) -> impl Iterator<Item = Finding> {
    questions(pass).iter().enumerate().map(move |(index, question)| Finding {
        compiler: pass.name(),
        question: question.text.into(),
        answer: match reply.map(|reply| reply.answers[index]) {
            Some(true) => Answer::Yes,
            Some(false) => Answer::No,
            None => Answer::Unknown,
        },
    })
}

/// Puts the header and its config in one folder, so that one `-I` finds both.
fn install(replies: &Replies, include: &Path) -> io::Result<()> {
    copy_folder(Path::new("include"), include)?;
    fs::write(include.join("device_atomic_config.hpp"), config::header(replies))
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        // `fs::copy` would keep a source's read-only flag, and the next build could not overwrite
        // the copy.
        if from.is_dir() { copy_folder(&from, &to)? } else { fs::write(to, fs::read(from)?)? }
    }
    Ok(())
}
