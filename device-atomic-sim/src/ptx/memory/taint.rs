//! Bits whose value is not defined, and where they came from.
//!
//! Correct kernels load such bits and then ignore them, as in a partial tile or a struct's padding.
//! So the load is no fault. The bits are followed through registers and memory, and it is a fault
//! when they decide a branch, an address or a result.

use crate::model::Access;
use crate::report::{Diagnosis, Scene, bits, count};
use crate::{FaultKind, Language, Report};
use core::cell::Cell;
use core::fmt;
use std::rc::Rc;

/// The bits of a value that are not defined.
#[derive(Clone)]
pub struct Taint {
    pub bits: u128,
    pub origin: Rc<Origin>,
    /// Whether they are more than a copy. Padding is only ever copied.
    pub is_computed: bool,
}

impl Taint {
    /// The same origin for other `bits`, if there are any.
    pub fn with_bits(&self, bits: u128) -> Option<Self> {
        (bits != 0).then(|| Self { bits, ..self.clone() })
    }

    /// The taint of a value that is made of two others.
    pub fn union(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let (Some(a), Some(b)) = (&one, &other) else { return one.or(other) };
        let origin = if a.origin.may_be_harmless() { &b.origin } else { &a.origin }.clone();
        Some(Self { bits: a.bits | b.bits, origin, is_computed: a.is_computed || b.is_computed })
    }
}

/// The step that gave a thread bits that are not defined.
pub struct Origin {
    pub scene: Scene,
    pub access: Access,
    pub cause: Cause,
    /// The address in the shadow of what it accessed.
    pub address: u64,
    pub location: Option<Location>,
    /// Set once its bits are known to be harmless, or the user has suppressed their report.
    pub is_excused: Cell<bool>,
}

pub enum Cause {
    /// It read bytes that nothing had written. If they share a word with written ones, they may be padding.
    Unwritten { may_be_padding: bool, is_shared: bool },
    /// It is an atomic read that this write is not ordered before.
    Unordered(Option<Access>),
    /// It read `value`, and races with `write`.
    Race { write: Access, value: u128, diagnosis: Rc<Diagnosis> },
    /// It is a `cp.async` that has not been waited for.
    CopyInFlight,
    /// It is a shuffle from this lane, which took no part.
    AbsentLane(u32),
}

/// Some bytes of a buffer.
#[derive(Clone)]
pub struct Location {
    pub buffer: Rc<str>,
    pub len: usize,
    pub offset: i64,
    pub size: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { buffer, len, offset, size } = self;
        let (index, elements) = (offset.div_euclid(*size as i64), count(len / size, "element"));
        match *size == 1 || offset % *size as i64 != 0 || len % size != 0 {
            true => write!(f, "{size} of the {len} bytes of {buffer}, at byte {offset}"),
            false => {
                write!(f, "index {index} of {buffer}, which has {elements} of {size} bytes")
            }
        }
    }
}

impl Origin {
    /// Whether it is a plain load that races only with an atomic update. That is harmless if the
    /// value only guards or feeds an atomic on the same address.
    pub fn may_guard_atomic(&self) -> bool {
        matches!(self.cause, Cause::Race { write, .. } if write.kind == crate::model::Kind::Update)
    }

    fn may_be_harmless(&self) -> bool {
        self.is_excused.get() || self.may_guard_atomic()
    }

    /// The report of the fault, without the use that makes it one.
    pub fn report(&self) -> Report {
        let Self { scene, access, location, .. } = self;
        let language = scene.language();
        let misuse = |title: &str| {
            scene.label(Report::new(FaultKind::MisusedMemory, title), access, ["this", ""])
        };
        let barrier = language.pick("a barrier", "`__syncthreads()`");
        let report = match &self.cause {
            Cause::Unwritten { is_shared: true, .. } => misuse(
                "shared memory is read before it is written",
            )
            .note("a block's shared memory starts unwritten")
            .help(format!(
                "write it first, and if another thread does that, put {barrier} between them"
            )),
            Cause::Unwritten { .. } => misuse("global memory is read before it is written")
                .note("an allocation starts unwritten")
                .help(match language {
                    Language::Rust => "zero or fill the buffer before the launch",
                    Language::Cuda => "set it before the launch, as with `cudaMemset`",
                }),
            Cause::Unordered(write) => {
                let report = misuse("memory can be read before it is written");
                let label =
                    |report, write| scene.label(report, write, ["does not wait for this", ""]);
                write.iter().fold(report, label).help(format!("put {barrier} between them"))
            }
            Cause::Race { write, value, diagnosis } => {
                let is_first = access.epoch.time < write.epoch.time;
                let [earlier, later] = if is_first { [access, write] } else { [write, access] };
                diagnosis
                    .report(scene, earlier, later)
                    .note(format!("the read found {}", bits(*value)))
            }
            Cause::CopyInFlight => misuse("an asynchronous copy is used before it is waited for")
                .help(format!(
                    "wait for the copy first, and then put {barrier} before other threads read it"
                )),
            Cause::AbsentLane(lane) => {
                let thread = scene.topology.thread_name(access.thread());
                Report::new(
                    FaultKind::MisusedMemory,
                    "a shuffle reads a lane that takes no part in it",
                )
                .at(scene.place(access.site), format!("this shuffle, by {thread}"))
                .note(format!(
                    "lane {lane} has ended, is past the end of the block, or is not in the mask"
                ))
                .help(
                    "have every lane that is read take part, or ignore what comes from the others",
                )
            }
        };
        location.iter().fold(report, |report, location| report.note(format!("it is {location}")))
    }
}
