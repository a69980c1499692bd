//! The examples as they ship, host code included, with warps of 32 and of 64 lanes.

use crate::{check_both_widths, grid};
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, FaultKind, Gpu};
use examples::scan::{Quad, scan_tile};

/// Each program has a `run` that takes an executor, and a `serial` that computes the right result.
#[allow(dead_code, reason = "the tests do not call `main`")]
#[path = "../../../examples/src/bin"]
mod programs {
    pub mod components;
    #[path = "group-by.rs"]
    pub mod group_by;
    pub mod histogram;
    #[path = "line-ends.rs"]
    pub mod line_ends;
    pub mod scan;
    #[path = "scatter-add.rs"]
    pub mod scatter_add;
    pub mod search;
    pub mod substrings;
}

const TEXT: &[u8] = b"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\nthe cat sat on the mat\n\n\
    the cat sat on the hat\n\xff\xff\xff\xff\xff\xff\xff\xff\xff\n";

/// Checks that `run` gives the result of `serial`, in the simulator and on the CPU.
#[track_caller]
fn check<I: ?Sized, R: PartialEq + std::fmt::Debug>(
    schedules: u32,
    input: &I,
    run: fn(&Executor, &I) -> anyhow::Result<R>,
    serial: fn(&I) -> R,
) {
    let expected = serial(input);
    check_both_widths(schedules, |gpu| assert_eq!(run(&gpu.executor(), input).unwrap(), expected));
    assert_eq!(run(&Executor::cpu(), input).unwrap(), expected);
}

#[test]
fn histogram() {
    use programs::histogram::{run, serial};
    check(4, TEXT, run, serial);
    check(1, &[][..], run, serial);
}

#[test]
fn components() {
    use programs::components::{Graph, run, serial};
    // Each vertex is joined to those that have the same remainder modulo 3.
    let edges = (0..100).map(|edge| [edge * 7 % 27 + 3, edge * 7 % 27]).collect();
    check(30, &Graph { vertices: 30, edges }, run, serial);
    check(5, &Graph::random(100), run, serial);
}

#[test]
fn search() {
    use programs::search::{Graph, run, serial};
    check(10, &Graph::random(150), run, serial);
    check(1, &Graph::random(1), run, serial);
}

#[test]
fn group_by() {
    use programs::group_by::{Table, run, serial};
    check(10, &Table::random(200, 30), run, serial);
    check(1, &Table::random(0, 1), run, serial);
}

#[test]
fn substrings() {
    use programs::substrings::{run, serial};
    check(30, TEXT, run, serial);
    check(1, &TEXT[..7], run, serial);
}

#[test]
fn scatter_add() {
    use programs::scatter_add::{Updates, run, serial};
    check(10, &Updates::random(150), run, serial);
}

/// The program's first buffer is too small for this text, so it also tests the second attempt.
#[test]
fn line_ends() {
    use programs::line_ends::{run, serial};
    check(20, TEXT, run, serial);
    check(1, &[][..], run, serial);
}

/// Scans in smaller tiles than the program does, so that a small input has many of them.
fn scan_small_tiles<S: Scope>(gpu: &Gpu, tiles: u32, threads: u32) {
    let input = programs::scan::random((2 * tiles * threads - 1) as usize);
    let (mut output, mut board) = (vec![Quad::default(); input.len()], vec![0; 1 + tiles as usize]);
    // SAFETY: the board is zeros, and only this launch uses it and the output. The simulator stops
    // if `S` is too narrow.
    unsafe {
        let board = DeviceAtomic::assume_slice::<S, _>(DeviceAtomic::from_mut_slice(&mut board));
        let output = DeviceCell::from_mut_slice(&mut output);
        gpu.launch(grid(tiles, threads), |item| scan_tile::<2, S>(item, &input, output, board));
    }
    assert_eq!(output, programs::scan::serial(&input));
}

#[test]
fn scan() {
    use programs::scan::{random, run, serial};
    check(1, &random(9000)[..], run, serial);
    check(1, &[][..], run, serial);

    check_both_widths(10, |gpu| scan_small_tiles::<Device>(gpu, 4, 70));
    // With more tiles than lanes, the look-back takes several rounds.
    check_both_widths(10, |gpu| scan_small_tiles::<Device>(gpu, 12, 3));
    let two_at_a_time = Checker::new().resident_blocks(2).schedules(20);
    two_at_a_time.run(|gpu| scan_small_tiles::<Device>(gpu, 9, 3)).unwrap();
}

#[test]
fn a_scan_at_block_scope_is_reported() {
    let fault = Checker::new().run(|gpu| scan_small_tiles::<Block>(gpu, 2, 32)).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::NarrowScope);
}
