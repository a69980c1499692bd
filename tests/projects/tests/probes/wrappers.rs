//! Tests the probes under compiler wrappers, such as sccache.

use crate::compilers::{HOST, LIKE_GCC, NVCC_DEVICE, NVCC_HOST};
use crate::project::{Project, assert_quiet, script};
use anyhow::Result;
use std::net::{Ipv4Addr, TcpListener};
use xtask::cuda::Cuda;
use xtask::{capture, shell};

#[test]
fn the_probes_go_through_the_real_builds_wrapper() -> Result<()> {
    let mut project = Project::new()?;
    // This wrapper fails the pointer-arithmetic probe, and passes every other call on to rustc.
    let text = r#"case "$*" in *probes/rust/pointer_arithmetic.rs) exit 1;; esac; exec "$@""#;
    let build = project.set("RUSTC_WRAPPER", script("older-rustc", text)?).check()?;
    assert_eq!(build.answers("rustc"), ["Yes", "Yes", "Yes", "No", "Yes"]);
    Ok(())
}

/// The `cc` crate would also run the C++ compilers through `RUSTC_WRAPPER`, and sccache 0.4 cannot
/// run nvcc 13. The build script must avoid that.
#[test]
fn sccache_changes_no_answer_cold_or_warm() -> Result<()> {
    let mut project = Project::new()?;
    let direct = project.nvcc(&Cuda::v13()?).check_cxx()?;
    assert_eq!([direct.answers(HOST), direct.answers(NVCC_HOST)], [LIKE_GCC; 2]);
    assert_eq!(direct.answers(NVCC_DEVICE)[3], "Yes");

    // A server of our own, which leaves the user's server and cache alone.
    let (sh, port) = (shell()?, TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port());
    let cache = sh.create_temp_dir()?;
    sh.write_file(cache.path().join("config"), "")?;
    project.set("SCCACHE_SERVER_PORT", port.to_string()).set("SCCACHE_IDLE_TIMEOUT", "60");
    project.set("SCCACHE_DIR", cache.path()).set("SCCACHE_CONF", cache.path().join("config"));
    project.set("RUSTC_WRAPPER", "sccache");
    capture(project.command("sccache").arg("--start-server"))?;
    let builds =
        [(); 2].map(|()| project.touch("probes/cxx/orders.cpp").and_then(|()| project.check_cxx()));
    capture(project.command("sccache").arg("--stop-server"))?;

    for build in builds {
        let build = build?;
        assert_quiet(&build);
        assert_eq!(build.field("reason"), direct.field("reason"));
        assert_eq!(build.probes(), direct.probes());
    }
    Ok(())
}
