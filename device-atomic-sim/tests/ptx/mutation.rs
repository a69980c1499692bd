//! Broken PTX gives an error or runs. It never panics, hangs or takes much memory.

use crate::case::Case;
use crate::{calls, idioms, memory, sync};
use device_atomic_sim::Settings;
use fastrand::Rng;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::{env, panic};

/// The most bytes that one mutant may have the checker ask for at once.
const MAX_REQUEST: usize = 64 << 20;

/// Words that no case has, and numbers at the edges. A variable's size is its own to choose, up to the
/// device's memory, so no number lies between a megabyte and that limit.
const ODD_WORDS: &str = "0 1 -1 3 31 32 33 63 64 65 255 256 1024 65535 65536 0x80000001 0xffffffff \
    0x100000000 0x7fffffffffffffff 0x8000000000000000 0xffffffffffffffff 99999999999999999999999 \
    1e999 0f7FC00000 0d 0x 08 é \" /* // _ %clock64 %envreg1 %smid %lanemask_le %nclusterid.z WARP_SZ \
    .maxntid .reqntid .reqnctapercluster .alias .section .pragma .ptr .texref .weak generic \
    b8 b128 v8 v4 pred bf16x2 e4m3x2 tf32 s8 u16 s64 f64 sat ftz hi cc sys mmio param const \
    ldu shl bfind brev fns szext bmsk sad mul24 slct testp copysign vadd4 createpolicy";

/// Notes the largest request of each thread.
struct Watched;

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

// SAFETY: every call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

/// Splits `text` into words and single marks, and loses nothing.
fn pieces(text: &str) -> Vec<&str> {
    let is_mark = |letter: char| !(letter.is_alphanumeric() || "%_".contains(letter));
    let parts =
        text.split_inclusive(is_mark).map(|part| part.split_at(part.find(is_mark).unwrap_or(0)));
    parts.flat_map(<[_; 2]>::from).filter(|piece| !piece.is_empty()).collect()
}

/// Most changes put a word in place of one of its own sort, as such a mutant gets past the reader.
fn mutate<'a>(text: &mut Vec<&'a str>, others: &[&'a str], odd: &[&'a str], rng: &mut Rng) {
    let sort = |all: &[&str], at: usize| match all[at].as_bytes()[0] {
        b'%' | b'0'..=b'9' => 1,
        b'a'..=b'z' if at > 0 && all[at - 1] == "." => 2,
        b'a'..=b'z' if all.get(at + 1) == Some(&".") => 3,
        b'a'..=b'z' => 4,
        _ => 0,
    };
    let statement = |all: &[&str], at: usize| {
        let start = all[..at].iter().rposition(|&it| it == ";").map_or(0, |end| end + 1);
        start..all[at..].iter().position(|&it| it == ";").map_or(all.len(), |end| at + end + 1)
    };
    let (anywhere, from) = (rng.usize(..text.len()), rng.usize(..others.len()));
    let at = (anywhere..text.len()).find(|&at| sort(text, at) != 0).unwrap_or(anywhere);
    match rng.u8(..16) {
        0 => _ = text.remove(anywhere),
        1 => text.insert(anywhere, others[from]),
        2 => text.truncate(anywhere + 1),
        3 => text
            .splice(
                at..at,
                [[", ", odd[rng.usize(..odd.len())]], [", ", "%r1"]][from % 2].into_iter().rev(),
            )
            .for_each(drop),
        4 | 5 => text.drain(statement(text, at)).for_each(drop),
        6..9 => {
            let start = statement(text, at).start;
            text.splice(start..start, others[statement(others, from)].iter().copied());
        }
        9..12 => text[at] = odd[rng.usize(..odd.len())],
        _ => {
            let like = (from..others.len()).find(|&other| sort(others, other) == sort(text, at));
            text[at] = others[like.unwrap_or(from)];
        }
    }
    text.push(" ");
}

/// `PTX_MUTANTS` sets how many are tried, and `PTX_FIRST_MUTANT` the seed of the first.
#[test]
fn no_mutant_breaks_the_checker() {
    let setting = |name, default: u64| env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count) = (setting("PTX_FIRST_MUTANT", 0), setting("PTX_MUTANTS", 3000));
    let cases = [calls::CASES, idioms::CASES, memory::CASES, sync::CASES].concat();
    let texts: Vec<_> = cases.iter().map(Case::text).collect();
    let (all, odd) = (texts.concat(), Vec::from_iter(ODD_WORDS.split(' ')));
    let (others, texts) = (pieces(&all), Vec::from_iter(texts.iter().map(|text| pieces(text))));
    let settings = Settings { steps: Some(2000), ..Settings::DEFAULT };
    let (mut passed, mut faulted) = (0, 0);
    for seed in first..first + count {
        let (rng, index) = (&mut Rng::with_seed(seed), seed as usize % cases.len());
        let mut text = texts[index].clone();
        (0..rng.u32(1..=3)).for_each(|_| mutate(&mut text, &others, &odd, rng));
        let text = text.concat();
        LARGEST.set(0);
        let run =
            || cases[index].run(&text, &settings, seed).map(drop).map_err(|it| it.to_string());
        match panic::catch_unwind(run) {
            Ok(Ok(())) => passed += 1,
            Ok(Err(report)) => faulted += u64::from(!report.contains("cannot ")),
            Err(_) => panic!("mutant {seed} makes the checker panic:\n{text}"),
        }
        let largest = LARGEST.get();
        assert!(largest <= MAX_REQUEST, "mutant {seed} asks for {largest} bytes:\n{text}");
    }
    println!("of {count} mutants, {passed} passed and {faulted} ran to a fault");
    assert!(passed.min(faulted) >= count / 20, "too few mutants get past the reader");
}
