//! Pads the statics in PTX to whole, aligned 4-byte words.
//!
//! A GPU updates an 8- or 16-bit atomic through the word that contains it. Without padding, that
//! word would reach past the end of a static such as a `DeviceAtomic<bool>`.

const WORD: usize = 4;

pub fn pad(ptx: &str) -> String {
    ptx.lines().map(|line| padded(line).unwrap_or_else(|| line.into()) + "\n").collect()
}

/// Rewrites a line such as `.visible .global .align 1 .b8 NAME[3] = {1, 2};`. The name of a single
/// value has no length after it. Elements that the list of values leaves out are zero.
fn padded(line: &str) -> Option<String> {
    let (declaration, values) = match line.strip_suffix(';')?.split_once(" = ") {
        Some((declaration, values)) => (declaration, Some(values)),
        None => (line.strip_suffix(';')?, None),
    };
    let (qualifiers, rest) = declaration.split_once(" .align ")?;
    let is_writable = qualifiers.split_whitespace().any(|it| [".global", ".shared"].contains(&it));
    let &[align, kind, variable] = &rest.split(' ').collect::<Vec<_>>()[..] else { return None };
    if !is_writable || qualifiers.contains(".extern") {
        return None;
    }

    let align: usize = align.parse().ok()?;
    let bits: usize = kind.trim_start_matches(|it: char| !it.is_ascii_digit()).parse().ok()?;
    let (name, length) = match variable.split_once('[') {
        Some((name, length)) => (name, length.strip_suffix(']')?.parse().ok()?),
        None => (variable, 1_usize),
    };
    let padded_length = length.next_multiple_of(WORD.div_ceil(bits.div_ceil(8)));
    if align >= WORD && padded_length == length {
        return None;
    }
    let values = values.map(|list| format!(" = {{{}}}", list.trim_matches(['{', '}'])));
    let (align, values) = (align.max(WORD), values.unwrap_or_default());
    Some(format!("{qualifiers} .align {align} {kind} {name}[{padded_length}]{values};"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn narrow_statics_become_whole_words() {
        for (line, padded) in [
            (".global .align 1 .b8 a[1];", ".global .align 4 .b8 a[4];"),
            (".visible .global .align 1 .u8 a = 7;", ".visible .global .align 4 .u8 a[4] = {7};"),
            (".global .align 2 .u16 a[3] = {1, 2};", ".global .align 4 .u16 a[4] = {1, 2};"),
            ("\t.shared .align 8 .b8 a[9];", "\t.shared .align 8 .b8 a[12];"),
        ] {
            assert_eq!(super::pad(line), format!("{padded}\n"));
        }
    }

    #[test]
    fn all_else_is_kept() {
        let ptx = ".global .align 8 .u64 a = generic(b);\n.extern .shared .align 1 .b8 c[];\n\
                   \t.param .align 1 .b8 d[3];\n\t.param .u64 .ptr .global .align 1 e,\n";
        assert_eq!(super::pad(ptx), ptx);
    }
}
