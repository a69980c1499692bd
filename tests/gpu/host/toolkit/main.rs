//! Tests `launch`, `fill_grid` and `AppendBuffer` on a GPU, in every build of the kernels.

mod append;
mod fill;
mod ids;

use anyhow::Result;
use device_atomic::launch::NdRange;
use harness::Gpu;
use harness::cudarc::driver::{CudaFunction, CudaModule, LaunchConfig};
use libtest_mimic::{Arguments, Trial};
use std::sync::Arc;

/// One build of the kernels, on the GPU.
struct Rig {
    gpu: Arc<Gpu>,
    module: Arc<CudaModule>,
    sm: u32,
}

impl Rig {
    fn kernel(&self, name: &str) -> Result<CudaFunction> {
        Ok(self.module.load_function(name)?)
    }
}

type Test = (&'static str, fn(&Rig) -> Result<()>);

fn config(range: NdRange) -> LaunchConfig {
    harness::config(range.grid(), range.block(), 0)
}

/// One thread, whole warps, and partial warps in three dimensions.
fn shapes() -> [NdRange; 3] {
    [([1; 3], [1; 3]), ([7, 1, 1], [256, 1, 1]), ([2, 3, 4], [5, 7, 2])]
        .map(|(grid, block)| NdRange::from_grid(grid, block).expect("the shape is valid"))
}

fn main() -> Result<()> {
    let mut arguments = Arguments::from_args();
    // The tests share one stream.
    arguments.test_threads = Some(1);
    let gpu = Gpu::open()?.map(Arc::new);
    let mut trials = Vec::new();
    for build in harness::builds(env!("CARGO_BIN_NAME"))? {
        let rig = match gpu.clone().filter(|gpu| gpu.sm >= build.sm) {
            Some(gpu) => {
                Some(Arc::new(Rig { module: gpu.load_file(&build.path)?, gpu, sm: build.sm }))
            }
            None => None,
        };
        for &(name, test) in [ids::TESTS, fill::TESTS, append::TESTS].into_iter().flatten() {
            let (skipped, rig) = (rig.is_none(), rig.clone());
            let run = move || Ok(test(rig.as_deref().ok_or("no GPU can run this build")?)?);
            trials.push(
                Trial::test(format!("{}::{name}", build.label), run).with_ignored_flag(skipped),
            );
        }
    }
    libtest_mimic::run(&arguments, trials).exit()
}
