//! Probes which atomics the compiler has builtins for on a host.

use crate::report::Facts;
use crate::rustc::{Rustc, cargo_cfg};
use rustc_version::Version;

const WIDTHS: [&str; 5] = ["8", "16", "32", "64", "ptr"];

/// Each builtin's cfg in the probe, and its name in reports. A target that has one also has those
/// before it.
const BUILTINS: [(&str, &str); 3] =
    [("load", "load and store"), ("exchange", "compare-exchange"), ("arithmetic", "arithmetic")];

pub fn probe(rustc: &Rustc) -> Facts {
    let asked = rustc.can_be_asked();
    let (counts, pointer_arithmetic) = if asked {
        (ask(rustc), rustc.accepts("pointer_arithmetic", &[]))
    } else {
        let counts = WIDTHS.map(look_up);
        (counts, counts[4] == BUILTINS.len() && rustc.version.semver >= Version::new(1, 91, 0))
    };

    let mut facts = Facts::new(asked);
    for (rank, (cfg, name)) in BUILTINS.into_iter().enumerate() {
        for found in [true, false] {
            let widths =
                WIDTHS.into_iter().zip(counts).filter(|&(_, count)| (count > rank) == found);
            let widths: Vec<_> = widths.map(|(width, _)| width).collect();
            if !found {
                facts.cfgs.extend(
                    widths.iter().map(|width| format!("device_atomic_no_{cfg}=\"{width}\"")),
                );
            }
            if !widths.is_empty() {
                facts.record(&format!("builtin {name} ({})", widths.join(", ")), Some(found));
            }
        }
    }
    facts.record_or_lack(
        "builtin pointer arithmetic",
        Some(pointer_arithmetic),
        "pointer_arithmetic",
    );
    facts
}

/// Whether the target has the standard library. The default feature `std` is ignored if not.
pub fn has_std(rustc: &Rustc, facts: &mut Facts) -> bool {
    let found = if facts.asked {
        rustc.accepts("std", &[])
    } else {
        cargo_cfg("target_family").iter().any(|family| family == "unix" || family == "windows")
    };
    facts.record("the standard library", Some(found));
    found
}

/// How many of the [`BUILTINS`] each width has.
fn ask(rustc: &Rustc) -> [usize; 5] {
    let has = |widths: &[&str], count: usize| {
        let cfgs =
            |width| BUILTINS[..count].iter().map(move |(cfg, _)| format!("{cfg}=\"{width}\""));
        rustc.accepts("atomics", &widths.iter().flat_map(cfgs).collect::<Vec<_>>())
    };
    // Most hosts have them all, and one compilation shows it.
    if has(&WIDTHS, BUILTINS.len()) {
        return [BUILTINS.len(); 5];
    }
    WIDTHS.map(|width| (1..=BUILTINS.len()).rev().find(|&count| has(&[width], count)).unwrap_or(0))
}

/// Like [`ask`] for one width, but answers from Cargo's cfgs.
fn look_up(width: &str) -> usize {
    let listed = |cfg| cargo_cfg(cfg).iter().any(|listed| listed == width);
    if listed("target_has_atomic") {
        BUILTINS.len()
    } else {
        listed("target_has_atomic_load_store").into()
    }
}
