//! CUDA's runtime and driver, for one process of the program.
//!
//! Every call finishes before it returns, so all streams run in the order of their calls. The two
//! APIs share their implementation, their objects and most of their error codes.

mod card;
mod copies;
mod errors;
mod launches;
mod memory;
mod modules;
mod streams;

pub use modules::Cache;

use crate::options::Options;
use crate::program::{Call, Program};
use crate::run::Choices;
use crate::tally::Tally;
use device_atomic_sim::ptx::Device;
use device_atomic_sim::{Clues, FaultKind, Report};
use errors::Code;
use std::collections::HashMap;
use std::io;

/// Why a call did not succeed.
enum Stop {
    /// The call returns this error, and the program goes on.
    Error(Code),
    /// The check ends here.
    Report(Box<Report>),
    /// This group of calls has none of that name.
    Unknown,
    /// The process has ended.
    Gone,
}

impl From<Code> for Stop {
    fn from(code: Code) -> Self {
        Self::Error(code)
    }
}

impl From<Report> for Stop {
    fn from(report: Report) -> Self {
        Self::Report(Box::new(report))
    }
}

impl From<io::Error> for Stop {
    fn from(_: io::Error) -> Self {
        Self::Gone
    }
}

type Result<T = ()> = std::result::Result<T, Stop>;

fn refusal(title: impl Into<String>, help: impl Into<String>) -> Stop {
    Report::new(FaultKind::Refused, title.into()).help(help.into()).into()
}

/// What CUDA keeps for each thread of the host.
#[derive(Default)]
struct Thread {
    last_error: Option<Code>,
    /// The words of each `<<<...>>>` that has not been launched yet.
    configurations: Vec<[u64; 6]>,
    contexts: Vec<u64>,
}

/// One process, and its device.
pub struct Process<'a> {
    program: Program,
    options: &'a Options,
    choices: Choices<'a>,
    device: Device,
    memory: memory::Memory,
    modules: modules::Modules<'a>,
    streams: streams::Streams,
    threads: HashMap<u64, Thread>,
    /// The strings that the program has been given, and their addresses.
    strings: HashMap<&'static str, u64>,
    handles: u64,
    clues: Clues,
    tally: Tally,
}

impl<'a> Process<'a> {
    pub fn new(
        program: Program,
        options: &'a Options,
        cache: &'a Cache,
        choices: Choices<'a>,
    ) -> Self {
        Self {
            program,
            options,
            choices,
            device: Device::new(),
            memory: memory::Memory::default(),
            modules: modules::Modules::new(cache),
            streams: streams::Streams::default(),
            threads: HashMap::new(),
            strings: HashMap::new(),
            handles: 0,
            clues: Clues::default(),
            tally: Tally::default(),
        }
    }

    /// Answers calls until the process ends, or ends it at the first report.
    pub fn serve(mut self) -> Tally {
        while let Ok(call) = self.program.next_call() {
            let result = match self.answer(&call) {
                Ok(result) => result,
                Err(Stop::Error(code)) => {
                    if call.runtime != 0 {
                        self.thread(&call).last_error = Some(code);
                    }
                    self.tally.last_error = Some(format!("`{}`: {}", call.name, code.text()));
                    code as u64
                }
                Err(Stop::Report(report)) => return self.stop(*report),
                Err(Stop::Unknown) => return self.stop(unknown(&call.name)),
                Err(Stop::Gone) => {
                    self.tally.unfinished_call = Some(call.name);
                    break;
                }
            };
            if self.program.finish_call(result).is_err() {
                break;
            }
        }
        self.tally.clues.push(self.clues.explain(Report::new(FaultKind::Panic, String::new())));
        self.tally
    }

    fn stop(mut self, report: Report) -> Tally {
        // The report stands even if the process has ended already.
        let _ = self.program.exit(crate::verdict::Verdict::of(&report) as u8);
        Tally { report: Some(report), ..self.tally }
    }

    fn answer(&mut self, call: &Call) -> Result<u64> {
        // A function's versions differ in ways that rarely matter here.
        let name = ["_v2", "_v3", "_v4"].iter().find_map(|suffix| call.name.strip_suffix(suffix));
        let name = name.unwrap_or(&call.name);
        let [a, ..] = call.arguments;
        let result = |code: Option<Code>| Ok(code.map_or(0, |code| code as u64));
        // These return something other than their own status.
        match name {
            "__cudaRegisterFatBinary" => return Ok(self.register_image(a)),
            "__cudaInitModule" => return Ok(1),
            "cudaGetLastError" => return result(self.thread(call).last_error.take()),
            "cudaPeekAtLastError" => return result(self.thread(call).last_error),
            "cudaGetErrorName" => return self.string(errors::describe(a).runtime_name),
            "cudaGetErrorString" => return self.string(errors::describe(a).text),
            _ => {}
        }
        let groups = [
            Self::launch_call,
            Self::copy_call,
            Self::memory_call,
            Self::stream_call,
            Self::module_call,
            Self::card_call,
            Self::error_call,
        ];
        let mut results = groups.iter().map(|group| group(self, name, call));
        let known = results.find(|result| !matches!(result, Err(Stop::Unknown)));
        known.unwrap_or(Err(Stop::Unknown)).map(|()| 0)
    }

    fn thread(&mut self, call: &Call) -> &mut Thread {
        self.threads.entry(call.thread).or_default()
    }

    /// A new opaque handle. Small numbers are taken by CUDA's default streams.
    fn handle(&mut self) -> u64 {
        self.handles += 1;
        16 * self.handles
    }

    /// The address of a copy of `text` in the program.
    fn string(&mut self, text: &'static str) -> Result<u64> {
        if let Some(&address) = self.strings.get(text) {
            return Ok(address);
        }
        let address = self.program.allocate(text.len() as u64 + 1)?.ok_or(Code::OutOfMemory)?;
        self.program.write(address, text.as_bytes())?;
        self.strings.insert(text, address);
        Ok(address)
    }

    /// Writes a call's result through the pointer that the program gave for it.
    fn put(&mut self, address: u64, bytes: &[u8]) -> Result {
        if address == 0 {
            return Err(Code::InvalidValue.into());
        }
        Ok(self.program.write(address, bytes)?)
    }

    fn put_u32(&mut self, address: u64, value: u32) -> Result {
        self.put(address, &value.to_ne_bytes())
    }

    fn put_u64(&mut self, address: u64, value: u64) -> Result {
        self.put(address, &value.to_ne_bytes())
    }

    /// Writes a result that the program may decline with a null pointer.
    fn offer(&mut self, address: u64, bytes: &[u8]) -> Result {
        if address == 0 { Ok(()) } else { self.put(address, bytes) }
    }
}

fn unknown(name: &str) -> Report {
    let refuse = |title: &str| Report::new(FaultKind::Refused, title.to_owned());
    if name == "cuGetExportTable" {
        return refuse("the program is linked to CUDA's static runtime")
            .note("so are cuBLAS and NVIDIA's other closed libraries, which cannot be checked")
            .help(
                "link with `-cudart shared`, which is `CMAKE_CUDA_RUNTIME_LIBRARY=Shared` in CMake",
            );
    }
    refuse(&format!("the checker does not have the call `{name}`"))
        .note("it has no graphs, textures, arrays, virtual memory or sharing between processes")
        .help("check a test that launches the kernels without this call")
}
