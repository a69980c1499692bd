//! Fences, barriers and a warp's collectives.

use super::operand::Operand;
use super::{Decoder, Mnemonic, unknown};
use crate::Scope;
use crate::grid::BarrierKind;
use crate::ptx::arithmetic::reduction;
use crate::ptx::code::{Op, Tally, Warp};
use crate::ptx::read::Result;
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

pub fn ordering(mnemonic: Mnemonic<'_>) -> Option<Ordering> {
    mnemonic.pick(&[
        ("relaxed", Relaxed),
        ("acquire", Acquire),
        ("release", Release),
        ("acq_rel", AcqRel),
        ("sc", SeqCst),
    ])
}

pub fn scope(mnemonic: Mnemonic<'_>) -> Option<Scope> {
    mnemonic.pick(&[
        ("cta", Scope::Block),
        ("cluster", Scope::Cluster),
        ("gpu", Scope::Device),
        ("gl", Scope::Device),
        ("sys", Scope::System),
    ])
}

impl<'a> Decoder<'a> {
    pub(super) fn fence(&mut self, mnemonic: Mnemonic<'_>) -> Result<()> {
        // No access that the checker knows goes through another proxy.
        if mnemonic.has("proxy") {
            return Ok(());
        }
        let default = if mnemonic.opcode() == "membar" { SeqCst } else { AcqRel };
        let Some(scope) = scope(mnemonic) else { return unknown() };
        self.emit(Op::Fence(ordering(mnemonic).unwrap_or(default), scope), &[], &[]);
        Ok(())
    }

    pub(super) fn barrier(
        &mut self,
        mnemonic: Mnemonic<'_>,
        operands: &[Operand<'a>],
    ) -> Result<()> {
        if mnemonic.has("cluster") {
            let releases = !mnemonic.has("relaxed");
            let op = if mnemonic.has("wait") {
                Op::WaitInCluster
            } else {
                Op::ArriveInCluster { releases }
            };
            self.emit(op, &[], &[]);
            return Ok(());
        }
        let kinds = [
            ("sync", BarrierKind::Plain),
            ("arrive", BarrierKind::Arrive),
            ("red", BarrierKind::Counting),
        ];
        let Some(kind) = mnemonic.pick(&kinds) else { return unknown() };
        let zero = self.constant(0);
        let (result, numbers, vote) = match (kind, operands) {
            (BarrierKind::Counting, [result, numbers @ .., vote]) => {
                (Some(self.result(result)?.0), numbers, self.source(mnemonic, vote)?)
            }
            (BarrierKind::Counting, _) => return unknown(),
            _ => (None, operands, zero),
        };
        let (id, threads) = match numbers {
            [id] => (self.source(mnemonic, id)?, zero),
            [id, threads] => (self.source(mnemonic, id)?, self.source(mnemonic, threads)?),
            _ => return unknown(),
        };
        let tally =
            mnemonic.pick(&[("and", Tally::All), ("or", Tally::Any)]).unwrap_or(Tally::Count);
        let is_aligned = mnemonic.opcode() == "bar" || mnemonic.has("aligned");
        self.emit(Op::Barrier { kind, is_aligned, tally }, result.as_slice(), &[id, threads, vote]);
        Ok(())
    }

    pub(super) fn warp(&mut self, mnemonic: Mnemonic<'_>, operands: &[Operand<'a>]) -> Result<()> {
        let warp = match (mnemonic.opcode(), operands) {
            ("activemask", [target]) => {
                let result = self.result(target)?.0;
                self.emit(Op::ActiveMask, &[result], &[]);
                return Ok(());
            }
            ("bar", _) => Some(Warp::Sync),
            ("elect", _) => Some(Warp::Elect),
            ("redux", _) => reduction(mnemonic.0, false).map(Warp::Reduce),
            ("match", _) => mnemonic.pick(&[("any", Warp::MatchAny), ("all", Warp::MatchAll)]),
            ("shfl", _) => mnemonic.pick(&[
                ("up", Warp::Up),
                ("down", Warp::Down),
                ("bfly", Warp::Butterfly),
                ("idx", Warp::Index),
            ]),
            _ => mnemonic.pick(&[
                ("ballot", Warp::Ballot),
                ("all", Warp::All),
                ("any", Warp::Any),
                ("uni", Warp::Uniform),
            ]),
        };
        let (Some(warp), [first, rest @ ..]) = (warp, operands) else { return unknown() };
        let (target, operands) = match warp {
            Warp::Sync => (&Operand::Name("_"), operands),
            _ => (first, rest),
        };
        let mut sources = Vec::new();
        for operand in operands {
            sources.push(self.source(mnemonic, operand)?);
        }
        // The old forms have no mask, and take whichever lanes are there.
        if !mnemonic.has("sync") {
            sources.push(self.temporary());
            self.emit(Op::ActiveMask, &sources[sources.len() - 1..], &[]);
        }
        let (Some(mask), ..4) = (sources.pop(), sources.len()) else { return unknown() };
        sources.resize(3, self.constant(0));
        sources.push(mask);
        let results = self.results(target)?.map(|result| result.0);
        self.emit(Op::Warp(warp), &results, &sources);
        Ok(())
    }
}
