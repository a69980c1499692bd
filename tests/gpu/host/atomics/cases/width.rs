//! Values that are narrower or wider than a word.

use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};

pub fn add(suite: &mut Suite) {
    let from = |sm| move |device: &Device| device.build.sm >= sm && !device.is_debug();
    suite.on_gpu("width::interleaved_bytes", from(70), interleaved_bytes);
    suite.on_gpu("width::plain_neighbour", from(70), plain_neighbour);
    suite.on_gpu("width::no_torn_read", from(90), no_torn_read);
}

/// Each thread adds this 35 times. It is negative, so nearly every add carries out of its byte.
const OPERAND: i8 = -7;

/// Runs `byte_neighbours`. Returns the word's bytes, and how many plain stores were undone.
fn bytes(
    device: &Device,
    threads: u32,
    owned: usize,
    shared: bool,
    racy: bool,
) -> Result<([u8; 4], u32)> {
    let results = device.zeros::<u32>(2)?;
    let arguments = [results.address(), OPERAND as u64, owned as u64, shared.into(), racy.into()];
    let shape = Shape { shared_bytes: 4, ..Shape::new(1, threads) };
    // SAFETY: the kernel takes two words, and one word of shared memory.
    unsafe { device.run("byte_neighbours", shape, &arguments)? };
    let results = results.download()?;
    Ok((results[0].to_le_bytes(), results[1]))
}

/// What a byte holds after `threads` threads have added to it.
fn sum(threads: u32) -> u8 {
    (35 * threads as i32 * i32::from(OPERAND)) as u8
}

fn interleaved_bytes(device: &Device) -> Result<Verdict> {
    // With 1,024 threads every byte wraps back to 0, so 1,000 threads are tested too.
    for (threads, shared) in [(1024, false), (1024, true), (1000, false), (1000, true)] {
        let (word, _) = bytes(device, threads, 4, shared, false)?;
        ensure!(word == [sum(threads / 4); 4], "{threads} threads left {word:?}; shared: {shared}");
    }
    Ok(Verdict::Passed)
}

fn plain_neighbour(device: &Device) -> Result<Verdict> {
    let mut undone_by_control = 0;
    for (owned, shared) in (0..4).flat_map(|owned| [(owned, false), (owned, true)]) {
        // The first warp does not add. Its thread 0 stores to the owned byte, and ends with 255.
        let mut expected = [sum(992 / 4); 4];
        expected[owned] = u8::MAX;
        let (word, undone) = bytes(device, 1024, owned, shared, false)?;
        ensure!(undone == 0, "{undone} stores to byte {owned} were undone; shared: {shared}");
        ensure!(word == expected, "adds around byte {owned} left {word:?}; shared: {shared}");
        undone_by_control += bytes(device, 1024, owned, shared, true)?.1;
    }
    ensure!(undone_by_control > 0, "the control undid no store, so this shows nothing");
    Ok(Verdict::Counted(format!("stores undone: 0, control: {undone_by_control}")))
}

fn no_torn_read(device: &Device) -> Result<Verdict> {
    let race = |halved: bool| {
        let (cells, counts) = (device.zeros::<u128>(32)?, device.zeros::<u32>(2)?);
        let arguments = [cells.address(), counts.address(), 1000, halved.into()];
        // SAFETY: there is a cell for each lane, and two counts.
        unsafe { device.run("wide_races", Shape::new(16, 64), &arguments)? };
        counts.download().map(|counts| (counts[0], counts[1]))
    };
    let ((torn, changes), (control, _)) = (race(false)?, race(true)?);
    ensure!(torn == 0, "{torn} reads were torn");
    ensure!(changes > 1000 && control > 0, "the threads hardly raced, so this shows nothing");
    Ok(Verdict::Counted(format!("torn in {changes} reads of a new value: 0, control: {control}")))
}
