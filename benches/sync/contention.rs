//! The locks, barriers and queue, from 32 to 2^18 contending threads.

use crate::Device;
use anyhow::{Result, ensure};
use benches::sync as kernels;
use device_atomic::Buffer;
use device_atomic::executor::Error;
use device_atomic::launch::NdRange;
use device_atomic::sync::{Latch, Semaphore};
use harness::cudarc::driver::PushKernelArg;
use harness::launch;

const THREADS: [u32; 5] = [32, 256, 4096, 1 << 16, 1 << 18];
const PERMITS: u32 = 16;
/// The same as in `peer.cu`.
const CAPACITY: u32 = 1 << 18;
const MOST_ROUNDS: u32 = 256;
/// A run that takes longer than this is not repeated.
const SLOW_SECONDS: f64 = 0.2;

/// One launch: its threads, and the rounds that each takes.
#[derive(Clone, Copy)]
struct Job {
    range: NdRange,
    rounds: u32,
}

impl Job {
    /// A job with about this many `operations`.
    fn new(threads: u32, operations: u32) -> Result<Self> {
        let range = NdRange::covering(threads.into(), threads.min(256))?;
        Ok(Self { range, rounds: (operations / threads).clamp(1, MOST_ROUNDS) })
    }

    fn operations(self) -> u64 {
        self.range.len() * u64::from(self.rounds)
    }

    /// The sum of the results, if they count from 1.
    fn counted(self) -> u64 {
        self.operations() * (self.operations() + 1) / 2
    }

    fn counted_by_bucket(self) -> u64 {
        let mut counts = vec![0_u64; 1 << 16];
        for thread in 0..self.range.len() as u32 {
            (0..self.rounds).for_each(|round| counts[kernels::bucket(thread, round)] += 1);
        }
        counts.iter().map(|count| count * (count + 1) / 2).sum()
    }

    fn blocks_by_rounds(self) -> u64 {
        u64::from(self.range.grid()[0] * self.rounds)
    }
}

/// A launch whose buffers are made, and which takes the report.
type Prepared<'a> = Box<dyn FnMut(&mut Buffer<u64>) -> Result<(), Error> + 'a>;

struct Table {
    title: &'static str,
    prepare: for<'a> fn(&'a Device, Job) -> Result<Prepared<'a>>,
    peers: &'static [&'static str],
    operations: u32,
    expected: fn(Job) -> u64,
}

/// A `prepare` for `$kernel`, whose last arguments are these buffers.
macro_rules! prepare {
    ($kernel:ident, |$executor:ident, $job:ident| $($buffer:ident = $make:expr),*) => {
        |Device { executor: $executor, .. }, $job| {
            $(let mut $buffer = $make?;)*
            Ok(Box::new(move |report| kernels::$kernel::launch($executor, $job.range, $job.rounds, report, $(&mut $buffer),*)))
        }
    };
}

#[rustfmt::skip]
const TABLES: [Table; 7] = [
    Table { title: "mutex.with", peers: &["mutex"], operations: 1 << 13, expected: Job::counted,
        prepare: prepare!(mutex_with, |executor, job| count = executor.zeros(1)) },
    Table { title: "mutex.lock", peers: &["mutex"], operations: 1 << 13, expected: Job::counted,
        prepare: prepare!(mutex_lock, |executor, job| count = executor.zeros(1)) },
    Table { title: "semaphore of 16", peers: &["semaphore"], operations: 1 << 13, expected: Job::counted,
        prepare: prepare!(semaphore, |executor, job| permits = executor.upload_owned([Semaphore::new(PERMITS)]), count = executor.zeros(1)) },
    Table { title: "2^16 buckets", peers: &["buckets"], operations: 1 << 21, expected: Job::counted_by_bucket,
        prepare: prepare!(buckets, |executor, job| counts = executor.zeros(1 << 16)) },
    Table { title: "latch", peers: &["latch"], operations: 1 << 24, expected: Job::blocks_by_rounds,
        prepare: prepare!(latch, |executor, job| notes = executor.zeros(1024), latches = executor.upload_owned(latches(job))) },
    Table { title: "grid barrier", peers: &["grid_barrier"], operations: 1 << 26, expected: Job::blocks_by_rounds,
        prepare: prepare!(grid_barrier, |executor, job| notes = executor.zeros(1024)) },
    Table { title: "queue", peers: &["locked_ring", "atomic_ring"], operations: 1 << 13, expected: Job::counted,
        prepare: prepare!(queue, |executor, job| queue = executor.queue(CAPACITY as usize, &[])) },
];

/// A latch for each round, 128 bytes apart.
fn latches(job: Job) -> Vec<Latch> {
    (0..32 * job.rounds).map(|_| Latch::new(job.range.len() as u32)).collect()
}

/// The seconds of a run, and of its longest round.
type Times = [f64; 2];

/// The median of five runs after a first one, unless that is slow. Each gives its seconds and its report.
fn median(expected: u64, mut run: impl FnMut() -> Result<(f64, Vec<u64>)>) -> Result<Times> {
    let mut checked = || {
        let (seconds, report) = run()?;
        ensure!(report[0] == expected, "the results add up to {}, and not {expected}", report[0]);
        Ok([seconds, report[1] as f64 / 1e9])
    };
    let first = checked()?;
    if first[0] > SLOW_SECONDS {
        return Ok(first);
    }
    let mut runs = (0..5).map(|_| checked()).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a[0].total_cmp(&b[0]));
    Ok(runs[2])
}

fn time_ours(device: &Device, table: &Table, job: Job) -> Result<Times> {
    // The first launch of a kernel also loads it.
    (table.prepare)(device, Job { rounds: 0, ..job })?(&mut device.executor.zeros(2)?)?;
    median((table.expected)(job), || {
        let (mut launch, mut report) = ((table.prepare)(device, job)?, device.executor.zeros(2)?);
        Ok((device.gpu.time(|| Ok(launch(&mut report)?))?, report.to_vec()?))
    })
}

fn time_peer(
    Device { gpu, peer, .. }: &Device,
    name: &str,
    table: &Table,
    job: Job,
) -> Result<Times> {
    let (reset, kernel) = (peer.load_function("reset")?, peer.load_function(name)?);
    let (mut state, threads) = (gpu.stream.alloc_zeros::<u8>(4 << 20)?, job.range.len() as u32);
    let all_slots = harness::config([CAPACITY / 256, 1, 1], [256, 1, 1], 0);
    median((table.expected)(job), || {
        let mut report = gpu.stream.alloc_zeros::<u64>(2)?;
        // SAFETY: the arguments are the kernels'.
        let seconds = unsafe {
            launch!(gpu, &reset, all_slots, &mut state, &threads, &PERMITS)?;
            let mut builder = gpu.stream.launch_builder(&kernel);
            let builder = builder.arg(&job.rounds).arg(&mut report).arg(&mut state);
            let config = harness::config(job.range.grid(), job.range.block(), 0);
            gpu.time(|| match name {
                "latch" | "grid_barrier" => Ok(builder.launch_cooperative(config).map(drop)?),
                _ => Ok(builder.launch(config).map(drop)?),
            })?
        };
        Ok((seconds, gpu.download(&report)?))
    })
}

pub fn run(device: &Device) -> Result<()> {
    let adds = Table {
        prepare: prepare!(two_adds, |executor, job| ends = executor.zeros(2)),
        expected: |job| 2 * job.counted(),
        ..TABLES[6]
    };
    for table in TABLES.iter().filter(|table| table.title.contains(&device.filter)) {
        for peer in table.peers {
            let is_queue = table.title == "queue";
            let last = if is_queue {
                "Share of two adds' rate"
            } else {
                "Longest wait, ours and the peer's, µs"
            };
            println!(
                "\n| {}: threads | M/s | {peer}, M/s | Ratio | {last} |\n|--:|--:|--:|--:|--:|",
                table.title
            );
            let mut logs = 0.0;
            // A ring on compare-exchange takes minutes for more threads.
            let rows = if *peer == "atomic_ring" { &THREADS[..3] } else { &THREADS };
            for &threads in rows {
                let job = Job::new(threads, table.operations)?;
                let (ours, theirs) =
                    (time_ours(device, table, job)?, time_peer(device, peer, table, job)?);
                let [rate, peer_rate] =
                    [ours, theirs].map(|it| job.operations() as f64 / it[0] / 1e6);
                let last = match is_queue {
                    true => format!("{:.2}", time_ours(device, &adds, job)?[0] / ours[0]),
                    false => format!("{:.0}, {:.0}", ours[1] * 1e6, theirs[1] * 1e6),
                };
                println!(
                    "| {threads} | {rate:.2} | {peer_rate:.2} | {:.2} | {last} |",
                    rate / peer_rate
                );
                logs += (rate / peer_rate).ln();
            }
            println!("| Geometric mean | | | {:.2} | |", (logs / rows.len() as f64).exp());
        }
    }
    Ok(())
}
