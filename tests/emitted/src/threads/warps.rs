//! The collectives of `item.warp()`.

use super::{Suite, U32, U64};
use crate::case::{Method, Op, Type};
use crate::machine::{Launch, Machine, Memory, Module, WARP};
use crate::matrix::reference::{Input, new_value};
use crate::scratch;
use anyhow::{Context, Result, ensure};

const NUMBERS: [&str; 9] = ["u8", "i16", "u32", "i32", "i64", "u128", "f16", "f32", "f64"];
const OTHER_VALUES: [&str; 3] = ["bool", "Rgb", "Point"];

const LANES: &str = r#"
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn lanes(words: *const DeviceCell<u32>, out: *mut [u64; 6]) {
    let lanes = launch::Item::current().warp();
    let word = |lane: u32| &*words.add(thread() - lanes.lane() as usize + lane as usize);
    let (own, next) = (word(lanes.lane()), word((lanes.lane() + 1) % lanes.width()));
    in_both_arms(|| lanes.sync());
    let seen = match lanes.lane() % 2 {
        // The compiler may not reuse the first read for the second.
        0 => { let before = next.read(); lanes.sync(); lanes.sync(); before + next.read() }
        _ => { lanes.sync(); own.write(thread() as u32); lanes.sync(); 0 }
    };
    let [lane, width, index, count, seen] = [lanes.lane(), lanes.width(), lanes.index(), lanes.warps_in_block(), seen].map(u64::from);
    *out.add(thread()) = [lane, width, index, count, in_both_arms(|| lanes.ballot(thread() % 3 == 0)), seen];
}
"#;

/// The kernel for one type. Each thread's record holds two operands, and then the results.
fn kernel(ty: &str) -> String {
    let arithmetic = "for (slot, round) in record[3..].iter_mut().zip(0..) {
        *slot = in_both_arms(|| match round {
            0 => lanes.sum(x), 1 => lanes.inclusive_sum(x), 2 => lanes.min(y), _ => lanes.max(y),
        });
    }";
    let body = format!(
        "let (lanes, record) = (launch::Item::current().warp(), &mut *records.add(thread()));
         let [x, y, ..] = *record;
         record[2] = in_both_arms(|| lanes.shuffle(x, *sources.add(thread())));
         {}",
        if NUMBERS.contains(&ty) { arithmetic } else { "" }
    );
    scratch::kernel(
        &format!("on_{ty}"),
        &format!("records: *mut [{ty}; 7], sources: *const u32"),
        &body,
    )
}

static SUITE: Suite = Suite::new("warps", |_| {
    NUMBERS.into_iter().chain(OTHER_VALUES).map(kernel).chain([LANES.into()]).collect()
});

/// The threads of each warp, by their numbers in the launch.
fn warps(launch: Launch) -> impl Iterator<Item = std::ops::Range<usize>> {
    let len = launch.block_len();
    (0..launch.blocks()).flat_map(move |block| {
        (0..len)
            .step_by(WARP)
            .map(move |first| block * len + first..block * len + len.min(first + WARP))
    })
}

#[test]
fn lane_ids_ballot_and_sync_are_right() -> Result<()> {
    SUITE.check(|module, target| {
        let syncs = module.reached_from("lanes")?;
        // A vote would also make the lanes wait, but on a GPU it does not order memory.
        ensure!(syncs.iter().flat_map(|it| &it.mnemonics).any(|it| it.text == "bar.warp.sync"));
        for launch in target.launches() {
            let mut machine = Machine::new(module, launch);
            let words = machine.buffer(Memory::Global, U32, vec![0; launch.threads()]);
            let out = machine.output(U64, 6 * launch.threads());
            machine.run("lanes", &[words.address, out.address])?;
            let (found, count) = (machine.values(out), launch.block_len().div_ceil(WARP));
            for (warp, index) in warps(launch).zip((0..count).cycle()) {
                let voters = warp.clone().filter(|thread| thread % 3 == 0);
                let ballot = voters.map(|thread| 1 << (thread - warp.start)).sum();
                for (lane, thread) in warp.clone().enumerate() {
                    let next = (lane + 1) % warp.len();
                    let seen = next % 2 * (warp.start + next);
                    let right = [lane, warp.len(), index, count, ballot, seen].map(|it| it as u128);
                    let found = &found[6 * thread..][..6];
                    ensure!(found == right, "thread {thread} got {found:?} in {launch:?}");
                }
            }
        }
        Ok(())
    })
}

fn check_values(
    module: &Module,
    ty: &'static str,
    launch: Launch,
    random: &mut fastrand::Rng,
) -> Result<()> {
    let format = Type(ty).format();
    // The float sums are exact, so the order of adding does not matter. Only min and max get NaNs.
    let mut value = |may_be_nan: bool| match format.is_float() {
        true if may_be_nan && random.u8(..4) == 0 => format.encode(f64::NAN),
        true => format.encode(random.i32(-60..60).into()),
        false if ty == "bool" => random.bool().into(),
        false => format.wrap(random.u128(..)),
    };
    let operands = Vec::from_iter((0..launch.threads()).map(|_| [value(false), value(true)]));
    let sources =
        Vec::from_iter(operands.iter().map(|_| [random.usize(..40), 261][random.usize(..9) / 8]));
    let mut machine = Machine::new(module, launch);
    let records = operands.iter().flat_map(|&[x, y]| [x, y, 0, 0, 0, 0, 0]);
    let records = machine.buffer(Memory::Global, format, records);
    let from = machine.buffer(Memory::Global, U32, sources.iter().map(|&lane| lane as u128));
    machine.run(&format!("on_{ty}"), &[records.address, from.address])?;

    let fold = |op, lanes: &[[u128; 2]]| {
        let method = Method { op, ty: Type(ty), fetches: true, contended: false };
        let values = lanes.iter().map(|operands| operands[usize::from(op != Op::Add)]);
        values.reduce(|old, x| new_value(method, Input { old, x, y: 0 })).unwrap_or(0)
    };
    let found = machine.values(records);
    for warp in warps(launch) {
        let lanes = &operands[warp.clone()];
        for (lane, thread) in warp.enumerate() {
            let mut right = vec![lanes.get(sources[thread]).unwrap_or(&lanes[lane])[0]];
            if NUMBERS.contains(&ty) {
                right.extend([fold(Op::Add, lanes), fold(Op::Add, &lanes[..=lane])]);
                right.extend([fold(Op::Min, lanes), fold(Op::Max, lanes)]);
            }
            let found = &found[7 * thread + 2..][..right.len()];
            ensure!(found == right, "thread {thread} got {found:x?}, not {right:x?}");
        }
    }
    Ok(())
}

#[test]
fn shuffles_sums_and_extremes_are_right_in_any_warp() -> Result<()> {
    SUITE.check(|module, target| {
        let mut random = fastrand::Rng::with_seed(target.build.sm.into());
        for ty in NUMBERS.into_iter().chain(OTHER_VALUES) {
            for launch in target.launches().take(2 * target.seeds as usize) {
                check_values(module, ty, launch, &mut random)
                    .with_context(|| format!("{ty} in {launch:?}"))?;
            }
        }
        Ok(())
    })
}
