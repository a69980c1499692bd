//! The connection to one process of the program. `stand-in/forward.c` is the other end.

use std::io::{self, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

const ARGUMENTS: usize = 16;

/// One call of a CUDA function.
pub struct Call {
    pub name: String,
    /// The runtime's major version, or 0 for the driver.
    pub runtime: u64,
    pub process: u64,
    pub thread: u64,
    /// As they were passed. The upper half of a 32-bit argument is arbitrary.
    pub arguments: [u64; ARGUMENTS],
}

enum Request {
    Return,
    Read,
    Write,
    Merge,
    Length,
    Allocate,
    Release,
    Print,
    Call,
    LookUp,
    Exit,
}

/// A process. It does what is asked of it while it waits for a call to return.
pub struct Program(BufReader<UnixStream>);

impl Program {
    pub fn new(stream: UnixStream) -> Self {
        Self(BufReader::new(stream))
    }

    /// Waits for the next call. It fails once the process has ended.
    pub fn next_call(&mut self) -> io::Result<Call> {
        let [runtime, process, thread, len] = self.receive_words()?;
        let arguments = self.receive_words()?;
        let name = String::from_utf8_lossy(&self.receive(len)?).into_owned();
        Ok(Call { name, runtime, process, thread, arguments })
    }

    pub fn finish_call(&mut self, result: u64) -> io::Result<()> {
        self.send(Request::Return, &[result], &[])
    }

    pub fn read(&mut self, address: u64, len: u64) -> io::Result<Vec<u8>> {
        self.send(Request::Read, &[address, len], &[])?;
        self.receive(len)
    }

    pub fn read_u64s<const N: usize>(&mut self, address: u64) -> io::Result<[u64; N]> {
        self.send(Request::Read, &[address, 8 * N as u64], &[])?;
        self.receive_words()
    }

    /// The bytes of a C string, without its zero.
    pub fn read_c_string(&mut self, address: u64) -> io::Result<Vec<u8>> {
        let len = self.ask(Request::Length, &[address], &[])?;
        self.read(address, len)
    }

    pub fn read_name(&mut self, address: u64) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.read_c_string(address)?).into_owned())
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.ask(Request::Write, &[address, bytes.len() as u64], bytes).map(drop)
    }

    /// Writes only the bytes of `new` that differ from those of `old`.
    pub fn write_changes(&mut self, address: u64, old: &[u8], new: &[u8]) -> io::Result<()> {
        self.ask(Request::Merge, &[address, new.len() as u64], &[old, new].concat()).map(drop)
    }

    /// Zeroed pages, if there is room for them.
    pub fn allocate(&mut self, len: u64) -> io::Result<Option<u64>> {
        Ok(Some(self.ask(Request::Allocate, &[len], &[])?).filter(|&address| address != 0))
    }

    pub fn release(&mut self, address: u64, len: u64) -> io::Result<()> {
        self.send(Request::Release, &[address, len], &[])
    }

    /// Writes to the process's `stdout`.
    pub fn print(&mut self, text: &[u8]) -> io::Result<()> {
        self.send(Request::Print, &[text.len() as u64], text)
    }

    pub fn call(&mut self, function: u64, [a, b, c]: [u64; 3]) -> io::Result<u64> {
        self.ask(Request::Call, &[function, a, b, c], &[])
    }

    /// The address of an exported function, or 0.
    pub fn look_up(&mut self, name: &str) -> io::Result<u64> {
        self.ask(Request::LookUp, &[name.len() as u64], name.as_bytes())
    }

    pub fn exit(&mut self, code: u8) -> io::Result<()> {
        self.send(Request::Exit, &[code.into()], &[])
    }

    fn ask(&mut self, request: Request, operands: &[u64], bytes: &[u8]) -> io::Result<u64> {
        self.send(request, operands, bytes)?;
        self.receive_words().map(|[answer]| answer)
    }

    fn send(&mut self, request: Request, operands: &[u64], bytes: &[u8]) -> io::Result<()> {
        let mut words = [request as u64, 0, 0, 0, 0];
        words[1..=operands.len()].copy_from_slice(operands);
        self.0.get_mut().write_all(words.map(u64::to_ne_bytes).as_flattened())?;
        self.0.get_mut().write_all(bytes)
    }

    /// The length comes from the program, so memory is taken only as the bytes arrive.
    fn receive(&mut self, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let received = self.0.by_ref().take(len).read_to_end(&mut bytes)?;
        if received as u64 == len { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }

    fn receive_words<const N: usize>(&mut self) -> io::Result<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.0.read_exact(words.as_flattened_mut())?;
        Ok(words.map(u64::from_ne_bytes))
    }
}
