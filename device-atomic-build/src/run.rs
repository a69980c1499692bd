//! The steps of a build, in order.

use crate::architecture::{self, Architecture};
use crate::device::Builder;
use crate::host::Host;
use crate::options::{Options, Request};
use crate::output::{FOLDER, Output};
use crate::recheck::Recheck;
use crate::script::results::Results;
use crate::script::{self, required};
use crate::toolchain::Toolchain;
use anyhow::Result;
use std::path::Path;

pub fn run() -> Result<()> {
    if let Some(recheck) = Recheck::requested() {
        let results = Results::load(&recheck.0.with_file_name("results.json"))?;
        return recheck.around(|| build_all(&recheck.requests()?, &results));
    }
    let script = script::rerun::run()?;
    let out_dir = required("OUT_DIR")?;
    let out_dir = Path::new(&out_dir);
    println!("cargo::rustc-check-cfg=cfg(kernels_skipped)");

    // The kernels' own build runs the script too.
    let is_for_gpu = architecture::is_gpu(&required("TARGET")?);
    let all: Vec<_> = script.requests.iter().map(Options::new).collect();
    if is_for_gpu || all.iter().any(|options| options.skip) {
        if is_for_gpu {
            Results::adopt()?;
        } else {
            println!("cargo::warning=the kernels were skipped, so this build cannot run on a GPU");
            println!("cargo::rustc-cfg=kernels_skipped");
        }
        return all.iter().try_for_each(|options| Output::new(options, out_dir)?.stand_in());
    }

    let results = Results::save(&script.variables)?;
    let recheck = Recheck(out_dir.join(FOLDER).join("recheck"));
    recheck.around(|| build_all(&script.requests, &results))?;
    recheck.offer(&script.requests)
}

/// Builds the kernels of each call of `build`. Returns a digest of the choices that were made.
fn build_all(requests: &[Request], results: &Results) -> Result<String> {
    let host = Host::find(&results.out_dir.join(FOLDER).join("host"))?;
    requests.iter().map(|request| build(&Options::new(request), &host, results)).collect()
}

fn build(options: &Options, host: &Host, results: &Results) -> Result<String> {
    let output = Output::new(options, &results.out_dir)?;
    let architectures = Architecture::parse_all(options)?;
    let toolchain = Toolchain::find(options.toolchain.as_deref())?;
    architectures.iter().try_for_each(|architecture| toolchain.check(architecture))?;

    let mut builder = Builder::new(&toolchain, host, options, results, output.folder())?;
    for architecture in &architectures {
        builder.build(architecture, &output.file(architecture))?;
    }
    output.publish(&architectures)?;
    builder.finish()
}
