//! Launching a kernel, and the occupancy by which programs size their grids.

use super::modules::Function;
use super::{Call, Code, Process, Result, Stop, card, refusal};
use device_atomic_sim::ptx::{Kernel, Launch};
use device_atomic_sim::{FaultKind, Report, Shape};
use std::cell::RefCell;

const WARP: u32 = 32;
const PORTABLE_CLUSTER: u32 = 8;

/// The size of a launch attribute, and the numbers of those that change what a launch does.
const ATTRIBUTE_SIZE: u64 = 72;
const COOPERATIVE: u32 = 2;
const CLUSTER: u32 = 4;

impl Process<'_> {
    pub(super) fn launch_call(&mut self, name: &str, call: &Call) -> Result {
        let [a, b, c, d, e, f, g, h, _, j, k, ..] = call.arguments;
        let is_cooperative = name.contains("Cooperative");
        match name {
            "__cudaPushCallConfiguration" => {
                self.thread(call).configurations.push([a, b, c, d, e, f]);
                Ok(())
            }
            "__cudaPopCallConfiguration" => {
                let words = self.thread(call).configurations.pop().ok_or(Code::InvalidValue)?;
                let words = words.map(u64::to_le_bytes);
                let fields = [(a, 0..12), (b, 16..28), (c, 32..40), (d, 40..48)];
                fields
                    .into_iter()
                    .try_for_each(|(out, at)| self.put(out, &words.as_flattened()[at]))
            }
            "cudaLaunchKernel" | "__cudaLaunchKernel" | "cudaLaunchCooperativeKernel" => {
                let sizes = [b, b >> 32, c, d, d >> 32, e];
                self.launch(a, Shape { is_cooperative, ..shape(sizes, g) }, f, 0)
            }
            "cuLaunchKernel" | "cuLaunchCooperativeKernel" => {
                let shape = Shape { is_cooperative, ..shape([b, c, d, e, f, g], h as u32 as u64) };
                self.launch(a, shape, j, if is_cooperative { 0 } else { k })
            }
            "cudaLaunchKernelExC" => {
                self.read_shape(a, call).and_then(|it| self.launch(b, it, c, 0))
            }
            "cuLaunchKernelEx" => self.read_shape(a, call).and_then(|it| self.launch(b, it, c, d)),
            _ => self.occupancy_call(name, call),
        }
    }

    fn occupancy_call(&mut self, name: &str, call: &Call) -> Result {
        let [a, b, c, d, e, f, ..] = call.arguments;
        let name = name.strip_prefix("cudaOccupancy").or(name.strip_prefix("cuOccupancy"));
        match name.ok_or(Stop::Unknown)?.trim_end_matches("WithFlags") {
            "MaxActiveBlocksPerMultiprocessor" => {
                let function = self.function(b)?;
                self.put_u32(a, self.occupancy(&function, c as u32, d))
            }
            "MaxPotentialBlockSize" => {
                let function = self.function(c)?;
                let limit = if f as u32 == 0 { u32::MAX } else { f as u32 };
                let most = function.kernel.max_threads().min(limit);
                let mut best = (0, 0);
                for threads in (1..=most).rev().filter(|&it| it == most || it % WARP == 0) {
                    let bytes =
                        if d == 0 { e } else { self.program.call(d, [threads.into(), 0, 0])? };
                    let blocks = self.occupancy(&function, threads, bytes);
                    if blocks * threads > best.0 * best.1 {
                        best = (blocks, threads);
                    }
                }
                self.put_u32(a, best.0 * card::MULTIPROCESSORS)?;
                self.put_u32(b, best.1)
            }
            "AvailableDynamicSMemPerBlock" => {
                let function = self.function(b)?;
                let each = card::SHARED_PER_MULTIPROCESSOR.checked_div(c as u32);
                let fixed = function.kernel.static_shared_bytes() as u32;
                let spare = each.ok_or(Code::InvalidValue)?.saturating_sub(fixed);
                self.put_u64(a, spare.min(function.most_dynamic_bytes).into())
            }
            "MaxPotentialClusterSize" => self.put_u32(a, PORTABLE_CLUSTER),
            "MaxActiveClusters" => {
                let (function, shape) = (self.function(b)?, self.read_shape(c, call)?);
                let cluster = function.kernel.required_cluster().unwrap_or(shape.cluster);
                let blocks =
                    self.occupancy(&function, volume(shape.block), shape.shared_bytes as u64);
                self.put_u32(a, blocks * card::MULTIPROCESSORS / volume(cluster).max(1))
            }
            _ => Err(Stop::Unknown),
        }
    }

    /// How many blocks run at once on a multiprocessor.
    fn occupancy(&self, function: &Function, threads: u32, dynamic_bytes: u64) -> u32 {
        if !(1..=function.kernel.max_threads()).contains(&threads)
            || dynamic_bytes > function.most_dynamic_bytes.into()
        {
            return 0;
        }
        let bytes = function.kernel.static_shared_bytes() as u32 + dynamic_bytes as u32;
        let chosen = self.options.resident_blocks.map(|all| (all / card::MULTIPROCESSORS).max(1));
        (card::THREADS_PER_MULTIPROCESSOR / threads.next_multiple_of(WARP))
            .min(card::SHARED_PER_MULTIPROCESSOR / bytes.max(1))
            .min(chosen.unwrap_or(card::BLOCKS_PER_MULTIPROCESSOR))
    }

    /// Reads a `cudaLaunchConfig_t` or a `CUlaunchConfig`.
    fn read_shape(&mut self, address: u64, call: &Call) -> Result<Shape> {
        let [a, b, c, bytes, _stream, attributes, count] = self.program.read_u64s(address)?;
        let bytes = if call.runtime == 0 { bytes as u32 as u64 } else { bytes };
        let mut shape = shape([a, a >> 32, b, b >> 32, c, c >> 32], bytes);
        for index in 0..u64::from(count as u32) {
            let [id, x_y, z] = self.program.read_u64s(attributes + index * ATTRIBUTE_SIZE)?;
            match id as u32 {
                COOPERATIVE => shape.is_cooperative = x_y as u32 != 0,
                CLUSTER => shape.cluster = [x_y, x_y >> 32, z].map(|size| size as u32),
                _ => {}
            }
        }
        Ok(shape)
    }

    fn launch(&mut self, handle: u64, mut shape: Shape, pointers: u64, extra: u64) -> Result {
        let function = self.function(handle)?;
        let kernel = &function.kernel;
        if let Some(cluster) = kernel.required_cluster().filter(|_| shape.cluster == [1; 3]) {
            shape.cluster = cluster;
        }
        check_shape(&function, &shape)?;
        let arguments = self.read_arguments(kernel, pointers, extra)?;
        self.copy_mirrors_in()?;

        let (options, number) = (self.options, self.tally.launches);
        let tally = RefCell::new(&mut self.tally);
        let outcome = self.device.launch(Launch {
            kernel,
            shape,
            arguments: &arguments,
            settings: &options.settings(),
            scheduler: &self.choices.schedulers(number),
            tolerates: &|report| tally.borrow_mut().suppress(options, report),
            probe: None,
        });
        self.tally.count(options, kernel.name(), &outcome);
        self.clues.append(&outcome.clues);
        let printed = match &outcome.output[..] {
            [] => Ok(()),
            output => self.program.print(output),
        };
        let is_shared = |word: &[u8; 8]| self.memory.mirror(u64::from_ne_bytes(*word)).is_some();
        let launch =
            format!("this is launch {} of the process, of `{}`", number + 1, kernel.source_name());
        outcome.result.map_err(|report| report.note(launch)).map_err(|report| {
            match report.kind() {
            FaultKind::Hang if arguments.as_chunks().0.iter().any(is_shared) => report.note(
                "here a launch ends before the host goes on, so a kernel cannot wait for the host",
            ),
            _ => report,
        }
        })?;
        printed?;
        self.copy_mirrors_out()
    }

    /// Packs the arguments. The driver also takes them already packed, through `extra`.
    fn read_arguments(&mut self, kernel: &Kernel, pointers: u64, extra: u64) -> Result<Vec<u8>> {
        let len = kernel.parameters().iter().map(|range| range.end).max().unwrap_or(0);
        let mut bytes = vec![0; len];
        if pointers != 0 {
            for (index, range) in (0..).zip(kernel.parameters()) {
                let [address] = self.program.read_u64s(pointers + 8 * index)?;
                bytes[range.clone()]
                    .copy_from_slice(&self.program.read(address, range.len() as u64)?);
            }
        } else if len != 0 {
            let (buffer, _) = self
                .read_extra(extra)?
                .filter(|&(_, given)| given >= len as u64)
                .ok_or_else(|| {
                    let title = format!("the launch of `{}` lacks arguments", kernel.source_name());
                    refusal(title, format!("pass all {len} bytes of them"))
                })?;
            bytes = self.program.read(buffer, len as u64)?;
        }
        // A `__managed__` variable has another address on the device.
        for range in kernel.parameters().iter().filter(|range| range.start % 8 == 0) {
            for word in bytes[range.clone()].as_chunks_mut().0 {
                if let Some((mirror, offset)) = self.memory.mirror(u64::from_ne_bytes(*word)) {
                    *word = (mirror.device + offset).to_ne_bytes();
                }
            }
        }
        Ok(bytes)
    }

    /// The address and length of the packed arguments, from a list of keys and values.
    fn read_extra(&mut self, mut list: u64) -> Result<Option<(u64, u64)>> {
        let (mut buffer, mut len) = (None, None);
        while list != 0 && self.program.read_u64s(list)? != [0] {
            match self.program.read_u64s(list)? {
                [1, address] => buffer = Some(address),
                [2, address] => len = Some(self.program.read_u64s::<1>(address)?[0]),
                _ => return Ok(None),
            }
            list += 16;
        }
        Ok(buffer.zip(len))
    }
}

fn shape(sizes: [u64; 6], shared_bytes: u64) -> Shape {
    let [a, b, c, d, e, f] = sizes.map(|size| size as u32);
    let shared_bytes = shared_bytes as usize;
    Shape {
        grid: [a, b, c],
        block: [d, e, f],
        cluster: [1; 3],
        shared_bytes,
        is_cooperative: false,
    }
}

fn volume(sizes: [u32; 3]) -> u32 {
    sizes.into_iter().fold(1, u32::saturating_mul)
}

/// A card would return an error, which many programs never look at. The kernel would then go
/// unchecked, so this ends the check.
fn check_shape(function: &Function, shape: &Shape) -> Result {
    let Shape { grid, block, cluster, shared_bytes, .. } = *shape;
    let within =
        |sizes: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&sizes[i]));
    let (threads, bytes) = (function.kernel.max_threads(), function.most_dynamic_bytes);
    let (what, help) = if !within(grid, card::MOST_GRID) {
        (format!("a grid of {grid:?} blocks"), format!("use from 1 to {:?}", card::MOST_GRID))
    } else if !within(block, card::MOST_BLOCK) || volume(block) > threads {
        let help = format!("use from 1 to {threads} threads, within {:?}", card::MOST_BLOCK);
        (format!("blocks of {block:?} threads"), help)
    } else if (0..3).any(|i| grid[i].checked_rem(cluster[i]) != Some(0)) {
        (format!("clusters of {cluster:?} blocks"), format!("make them divide the grid, {grid:?}"))
    } else if shared_bytes > bytes as usize {
        let help = format!("use at most {bytes}, or raise that with `cudaFuncSetAttribute`");
        (format!("{shared_bytes} bytes of dynamic shared memory"), help)
    } else {
        return Ok(());
    };
    let title = format!("no card can launch `{}` with {what}", function.kernel.source_name());
    Err(Report::new(FaultKind::Refused, title).help(help).into())
}
