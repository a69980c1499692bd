//! `cargo xtask cross`: other systems, processors and compilers, from x86-64 Debian.

mod build;
pub mod cargo_exe;
pub mod header;
pub mod package;
pub mod releases;
pub mod targets;
pub mod windows;

/// Slow variants of checks that every CI run has a quicker form of.
pub fn thorough() -> anyhow::Result<()> {
    releases::host_suite_on_the_newest()?;
    for package in ["projects", "emitted"] {
        crate::suites::package(package, &["--", "--ignored"])?;
    }
    let sh = crate::shell()?;
    Ok(crate::suites::simulator(&sh).arg("axioms_allow").env("SIM_PROGRAMS", "10000").run()?)
}

/// A file or program from each Debian package that the steps need.
const PACKAGES: &[(&str, &str)] = &[
    ("g++", "g++"),
    ("cmake", "cmake"),
    ("make", "make"),
    ("clang++-19", "clang-19"),
    ("clang-format-19", "clang-format-19"),
    ("clang-cl-19", "clang-tools-19"),
    ("lld-link-19", "lld-19"),
    ("llvm-lib-19", "llvm-19"),
    ("wine", "wine"),
    (windows::UCRT, "wine64"),
    (windows::MINGW, "mingw-w64-x86-64-dev"),
    ("pip3", "python3-pip"),
    ("sccache", "sccache"),
    ("qemu-s390x", "qemu-user"),
    ("aarch64-linux-gnu-gcc", "gcc-aarch64-linux-gnu"),
    ("s390x-linux-gnu-gcc", "gcc-s390x-linux-gnu"),
    ("i686-linux-gnu-gcc", "gcc-i686-linux-gnu"),
    ("/usr/aarch64-linux-gnu/lib/crt1.o", "libc6-dev-arm64-cross"),
    ("/usr/s390x-linux-gnu/lib/crt1.o", "libc6-dev-s390x-cross"),
    ("/usr/i686-linux-gnu/lib/crt1.o", "libc6-dev-i386-cross"),
];

/// The Debian packages that are still to be installed.
pub fn missing_packages() -> Vec<&'static str> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = |file| std::env::split_paths(&path).any(|folder| folder.join(file).exists());
    PACKAGES.iter().filter(|(file, _)| !found(file)).map(|(_, package)| *package).collect()
}
