//! What only a card has: work that is still running, cudarc's streams and memory, and a second build.

use crate::cases::{Case, Outcome, assert_refused, table};
use crate::kernels::failures::{host_only, uneven_buffer, uneven_value};
use crate::kernels::parameters::{add_twice, churn, narrow, summarize};
use crate::kernels::scatter::add_far;
use crate::kernels::types::Uneven;
use device_atomic::executor::ErrorKind;
use device_atomic::executor::cudarc::driver::CudaContext;
use device_atomic::prelude::*;
use std::{mem, thread};

pub const CASES: &[Case] = table![
    a_full_card_gives_the_results_of_the_cpu,
    buffers_and_executors_may_go_while_a_kernel_runs,
    threads_share_an_executor,
    it_runs_on_a_users_stream_and_memory,
    another_stream_waits_for_a_forgotten_borrow,
    memory_that_does_not_fit_is_refused,
    a_kernel_that_differs_on_the_gpu_is_refused,
    a_scatter_goes_past_32_bits,
    the_card_can_run_out_of_memory,
];

/// Keeps a card busy for some milliseconds, which is long after the host's next calls.
const STEPS: u32 = 1 << 20;

fn churned(executor: &Executor, seeds: &[u64], steps: u32) -> Result<Vec<u64>, executor::Error> {
    let mut out = executor.zeros(seeds.len())?;
    churn::launch(executor, Strided(seeds.len()), &executor.upload(seeds)?, steps, &mut out)?;
    out.to_vec()
}

fn a_full_card_gives_the_results_of_the_cpu(card: &Executor) -> Outcome {
    let seeds = Vec::from_iter(0..3_000_001);
    let run = |executor: &Executor| {
        let mixed = churned(executor, &seeds, 3)?;
        let values = executor.upload(&Vec::from_iter(mixed.iter().map(|&word| word as u32)))?;
        let (mut total, mut bins) = (executor.zeros(1)?, executor.zeros(1000)?);
        let halves = &mut executor.zeros(1)?;
        summarize::launch(executor, Strided(values.len()), &values, &mut total, halves, &mut bins)?;
        Ok::<_, executor::Error>((mixed, total.to_vec()?, halves.to_vec()?, bins.to_vec()?))
    };
    assert!(run(card)? == run(&Executor::cpu())?);
    assert_eq!(Executor::best()?.name(), card.name());
    Ok(())
}

fn buffers_and_executors_may_go_while_a_kernel_runs(_: &Executor) -> Outcome {
    let expected = churned(&Executor::cpu(), &[1, 2], STEPS)?;
    let card = Executor::cuda(0)?;
    let (seeds, mut first, mut second) = (card.upload(&[1, 2])?, card.zeros(2)?, card.zeros(2)?);
    churn::launch(&card, Strided(2), &seeds, STEPS, &mut first)?;
    // This one has not even read its seeds when they are dropped, and their memory is used again.
    churn::launch(&card, Strided(2), &seeds, STEPS, &mut second)?;
    drop((seeds, first));
    let reused = [card.filled(2, u64::MAX)?, card.filled(2, u64::MAX)?];
    drop(card);
    assert_eq!(second.to_vec()?, expected);
    assert_eq!([reused[0].to_vec()?, reused[1].to_vec()?], [[u64::MAX; 2]; 2]);

    // The last handle on an executor goes, with the module of a kernel that still runs.
    let card = Executor::cuda(0)?;
    churn::launch(&card, Strided(2), &card.zeros(2)?, STEPS, &mut card.zeros(2)?)?;
    drop(card);
    assert_eq!(second.to_vec()?, expected);
    Ok(())
}

/// It takes 4 GiB of the card's memory.
fn a_scatter_goes_past_32_bits(card: &Executor) -> Outcome {
    let edge = 1 << 32;
    let mut cells = card.zeros(edge + 3)?;
    add_far::launch(card, Strided(1001), 1001, edge - 2, &mut cells)?;
    assert_eq!(cells.slice(edge - 3..)?.to_vec()?, [0, 251, 250, 250, 250, 0]);
    assert_eq!(cells.slice(..4)?.to_vec()?, [0; 4]);

    // The first 2^32 updates wrap each cell round to zero.
    for count in [5, 1 << 20] {
        let mut cells = card.zeros(count)?;
        add_far::launch(card, Strided(edge + 7), edge + 7, 1, &mut cells)?;
        assert_eq!(cells.slice(..5)?.to_vec()?, [0, 4, 4, 4, 2]);
    }
    Ok(())
}

fn threads_share_an_executor(card: &Executor) -> Outcome {
    thread::scope(|threads| {
        for seed in 0..4 {
            threads.spawn(move || {
                let run = |executor| churned(executor, &[seed; 100], 100).unwrap();
                assert_eq!(run(card), run(&Executor::cpu()));
            });
        }
    });
    Ok(())
}

fn it_runs_on_a_users_stream_and_memory(_: &Executor) -> Outcome {
    let context = CudaContext::new(0).unwrap();
    for stream in [context.default_stream(), context.new_stream().unwrap()] {
        let executor = Executor::from_stream(stream.clone())?;
        let values = stream.clone_htod(&[1_u32, 2, 3]).unwrap();
        let mut out = stream.clone_htod(&[10_u32; 3]).unwrap();
        add_twice::launch(
            &executor,
            Strided(3),
            &executor.borrow(&values)?,
            &mut executor.borrow_mut(&mut out)?,
        )?;
        assert_eq!(stream.clone_dtoh(&out).unwrap(), [12, 14, 16]);
        assert_eq!(executor.borrow(&out)?.slice(1..)?.to_vec()?, [14, 16]);
        assert_eq!(executor.borrow(&stream.null::<u32>().unwrap())?.to_vec()?, []);
    }
    Ok(())
}

fn another_stream_waits_for_a_forgotten_borrow(card: &Executor) -> Outcome {
    let expected = churned(&Executor::cpu(), &[1, 2], STEPS)?;
    let stream = card.stream().unwrap();
    let other = stream.context().new_stream().unwrap();
    let (seeds, mut out) = (card.upload(&[1, 2])?, stream.alloc_zeros::<u64>(2).unwrap());
    let mut borrowed = card.borrow_mut(&mut out)?;
    churn::launch(card, Strided(2), &seeds, STEPS, &mut borrowed)?;
    mem::forget(borrowed);
    assert_eq!(other.clone_dtoh(&out).unwrap(), expected);
    Ok(())
}

fn memory_that_does_not_fit_is_refused(card: &Executor) -> Outcome {
    let stream = card.stream().unwrap();
    let context = stream.context();
    let elsewhere = context.new_stream().unwrap().alloc_zeros::<u32>(1).unwrap();
    assert_refused(card.borrow(&elsewhere), ErrorKind::WrongExecutor, &["from_stream"]);
    let per_thread = Executor::from_stream(context.per_thread_stream());
    assert_refused(per_thread, ErrorKind::WrongExecutor, &["per-thread"]);

    let mut seen = card.zeros(1)?;
    let [mut ragged, mut whole] = [5, 8].map(|len| stream.alloc_zeros::<u8>(len).unwrap());
    let launched =
        narrow::launch(card, Strided(5), 1, &mut card.borrow_mut(&mut ragged)?, &mut seen);
    assert_refused(launched, ErrorKind::Layout, &["`bytes`", "multiple of 4"]);
    narrow::launch(card, Strided(8), 3, &mut card.borrow_mut(&mut whole)?, &mut seen)?;
    assert_eq!(stream.clone_dtoh(&whole).unwrap(), [3; 8]);
    Ok(())
}

/// The mock driver's tests run this too.
pub fn a_kernel_that_differs_on_the_gpu_is_refused(card: &Executor) -> Outcome {
    let launched = uneven_value::launch(card, Strided(1), Uneven([0]));
    assert_refused(launched, ErrorKind::Layout, &["`_value`", "another size or alignment"]);
    let launched = uneven_buffer::launch(card, Strided(1), &card.zeros(1)?);
    assert_refused(launched, ErrorKind::Layout, &["`_values`"]);
    assert_refused(
        host_only::launch(card, Strided(1)),
        ErrorKind::NoCode,
        &["host_only`", "`cfg`"],
    );
    Ok(())
}

fn the_card_can_run_out_of_memory(card: &Executor) -> Outcome {
    // The context takes some of the card's memory, so the driver itself must refuse this.
    let all = card.stream().unwrap().context().total_mem().unwrap() & !0xfff;
    assert_refused(card.zeros::<u8>(all), ErrorKind::OutOfMemory, &[card.name(), "no room"]);
    assert_eq!(card.upload(&[1])?.to_vec()?, [1]);
    assert_refused(Executor::cuda(1000), ErrorKind::NoDevice, &["card 1000"]);
    Ok(())
}
