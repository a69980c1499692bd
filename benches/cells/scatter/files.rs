//! Indices from real files.

use benches::cells::stream::hash;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// Where the real data comes from.
#[derive(clap::Args)]
pub struct Files {
    /// The folder or file that supplies the indices of the "byte pairs" row
    #[arg(long, default_value = "/usr/bin")]
    binaries: PathBuf,
    /// The folder or file that supplies the indices of the "hashed words" row
    #[arg(long, default_value = "/usr/include")]
    text: PathBuf,
}

impl Files {
    /// Each pair of adjacent bytes, as a 16-bit index.
    pub fn byte_pairs(&self) -> Vec<u32> {
        let pair = |pair: &[u8]| u16::from_be_bytes([pair[0], pair[1]]).into();
        read(&self.binaries).windows(2).map(pair).collect()
    }

    /// A hash of each run of letters.
    pub fn words(&self) -> Vec<u32> {
        let text = read(&self.text);
        let words = text.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        words.map(|word| word.iter().fold(0, |sum, &byte| hash(sum ^ u32::from(byte)))).collect()
    }
}

/// Up to 64 MiB of the readable files at `root`, in the order of their names.
fn read(root: &Path) -> Vec<u8> {
    const MOST: usize = 1 << 26;
    let mut bytes = Vec::new();
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().flatten();
    for entry in entries.filter(|entry| entry.file_type().is_file()) {
        let room = (MOST - bytes.len()) as u64;
        if room == 0 {
            break;
        }
        _ = File::open(entry.path()).and_then(|file| file.take(room).read_to_end(&mut bytes));
    }
    bytes
}
