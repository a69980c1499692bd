//! The library's imports point one way, as `docs/architecture.md` says.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The modules of `src`, lowest first. A module may import only from earlier rows.
const LAYERS: &[&[&str]] = &[
    &["bits", "alignment", "build_info", "padded"],
    &["contract"],
    &["algorithm", "scope", "space"],
    &["platform"],
    &["value", "ordering", "plain"],
    &["cell"],
    &["contended", "number", "sum", "append", "launch"],
    &["handle", "fill", "scatter", "sync"],
    &["abi"],
    &["sim"],
    &["executor"],
    &["kernel"],
    &["prelude"],
];

/// The folders that may import one later module. The simulator and the CPU executor launch kernels,
/// and are also the platforms that those run on, so their platform folders call back into them.
const EXCEPTIONS: &[(&str, &str)] =
    &[("platform/sim/", "sim"), ("platform/host/block.rs", "executor")];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|row| row.contains(&module))
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that `code` takes from the crate's root. `root` is how it is spelled.
fn names_from(root: &str, code: &str) -> Vec<String> {
    let mut names = Vec::new();
    for rest in code.split(root).skip(1) {
        let mut paths = vec![rest];
        if rest.starts_with('{') {
            let mut depth = 0;
            for (at, c) in rest.char_indices() {
                match c {
                    '{' => depth += 1,
                    '}' if depth == 1 => break,
                    '}' => depth -= 1,
                    ',' if depth == 1 => paths.push(&rest[at..]),
                    _ => {}
                }
            }
        }
        paths.retain(|path| !path.trim_start_matches([',', ' ', '\n']).starts_with('}'));
        names.extend(paths.into_iter().filter_map(|path| words(path).next()).map(String::from));
    }
    names
}

/// Every import in `files` that points the wrong way. The keys are paths within `src`.
fn violations(files: &BTreeMap<String, String>) -> BTreeSet<String> {
    // The root re-exports types, so `crate::DeviceAtomic` is an import from `cell`.
    let mut homes = BTreeMap::new();
    for export in files["lib.rs"].split("pub use ").skip(1) {
        let mut path = words(export.split(';').next().unwrap());
        let module = path.next().unwrap();
        homes.extend(path.map(|name| (name, module)));
    }

    let mut found = BTreeSet::new();
    for (path, text) in files.iter().filter(|(path, _)| *path != "lib.rs") {
        let module = words(path).next().unwrap();
        let Some(own) = layer(module) else {
            found.insert(format!("`{module}` needs a place in LAYERS"));
            continue;
        };
        let code: String = text.lines().flat_map(|line| line.split("//").next()).collect();
        let depth = path.trim_end_matches("/mod.rs").split('/').count();
        // An inline module adds a level, so this can also find names that are not at the root.
        let imports = [names_from("crate::", &code), names_from(&"super::".repeat(depth), &code)];
        for name in imports.concat() {
            let from =
                if layer(&name).is_some() { Some(&*name) } else { homes.get(&*name).copied() };
            let Some(from) = from.filter(|&from| from != module) else { continue };
            let excused = EXCEPTIONS.iter().any(|&(at, to)| path.starts_with(at) && from == to);
            if layer(from) >= Some(own) && !excused {
                found.insert(format!("{path} imports from `{from}`"));
            }
        }
    }
    found
}

fn sources() -> BTreeMap<String, String> {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../src");
    let (mut files, mut pending) = (BTreeMap::new(), vec![src.clone()]);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix(&src).unwrap().to_string_lossy().replace('\\', "/");
            files.insert(name, fs::read_to_string(path).unwrap());
        }
    }
    files
}

#[test]
fn imports_point_one_way() {
    assert_eq!(violations(&sources()), BTreeSet::new());
}

#[test]
fn each_way_of_importing_upwards_is_found() {
    for (path, line, from) in [
        ("bits/mod.rs", "pub trait Bits: crate::platform::Width {}", "platform"),
        ("contract/word.rs", "use crate::{bits::{Bits, Op},\n algorithm::merge};", "algorithm"),
        ("cell/view.rs", "use crate::{DeviceAtomicRef, Scope};", "handle"),
        ("value/repr.rs", "use super::super::number::add;", "number"),
        ("platform/host/mod.rs", "use crate::sim::Kernel;", "sim"),
    ] {
        let mut files = sources();
        files.get_mut(path).unwrap().push_str(line);
        assert!(violations(&files).contains(&format!("{path} imports from `{from}`")), "{line}");
    }
}
