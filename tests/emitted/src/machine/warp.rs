//! The instructions at which a warp's lanes meet, as they are from sm_70 on.

use super::code::{Instruction, Operand};
use super::memory::UNDEFINED;
use super::mnemonic::Meeting;
use super::thread::{State, Thread};
use super::{WARP, alu};
use anyhow::{Context, Result, bail, ensure};

/// The numbers of the bits that are set.
fn members(mask: u32) -> impl Iterator<Item = usize> + Clone {
    (0..WARP).filter(move |lane| mask >> lane & 1 == 1)
}

fn mask_of(lanes: &[Thread], test: impl Fn(&Thread) -> bool) -> u32 {
    lanes.iter().rev().fold(0, |mask, lane| mask << 1 | u32::from(test(lane)))
}

/// The `.sync` instruction that a lane waits at, and the mask that it gave.
fn waits_at<'a>(lane: &Thread<'a>) -> Option<(&'a Instruction, u32)> {
    let State::At(Meeting::Masked, instruction) = lane.state else { return None };
    Some((instruction, lane.get(instruction.operands.last()?) as u32))
}

/// Completes each `.sync` instruction that every live lane of its mask has reached. They must have
/// one mnemonic and one mask, but may be at different copies of the instruction.
pub fn complete_masked(lanes: &mut [Thread]) -> Result<()> {
    let live = mask_of(lanes, |lane| !matches!(lane.state, State::Exited));
    let mut seen = 0;
    for lane in 0..lanes.len() {
        let Some((own, mask)) = waits_at(&lanes[lane]).filter(|_| seen >> lane & 1 == 0) else {
            continue;
        };
        let agrees = |(other, theirs): (&Instruction, u32)| {
            theirs == mask && std::ptr::eq(&*other.mnemonic, &*own.mnemonic)
        };
        let arrived = mask_of(lanes, |other| waits_at(other).is_some_and(agrees));
        let text = &own.mnemonic.text;
        ensure!(arrived & !mask == 0, "lanes {arrived:#x} run `{text}` with the mask {mask:#x}");
        seen |= arrived;
        if arrived == mask & live {
            complete(lanes, arrived).with_context(|| format!("at `{text}`"))?;
        }
    }
    Ok(())
}

/// Lets the `chosen` lanes pass an instruction such as `activemask`. Those at one copy of it are
/// converged there, whatever calls they came by.
pub fn complete_converged(lanes: &mut [Thread], chosen: u32) -> Result<()> {
    for lane in members(chosen & mask_of(lanes, |_| true)) {
        if let State::At(Meeting::Converged, own) = lanes[lane].state {
            let is_there =
                |other: &Thread| matches!(other.state, State::At(_, at) if std::ptr::eq(at, own));
            complete(lanes, chosen & mask_of(lanes, is_there))?;
        }
    }
    Ok(())
}

/// Gives the lanes of `group` their results, and lets them go on.
fn complete(lanes: &mut [Thread], group: u32) -> Result<()> {
    let mut instructions = Vec::new();
    let mut sources = [[UNDEFINED; 3]; WARP];
    for lane in members(group) {
        let State::At(_, instruction) = lanes[lane].state else { bail!("a lane is not there") };
        for (source, operand) in sources[lane].iter_mut().zip(instruction.operands.iter().skip(1)) {
            *source = instruction.mnemonic.format.wrap(lanes[lane].get(operand));
        }
        instructions.push(instruction);
        lanes[lane].state = State::Ready;
    }
    let mnemonic = &instructions[0].mnemonic;
    let value = |lane: usize| sources[lane][0];
    let those = |test: &dyn Fn(u128) -> bool| {
        members(group).filter(|&lane| test(value(lane))).fold(0_u32, |mask, lane| mask | 1 << lane)
    };
    let ayes = those(&|vote| vote & 1 == 1);
    let modes = ["up", "down", "bfly", "idx", "ballot", "any", "all", "uni"];
    let (opcode, mode) = (mnemonic.opcode(), mnemonic.find(&modes).unwrap_or_default());
    let reduce = (opcode == "redux").then(|| alu::atomic(mnemonic)).flatten();
    let total = reduce.and_then(|step| members(group).map(value).reduce(|a, b| step([a, b, 0, 0])));

    for (lane, instruction) in members(group).zip(&instructions) {
        let (result, predicate) = match (opcode, mode) {
            ("bar", _) => continue,
            ("activemask", _) => (group.into(), true),
            ("shfl", _) => {
                let from = shuffle_source(mode, lane as u32, sources[lane]);
                (value(from.unwrap_or(lane)), from.is_some())
            }
            ("vote", "ballot") => (ayes.into(), true),
            ("vote", "any") => ((ayes != 0).into(), true),
            ("vote", "all") => ((ayes == group).into(), true),
            ("vote", "uni") => ((ayes == 0 || ayes == group).into(), true),
            ("match", "any") => (those(&|other| other == value(lane)).into(), true),
            ("match", "all") if those(&|other| other == value(lane)) == group => {
                (group.into(), true)
            }
            ("match", "all") => (0, false),
            _ => (total.context("the machine does not know this instruction")?, true),
        };
        match &instruction.operands[0] {
            Operand::WithPredicate(both) => {
                lanes[lane].set(&both[0], result);
                lanes[lane].set(&both[1], predicate.into());
            }
            target => lanes[lane].set(target, result),
        }
    }
    Ok(())
}

/// The lane that a shuffle reads, unless that is past the clamp or outside the caller's segment.
fn shuffle_source(mode: &str, lane: u32, [_, b, c]: [u128; 3]) -> Option<usize> {
    let [b, clamp, segment] = [b, c, c >> 8].map(|field| field as u32 & 31);
    let limit = lane & segment | clamp & !segment;
    let from = match mode {
        "up" => return lane.checked_sub(b).filter(|&from| from >= limit).map(|from| from as usize),
        "down" => lane + b,
        "bfly" => lane ^ b,
        _ => lane & segment | b & !segment,
    };
    (from <= limit).then_some(from as usize)
}
