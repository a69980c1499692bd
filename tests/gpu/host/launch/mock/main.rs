//! Tests the CUDA executor with no card: its errors, and what it gives to a mock of the driver.
//!
//! A process loads one driver, so each test runs its body in a child process.
#![cfg(target_os = "linux")]

#[allow(dead_code, reason = "most of the cases need a card that runs kernels")]
#[path = "../card.rs"]
mod card;
#[allow(dead_code, reason = "most of the cases need a card that runs kernels")]
#[path = "../cases/mod.rs"]
mod cases;

use cases::{Outcome, assert_refused};
use device_atomic::executor::ErrorKind;
use device_atomic::prelude::*;
use gpu_tests::launch as kernels;
use kernels::types::{Aligned, Rgb};
use kernels::{blocks, names, parameters};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, thread};

const MODE: &str = "MOCK_DRIVER";

/// A folder that has the mock under each name of the driver, and `absent`, in which no name loads.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mock-driver");
    fs::create_dir_all(folder.join("absent")).unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/host/launch/mock/driver.rs");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", source, "-o"]);
    assert!(rustc.arg(folder.join("libcuda.so")).status().unwrap().success());
    fs::copy(folder.join("libcuda.so"), folder.join("libcuda.so.1")).unwrap();
    fs::write(folder.join("absent/libcuda.so.1"), "").unwrap();
    folder
});

/// What the mock saw.
struct Seen {
    calls: Vec<String>,
    /// The file of the last module that was loaded.
    module: PathBuf,
}

/// Runs `body` in a child process whose driver is in this mode. In that process it returns `None`.
fn with_driver(mode: &str, body: impl FnOnce() -> Outcome) -> Option<Seen> {
    if let Ok(ours) = env::var(MODE) {
        if ours == mode {
            body().unwrap();
        }
        return None;
    }
    let test = thread::current().name().unwrap().to_owned();
    let (module, mut child) =
        (FOLDER.join(&test).with_extension("ptx"), Command::new(env::current_exe().unwrap()));
    child
        .args(["--exact", &test, "--quiet", "--include-ignored"])
        .env(MODE, mode)
        .env("MOCK_MODULE", &module);
    child.env("LD_LIBRARY_PATH", FOLDER.join(if mode == "absent" { mode } else { "." }));
    let output = child.output().unwrap();
    let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && log.contains(" 1 passed"), "{mode}: {log}");
    Some(Seen { calls: log.lines().map(String::from).collect(), module })
}

impl Seen {
    /// The shape and the parameters of each launch.
    fn launches(&self) -> Vec<&str> {
        let rest = |call| str::strip_prefix(call, "launch ")?.split_once(' ');
        self.calls.iter().filter_map(|call| rest(call)).map(|(_, rest)| rest.trim_end()).collect()
    }
}

#[test]
fn with_no_driver_or_no_card_the_best_is_the_cpu() {
    for (mode, why) in
        [("absent", "no NVIDIA driver;"), ("stub", "stub"), ("no card", "no CUDA card")]
    {
        with_driver(mode, || {
            assert_refused(Executor::cuda(0), ErrorKind::NoDevice, &[why, "Executor::cpu()"]);
            assert_eq!(Executor::best()?.name(), "CPU");
            Ok(())
        });
    }
}

#[test]
fn the_best_never_hides_a_cards_error() {
    for (mode, why) in [("mismatch", "DRIVER_MISMATCH"), ("busy", "DEVICE_UNAVAILABLE")] {
        with_driver(mode, || {
            assert_refused(Executor::best(), ErrorKind::Device, &[why]);
            Ok(())
        });
    }
}

#[test]
fn a_card_or_driver_that_is_too_old_is_refused() {
    let rows: [(_, _, &[&str]); 3] = [
        ("sm_60", ErrorKind::NoCode, &["nothing`", "Mock (sm_60)", "built for sm_75"]),
        ("old driver", ErrorKind::NoCode, &["update the driver", "version 99 is too new"]),
        ("sm_80", ErrorKind::Shape, &["clusters need sm_90", "sm_80"]),
    ];
    for (mode, kind, words) in rows {
        with_driver(mode, || {
            let shape = Strided(2).cluster([2, 1, 1]);
            assert_refused(parameters::nothing::launch(&Executor::best()?, shape), kind, words);
            Ok(())
        });
    }
}

#[test]
fn bad_input_launches_nothing() {
    let seen = with_driver("works", || {
        let card = Executor::cuda(0)?;
        card::a_kernel_that_differs_on_the_gpu_is_refused(&card)?;
        assert_refused(Executor::cuda(1), ErrorKind::NoDevice, &["card 1", "0 to 0"]);
        assert_refused(card.zeros::<u8>(2 << 20), ErrorKind::OutOfMemory, &["Mock has no room"]);
        // The mock gives each kernel 512 threads and 1 KiB of static shared memory.
        let launched = parameters::nothing::launch(&card, NdRange::covering(513, 513)?);
        assert_refused(launched, ErrorKind::Shape, &["513", "512"]);
        let launched = parameters::nothing::launch(&card, Strided(1).shared_bytes(64 << 10));
        assert_refused(launched, ErrorKind::Shape, &["room for 64512"]);
        parameters::nothing::launch(&card, Strided(0))
    });
    assert!(seen.is_none_or(|seen| seen.launches().is_empty()));
    with_driver("full", || {
        assert_refused(Executor::cuda(0)?.zeros::<u8>(16), ErrorKind::OutOfMemory, &["16 bytes"]);
        Ok(())
    });
}

#[test]
fn buffers_are_copied_and_filled() {
    with_driver("works", || {
        cases::buffers::a_buffer_starts_with_its_values(&Executor::cuda(0)?)?;
        cases::buffers::a_part_is_written_alone(&Executor::cuda(0)?)
    });
}

#[test]
fn each_argument_goes_to_the_parameter_that_the_ptx_declares() {
    let Some(seen) = with_driver("works", || {
        let card = Executor::cuda(0)?;
        let (colour, aligned, out) = (Rgb([6, 7, 8]), Aligned([12, 0, 0, 13]), &mut card.zeros(0)?);
        #[rustfmt::skip]
        parameters::values::launch(
            &card, Strided(1), 1, 2, true, -3, (), 4, colour, 1.0, [9, 10, 11], aligned, 'a', 2.0, out,
        )?;
        let table = [(); 4].map(|()| card.zeros(0).unwrap());
        parameters::join_digits::launch(&card, Strided(1), &table, 10, &mut card.zeros(0)?)
    }) else {
        return;
    };
    let word = |byte: &str| format!("{byte}00000000000000");
    // An empty buffer's address is its alignment.
    let (zero, start) = (word("00"), word("10"));
    let (two, four, twelve, thirteen) = (word("02"), word("04"), word("0c"), word("0d"));
    let (shape, empty) = ("[1, 1, 1, 128, 1, 1, 0]", format!("[{start}] [{zero}]"));
    let values = format!(
        "{shape} [01] [{two}] [01] [fdff] [{four}{zero}] [060708] [0000803f] [09000a000b00] \
         [{twelve}{zero}{zero}{thirteen}] [61000000] [0000000000000040] {empty}"
    );
    let table =
        format!("{shape} {empty} {empty} [{start}{zero}] [{start}{zero}] [0a000000] {empty}");
    assert_eq!(seen.launches(), [values, table]);
}

#[test]
fn strided_fills_the_card_once_and_options_reach_the_driver() {
    let Some(seen) = with_driver("works", || {
        let card = Executor::cuda(0)?;
        assert_eq!(blocks::block_sums::range(&card, Strided(1 << 30))?.grid(), [4 * 3, 1, 1]);
        parameters::nothing::launch(&card, Strided(1 << 30))?;
        parameters::nothing::launch(&card, Strided(1000).shared_bytes(63 << 10))?;
        parameters::nothing::launch(
            &card,
            NdRange::from_grid([4, 2, 1], [5, 6, 7])?.cluster([2, 2, 1]),
        )
    }) else {
        return;
    };
    let clustered = "[4, 2, 1, 5, 6, 7, 0] [4, 0, 2, 2, 1]";
    assert_eq!(
        seen.launches(),
        ["[8, 1, 1, 512, 1, 1, 0]", "[4, 1, 1, 256, 1, 1, 64512]", clustered]
    );
    assert!(seen.calls.contains(&"set 8 64512".into()));
}

#[test]
fn a_module_is_loaded_once_and_nothing_is_freed_before_its_kernel_ends() {
    let Some(seen) = with_driver("works", || {
        let card = Executor::cuda(0)?;
        let mut out = card.zeros(1)?;
        names::first::mark::launch(&card, Strided(1), &mut out)?;
        names::second::mark::launch(&card, Strided(1), &mut out)?;
        names::exported::launch(&card, Strided(1), 3, &mut out)?;
        drop(card);
        Ok(())
    }) else {
        return;
    };
    let words = |call: &String| call.split(' ').map(String::from).collect::<Vec<_>>();
    let calls: Vec<_> = seen.calls.iter().map(words).collect();
    let wanted = ["load", "launch", "wait", "free", "unload", "release"];
    let order = calls.iter().map(|call| &*call[0]).filter(|name| wanted.contains(name));
    let expected = "load launch launch launch wait free wait unload release";
    assert_eq!(order.collect::<Vec<_>>().join(" "), expected);
    let symbols: Vec<_> =
        calls.iter().filter(|call| call[0] == "launch").map(|call| &call[1]).collect();
    assert!(symbols[0].contains("first") && symbols[1].contains("second"), "{symbols:?}");
    assert_eq!(symbols[2], "exported_fill");
}

#[test]
fn a_trap_is_explained_by_the_record_from_then_on() {
    with_driver("traps", || {
        let card = Executor::cuda(0)?;
        let buffer = card.zeros::<u8>(1)?;
        parameters::nothing::launch(&card, Strided(1))?;
        let words = ["thread (9, 1, 0) of block 3", "k.rs:7:5: oops", "until the process ends"];
        assert_refused(card.synchronize(), ErrorKind::Panic, &words);
        assert_refused(buffer.to_vec(), ErrorKind::Panic, &words);
        Ok(())
    });
}

fn loaded_module() -> Option<PathBuf> {
    let load = || parameters::nothing::launch(&Executor::cuda(0)?, Strided(1));
    with_driver("works", load).map(|seen| seen.module)
}

/// The definition of the entry point of `kernel`.
fn entry<'a>(ptx: &'a str, kernel: &str) -> &'a str {
    let is_wanted =
        |code: &&str| code.lines().next().unwrap().contains(&format!("{kernel}5entry("));
    ptx.split(".entry ").find(is_wanted).unwrap().split("\n}").next().unwrap()
}

#[test]
fn the_module_has_bounds_and_no_address_tests_and_formats_nothing() {
    let Some(module) = loaded_module() else { return };
    let ptx = fs::read_to_string(module).unwrap();
    assert!(entry(&ptx, "block_sums").contains(") .reqntid 8, 5, 1"));
    assert!(entry(&ptx, "shape").contains(") .maxntid 96 .minnctapersm 2"));
    for kernel in ["summarize", "weigh", "narrow", "sums", "odd"] {
        let code = entry(&ptx, &format!("{}{kernel}", kernel.len()));
        assert!(code.contains(".global") && !code.contains("isspacep"), "{code}");
    }
    assert!(ptx.contains("panic_bounds_check") && !ptx.contains("Formatter"));

    // The kernels are in five modules, and the program still holds their PTX once.
    let (program, needle) = (
        fs::read(env::current_exe().unwrap()).unwrap(),
        ptx.lines().find(|line| line.starts_with(".target")).unwrap(),
    );
    assert_eq!(String::from_utf8_lossy(&program).matches(needle).count(), 1);
}

#[test]
#[ignore = "needs PTXAS, which `cargo xtask test mock-driver` sets"]
fn the_module_assembles_and_the_panic_handler_needs_few_registers() {
    let Some(module) = loaded_module() else { return };
    let mut ptxas = Command::new(env::var("PTXAS").unwrap());
    ptxas.args(["-arch=sm_90", "--verbose", "-o"]).arg(module.with_extension("cubin")).arg(module);
    let output = ptxas.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains("warning"), "{log}");
    // The kernels of `failures` do little but panic, so they need what the panic handler needs. With
    // 32 registers or fewer, every card can fill a multiprocessor.
    let reports = log.split("Compiling entry function '").skip(1);
    let panicking = reports.filter(|report| report.lines().next().unwrap().contains("8failures"));
    let registers =
        panicking.map(|report| report.split("Used ").nth(1)?.split(' ').next()?.parse().ok());
    assert!(registers.map(Option::<u32>::unwrap).max().unwrap() <= 32, "{log}");
}
