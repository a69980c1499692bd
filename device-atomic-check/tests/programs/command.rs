//! The command's options, and what passes through it.

use crate::build::{USUAL, nvcc, program, source};
use crate::{check, check_with, marked};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

/// It is built with CUDA 12 and a stream for each thread, which the other programs are not.
pub fn cases() -> PathBuf {
    let mut compiler = nvcc(12, &USUAL);
    compiler.arg("--default-stream=per-thread");
    program("command", compiler, &source("command.cu"), &[])
}

#[test]
#[ignore = "it needs nvcc"]
fn a_pass_says_how_much_was_tried() {
    let checked = check(&[], cases(), &["threads"]);
    let json =
        checked.expect(0, &["no fault in 100 schedules, with 300 launches of 1 kernel"]).json;
    assert_eq!((&json["verdict"], &json["launches"]), (&"pass".into(), &300.into()));
    check(&["--schedules=3"], cases(), &["launch"]).expect(0, &["in 3 schedules"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn every_schedule_gets_the_input_and_the_output_is_shown_once() {
    let echo = |input| check_with(input, &["--schedules=6"], cases(), &["echo", "17"]);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, "17").unwrap();
    // The pipe stays open.
    let (reader, mut writer) = io::pipe().unwrap();
    writeln!(writer, "17").unwrap();
    for input in [File::open(&file).unwrap().into(), reader.into()] {
        let checked = echo(input).expect(0, &["in 6 schedules"]);
        assert_eq!(checked.stdout, "the host got 17\nthe kernel got 17\n");
        assert_eq!(checked.stderr.matches("a message").count(), 1);
    }
    check(&[], cases(), &["echo", "17"]).expect(1, &["with exit code 1"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn a_later_failure_shows_its_output_and_replays() {
    let first = check(&["--seed=0"], cases(), &["winner", "0"]).code.to_string();
    let arguments = ["winner", &first, "it's; one word"];
    let checked = check(&[], cases(), &arguments).expect(1, &["the program printed:\nblock"]);
    for jobs in ["--jobs=1", "--jobs=8"] {
        assert_eq!(check(&[jobs], cases(), &arguments).json, checked.json);
    }

    let replay = checked.json["report"]["footers"].as_array().unwrap().last().unwrap();
    let replay = replay["text"].as_str().unwrap().split('`').nth(1).unwrap();
    let words = shlex::split(replay).unwrap();
    assert!(words.ends_with(&arguments.map(String::from)));
    let output = Command::new(env!("CARGO_BIN_EXE_device-atomic-check")).args(&words[1..]).output();
    assert_eq!(output.unwrap().status.code(), Some(1));
}

#[test]
#[ignore = "it needs nvcc"]
fn a_program_that_writes_files_runs_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("lock");
    let arguments = ["exclusive", file.to_str().unwrap()];
    check(&["--schedules=6"], cases(), &arguments).expect(0, &[]);
    check(&["--schedules=30", "--jobs=8"], cases(), &arguments).expect(1, &["expected file >= 0"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn a_suppression_covers_one_kind_and_place() {
    let path = source("command.cu");
    let text = fs::read_to_string(&path).unwrap();
    let [first, second] = ["first race", "second race"].map(|mark| marked(&text, mark)[0]);
    let racy = |options: &[&str]| check(options, cases(), &["racy"]);
    for other in ["narrow-scope:command.cu", "data-race:mand.cu"] {
        assert!(racy(&["--suppress", other]).expect(1, &[]).shows(&path, first));
    }
    let one = format!("--suppress=data-race:cuda/command.cu:{first}");
    assert!(racy(&[&one]).expect(1, &[]).shows(&path, second));

    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, "# Known.\n\ndata-race:command.cu:{second}").unwrap();
    racy(&[&one, "--suppressions", file.path().to_str().unwrap()])
        .expect(0, &["2 suppressed reports"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn a_script_cannot_hide_a_fault() {
    let cases = cases();
    let script =
        |text| check(&["--schedules=2"], Path::new("sh"), &["-c", text, cases.to_str().unwrap()]);
    script("$0 launch && $0 launch").expect(0, &["4 launches"]);
    script("$0 launch; $0 racy; true").expect(1, &["data race"]);
}

#[test]
#[ignore = "it needs nvcc"]
fn a_crash_of_the_host_is_a_fault() {
    check(&[], cases(), &["device_pointer"]).expect(1, &["SIGSEGV", "--seed 0"]);
    check(&[], cases(), &["bad_host_pointer"]).expect(1, &["SIGSEGV", "inside `cudaMemcpy`"]);
}
