//! The C++ header as its users get it: through CMake as the manual says, and under SYCL.

use crate::cache::{cached, micromamba};
use crate::cuda::Cuda;
use crate::manual::block;
use crate::{capture, checker, root, shell};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use xshell::cmd;

const FIND: &str = "find_package(device_atomic 0.2 REQUIRED)";

/// Each way to get the target, in place of the manual's [`FIND`].
const ROUTES: [&str; 3] = [
    FIND,
    r#"add_subdirectory("../a copy" copy)"#,
    r#"include(FetchContent)
    FetchContent_Declare(device_atomic URL "${CMAKE_SOURCE_DIR}/../source.tar")
    FetchContent_MakeAvailable(device_atomic)"#,
];

/// Added to the manual's project: a host program, and the kernel under the checker.
const TESTS: &str = "
    add_executable(threads threads.cpp)
    target_link_libraries(threads PRIVATE device_atomic::device_atomic -pthread)
    enable_testing()
    add_test(NAME threads COMMAND threads)
    add_test(NAME app COMMAND device-atomic-check $<TARGET_FILE:app>)";

/// Added to the manual's kernel, to show that both of nvcc's passes were probed.
const PROBED: &str = "#ifndef DEVICE_ATOMIC_PROBED\n#error this pass was not probed\n#endif\n";

/// Builds the manual's project by all three routes, outside the checkout and with no Rust on the
/// path. CTest runs its kernel under the checker.
pub fn cmake() -> Result<()> {
    let (sh, cuda) = (shell()?, Cuda::v13()?);
    let scratch = sh.create_temp_dir()?;
    let tools = sh.create_dir(scratch.path().join("tools"))?;
    sh.copy_file(checker::build()?, &tools)?;
    sh.set_var("PATH", std::env::join_paths([tools, "/usr/bin".into(), "/bin".into()])?);
    sh.set_var("CUDACXX", cuda.tool("nvcc"));
    let archive = scratch.path().join("source.tar");
    let files = ["CMakeLists.txt", "cmake", "include", "probes", "LICENSE-APACHE", "LICENSE-MIT"];
    capture(cmd!(sh, "tar -cf {archive} {files...}"))?;
    sh.change_dir(scratch.path());
    let copy = sh.create_dir("a copy")?;
    capture(cmd!(sh, "tar -xf {archive} -C {copy}"))?;
    capture(cmd!(sh, "cmake -Werror=dev -S {copy} -B package"))?;
    capture(cmd!(sh, "cmake --install package --prefix installed"))?;
    let prefix = scratch.path().join("moved here");
    std::fs::rename(scratch.path().join("installed"), &prefix)?;

    let (project, kernel) = (block("cxx.md", "cmake")?, block("cxx.md", "cpp")? + PROBED);
    ensure!(project.contains(FIND), "the manual's project lacks `{FIND}`");
    sh.write_file("app/app.cu", &kernel)?;
    sh.write_file("app/vecmem_alias.hpp", block("migrating.md", "cpp")?)?;
    sh.copy_file(root().join("tests/cxx/cpp/threads.cpp"), "app")?;
    // The routes share a build folder, so that nvcc is probed once. Each asks the C++ compiler again.
    let configure = |flags: &str| {
        let cmake = cmd!(
            sh,
            "cmake -S app -B build -U DEVICE_ATOMIC_CXX_KEY -DCMAKE_PREFIX_PATH={prefix}
                   -DCMAKE_CUDA_ARCHITECTURES=75 -DCMAKE_CXX_FLAGS={flags}"
        );
        capture(cmake)
    };
    for route in ROUTES {
        eprintln!("{}", route.lines().last().unwrap_or_default().trim());
        sh.write_file("app/CMakeLists.txt", project.replace(FIND, route) + TESTS)?;
        // The probes have no declarations, so they must not take this warning for an answer.
        let log = configure("-Werror -Wmissing-declarations")?;
        ensure!(log.contains("CXX, host pass: builtins, orders\n"), "{log}");
        capture(cmd!(sh, "cmake --build build"))?;
        let tested = capture(cmd!(sh, "ctest --test-dir build --verbose"))?;
        ensure!(tested.contains("256 threads") && tested.contains("no fault in"), tested);
    }
    let line = kernel.lines().position(|line| line.contains("fetch_add")).context("no add")?;
    sh.write_file("app/app.cu", kernel.replace("scope::device", "scope::block"))?;
    capture(cmd!(sh, "cmake --build build"))?;
    let tested = cmd!(sh, "ctest --test-dir build --verbose").quiet().ignore_status().read()?;
    let place = format!("app.cu:{}", line + 1);
    ensure!(tested.contains(&place) && tested.contains("1 tests failed"), tested);

    // The probes must find MSVC's intrinsics in a compiler that has only those, and must not blame a
    // compiler that rejects everything for lacking atomics.
    let windows = root().join("ci/windows").display().to_string();
    let like_msvc = format!(r#"-include "{windows}/no_builtins.h" -isystem "{windows}/include""#);
    for (flags, answer) in [(&*like_msvc, "interlocked"), ("-Dvoid=@", "could not ask")] {
        let log = configure(flags)?;
        ensure!(log.contains(&format!("CXX, host pass: {answer}\n")), "{log}");
    }
    sh.write_file("app/CMakeLists.txt", project.replace("device_atomic 0.2", "device_atomic 0.3"))?;
    ensure!(configure("").is_err(), "version 0.2 was accepted for 0.3");
    Ok(())
}

/// Runs `tests/cxx/cpp/sycl.cpp` on a CPU device. Intel's compiler is a download of 3.4 GB.
pub fn sycl() -> Result<()> {
    let packages = ["dpcpp_linux-64=2025.3", "intel-opencl-rt"];
    let prefix = cached("sycl-2025.3", |prefix| micromamba(prefix, &packages))?;
    let sh = shell()?;
    let scratch = sh.create_temp_dir()?;
    sh.change_dir(scratch.path());
    sh.write_file("vecmem_alias.hpp", block("migrating.md", "cpp")?)?;
    sh.set_var("LD_LIBRARY_PATH", prefix.join("lib"));
    let (include, source) = (root().join("include"), root().join("tests/cxx/cpp/sycl.cpp"));
    let activated = |program: &Path| cmd!(sh, "micromamba run --prefix {prefix} {program}").quiet();
    // The host is the reference, so it must keep subnormals. The device keeps icpx's fast default.
    let flags =
        ["-fsycl", "-O1", "-Xarch_host", "-fp-model=precise", "-no-ftz", "-I.", "-o", "test", "-I"];
    activated(Path::new("icpx")).args(flags).arg(include).arg(source).run()?;
    Ok(activated(&scratch.path().join("test")).run()?)
}
