//! Reports of panics, in a kernel or in the test.

use super::run::Run;
use super::{Fault, FaultKind};
use core::any::Any;
use core::cell::Cell;
use device_atomic_sim::grid::Slot;
use device_atomic_sim::{Clues, Place, Report};
use std::boxed::Box;
use std::io::{self, Write};
use std::string::String;
use std::sync::Once;
use std::{format, panic, process, thread, thread_local};

/// The payload that unwinds a thread or the test, once a fault has been found.
pub struct Stopped;

struct Panic {
    place: Option<Place>,
    message: String,
}

thread_local! {
    static CAPTURING: Cell<bool> = const { Cell::new(false) };
    static LAST: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// While it lives, this OS thread's panics go into reports and are not printed. Only a panic hook
/// learns where a panic happened, so it installs one, which passes all other panics on.
pub struct PanicCapture {
    was_capturing: bool,
}

impl PanicCapture {
    pub fn new() -> Self {
        static INSTALL: Once = Once::new();
        if !thread::panicking() && cfg!(panic = "unwind") {
            INSTALL.call_once(install_hook);
        }
        LAST.set(None);
        Self { was_capturing: CAPTURING.replace(true) }
    }
}

impl Drop for PanicCapture {
    fn drop(&mut self) {
        CAPTURING.set(self.was_capturing);
    }
}

fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let panic =
            || Panic { place: info.location().map(Place::from), message: text(info.payload()) };
        // A second panic may be one in a destructor, which aborts before any report.
        if !CAPTURING.get() || LAST.replace(Some(panic())).is_some() {
            previous(info);
        }
    }));
}

fn text(payload: &(dyn Any + Send)) -> String {
    let literal = payload.downcast_ref::<&str>().map(|&text| text.into());
    literal.or_else(|| payload.downcast_ref().cloned()).unwrap_or_else(|| "Box<dyn Any>".into())
}

/// `payload` is `None` if the panic has not finished unwinding.
fn panicked(who: &str, payload: Option<&(dyn Any + Send)>) -> Report {
    let message = payload.map(text);
    let seen = LAST.take().filter(|seen| message.as_ref().is_none_or(|text| *text == seen.message));
    let (place, message) = match seen {
        Some(Panic { place, message }) => (place, message),
        None => (None, message.unwrap_or_default()),
    };
    let report = Report::new(FaultKind::Panic, format!("{who} panicked: {message}"));
    place.into_iter().fold(report, |report, place| report.at(place, "the panic is here"))
}

pub fn kernel_panic(
    Run { grid, .. }: &Run,
    slot: Slot,
    payload: Option<&(dyn Any + Send)>,
) -> Report {
    let thread = grid.topology().thread_name(grid.thread(slot));
    Clues::of_thread(grid, slot).explain(panicked(&thread, payload))
}

/// Prints the `fault` that stopped a launch, and ends the process because a thread cannot be unwound.
pub fn abort_unwinding(fault: Option<&Fault>) -> ! {
    let report = fault.map_or_else(String::new, |fault| format!("{fault:?}\n"));
    // The test harness would never get to show what `eprintln!` prints.
    _ = writeln!(
        io::stderr(),
        "{report}error: a destructor in the kernel never ends, so the simulator must abort\n  \
         = help: do not wait in a destructor while `std::thread::panicking()`"
    );
    process::abort()
}

pub fn test_panic(payload: &(dyn Any + Send)) -> Report {
    panicked("the test", Some(payload))
}
