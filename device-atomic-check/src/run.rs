//! One run of the program, under one schedule.

use crate::cuda::{Cache, Process};
use crate::input::Input;
use crate::options::Options;
use crate::program::Program;
use crate::stand_in::StandIn;
use crate::tally::Tally;
use device_atomic_sim::schedule::{Random, Scheduler, Search};
use device_atomic_sim::{FaultKind, Report};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::os::unix::net::UnixListener;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitStatus};
use std::thread;

/// A main thread's usual stack, which the engine is written for.
const STACK_BYTES: usize = 8 << 20;

/// Where the choices of one run come from.
#[derive(Clone, Copy)]
pub enum Choices<'a> {
    /// They are drawn from this seed.
    Sampled(u64),
    Searched(&'a Search),
}

impl Choices<'_> {
    /// Makes schedulers for the launch with this `number`, which all make the same choices.
    pub fn schedulers(self, number: u64) -> Box<dyn Fn() -> Box<dyn Scheduler>> {
        match self {
            Self::Sampled(seed) => Box::new(move || Box::new(Random::new(seed, number))),
            Self::Searched(search) => Box::new(search.launch()),
        }
    }

    /// The seed, or the number of the run in its search.
    fn number(self) -> u64 {
        match self {
            Self::Sampled(seed) => seed,
            Self::Searched(search) => search.runs + 1,
        }
    }
}

/// What all the runs of a check share.
pub struct Runner<'a> {
    options: &'a Options,
    stand_in: StandIn,
    input: Input,
    cache: Cache,
}

pub struct Run {
    pub seed: u64,
    pub tally: Tally,
    /// What the program printed, if that was captured and the run failed.
    pub output: Vec<u8>,
    /// Whether it was seen to write nothing but its output.
    pub is_tidy: bool,
}

impl<'a> Runner<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Report> {
        let stand_in = StandIn::new().map_err(|error| {
            refusal(format!("cannot write the stand-ins for CUDA's libraries: {error}"))
                .help("set `TMPDIR` to a short path, where programs may be written and run")
        })?;
        let input =
            Input::new().map_err(|error| refusal(format!("cannot read the input: {error}")))?;
        Ok(Self { options, stand_in, input, cache: Cache::default() })
    }

    /// Only the first run's output passes through.
    pub fn run(&self, choices: Choices<'_>, is_first: bool) -> Run {
        self.try_run(choices, is_first).unwrap_or_else(|error| {
            let title = format!("cannot run `{}`: {error}", self.options.command[0].display());
            let report = match error.kind() {
                io::ErrorKind::NotFound => refusal(title).help("give its path, as in `./app`"),
                _ => refusal(title),
            };
            let tally = Tally { report: Some(report), ..Tally::default() };
            Run { seed: choices.number(), tally, output: Vec::new(), is_tidy: false }
        })
    }

    fn try_run(&self, choices: Choices<'_>, is_first: bool) -> io::Result<Run> {
        let seed = choices.number();
        let socket = self.stand_in.folder().join(seed.to_string());
        let listener = UnixListener::bind(&socket)?;
        let mut captured = tempfile::tempfile_in(self.stand_in.folder())?;
        let child = {
            let mut command = Command::new(&self.options.command[0]);
            command.args(&self.options.command[1..]).stdin(self.input.open(is_first)?);
            if !is_first {
                command.stdout(captured.try_clone()?).stderr(captured.try_clone()?);
            }
            self.stand_in.apply(&mut command, &socket);
            command.spawn()?
        };
        let (ended, mut tally) = thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                let ended = wait(child);
                // This ends the loop of `serve`.
                rustix::net::shutdown(&listener, rustix::net::Shutdown::Read)?;
                ended
            });
            let tally = self.serve(&listener, choices);
            (waiter.join().expect("waiting does not panic"), tally)
        });
        let _ = fs::remove_file(socket);
        let (status, written) = ended?;

        if tally.report.is_none() && !status.success() {
            tally.report = Some(self.failure(status, &tally, is_first));
        }
        tally.clues.clear();
        let mut output = Vec::new();
        if tally.report.is_some() {
            captured.rewind()?;
            captured.read_to_end(&mut output)?;
        }
        Ok(Run { seed, tally, output, is_tidy: written == Some(captured.metadata()?.len()) })
    }

    /// Serves each process that connects, until all have ended.
    fn serve(&self, listener: &UnixListener, choices: Choices<'_>) -> Tally {
        thread::scope(|scope| {
            let mut servers = Vec::new();
            for stream in listener.incoming() {
                if stream.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::InvalidInput) {
                    break;
                }
                let server = stream.and_then(|stream| {
                    let serve = move || {
                        Process::new(Program::new(stream), self.options, &self.cache, choices)
                            .serve()
                    };
                    thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, serve)
                });
                servers.push(server);
            }
            let mut total = Tally::default();
            for server in servers {
                let failed = |report| Tally { report: Some(report), ..Tally::default() };
                total.append(match server.map(|server| server.join()) {
                    Ok(Ok(tally)) => tally,
                    Ok(Err(_)) => failed(
                        refusal("the checker itself panicked".into())
                            .help("please report this bug"),
                    ),
                    Err(error) => failed(refusal(format!("cannot serve the program: {error}"))),
                });
            }
            total
        })
    }

    /// The report of the program's own failure.
    fn failure(&self, status: ExitStatus, tally: &Tally, is_first: bool) -> Report {
        let title = match status.code() {
            Some(code) => format!("the program failed, with exit code {code}"),
            None => format!("the program was ended by {status}"),
        };
        let mut report = Report::new(FaultKind::Panic, title);
        if let Some(call) = &tally.unfinished_call {
            report = report.note(format!("it ended inside `{call}`; check that call's pointers"));
        } else if status.signal() == Some(signal_hook::consts::SIGSEGV) {
            report = report.note("as with a card, the host cannot use a pointer from `cudaMalloc`");
        }
        if let Some(error) = &tally.last_error {
            report = report.note(format!("the last call to fail was {error}"));
        }
        if tally.launches == 0 {
            report = report.note("it had launched no kernel");
        }
        if !is_first {
            report = report.note(match self.input {
                Input::Terminal => {
                    "it passed an earlier schedule; only the first can read the terminal"
                }
                _ => "it passed an earlier schedule",
            });
        }
        for clues in &tally.clues {
            for (place, label) in clues.labels() {
                report = report.at(place.clone(), label.clone());
            }
            for (level, text) in clues.footers() {
                report = if *level == "help" {
                    report.help(text.clone())
                } else {
                    report.note(text.clone())
                };
            }
        }
        report
    }
}

fn refusal(title: String) -> Report {
    Report::new(FaultKind::Refused, title)
}

/// The child's status, and how many bytes it and its own children wrote, if Linux counts that.
fn wait(mut child: Child) -> io::Result<(ExitStatus, Option<u64>)> {
    // Only root may open this once the child has ended, and it is gone once the child is reaped.
    let counters = File::open(format!("/proc/{}/io", child.id()));
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    rustix::io::retry_on_intr(|| waitid(WaitId::Pid(Pid::from_child(&child)), options))?;
    let counters = counters.and_then(io::read_to_string).unwrap_or_default();
    let written = counters.lines().find_map(|line| line.strip_prefix("wchar: ")?.parse().ok());
    Ok((child.wait()?, written))
}
