//! Why a launch failed, and how the location of a panic gets there.

use super::Thread;
use crate::launch::Item;
use core::any::Any;
use core::fmt;
use core::panic::Location;
use std::boxed::Box;
use std::string::String;
use std::sync::Once;
use std::{io, panic, thread};

/// A file, a line and a column.
pub type Place = (String, u32, u32);

#[derive(Debug)]
pub struct Failure {
    pub cause: Cause,
    /// Whether some threads could not be stopped, such as one that spins on a flag that the failed
    /// thread was to set. They may use the kernel's arguments at any later time, so that memory must
    /// never be used or freed.
    pub still_running: bool,
}

#[derive(Debug)]
pub enum Cause {
    /// The location is `None` if the program has replaced the panic hook since its first launch.
    Panic { item: Item, message: String, location: Option<Place> },
    /// The thread came to a barrier or a warp collective while others were waiting at a different
    /// one, so neither could ever complete.
    Divergent { item: Item, location: &'static Location<'static> },
    /// The OS refused to start a thread.
    NoThreads(io::Error),
}

impl Cause {
    pub fn panic(item: Item, payload: &(dyn Any + Send), location: Option<Place>) -> Self {
        let literal = payload.downcast_ref::<&str>().copied();
        let text = literal.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Self::Panic { item, message: text.unwrap_or("Box<dyn Any>").into(), location }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Panic { item, .. } | Self::Divergent { item, .. } = self {
            write!(f, "thread {:?} of block {:?} ", item.local_id(), item.block_id())?;
        }
        match self {
            Self::Panic { message, location: Some((file, line, column)), .. } => {
                write!(f, "panicked at {file}:{line}:{column}: {message}")
            }
            Self::Panic { message, .. } => write!(f, "panicked: {message}"),
            Self::Divergent { location, .. } => write!(
                f,
                "came to the barrier or warp collective at {location} while other threads were \
                 waiting at a different one; have every thread make the same calls, in the same order"
            ),
            Self::NoThreads(error) => write!(
                f,
                "the OS refused to start another thread ({error}); on a CPU, a block that waits needs \
                 an OS thread for each of its threads, so use smaller blocks or `Strided`"
            ),
        }
    }
}

/// The payload that unwinds the other threads of a launch that has failed.
pub struct Stopped;

/// Only a panic hook learns where a panic happened, so this adds one in front of the program's own.
/// The program's hook still gets every panic outside a kernel, and the first of each launch.
pub fn install_hook() {
    static INSTALL: Once = Once::new();
    // A panicking thread may not change the hook.
    if thread::panicking() {
        return;
    }
    INSTALL.call_once(|| {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !Thread::is_current() || Thread::with(|thread| thread.note_panic(info.location())) {
                previous(info);
            }
        }));
    });
}
