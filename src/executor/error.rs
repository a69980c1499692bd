//! The one error type of executors, buffers and launches.

use crate::launch::RangeError;
use core::fmt;
use std::boxed::Box;
use std::string::{String, ToString};

/// Why a launch, or a call on an executor or a buffer, failed. Its message names the cause and the fix.
///
/// ```
/// use device_atomic::executor::{ErrorKind, Executor};
///
/// let error = Executor::cpu().zeros::<u64>(usize::MAX).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::OutOfMemory);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    panic: Option<Panic>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no NVIDIA driver, or no such card.
    NoDevice,
    /// The kernel has no code that this card and driver can run.
    NoCode,
    /// A buffer belongs to another executor, or an executor is used where it cannot be.
    WrongExecutor,
    /// The launch's blocks, clusters or shared memory are past a limit.
    Shape,
    /// A buffer has the wrong length, or a range is outside it.
    Length,
    /// A type's size or alignment differs on the device, or a buffer is not aligned or padded.
    Layout,
    /// The device or the host has too little memory left.
    OutOfMemory,
    /// An append buffer refused some values.
    Overflow,
    /// A kernel panicked. [`Error::panic`] says where.
    Panic,
    /// The device failed in another way, or could not finish the kernel.
    Device,
}

/// Where and why a kernel panicked. If several threads did, this is one of the first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Panic {
    /// The message. A GPU formats nothing, and so has one only for a literal, or for a scatter's index.
    pub message: Option<String>,
    /// The source file, or an empty string if that is not known.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The column in that line.
    pub column: u32,
    /// The position of the thread's block in the grid.
    pub block: [u32; 3],
    /// The thread's position in its block.
    pub thread: [u32; 3],
}

impl Error {
    /// An error of a library's own, as from [`Parameter::send`](crate::kernel::Parameter::send).
    ///
    /// ```
    /// # use device_atomic::executor::{Error, ErrorKind};
    /// let error = Error::new(ErrorKind::Length, "the table's size must be a power of two");
    /// assert!(error.to_string().ends_with("two"));
    /// ```
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, message: message.to_string(), panic: None }))
    }

    /// The class of the error.
    ///
    /// ```
    /// # use device_atomic::executor::{ErrorKind, Executor};
    /// let buffer = Executor::cpu().upload(&[1, 2])?;
    /// assert_eq!(buffer.slice(1..3).unwrap_err().kind(), ErrorKind::Length);
    /// # Ok::<(), device_atomic::executor::Error>(())
    /// ```
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The kernel's panic, if that is the cause.
    ///
    /// ```
    /// # use device_atomic::prelude::*;
    /// #[kernel]
    /// fn check(item: Item) {
    ///     assert!(item.index() != 2, "not the third");
    /// }
    ///
    /// let error = check::launch(&Executor::cpu(), NdRange::covering(4, 1)?).unwrap_err();
    /// let panic = error.panic().unwrap();
    /// assert_eq!((panic.message.as_deref(), panic.block), (Some("not the third"), [2, 0, 0]));
    /// # Ok::<(), executor::Error>(())
    /// ```
    pub fn panic(&self) -> Option<&Panic> {
        self.0.panic.as_ref()
    }

    pub(super) fn out_of_memory(place: &str, bytes: impl fmt::Display) -> Self {
        let fix = "drop other buffers, or work on a part of the data at a time";
        Self::new(
            ErrorKind::OutOfMemory,
            format_args!("{place} has no room for {bytes} bytes; {fix}"),
        )
    }

    /// Puts `context` before the message.
    pub(super) fn within(mut self, context: fmt::Arguments<'_>) -> Self {
        self.0.message = std::format!("{context}: {}", self.0.message);
        self
    }

    /// Puts `note` after the message.
    pub(super) fn note(mut self, note: &str) -> Self {
        self.0.message = std::format!("{}\nnote: {note}", self.0.message);
        self
    }
}

impl From<Panic> for Error {
    fn from(panic: Panic) -> Self {
        let mut error = Self::new(ErrorKind::Panic, &panic);
        error.0.panic = Some(panic);
        error
    }
}

impl From<RangeError> for Error {
    fn from(error: RangeError) -> Self {
        Self::new(ErrorKind::Shape, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

/// Shows the message too, as this is what `unwrap` and a failed `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Error {}

impl fmt::Display for Panic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, file, line, column, block, thread } = self;
        write!(f, "thread {} of block {} of a kernel panicked", Id(*thread), Id(*block))?;
        if !file.is_empty() {
            write!(f, " at {file}:{line}:{column}")?;
        }
        match message {
            Some(message) => write!(f, ": {message}"),
            None => f.write_str("; a GPU does not format the message, so run on the CPU to see it"),
        }
    }
}

/// Shows a position as one number, unless it needs more.
struct Id([u32; 3]);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 0, 0] => write!(f, "{x}"),
            [x, y, z] => write!(f, "({x}, {y}, {z})"),
        }
    }
}
