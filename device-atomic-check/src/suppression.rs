//! Ignoring a known report, by its kind and place.

use crate::verdict::kind_name;
use device_atomic_sim::{FaultKind, Report};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{fmt, fs};

/// A launch can go on only after these.
const KINDS: [FaultKind; 3] =
    [FaultKind::DataRace, FaultKind::NarrowScope, FaultKind::MisusedMemory];

#[derive(Clone)]
pub struct Suppression {
    kind: FaultKind,
    /// The last components of a path.
    file: PathBuf,
    line: Option<u32>,
}

impl Suppression {
    /// Whether `report` is of this kind, and shows this place.
    pub fn covers(&self, report: &Report) -> bool {
        report.kind() == self.kind
            && report.labels().iter().any(|(place, _)| {
                Path::new(&*place.file).ends_with(&self.file)
                    && self.line.is_none_or(|line| line == place.line)
            })
    }
}

impl FromStr for Suppression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, place) = text.split_once(':').unwrap_or((text, ""));
        let kind = KINDS.into_iter().find(|&known| kind_name(known) == kind).ok_or_else(|| {
            format!(
                "`{kind}` cannot be suppressed; choose from {}",
                KINDS.map(kind_name).join(", ")
            )
        })?;
        let (file, line) = match place.rsplit_once(':') {
            Some((file, line)) => {
                (file, Some(line.parse().map_err(|_| format!("`{line}` is not a line's number"))?))
            }
            None => (place, None),
        };
        let file = file.trim_start_matches("./");
        if file.is_empty() {
            return Err("it names no file; write `KIND:FILE` or `KIND:FILE:LINE`".into());
        }
        Ok(Self { kind, file: file.into(), line })
    }
}

impl fmt::Display for Suppression {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", kind_name(self.kind), self.file.display())?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

/// A file of suppressions.
#[derive(Clone)]
pub struct List {
    pub path: String,
    pub entries: Vec<Suppression>,
}

/// Reads one. A line that starts with `#` is a comment.
pub fn read(path: &str) -> Result<List, String> {
    let bytes = fs::read(path).map_err(|error| error.to_string())?;
    let text = str::from_utf8(&bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or("it is not UTF-8 text; save it in that encoding")?;
    // Some editors start a file with a byte order mark.
    let text = text.trim_start_matches('\u{feff}');
    let entries = (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .map(|(number, line)| line.parse().map_err(|why| format!("line {number}: {why}")));
    Ok(List { path: path.into(), entries: entries.collect::<Result<_, _>>()? })
}

#[test]
fn a_file_is_read_as_editors_save_it() {
    let read = |bytes: &[u8]| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        read(file.path().to_str().unwrap()).map(|list| list.entries[0].to_string())
    };
    let line = "data-race:a.cu:4";
    assert_eq!(read(format!("\u{feff}{line} \r\n\r\n").as_bytes()).unwrap(), line);
    let utf_16 = Vec::from_iter(line.encode_utf16().flat_map(u16::to_le_bytes));
    assert!(read(&utf_16).unwrap_err().contains("not UTF-8"));
}
