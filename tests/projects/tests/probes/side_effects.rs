//! Where the build script writes, what it prints, and when it runs.

use crate::compilers::{HOST, LIKE_GCC, NVCC_HOST};
use crate::project::{Project, assert_quiet, folder, script};
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::WalkDir;
use xtask::cuda::Cuda;
use xtask::shell;

/// When each file and folder last changed. A temporary file shows in its folder's time.
fn snapshot(folders: &[&Path]) -> Result<BTreeMap<PathBuf, SystemTime>> {
    let entries = folders.iter().flat_map(WalkDir::new);
    let dated = |entry: walkdir::DirEntry| Ok((entry.path().into(), entry.metadata()?.modified()?));
    entries.map(|entry| dated(entry?)).collect()
}

#[test]
fn a_healthy_build_is_quiet_and_writes_only_to_out_dir() -> Result<()> {
    let mut project = Project::new()?;
    // Build once first, because Cargo writes its lock file and links the build script.
    project.check_cxx()?;
    let elsewhere = shell()?.create_temp_dir()?;
    project.nvcc(&Cuda::v13()?).set("TMPDIR", elsewhere.path());
    let watched = || snapshot(&[&project.sources, elsewhere.path()]);

    let before = watched()?;
    let build = project.check_cxx()?;
    assert_eq!([build.answers(HOST), build.answers(NVCC_HOST)], [LIKE_GCC; 2]);
    assert_quiet(&build);
    assert_eq!(watched()?, before);
    Ok(())
}

/// Builds again, and tells whether the library's build script ran.
fn reruns(project: &Project) -> Result<bool> {
    let ran = |line: &str| {
        line.contains("Running")
            && line.contains("/device-atomic-")
            && line.contains("/build-script-build")
    };
    Ok(project.check_cxx()?.log.lines().any(ran))
}

#[test]
fn it_reruns_when_its_inputs_change_and_only_then() -> Result<()> {
    let compiler = || script("upgraded-g++", r#"exec g++ "$@""#);
    let mut project = Project::new()?;
    assert!(reruns(&project)?);
    assert!(!reruns(&project)?, "nothing changed");
    assert!(!reruns(project.set("UNRELATED", "1"))?, "an unrelated variable changed");
    project.touch("src/lib.rs")?;
    assert!(!reruns(&project)?, "the library's source changed");

    for file in ["probes/rust/atomics.rs", "probes/cxx/orders.cpp", "include/device_atomic/ptx.hpp"]
    {
        project.touch(file)?;
        assert!(reruns(&project)?, "{file} changed");
    }
    assert!(reruns(project.set("CXX", compiler()?))?, "CXX changed");
    compiler()?;
    assert!(reruns(&project)?, "the compiler changed");
    for (name, value) in
        [("CXXFLAGS", "-DNEW"), ("NVCC", "false"), ("HIPCXX", "false"), ("CUDA_PATH", "moved")]
    {
        assert!(reruns(project.set(name, value))?, "{name} changed");
    }
    assert!(!reruns(&project)?, "nothing changed");
    Ok(())
}

/// Builds as docs.rs does: offline, with every feature and no CUDA. Root ignores permissions, so
/// the test checks that the sources do not change, instead of making them read-only.
#[test]
fn a_docs_build_shows_the_device_api() -> Result<()> {
    let mut project = Project::new()?;
    project.command("cargo").args(["fetch", "--quiet"]).quiet().run()?;
    project.set("DOCS_RS", "1").set("RUSTDOCFLAGS", "--cfg=docsrs");
    let docs = folder().join("target é/doc/device_atomic");
    shell()?.remove_path(&docs)?;

    let before = snapshot(&[&project.sources])?;
    project
        .cargo("doc --offline --no-deps --features=all --package=device-atomic --package=dependant")
        .map(|build| assert_quiet(&build))?;
    assert_eq!(snapshot(&[&project.sources])?, before);
    for page in ["launch/fn.barrier.html", "launch/fn.shared.html", "trait.Custom.html"] {
        assert!(docs.join(page).is_file(), "{page} is missing");
    }
    assert!(shell()?.read_file(docs.join("launch/struct.Item.html"))?.contains("method.current"));
    Ok(())
}
