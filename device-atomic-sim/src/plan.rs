//! The shape and the settings of a launch, checked against the simulator's limits.

use crate::Topology;
use crate::model::Rules;
use core::fmt;

/// The most threads of a launch that can be resident at once.
pub const MAX_RESIDENT_THREADS: u32 = 16_384;

/// The most shared memory that a block can have, which is an H100's.
pub const MAX_SHARED_BYTES: usize = 227 << 10;

/// The most of it that can be static.
pub const MAX_STATIC_BYTES: usize = 48 << 10;

/// The most threads in a launch.
const MAX_THREADS: u128 = 1 << 24;

/// The most blocks in a cluster, which is an H100's.
const MAX_CLUSTER: u128 = 16;

/// Unless the settings say otherwise, as many blocks are resident as have this many threads.
const RESIDENT_THREADS: u32 = 4096;

/// What a launch asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The blocks along each axis.
    pub grid: [u32; 3],
    /// The threads of a block along each axis.
    pub block: [u32; 3],
    /// The blocks of a cluster along each axis.
    pub cluster: [u32; 3],
    /// The dynamic shared memory of each block.
    pub shared_bytes: usize,
    /// Whether all the blocks must be resident at once.
    pub is_cooperative: bool,
}

/// What the user may choose for a whole check.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// 32 or 64.
    pub warp_width: u32,
    /// How many blocks run at once. If this is set, the others start in any order.
    pub resident_blocks: Option<u32>,
    /// The most steps that one launch may take.
    pub steps: Option<u64>,
    /// About the most bytes that the shadow of one launch may take.
    pub memory: usize,
    /// How the user gives one of these settings a value, for a report's advice.
    pub spell: fn(setting: &str, value: u64) -> String,
}

impl Settings {
    /// The defaults, spelled as methods of `device_atomic::sim::Checker`.
    pub const DEFAULT: Self = Self {
        warp_width: 32,
        resident_blocks: None,
        steps: None,
        memory: 2560 << 20,
        spell: |setting, value| format!("`Checker::{setting}({value})`"),
    };
}

/// A launch that is within the limits.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// How its threads are grouped.
    pub topology: Topology,
    /// The memory model that it runs under.
    pub rules: Rules,
    /// The dynamic shared memory of each block.
    pub shared_bytes: usize,
    /// A whole number of clusters, and no more than the grid has.
    pub resident_blocks: u32,
    /// The most steps that it may take.
    pub steps: u64,
    /// The settings that it was made with.
    pub settings: Settings,
}

impl Plan {
    /// # Errors
    ///
    /// Why there can be no such launch, and the fix.
    pub fn new(shape: Shape, settings: Settings, rules: Rules) -> Result<Self, [String; 2]> {
        let Shape { grid, block, cluster, shared_bytes, is_cooperative } = shape;
        let require = |holds: bool, why: fmt::Arguments<'_>, fix: fmt::Arguments<'_>| match holds {
            true => Ok(()),
            false => Err([why.to_string(), fix.to_string()]),
        };
        let volume = |size: [u32; 3]| size.map(u128::from).into_iter().product::<u128>();
        let threads = volume(grid).saturating_mul(volume(block));
        require(
            threads <= MAX_THREADS,
            format_args!("this launch has {threads} threads"),
            format_args!("the simulator takes at most {MAX_THREADS}; test on a smaller input"),
        )?;
        require(
            (1..=MAX_RESIDENT_THREADS.into()).contains(&volume(block)),
            format_args!("this launch has blocks of {block:?} threads"),
            format_args!("give a block 1 to 1024 threads"),
        )?;
        require(
            shared_bytes <= MAX_SHARED_BYTES,
            format_args!("this launch asks for {shared_bytes} bytes of shared memory"),
            format_args!("ask for at most {MAX_SHARED_BYTES}"),
        )?;
        require(
            cluster.iter().zip(grid).all(|(&size, blocks)| blocks.checked_rem(size) == Some(0))
                && volume(cluster) <= MAX_CLUSTER,
            format_args!("this launch has clusters of {cluster:?} in a grid of {grid:?}"),
            format_args!("choose a size that divides the grid, of at most {MAX_CLUSTER} blocks"),
        )?;

        let topology = Topology::new(grid, block, cluster, settings.warp_width);
        let (block_len, cluster_len) = (topology.block_len, topology.cluster_len);
        let spell = |blocks: u32| (settings.spell)("resident_blocks", blocks.into());
        let room = match settings.resident_blocks {
            _ if is_cooperative => topology.blocks().max(cluster_len),
            Some(blocks) => blocks,
            None => cluster_len.max(RESIDENT_THREADS / block_len),
        };
        require(
            room >= cluster_len,
            format_args!("a cluster has {cluster_len} blocks, and there is room for {room}"),
            format_args!("make room with {}", spell(cluster_len)),
        )?;
        let resident_blocks = topology.blocks().min(room - room % cluster_len);
        let most = MAX_RESIDENT_THREADS / block_len;
        if resident_blocks > most {
            let why = format!("{} of its threads would be resident", resident_blocks * block_len);
            let fix = match is_cooperative {
                true => format!("launch at most {most} blocks"),
                false => format!("use {}", spell(most)),
            };
            return Err([why, format!("the simulator holds {MAX_RESIDENT_THREADS}; {fix}")]);
        }
        let steps = settings.steps.unwrap_or(10_000_000 + 2_000 * threads as u64);
        Ok(Self { topology, rules, shared_bytes, resident_blocks, steps, settings })
    }
}
