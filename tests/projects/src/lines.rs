//! Source lines in the PTX.

use crate::project::{Project, log};
use anyhow::{Context, Result, ensure};
use xtask::{capture, cuda};

/// Each numbered store is in `core`. Those in the loop are interleaved when it is unrolled.
const KERNEL: &str = r#"#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]
#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn lines(out: *mut u32, len: usize, a: &[u8; 99], b: &[u8; 99]) {
    for _ in 0..len {
        unsafe { out.write_volatile(7001) };
        unsafe { out.write_volatile(7002) };
    }
    unsafe { helper::store(out) };
    // This calls `memcmp`, a builtin.
    if a[..len] < b[..len] {
        unsafe { out.write_volatile(7004) };
    }
}
"#;

const HELPER: &str = "#![no_std]
pub unsafe fn store(out: *mut u32) {
    unsafe { out.write_volatile(7003) }
}";

/// Each instruction, with the file and the line of the `.loc` before it.
fn located(ptx: &str) -> Result<Vec<(&str, String)>> {
    let (mut place, mut instructions) = (String::new(), Vec::new());
    for line in ptx.lines() {
        if let [".loc", file, number, _] = line.split_whitespace().collect::<Vec<_>>()[..] {
            let file = format!("\t.file\t{file} ");
            let path = ptx.lines().find_map(|line| line.strip_prefix(&file)).context("no file")?;
            place = format!("{path}:{number}");
        } else if line.starts_with('\t') && !line.starts_with("\t.") && line.ends_with(';') {
            instructions.push((line, place.clone()));
        }
    }
    Ok(instructions)
}

#[test]
fn with_debug_on_each_instruction_has_the_users_line() -> Result<()> {
    let project = Project::new("lines", "0", "dependencies.helper.path = 'é'")?;
    project.plain_package("é", "helper", HELPER, "")?;
    project.write("src/lib.rs", KERNEL)?;
    project.script(".", r#".architectures(["sm_70"])"#)?;
    let without = project.run()?;
    ensure!(!without.contains(".loc\t") && !without.contains(".file"), without);

    // Turning it on for one package saves building the script's dependencies again.
    let with_debug = || project.cargo("run --config=profile.dev.package.lines.debug=true");
    let ptx = capture(with_debug()?)?;
    let instructions = located(&ptx)?;
    for (value, expected) in [
        (7001, r#""src/lib.rs":7"#),
        (7002, r#""src/lib.rs":8"#),
        (7003, r#""\303\251/src/lib.rs":3"#),
        (7004, r#""src/lib.rs":13"#),
    ] {
        let stores = instructions.iter().filter(|(text, _)| text.ends_with(&format!(" {value};")));
        let mut places: Vec<_> = stores.map(|(_, place)| place).collect();
        places.dedup();
        ensure!(places == [expected], "{value} is stored at {places:?}:\n{ptx}");
    }
    let is_users = |place: &str| !place.contains("/core/") || place.ends_with(":0");
    ensure!(instructions.iter().all(|(_, place)| is_users(place)), ptx);
    ensure!(instructions.len() == located(&without)?.len(), "{ptx}\n{without}");
    ensure!([".section", ", debug", ".extern"].iter().all(|text| !ptx.contains(text)), ptx);

    project.write("lines.ptx", &ptx)?;
    // The first takes CUDA 12, and the second CUDA 13.
    for sm in [70, 90] {
        let cubin = project.path(&format!("sm_{sm}.cubin"));
        cuda::assemble_to(&project.path("lines.ptx"), sm, &["--generate-line-info"], cubin)?;
    }

    let foreign = r#"{ unsafe extern "C" { fn foreign() -> u32; } foreign() }"#;
    project.replace("src/lib.rs", "7004", foreign)?;
    let log = log(with_debug()?)?;
    ensure!(log.contains("no source lines, because they use `foreign`"), log);
    Ok(())
}
