//! A symbol's name in the source.

/// The name of a variable or a function, without its path or types. `symbol` may be mangled.
pub fn source_name(symbol: &str) -> String {
    let Ok(demangled) = rustc_demangle::try_demangle(symbol) else {
        return cxx_name(symbol).unwrap_or(symbol).into();
    };
    let path = format!("{demangled:#}");
    // `#[kernel]` makes the entry point a method of a type that has the kernel's name.
    let path = path.strip_suffix("::entry").unwrap_or(&path).trim_end_matches('>');
    path.rsplit("::").next().unwrap_or(path).into()
}

fn cxx_name(symbol: &str) -> Option<&str> {
    let (mut rest, mut name) = (symbol.strip_prefix("_Z")?, None);
    // A name is followed by types, unless it is a local variable's, which comes last.
    let (has_types, is_nested) = (!rest.starts_with('Z'), rest.starts_with('N'));
    // Each part of a mangled name follows its length.
    while let Some(at) = rest.find(|letter: char| letter.is_ascii_digit()) {
        let digits = rest[at..].trim_start_matches(|letter: char| letter.is_ascii_digit());
        let len = rest[at..rest.len() - digits.len()].parse().unwrap_or(0);
        let Some((part, after)) = digits.split_at_checked(len) else { break };
        (name, rest) = (Some(part).filter(|part| !part.is_empty()).or(name), after);
        let goes_on = rest.starts_with(|letter: char| letter.is_ascii_digit() || letter == 'L');
        if has_types && !(is_nested && goes_on) {
            break;
        }
    }
    name
}

#[test]
fn each_mangling_gives_the_name() {
    for (symbol, name) in [
        ("saxpy", "saxpy"),
        ("_Z9hand_overPiPVi", "hand_over"),
        ("_ZN3cub6detail4scanIiEEvPT_", "scan"),
        ("_ZZ6reducePiE4tile", "tile"),
        ("_ZN5adder5TOTAL17h0123456789abcdefE", "TOTAL"),
        ("_RNvMs4_NtCscH364voTXR7_8examples9histogramNtB5_11count_bytes5entry", "count_bytes"),
    ] {
        assert_eq!(source_name(symbol), name);
    }
}
