//! What cannot be checked gets exit code 2, and one message with the fix.

use crate::build::{USUAL, nvcc, program, source};
use crate::check;
use crate::command::cases;
use std::ffi::OsStr;
use std::path::PathBuf;

#[track_caller]
fn refused(options: &[&str], program: impl AsRef<OsStr>, arguments: &[&str], parts: &[&str]) {
    let checked = check(options, program, arguments).expect(2, parts);
    assert_eq!(checked.stderr.matches("error: ").count(), 1, "{}", checked.stderr);
    assert_eq!(checked.json["verdict"], "unchecked");
}

fn tiny(name: &str, major: u32, flags: &[&str]) -> PathBuf {
    program(name, nvcc(major, flags), &source("tiny.cu"), &[])
}

#[test]
fn a_missing_program_or_one_that_launches_nothing() {
    refused(&[], "./no-such-program", &[], &["cannot run `./no-such-program`"]);
    refused(&[], "true", &[], &["launched no kernel", "--allow-no-launch"]);
    check(&["--allow-no-launch"], "true", &[]).expect(0, &["no kernel was launched"]);
    check(&["--allow-no-launch"], "false", &[]).expect(1, &["exit code 1"]);
}

#[test]
fn bad_options() {
    let cases = [
        ("--schedules=0", "not in 1.."),
        ("--jobs=0", "not in 1.."),
        ("--suppress=hang:a.cu", "choose from data-race"),
        ("--suppress=data-race", "names no file"),
        ("--suppress=data-race:a.cu:x", "not a line's number"),
        ("--suppressions=no-such-file", "No such file"),
    ];
    for (option, message) in cases {
        check(&[option], "true", &[]).expect(2, &[message]);
    }
}

#[test]
#[ignore = "it needs nvcc"]
fn the_static_runtime() {
    for major in [12, 13] {
        let program = tiny(&format!("static-{major}"), major, &[USUAL[2]]);
        refused(&[], program, &[], &["static runtime", "-cudart shared"]);
    }
}

#[test]
#[ignore = "it needs nvcc"]
fn a_binary_with_no_ptx() {
    let program = tiny("cubin", 13, &[USUAL[0], "-gencode=arch=compute_90,code=sm_90"]);
    refused(&[], program, &[], &["no PTX", "-arch=sm_90"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn slow_each_way_to_embed_ptx() {
    for (name, flag) in
        [("lz4", "--compress-mode=speed"), ("plain", "-no-compress"), ("all", "-arch=all-major")]
    {
        check(&[], tiny(name, 13, &[USUAL[0], flag]), &[]).expect(0, &[]);
    }
    refused(&[], tiny("rdc", 13, &[USUAL[0], "-rdc=true"]), &[], &["no PTX", "-rdc=true"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn what_is_unknown_matters_only_when_it_is_reached() {
    check(&[], cases(), &["unreached"]).expect(0, &[]);
    refused(&[], cases(), &["reached"], &["tex"]);
    refused(&[], cases(), &["graph"], &["`cudaGraphCreate`"]);
    refused(&[], cases(), &["idle"], &["launched no kernel"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn a_launch_past_a_limit() {
    refused(&[], cases(), &["wide_block"], &["[2048, 1, 1] threads", "1024"]);
    refused(&[], cases(), &["empty_grid"], &["[0, 1, 1] blocks"]);
    refused(&[], cases(), &["much_shared"], &["cudaFuncSetAttribute"]);
    refused(&[], cases(), &["recurse"], &["stack"]);
    refused(&["--steps=1000"], cases(), &["spin"], &["`--steps "]);
    check(&["--seed=0"], cases(), &["spin"]).expect(0, &[]);
}
