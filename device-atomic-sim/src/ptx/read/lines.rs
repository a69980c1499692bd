//! The place in the source that an instruction was compiled from.

use super::Module;
use crate::{Language, Place};
use core::ops::Range;
use rustc_hash::FxHashMap;

/// Parts of the paths of the CUDA toolkit, the system's headers, and this project's own library.
const LIBRARIES: &[&str] = &[
    "/include/cccl/",
    "/include/cooperative_groups",
    "/include/crt/",
    "/include/cub/",
    "/include/cuda/",
    "/include/cuda_",
    "/include/device_atomic",
    "/include/device_functions",
    "/include/sm_",
    "/include/thrust/",
    "/include/vector_",
    "/include/c++/",
    "/lib/clang/",
    "-linux/include/",
    "/usr/include/",
    "/rustc/",
];

/// A file's number, a line and a column.
type Position = [u64; 3];

impl Module {
    /// The line of the PTX that holds the byte at `offset`.
    pub(in crate::ptx) fn line_at(&self, offset: usize) -> u32 {
        self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count() as u32 + 1
    }

    pub(in crate::ptx) fn has_lines(&self) -> bool {
        !self.files.is_empty()
    }

    pub(in crate::ptx) fn language(&self) -> Language {
        let mut lines = self.text.lines().take(8);
        let is_rust = match self.has_lines() {
            true => self.files.values().any(|file| file.ends_with(".rs")),
            // Clang writes the same heading as rustc, but names no Rust symbol.
            false => {
                lines.any(|line| line.contains("LLVM NVPTX"))
                    && ["device_atomic_", "4core"].iter().any(|name| self.text.contains(name))
            }
        };
        if is_rust { Language::Rust } else { Language::Cuda }
    }

    /// The innermost place in the user's own code, given an instruction and the calls that led to it.
    pub(in crate::ptx) fn place(&self, offsets: &[u32]) -> Place {
        let mut places: Vec<_> = offsets.iter().flat_map(|&offset| self.inlined(offset)).collect();
        let is_own = |place: &Place| {
            let path = place.file.replace('\\', "/");
            !LIBRARIES.iter().any(|library| path.contains(library))
        };
        if !places.is_empty() {
            return places.swap_remove(places.iter().position(is_own).unwrap_or(0));
        }
        let offset = offsets.first().copied().unwrap_or(0);
        let file = format!("`{}` in the PTX", self.mnemonic(offset));
        Place { file, line: self.line_at(offset as usize), column: 0 }
    }

    /// The symbol and the body of the function that has the instruction at `offset`.
    pub(in crate::ptx) fn function_at(&self, offset: u32) -> Option<(&str, &Range<usize>)> {
        self.functions.iter().find_map(|function| {
            let body = function.body.as_ref()?;
            body.contains(&(offset as usize)).then_some((&*function.name, body))
        })
    }

    /// The place of the instruction at `offset`, and then of each call that it was inlined through.
    fn inlined(&self, offset: u32) -> Vec<Place> {
        let Some((_, body)) = self.function_at(offset) else { return Vec::new() };
        // `inlined_at` names a position, and the last `.loc` for that one says where it was inlined.
        let (mut chains, mut last) = (FxHashMap::<Position, Vec<Position>>::default(), Vec::new());
        for line in self.text[body.start..offset as usize].lines() {
            let Some(rest) = line.trim_start().strip_prefix(".loc") else { continue };
            let Some(own) = position(rest) else { continue };
            last = vec![own];
            if let Some(caller) = rest.split_once("inlined_at").and_then(|(_, at)| position(at)) {
                last.extend(
                    chains.get(&caller).map_or(&[caller][..], Vec::as_slice).iter().take(64),
                );
            }
            chains.insert(own, last.clone());
        }
        let place = |[file, line, column]: Position| {
            let (file, line, column) = (self.files.get(&file)?.clone(), line as u32, column as u32);
            (line != 0).then_some(Place { file, line, column })
        };
        last.into_iter().filter_map(place).collect()
    }
}

/// A path as `.file` has it, with `\\` for a backslash and three octal digits for other bytes.
pub fn unescape(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let byte;
        (byte, rest) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ref after @ ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, after)
            }
            [b'\\', byte @ b'\\', ref after @ ..] | [byte, ref after @ ..] => (byte, after),
            [] => return String::from_utf8_lossy(&bytes).into(),
        };
        bytes.push(byte);
    }
}

fn position(text: &str) -> Option<Position> {
    let mut numbers = text.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let mut next = || numbers.next()?.parse().ok();
    Some([next()?, next()?, next()?])
}
