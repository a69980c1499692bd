//! The changes. Each row describes the whole project, by how it differs from the plain one.
//!
//! A row that tests whether a change is noticed differs from the row before it in that alone.

use Outcome::{Panics, Random, Stops, Value};

type Pairs = &'static [(&'static str, &'static str)];

pub struct Row {
    pub name: &'static str,
    /// The text is added to a TOML file, and replaces any other. `{URL}` is the git dependency's.
    pub files: Pairs,
    pub variables: Pairs,
    pub arguments: &'static [&'static str],
    /// Whether Cargo is started outside the project.
    pub from_elsewhere: bool,
    /// Whether Cargo must ignore `[unstable]`.
    pub needs_stable: bool,
    pub outcome: Outcome,
}

#[derive(Clone, Copy)]
pub enum Outcome {
    Value(u32),
    Random,
    Panics,
    /// The build fails with this in its message.
    Stops(&'static str),
}

const fn row(name: &'static str, outcome: Outcome, files: Pairs) -> Row {
    let (from_elsewhere, needs_stable) = (false, false);
    Row { name, files, variables: &[], arguments: &[], from_elsewhere, needs_stable, outcome }
}

const APPLICATION: &str = "Cargo.toml";
const CONFIG: &str = ".cargo/config.toml";
const INCLUDED: &str = ".cargo/more.toml";
const TERM: &str = "library/src/term.rs";
const SCRIPT: &str = "library/build.rs";

const INCLUDE: &str = "include = ['more.toml']";
const PATCH_A: &str = "patch.'{URL}'.remote.path = 'a'";
const PATCH_B: &str = "patch.'{URL}'.remote.path = 'b'";

const LAYOUT: &str = "{
    struct Args { #[cfg(debug_assertions)] _tag: u32, _len: u32 }
    size_of::<Args>() as u32 + 10 * dep::ASSERTS as u32
}";
const OVERFLOW: &str = "{ fn square(x: u32) -> u32 { x * x } square(1 << 20) }";

/// Every run of this script makes other values. It makes one of them after it calls `build`.
const SEEDS: &str = r#"fn main() {
    use std::{env::var, hash::BuildHasher};
    let seed = || 1 + std::hash::RandomState::new().hash_one(0) % 1_000_000_000;
    println!("cargo::rustc-env=SEED={}", seed());
    if option_env!("GUARD").is_some() && var("TARGET").unwrap().contains("nvptx") {
        println!("cargo::rustc-env=KERNEL_PTX=term.rs");
    } else {
        device_atomic_build::Kernels::new().build();
    }
    std::fs::write(var("OUT_DIR").unwrap() + "/seed", seed().to_string()).unwrap();
}"#;
const USE_SEEDS: &str = r#"include!(concat!(env!("OUT_DIR"), "/seed"))
    + const { match u32::from_str_radix(env!("SEED"), 10) { Ok(seed) => seed, _ => 0 } }"#;

/// This script prints no `rerun-if` line, and sets a cfg by its target.
const COPIES_TABLE: &str = r#"fn main() {
    std::fs::copy("table.txt", std::env::var("OUT_DIR").unwrap() + "/table").unwrap();
    if std::env::var("TARGET").unwrap().contains("nvptx") {
        println!("cargo::rustc-cfg=gpu");
    }
    device_atomic_build::Kernels::new().build();
}"#;
const USE_TABLE: &str = r#"include!(concat!(env!("OUT_DIR"), "/table"))
    + (cfg!(gpu) != cfg!(target_arch = "nvptx64")) as u32"#;

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("the plain project", Value(7000), &[]),

    Row {
        variables: &[("IN_SOURCE", "ab")],
        ..row("a variable that a git dependency's source reads", Value(7002), &[])
    },
    Row {
        variables: &[("IN_SOURCE", "ab"), ("IN_SCRIPT", "c")],
        ..row("a variable that its build script reads", Value(7012), &[])
    },
    row("a variable that Cargo gives to build scripts alone", Value(7000), &[
        (TERM, r#"option_env!("PROFILE").is_some() as u32"#),
    ]),

    row("a feature that needs `std`", Stops("`dep/files`, which needs `dep/std`"), &[
        (APPLICATION, "dependencies.dep = { path = 'other/dep', features = ['files'] }"),
    ]),
    row("a feature that does not build for a GPU", Stops("WITHOUT_FEATURES=dep/os"), &[
        (APPLICATION, "dependencies.dep = { path = 'other/dep', features = ['os'] }"),
    ]),
    Row {
        variables: &[("DEVICE_ATOMIC_WITHOUT_FEATURES", "dep/os")],
        ..row("which is then left out", Value(7000), &[
            (APPLICATION, "dependencies.dep = { path = 'other/dep', features = ['os'] }"),
        ])
    },
    row("the application turns on a dependency's `std`", Value(7000), &[
        (APPLICATION, "dependencies.dep = { path = 'other/dep', features = ['std'] }"),
    ]),
    row("and a feature that the kernel depends on", Value(7100), &[
        (APPLICATION, "dependencies.dep = { path = 'other/dep', features = ['std', 'double'] }"),
    ]),
    row("which it turns off again", Value(7000), &[]),
    row("a feature in the workspace manifest of a path dependency", Value(7100), &[
        ("other/Cargo.toml", "workspace.dependencies.dep.features = ['double']"),
    ]),

    row("a patch in the configuration", Value(8000), &[(CONFIG, PATCH_A)]),
    row("which is edited", Value(9000), &[(CONFIG, PATCH_B)]),
    row("and whose source is edited", Value(9001), &[
        (CONFIG, PATCH_B),
        ("b/src/lib.rs", "#![no_std] pub const VALUE: u32 = 2001;"),
    ]),
    row("a patch in an included file", Value(8000), &[(CONFIG, INCLUDE), (INCLUDED, PATCH_A)]),
    row("which is edited", Value(9000), &[(CONFIG, INCLUDE), (INCLUDED, PATCH_B)]),
    Row { arguments: &["--config", PATCH_A], ..row("a patch in an option", Value(8000), &[]) },
    Row {
        from_elsewhere: true,
        ..row("a patch, with Cargo started elsewhere", Value(9000), &[(APPLICATION, PATCH_B)])
    },
    row("a replacement", Value(8000), &[(APPLICATION, "replace.'{URL}#remote@1.0.0'.path = 'a'")]),

    row("debug assertions", Value(7018), &[(TERM, LAYOUT)]),
    row("which are off for one package", Value(7008), &[
        (TERM, LAYOUT),
        (CONFIG, "profile.dev.package.dep.debug-assertions = false"),
    ]),
    row("overflow checks", Panics, &[(TERM, OVERFLOW)]),
    row("which are off", Value(7000), &[
        (TERM, OVERFLOW),
        (CONFIG, "profile.dev.overflow-checks = false"),
    ]),
    Row {
        needs_stable: true,
        ..row("settings for hosts leave the kernel optimized", Value(7001), &[
            (TERM, "(0..2).sum::<u32>()"),
            (CONFIG, "profile.dev.package.'*'.opt-level = 0"),
            (CONFIG, "unstable.build-std = ['core', 'alloc']"),
        ])
    },

    row("a script that makes random values", Random, &[(SCRIPT, SEEDS), (TERM, USE_SEEDS)]),
    Row {
        variables: &[("GUARD", "1")],
        ..row("and avoids `build` for the GPU", Stops("made the file seed differently"), &[
            (SCRIPT, SEEDS),
            (TERM, USE_SEEDS),
        ])
    },
    row("a script that reads a file", Value(7000), &[(SCRIPT, COPIES_TABLE), (TERM, USE_TABLE)]),
    row("which is edited", Value(7005), &[
        (SCRIPT, COPIES_TABLE),
        (TERM, USE_TABLE),
        ("library/table.txt", "5"),
    ]),
];
