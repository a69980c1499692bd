//! Giving every schedule the same standard input.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::fs::File;
use std::io::{self, IsTerminal, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

const PIECE: usize = 1 << 16;

/// How soon a waiting schedule notices input that another one has read.
const RECHECK: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

pub enum Input {
    /// Reading it ahead would steal what is typed for the shell, so only the first schedule has it.
    Terminal,
    /// Such as `/dev/null`.
    Device,
    /// Each schedule reads it from this offset.
    File(u64),
    Pipe(Arc<Recording>),
}

/// What has come through a pipe so far. It is read only as fast as a schedule takes it, so a pipe
/// that never ends, or that is never closed, does no harm.
pub struct Recording {
    source: File,
    bytes: Mutex<Vec<u8>>,
}

impl Input {
    pub fn new() -> io::Result<Self> {
        let mut source = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let kind = source.metadata()?.file_type();
        Ok(if source.is_terminal() {
            Self::Terminal
        } else if kind.is_file() {
            Self::File(source.stream_position()?)
        } else if kind.is_fifo() || kind.is_socket() {
            Self::Pipe(Arc::new(Recording { source, bytes: Mutex::default() }))
        } else {
            Self::Device
        })
    }

    pub fn open(&self, is_first: bool) -> io::Result<Stdio> {
        match self {
            Self::Terminal if !is_first => Ok(Stdio::null()),
            Self::File(offset) if !is_first => {
                let mut file = File::open("/proc/self/fd/0")?;
                file.seek(SeekFrom::Start(*offset))?;
                Ok(file.into())
            }
            Self::Pipe(recording) => {
                let ((reader, writer), recording) = (io::pipe()?, recording.clone());
                thread::spawn(move || recording.feed(writer));
                Ok(reader.into())
            }
            _ => Ok(Stdio::inherit()),
        }
    }
}

impl Recording {
    /// Copies the input to `pipe`, until either is closed.
    fn feed(&self, mut pipe: PipeWriter) -> io::Result<()> {
        let mut sent = 0;
        loop {
            match self.piece(sent)? {
                Some(piece) if piece.is_empty() => return Ok(()),
                Some(piece) => {
                    pipe.write_all(&piece)?;
                    sent += piece.len();
                }
                None => {
                    let input = PollFd::new(&self.source, PollFlags::IN);
                    let mut both = [input, PollFd::new(&pipe, PollFlags::empty())];
                    rustix::io::retry_on_intr(|| poll(&mut both, Some(&RECHECK)))?;
                    if !both[1].revents().is_empty() {
                        return Ok(());
                    }
                }
            }
        }
    }

    /// Some bytes from `offset`: none at the input's end, and `None` if they have yet to come.
    fn piece(&self, offset: usize) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = self.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        if offset == bytes.len() {
            let mut input = [PollFd::new(&self.source, PollFlags::IN)];
            if rustix::io::retry_on_intr(|| poll(&mut input, Some(&Timespec::default())))? == 0 {
                return Ok(None);
            }
            let mut piece = vec![0; PIECE];
            let len = (&self.source).read(&mut piece)?;
            bytes.extend(&piece[..len]);
        }
        Ok(Some(bytes[offset..bytes.len().min(offset + PIECE)].to_vec()))
    }
}
