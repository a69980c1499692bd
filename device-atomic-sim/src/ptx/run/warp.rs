//! What the lanes of a warp compute together.

use super::Run;
use super::judge::Use;
use crate::grid::{Call, Gathered, Slot, lanes};
use crate::model::Kind;
use crate::ptx::code::{Instruction, Op, Warp};
use crate::ptx::memory::{Cause, Taint};
use crate::{Report, Site};

const WORD: u64 = 0xffff_ffff;

impl<'a> Run<'a, '_> {
    pub(super) fn arrive_in_warp(
        &mut self,
        slot: Slot,
        site: Site,
        instruction: &'a Instruction,
        warp: Warp,
    ) -> Result<(), Report> {
        let (_, sources) = instruction.operands(self.threads[slot].frame().code);
        let mask = self.decide(slot, sources[3], site, Use::Branch)? & WORD;
        let (name, collective) = warp.name();
        self.threads[slot].waits_at = Some(instruction);
        self.grid.arrive_at_collective(
            slot,
            Call { site, name: Some([name, "()"]) },
            mask,
            collective,
        )?;
        self.complete_collectives()
    }

    /// Gives their results to the lanes of each collective that has them all.
    #[inline]
    pub(super) fn complete_collectives(&mut self) -> Result<(), Report> {
        while let Some(gathered) = self.grid.gathered.pop() {
            self.complete(gathered)?;
        }
        Ok(())
    }

    fn complete(&mut self, Gathered { first, lanes: here }: Gathered) -> Result<(), Report> {
        let (mut values, mut taints) = ([0; 32], [const { None }; 32]);
        for lane in lanes(here) {
            let thread = &self.threads[first + lane];
            let source =
                thread.waits_at.expect("the lane waits").operands(thread.frame().code).1[0];
            (values[lane], taints[lane]) = (thread.get(source), thread.taint(source).cloned());
        }
        let those = |test: &dyn Fn(usize) -> bool| {
            lanes(here).filter(|&lane| test(lane)).fold(0_u64, |mask, lane| mask | 1 << lane)
        };
        let (ayes, unsure) =
            (those(&|lane| values[lane] & 1 == 1), those(&|lane| taints[lane].is_some()));
        let any = lanes(unsure).next().and_then(|lane| taints[lane].clone());
        let computed = |bits: u64| {
            any.as_ref().and_then(|it: &Taint| {
                Taint { is_computed: true, ..it.clone() }.with_bits(bits.into())
            })
        };
        let (lowest, mut total) = (here.trailing_zeros() as usize, None);

        for lane in lanes(here) {
            let slot = first + lane;
            let instruction = self.threads[slot].waits_at.take().expect("the lane waits");
            let (results, sources) = instruction.operands(self.threads[slot].frame().code);
            let Op::Warp(warp) = instruction.op else { unreachable!("it is at a collective") };
            let same = || those(&|other| values[other] == values[lane]);
            let (value, predicate, taint) = match warp {
                Warp::Sync => continue,
                Warp::Up | Warp::Down | Warp::Butterfly | Warp::Index => {
                    let site = self.grid.site(slot).expect("the lane has taken a step");
                    let [b, c] =
                        [1, 2].map(|nth| self.decide(slot, sources[nth], site, Use::Address));
                    let from = shuffle_source(warp, lane as u32, b? as u32, c? as u32);
                    let source = from.unwrap_or(lane);
                    let taint = match here >> source & 1 {
                        1 => taints[source].clone(),
                        _ => {
                            let record = self.record(slot, site, Kind::PlainRead);
                            let origin =
                                self.origin(slot, None, &record, Cause::AbsentLane(source as u32));
                            Some(Taint { bits: WORD.into(), origin, is_computed: false })
                        }
                    };
                    (values[source] & WORD, from.is_some(), taint)
                }
                Warp::Ballot => (ayes, true, computed(unsure)),
                Warp::All => {
                    ((ayes == here).into(), true, computed(((ayes | unsure) == here).into()))
                }
                Warp::Any => ((ayes != 0).into(), true, computed((ayes & !unsure == 0).into())),
                Warp::Uniform => ((ayes == 0 || ayes == here).into(), true, computed(1)),
                Warp::MatchAny => {
                    (same(), true, computed(if taints[lane].is_some() { WORD } else { unsure }))
                }
                Warp::MatchAll if same() == here => (here, true, computed(WORD)),
                Warp::MatchAll => (0, false, computed(WORD)),
                Warp::Reduce(step) => {
                    let all = || {
                        lanes(here).map(|lane| values[lane] & WORD).reduce(|a, b| step(a, b) & WORD)
                    };
                    (total.get_or_insert_with(all).unwrap_or(0), true, computed(WORD))
                }
                Warp::Elect => (lowest as u64, lane == lowest, None),
            };
            self.threads[slot].set(results[0], value, taint);
            self.threads[slot].set(results[1], predicate.into(), None);
        }
        Ok(())
    }
}

/// The lane that a shuffle reads, unless that is past the clamp or outside the caller's segment.
fn shuffle_source(mode: Warp, lane: u32, b: u32, c: u32) -> Option<usize> {
    let [b, clamp, segment] = [b, c, c >> 8].map(|field| field & 31);
    let limit = lane & segment | clamp & !segment;
    let from = match mode {
        Warp::Up => {
            return lane.checked_sub(b).filter(|&from| from >= limit).map(|from| from as usize);
        }
        Warp::Down => lane + b,
        Warp::Butterfly => lane ^ b,
        _ => lane & segment | b & !segment,
    };
    (from <= limit).then_some(from as usize)
}
