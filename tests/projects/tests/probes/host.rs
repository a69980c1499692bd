//! Tests the probes of rustc for a host, and the choice of a backend.

use crate::project::{Project, assert_refused, ending_probes_with};
use anyhow::Result;

#[test]
fn this_machine_has_every_builtin() -> Result<()> {
    let build = Project::new()?.check()?;
    assert_eq!(build.field("backend"), "Backend::Intrinsic");
    assert_eq!(build.field("reason"), "the target is a host");
    assert_eq!(build.answers("rustc"), ["Yes"; 5]);
    assert!(build.include()?.join("device_atomic.hpp").is_file());
    Ok(())
}

#[test]
fn the_override_is_followed_or_refused() -> Result<()> {
    let mut project = Project::new()?;
    let mut choose =
        |name| project.rustflags(&[&format!(r#"--cfg=device_atomic_backend="{name}""#)]).check();
    assert_eq!(choose("cas")?.field("backend"), "Backend::Cas");
    assert_refused(choose("ptx"), &["only on nvptx64", "remove it"]);
    assert_refused(choose("fast"), &["fast", "intrinsic", "cas", "ptx"]);
    Ok(())
}

#[test]
fn the_answers_are_the_same_when_rustc_cannot_be_probed() -> Result<()> {
    let mut project = Project::new()?;
    let asked = project.check()?;
    for status in [0, 1] {
        let build = project.set("RUSTC_WRAPPER", ending_probes_with(status)?).recheck()?;
        assert!(build.field("reason").contains("could not be asked"));
        assert_eq!(build.probes(), asked.probes());
    }
    Ok(())
}

#[test]
fn strict_lints_do_not_fail_a_probe() -> Result<()> {
    let mut project = Project::new()?;
    for flags in [["-Dwarnings", "-Dmissing-docs"], ["--cap-lints", "warn"]] {
        let build = project.rustflags(&flags).check()?;
        assert_eq!(build.field("reason"), "the target is a host");
        assert_eq!(build.answers("rustc"), ["Yes"; 5]);
    }
    Ok(())
}
