//! Each faulty program is reported, and no twin or sound program is.
//!
//! A faulty program's first line starts with the kind of its report, and the report must show each
//! line that ends with `// here`. With `FIXED` set, it is its own twin. A sound program gets no
//! warning, unless its first line starts with "Warns".

use crate::build::{USUAL, clang, nvcc, source, sources, stem, suite};
use crate::{check, marked};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const HEADERS: &[&str] = &[
    "cooperative_groups.h",
    "cooperative_groups/reduce.h",
    "cuda/atomic",
    "cuda/barrier",
    "cuda/latch",
    "cuda/semaphore",
    "cuda_pipeline.h",
];

/// What is wrong with the check of a faulty program.
fn missed(program: &Path, path: &Path) -> Option<String> {
    // Clang's PTX does not say where a library's function was inlined.
    let knows_lines = !stem(program).ends_with("clang");
    let (text, name) = (fs::read_to_string(path).unwrap(), stem(path));
    let kind = text.trim_start_matches("// ").split(':').next().unwrap();
    let checked = check(&[], program, &[name]);
    let is_right = checked.code == 1
        && checked.json["report"]["kind"] == kind
        && marked(&text, "// here")
            .into_iter()
            .all(|line| !knows_lines || checked.shows(path, line));
    (!is_right).then(|| format!("{name} should be reported as {kind}:\n{}", checked.stderr))
}

/// What is wrong with the check of a program that has no fault.
fn blamed(options: &[&str], program: &Path, name: &str, warns: Option<bool>) -> Option<String> {
    let checked = check(options, program, &[name]);
    let has_warned = checked.json["warnings"][0].is_object();
    let is_right = checked.code == 0 && warns.is_none_or(|warns| warns == has_warned);
    (!is_right).then(|| format!("{name} should pass:\n{}{}", checked.stdout, checked.stderr))
}

#[track_caller]
fn expect_none(errors: impl Iterator<Item = Option<String>>) {
    let errors: Vec<_> = errors.flatten().collect();
    assert!(errors.is_empty(), "{}\n{} cases are wrong", errors.join("\n"), errors.len());
}

/// Checks the small programs, but for those whose text or name has a word of `lacks`.
fn small_programs(name: &str, compiler: Command, lacks: &[&str]) -> PathBuf {
    let compiles = |path: &PathBuf| {
        let text = fs::read_to_string(path).unwrap() + stem(path);
        !lacks.iter().any(|feature| text.contains(feature))
    };
    let [faults, sound] =
        ["faults", "sound"].map(|it| Vec::from_iter(sources(it).into_iter().filter(compiles)));
    assert!(faults.len() >= 40);
    let program = &suite(name, compiler, HEADERS, &faults, &sound);
    let twin = |path: &PathBuf| blamed(&[], program, &format!("{}_fixed", stem(path)), Some(false));
    let sound = sound.iter().map(|path| {
        let warns = fs::read_to_string(path).unwrap().starts_with("// Warns");
        blamed(&[], program, stem(path), Some(warns))
    });
    expect_none(faults.iter().flat_map(|path| [missed(program, path), twin(path)]).chain(sound));
    program.clone()
}

/// A search proves the twins that are small, and never passes a faulty program.
fn search_each(program: &Path) {
    let search = |runs, name: &str| check(&["--exhaustive", "--schedules", runs], program, &[name]);
    for path in sources("faults") {
        assert_ne!(search("30", stem(&path)).code, 0, "{path:?} is proved");
    }
    for name in ["flag_no_acquire", "lock_order", "relaxed_flag", "store_then_load"] {
        search("1000", name).expect(1, &["a fault, in run", "check --exhaustive"]);
        let twin = search("1000", &format!("{name}_fixed")).expect(0, &["proved for this launch"]);
        assert!(twin.json["proved_executions"].as_u64() > Some(0));
    }
    search("5", "semaphores").expect(2, &["over budget", "`--schedules 50`"]);
    search("5", "same_value").expect(2, &["a race is tolerated"]);
}

fn libraries(name: &str, major: u32, headers: &[&str], paths: &[PathBuf], options: &[&str]) {
    let program = suite(name, nvcc(major, &USUAL), headers, &[], paths);
    expect_none(paths.iter().map(|path| blamed(options, &program, stem(path), None)));
}

fn all_libraries(major: u32) {
    let headers = [
        "cub/cub.cuh",
        "thrust/device_vector.h",
        "thrust/reduce.h",
        "thrust/sort.h",
        "thrust/unique.h",
    ];
    libraries(&format!("libraries-{major}"), major, &headers, &sources("libraries"), &[]);
}

#[test]
#[ignore = "it needs nvcc"]
fn each_fault_is_found_and_nothing_else() {
    search_each(&small_programs("small", nvcc(13, &USUAL), &[]));
}

#[test]
#[ignore = "it needs nvcc"]
fn cubs_scan_passes() {
    let scan = [source("libraries/cub_scan.cu")];
    libraries("scan", 13, &["cub/device/device_scan.cuh"], &scan, &["--schedules=8"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn slow_unoptimized_with_cuda_12() {
    // Here `atomicAdd` is a call that returns its result, so the add is never late.
    small_programs("small-debug", nvcc(12, &[USUAL[0], "-G", USUAL[2]]), &["late_add"]);
}

#[test]
#[ignore = "it needs Clang 19"]
fn slow_with_clang() {
    // Clang 19 swaps the mask and the value of `__reduce_add_sync`, which the checker reports.
    let lacks = ["cuda::barrier", "this_cluster", "__managed__", "cg::reduce"];
    small_programs("small-clang", clang(), &lacks);
}

#[test]
#[ignore = "it needs nvcc"]
fn slow_libraries_of_cuda_12() {
    all_libraries(12);
}

#[test]
#[ignore = "it needs nvcc"]
fn slow_libraries_of_cuda_13() {
    all_libraries(13);
}
