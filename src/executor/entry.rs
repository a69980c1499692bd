//! Reading the comments that `#[kernel]` leaves in PTX, and adding the bounds that they ask for.

use crate::abi::{Bounds, Declaration};
use crate::executor::{Error, ErrorKind};
use std::format;
use std::string::String;
use std::vec::Vec;

/// A kernel's comment goes on with its symbol, and then `Declaration::number`'s numbers.
const MARK: &str = "// device-atomic kernel ";

/// A kernel as the GPU's build declared it.
#[derive(Debug)]
pub struct Entry<'a> {
    pub symbol: &'a str,
    /// A constant may differ between the two builds, so these may not be the host's.
    pub bounds: Bounds,
    id: u64,
    layouts: Vec<u64>,
}

fn entries(ptx: &str) -> impl Iterator<Item = Entry<'_>> {
    ptx.lines().filter_map(|line| {
        let mut words = line.trim_start().strip_prefix(MARK)?.split_whitespace();
        let symbol = words.next()?;
        let numbers: Vec<u64> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let (&[id, bounds @ ..], layouts) = numbers.split_first_chunk::<6>()?;
        let [x, y, z, max_threads, min_blocks] = bounds.map(|number| number as u32);
        let bounds = Bounds { block: [x, y, z], max_threads, min_blocks };
        Some(Entry { symbol, bounds, id, layouts: layouts.into() })
    })
}

/// The entry point of `kernel`, once its parameters are known to have the host's layouts.
pub fn find<'a>(ptx: &'a str, kernel: &Declaration) -> Result<Entry<'a>, Error> {
    let mut matching = entries(ptx).filter(|entry| entry.id == kernel.id);
    let entry = match (matching.next(), matching.next()) {
        (Some(entry), None) if entry.layouts.len() == kernel.parameters.len() => entry,
        (Some(_), Some(_)) => {
            let why = "two packages of one name and version declare it; depend on only one of them";
            return Err(Error::new(ErrorKind::NoCode, why));
        }
        _ => {
            let why = "the package's GPU build does not have this function; declare it in the \
                       package's library, and under no `cfg` that a GPU lacks";
            return Err(Error::new(ErrorKind::NoCode, why));
        }
    };
    let mut parameters = kernel.parameters.iter().zip(&entry.layouts);
    if let Some((parameter, _)) = parameters.find(|(ours, theirs)| ours.layout != **theirs) {
        let why = format!(
            "the type of its parameter `{}` has another size or alignment on the GPU; give the type \
             the same fields on every target",
            parameter.name
        );
        return Err(Error::new(ErrorKind::Layout, why));
    }
    Ok(entry)
}

/// `ptx`, with each kernel's bounds as directives on its entry point. Rust has no way to write them.
pub fn with_bounds(ptx: &str) -> String {
    let mut text = String::from(ptx);
    for Entry { symbol, bounds, .. } in entries(ptx).filter(|entry| entry.bounds != Bounds::NONE) {
        let mut directives = match bounds.required_block() {
            Some([x, y, z]) => format!(" .reqntid {x}, {y}, {z}"),
            None => format!(" .maxntid {}", bounds.max_threads),
        };
        if bounds.min_blocks != 0 {
            directives += &format!(" .minnctapersm {}", bounds.min_blocks);
        }
        if let Some(end) = end_of_parameters(&text, symbol) {
            text.insert_str(end, &directives);
        }
    }
    text
}

/// The offset just after the parameters of the entry point's definition, which follows any
/// declaration of it.
fn end_of_parameters(ptx: &str, symbol: &str) -> Option<usize> {
    let header = format!(".entry {symbol}");
    let mut ends = ptx.rmatch_indices(&header).map(|(start, _)| start + header.len());
    let name_end = ends.find(|&end| ptx[end..].trim_start().starts_with('('))?;
    Some(name_end + ptx[name_end..].find(')')? + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::abi::{Copied, Declared};
    use std::string::ToString;

    const fn taking(parameters: &'static [Declared]) -> Declaration {
        Declaration::new(
            "app::k",
            Some("1.0.0"),
            [3, 1],
            7,
            Bounds::NONE.max_threads(64),
            parameters,
        )
    }

    const WORD: Declaration = taking(&[Declared::new::<Copied<u32>>("value")]);

    fn comment(symbol: &str, kernel: &Declaration) -> String {
        let numbers = (0..6 + kernel.parameters.len()).map(|at| format!(" {}", kernel.number(at)));
        format!("{MARK}{symbol}{}\r\n", numbers.collect::<String>())
    }

    #[test]
    fn a_kernel_is_found_by_its_path_version_place_and_text() {
        let others = [
            Declaration::new(
                "app::other::k",
                Some("1.0.0"),
                [3, 1],
                7,
                Bounds::NONE,
                WORD.parameters,
            ),
            Declaration::new("app::k", Some("2.0.0"), [3, 1], 7, Bounds::NONE, WORD.parameters),
            Declaration::new("app::k", Some("1.0.0"), [4, 1], 7, Bounds::NONE, WORD.parameters),
            Declaration::new("app::k", Some("1.0.0"), [3, 1], 8, Bounds::NONE, WORD.parameters),
        ];
        let others: String = others.iter().map(|other| comment("other", other)).collect();
        let ptx = others.clone() + &comment("ours", &WORD);
        let entry = find(&ptx, &WORD).unwrap();
        assert_eq!((entry.symbol, entry.bounds), ("ours", WORD.bounds));
        assert_eq!(find(&others, &WORD).unwrap_err().kind(), ErrorKind::NoCode);
        assert_eq!(find(&ptx.repeat(2), &WORD).unwrap_err().kind(), ErrorKind::NoCode);
    }

    #[test]
    fn another_size_or_alignment_names_the_parameter() {
        const LARGER: Declaration = taking(&[Declared::new::<Copied<[u32; 2]>>("value")]);
        const LESS_ALIGNED: Declaration = taking(&[Declared::new::<Copied<[u8; 4]>>("value")]);
        for on_gpu in [LARGER, LESS_ALIGNED] {
            let error = find(&comment("k", &on_gpu), &WORD).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Layout);
            assert!(error.to_string().contains("`value`"), "{error}");
        }
    }

    #[test]
    fn bounds_go_on_the_definition_of_that_entry_alone() {
        let notes = format!("{MARK}k 1 16 8 1 0 2\n{MARK}k2 2 0 0 0 64 0\n{MARK}k3 3 0 0 0 0 0\n");
        let code = |k: &str, k2: &str| {
            format!(
                ".entry k\n()\n;\n.entry k(){k}\n{{}}\n.entry k2(\n.param .u32 p\n){k2}\n{{}}\n.entry k3(){{}}"
            )
        };
        let bounded = code(" .reqntid 16, 8, 1 .minnctapersm 2", " .maxntid 64");
        assert_eq!(with_bounds(&(notes.clone() + &code("", ""))), notes + &bounded);
    }
}
