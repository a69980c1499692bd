//! Each operation on a buffer.

use super::{Case, Outcome, assert_refused, table};
use crate::kernels::parameters::add_twice;
use crate::kernels::types::Rgb;
use device_atomic::executor::ErrorKind;
use device_atomic::prelude::*;
use std::ops::Bound;

pub const CASES: &[Case] = table![
    a_buffer_starts_with_its_values,
    a_part_is_written_alone,
    a_part_goes_to_a_launch,
    empty_buffers_work,
    a_bad_range_or_copy_changes_nothing,
    too_large_a_buffer_is_refused,
];

pub fn a_buffer_starts_with_its_values(executor: &Executor) -> Outcome {
    assert_eq!(executor.upload(b"seven b")?.to_vec()?, b"seven b");
    assert_eq!(executor.filled(33, u32::MAX)?.to_vec()?, [u32::MAX; 33]);
    // It may get the memory that the last one has just freed.
    assert_eq!(executor.zeros::<u32>(33)?.to_vec()?, [0; 33]);
    for len in [1, 2, 3, 8, 1001] {
        assert_eq!(executor.filled(len, Rgb([1, 2, 3]))?.to_vec()?, vec![Rgb([1, 2, 3]); len]);
    }
    Ok(())
}

pub fn a_part_is_written_alone(executor: &Executor) -> Outcome {
    let (source, mut buffer) = (executor.upload(&[4, 5, 6])?, executor.filled(10, 9_u16)?);
    buffer.slice_mut(..2)?.write(&[1, 2])?;
    buffer.slice_mut(2..=2)?.zero()?;
    buffer.slice_mut(3..)?.slice_mut(1..4)?.fill(300)?;
    buffer.slice_mut(7..9)?.copy_from(&source.slice(1..)?)?;
    assert_eq!(buffer.to_vec()?, [1, 2, 0, 9, 300, 300, 300, 5, 6, 9]);
    assert_eq!(buffer.slice((Bound::Excluded(6), Bound::Unbounded))?.to_vec()?, [5, 6, 9]);
    Ok(())
}

fn a_part_goes_to_a_launch(executor: &Executor) -> Outcome {
    let (values, mut out) = (executor.upload(&[1, 2, 3, 4])?, executor.zeros(4)?);
    // A clone shares the original's buffers.
    add_twice::launch(
        &executor.clone(),
        Strided(2),
        &values.slice(2..)?,
        &mut out.slice_mut(1..3)?,
    )?;
    assert_eq!(out.to_vec()?, [0, 6, 8, 0]);
    Ok(())
}

fn empty_buffers_work(executor: &Executor) -> Outcome {
    let (values, mut out) = (executor.upload(&[])?, executor.filled(0, 7)?);
    add_twice::launch(executor, Strided(0), &values, &mut out)?;
    add_twice::launch(executor, Strided(5), &values, &mut out)?;
    out.copy_from(&values)?;
    out.zero()?;
    assert_eq!(out.to_vec()?, []);
    assert_eq!(executor.filled(3, ())?.to_vec()?, [(); 3]);
    assert_eq!(executor.upload(&[1])?.slice(1..)?.to_vec()?, [0_u8; 0]);
    Ok(())
}

#[allow(clippy::reversed_empty_ranges)]
fn a_bad_range_or_copy_changes_nothing(executor: &Executor) -> Outcome {
    let mut buffer = executor.upload(&[1, 2, 3])?;
    for range in [0..=3, 3..=1, 0..=usize::MAX] {
        assert_refused(buffer.slice_mut(range), ErrorKind::Length, &["within 0..3"]);
    }
    assert_refused(buffer.write(&[7; 4]), ErrorKind::Length, &["4 values", "buffer of 3"]);
    assert_refused(buffer.copy_from(&executor.zeros(2)?), ErrorKind::Length, &["2 values"]);
    assert_refused(
        buffer.copy_from(&Executor::cpu().zeros(3)?),
        ErrorKind::WrongExecutor,
        &["CPU"],
    );
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

fn too_large_a_buffer_is_refused(executor: &Executor) -> Outcome {
    // The first overflows, and the second is the most that an address space could hold.
    for len in [usize::MAX, isize::MAX as usize / 16] {
        let refused = executor.zeros::<[u64; 2]>(len).map(drop);
        if usize::BITS == 64 || len == usize::MAX {
            assert_refused(refused, ErrorKind::OutOfMemory, &["no room", "drop other buffers"]);
        }
    }
    assert_eq!(executor.upload(&[1])?.to_vec()?, [1]);
    Ok(())
}
