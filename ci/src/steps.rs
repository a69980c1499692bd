//! The steps of `lint`, `test`, `cross` and `ci`.

use crate::cross::{cargo_exe, header, package, releases, targets, windows};
use crate::need::Need::{CrossTools, Cuda, DeviceRust, Linux, NvccHost, Program};
use crate::program::PROGRAMS;
use crate::runner::Step;
use crate::{checker, lint, shell, standalone, suites};

/// `cargo xtask lint`
pub fn lint() -> Vec<Step> {
    let steps = [
        Step::new("format", &[], lint::format),
        Step::new("standalone", &[], standalone::format),
        Step::new("host", &[], lint::host),
        Step::new("device", &[DeviceRust], lint::device),
        Step::new("amd", &[DeviceRust], lint::amd),
    ];
    steps.map(|step| step.in_lane("lint")).into()
}

/// `cargo xtask test`
pub fn test() -> Vec<Step> {
    let mut steps = vec![
        Step::new("host", &[], suites::host),
        Step::new("host-cas", &[], suites::host_on_cas),
        Step::new("one-core", &[Linux, Program("taskset")], suites::host_on_one_core),
        Step::new("loom", &[], || Ok(suites::with_loom(&shell()?, "test").run()?)),
        Step::new("tsan", &[Linux, DeviceRust], suites::thread_sanitizer),
        Step::new("sim", &[], || Ok(suites::simulator(&shell()?).run()?)),
        Step::new("compiled", &[DeviceRust], suites::compiled),
        Step::new("engine", &[], || suites::package("device-atomic-sim", &["--all-features"])),
        Step::new("xtask", &[], || suites::package("xtask", &[])),
        // The longest step. As a lane, it starts early.
        Step::new("emitted", &[DeviceRust, Cuda], || {
            suites::package("emitted", &["--", "--skip=amd::"])
        })
        .in_lane("emitted"),
        Step::new("compile-fail", &[DeviceRust], || suites::compile_fail("wip")),
        Step::new("contract", &[DeviceRust], || suites::package("contract", &["--lib"])),
        Step::new("projects", &[DeviceRust, Cuda, Program("git")], suites::projects),
    ];
    let programs = PROGRAMS.iter().map(|row| Step::new(row.name, row.needs(), || row.test()));
    steps.extend(programs.map(|step| step.in_group("programs").in_lane("programs")));
    // It shares the build of `kernel-tests`.
    let mock = Step::new("mock-driver", &[Linux, DeviceRust, Cuda], suites::mock_driver);
    steps.push(mock.in_lane("programs"));
    // These share the build of the examples.
    let slow = Step::new("checker-slow", &[CrossTools, DeviceRust, Cuda], checker::slow);
    let quick = Step::new("checker", &[Linux, DeviceRust, Cuda, NvccHost], checker::quick);
    steps.extend([quick, slow.on_request()].map(|step| step.in_lane("programs")));
    steps
}

/// `cargo xtask cross`
pub fn cross() -> Vec<Step> {
    vec![
        Step::new("probes", &[CrossTools], || suites::package("projects", &["--test=probes"])),
        Step::new("amd", &[CrossTools, DeviceRust], || suites::package("emitted", &["amd::"])),
        Step::new("header", &[CrossTools], header::under_each_compiler).in_lane("cross"),
        Step::new("cmake", &[CrossTools, Cuda], package::cmake),
        Step::new("sycl", &[Linux, Program("micromamba")], package::sycl).on_request(),
        Step::new("wine", &[CrossTools], windows::host_suite).in_lane("cross"),
        Step::new("wine-guide", &[CrossTools], windows::guide).in_lane("cross"),
        Step::new("cargo-exe", &[CrossTools], cargo_exe::library),
        Step::new("cargo-exe-user", &[CrossTools], cargo_exe::demo_and_kernels).on_request(),
        Step::new("qemu", &[CrossTools], targets::under_qemu).in_lane("cross"),
        Step::new("small", &[DeviceRust], targets::small_processors).in_lane("cross"),
        Step::new("desktops", &[DeviceRust], targets::desktops).in_lane("cross"),
        Step::new("msrv", &[DeviceRust], releases::oldest),
        Step::new("lower-bounds", &[DeviceRust], releases::oldest_dependencies),
        Step::new("newest", &[Program("micromamba")], releases::newest),
        Step::new("thorough", &[CrossTools, DeviceRust, Cuda], crate::cross::thorough).on_request(),
        Step::new("clang-format", &[CrossTools], header::format),
        Step::new("workflow", &[Program("micromamba")], lint::workflow),
    ]
}

/// `cargo xtask ci`
pub fn ci() -> Vec<Step> {
    let groups = [("lint", lint()), ("test", test()), ("cross", cross())].into_iter();
    groups.flat_map(|(group, steps)| steps.into_iter().map(|step| step.in_group(group))).collect()
}
