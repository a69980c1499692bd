//! Kernels whose threads work together, run in the [`machine`](crate::machine) on many schedules.

mod append;
mod blocks;
mod calls;
mod contention;
mod header;
mod launch;
mod merging;
mod names;
mod narrow;
mod totals;
mod warps;

use crate::machine::{Launch, Module, Schedule};
use crate::number::Format;
use crate::scratch;
use anyhow::{Context, Result, anyhow};
use std::sync::OnceLock;
use xtask::ptx::Build;

const U32: Format = Format::unsigned(32);
const U64: Format = Format::unsigned(64);

/// A build, and how many seeded schedules a test can afford on it.
#[derive(Clone, Copy)]
struct Target {
    build: Build,
    seeds: u64,
}

impl Target {
    const SM_70: Build = Build::sm(70);
    const SM_90: Build = Build::sm(90).ptx(84);

    /// Unoptimized code takes a hundred times as many steps, so it gets one seed. It is worth
    /// testing because all callers share one copy of each asm block, where lanes that are doing
    /// different operations can converge.
    const ALL: [Self; 4] = [
        Self { build: Self::SM_90, seeds: 12 },
        Self { build: Self::SM_70, seeds: 12 },
        Self { build: Self::SM_70.opt_level("z"), seeds: 6 },
        Self { build: Self::SM_90.debug(), seeds: 1 },
    ];

    fn schedules(self) -> impl Iterator<Item = Schedule> + Clone {
        Schedule::several(self.seeds)
    }

    /// One launch of two blocks for each schedule, cycling through block shapes. Most shapes end in
    /// a partial warp.
    fn launches(self) -> impl Iterator<Item = Launch> {
        let shapes =
            [[2, 3, 6], [23, 1, 1], [1, 1, 1], [9, 5, 1], [8, 8, 1], [33, 1, 1], [4, 9, 2]];
        let launch =
            |(schedule, block)| Launch { grid: [1, 2, 1], block, dynamic_shared: 0, schedule };
        self.schedules().zip(shapes.into_iter().cycle()).map(launch)
    }
}

/// Kernels that are compiled once for each target, however many tests run them.
struct Suite {
    name: &'static str,
    source: fn(Build) -> String,
    modules: [OnceLock<Result<Module>>; Target::ALL.len()],
}

/// The modules with few kernels share one build.
static SMALL: Suite =
    Suite::new("small", |_| [append::KERNELS, launch::KERNELS, narrow::KERNELS].concat());

impl Suite {
    const fn new(name: &'static str, source: fn(Build) -> String) -> Self {
        Self { name, source, modules: [const { OnceLock::new() }; _] }
    }

    fn check(&self, check: impl Fn(&Module, Target) -> Result<()>) -> Result<()> {
        for (target, module) in Target::ALL.into_iter().zip(&self.modules) {
            let Target { build, .. } = target;
            let compile =
                || Module::read(&scratch::compile(self.name, build, &(self.source)(build))?);
            let module =
                module.get_or_init(compile).as_ref().map_err(|error| anyhow!("{error:#}"))?;
            check(module, target).with_context(|| format!("in `{}` for {build}", self.name))?;
        }
        Ok(())
    }
}
