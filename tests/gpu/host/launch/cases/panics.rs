//! A panic's error says why and where. The simulator reports a fault instead.
//!
//! On a card, each of these ends the context.

use super::{Case, Outcome, table};
use crate::kernels::failures::{LITERAL_LINE, copy, literal};
use crate::kernels::scatter::{add_f32, add_far};
use device_atomic::executor::{ErrorKind, Panic};
use device_atomic::prelude::*;

pub const CASES: &[Case] = table![
    a_literal_has_its_place_and_thread,
    one_of_many_is_reported,
    an_index_has_its_place,
    a_scatter_names_its_index,
    a_scatter_does_not_cut_an_index_to_32_bits,
];

/// The panic that a launch gave, or else the next wait.
fn panic_of(executor: &Executor, launched: Outcome) -> Panic {
    let error = launched.and_then(|()| executor.synchronize()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
    let panic = error.panic().unwrap().clone();
    assert!(panic.file.ends_with("failures.rs") && error.to_string().contains("failures.rs:"));
    panic
}

fn a_literal_has_its_place_and_thread(executor: &Executor) -> Outcome {
    let range = NdRange::from_grid([4, 3, 2], [7, 6, 5])?;
    literal::launch(executor, range, range.len())?;
    executor.synchronize()?;

    let panic = panic_of(executor, literal::launch(executor, range, range.len() - 1));
    assert_eq!(panic.message.as_deref(), Some("this thread is one too many"));
    assert_eq!((panic.line, panic.column), (LITERAL_LINE, 5));
    assert_eq!((panic.block, panic.thread), ([3, 2, 1], [6, 5, 4]));
    Ok(())
}

fn one_of_many_is_reported(executor: &Executor) -> Outcome {
    let panic = panic_of(executor, literal::launch(executor, NdRange::covering(1 << 20, 256)?, 5));
    assert_eq!(panic.message.as_deref(), Some("this thread is one too many"));
    assert!(panic.block[0] * 256 + panic.thread[0] >= 5, "{panic}");
    Ok(())
}

fn an_index_has_its_place(executor: &Executor) -> Outcome {
    let (values, mut out) = (executor.zeros(7)?, executor.zeros(8)?);
    let launched = copy::launch(executor, NdRange::covering(8, 4)?, &values, &mut out);
    let panic = panic_of(executor, launched);
    assert_eq!((panic.line, panic.block, panic.thread), (LITERAL_LINE + 9, [1, 0, 0], [3, 0, 0]));
    let on_cpu = "index out of bounds: the len is 7 but the index is 7";
    assert_eq!(panic.message.as_deref(), (!executor.is_gpu()).then_some(on_cpu));
    // A card's context is lost, and says so. The CPU goes on.
    assert_eq!(out.to_vec().is_err(), executor.is_gpu());
    Ok(())
}

fn a_scatter_names_its_index(executor: &Executor) -> Outcome {
    let (indices, values) = (executor.upload(&[6, 4_000_000_007])?, executor.upload(&[1.0; 2])?);
    let launched =
        add_f32::launch(executor, Strided(2), &indices, &values, &mut executor.zeros(7)?);
    let error = launched.and_then(|()| executor.synchronize()).unwrap_err();
    let message = error.panic().and_then(|panic| panic.message.as_deref()).unwrap_or_default();
    assert!(message.contains("the len is 7 but the index is 4000000007"), "{error}");
    assert!(message.contains("scatter.rs:"), "{error}");
    Ok(())
}

fn a_scatter_does_not_cut_an_index_to_32_bits(executor: &Executor) -> Outcome {
    let index = usize::MAX / 2 + 4;
    let launched =
        add_far::launch(executor, NdRange::covering(2, 2)?, 1, index, &mut executor.zeros(7)?);
    let error = launched.and_then(|()| executor.synchronize()).unwrap_err();
    assert!(error.to_string().contains(&format!("the index is {index}")), "{error}");
    Ok(())
}
