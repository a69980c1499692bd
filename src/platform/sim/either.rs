//! With both the simulator and the CPU executor built in, a kernel's thread may belong to either.

use crate::bits::{Bits, Op};
use crate::contract::{Block, Ids, Warp, WholeWarp};

/// A block or a warp. Every method goes to the one inside.
#[derive(Clone, Copy)]
pub enum Either<S, H> {
    Sim(S),
    Host(H),
}

macro_rules! forward {
    ($either:ident.$($call:tt)*) => {
        match $either {
            Either::Sim(inner) => inner.$($call)*,
            Either::Host(inner) => inner.$($call)*,
        }
    };
}

impl<S: Block, H: Block> Block for Either<S, H> {
    type Warp = Either<S::Warp, H::Warp>;

    fn ids(self) -> Ids {
        forward!(self.ids())
    }

    fn is_alone(self) -> bool {
        forward!(self.is_alone())
    }

    fn run_len(self) -> u64 {
        forward!(self.run_len())
    }

    fn serial(self) -> u64 {
        forward!(self.serial())
    }

    unsafe fn barrier(self) {
        // SAFETY: the caller's promise.
        unsafe { forward!(self.barrier()) }
    }

    fn barrier_count(self, vote: bool) -> u32 {
        forward!(self.barrier_count(vote))
    }

    fn set_up(self, between: impl FnOnce() -> bool) -> u32 {
        forward!(self.set_up(between))
    }

    fn static_shared<T, Site>(self) -> *mut T {
        forward!(self.static_shared::<T, Site>())
    }

    fn lanes(self, mask: u64) -> Self::Warp {
        match self {
            Self::Sim(block) => Either::Sim(block.lanes(mask)),
            Self::Host(block) => Either::Host(block.lanes(mask)),
        }
    }

    fn converged_warp(self, key: u32) -> Option<Self::Warp> {
        match self {
            Self::Sim(block) => block.converged_warp(key).map(Either::Sim),
            Self::Host(block) => block.converged_warp(key).map(Either::Host),
        }
    }

    fn dynamic_shared(self) -> (*mut u8, usize) {
        forward!(self.dynamic_shared())
    }
}

impl<S: Warp, H: Warp> Warp for Either<S, H> {
    const WIDE: bool = S::WIDE || H::WIDE;

    fn lane(self) -> u32 {
        forward!(self.lane())
    }

    #[track_caller]
    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        forward!(self.shuffle_word(value, from))
    }

    #[track_caller]
    fn shuffle<B: Bits>(self, value: B, from: u32) -> B {
        forward!(self.shuffle(value, from))
    }

    fn ballot(self, vote: bool) -> u64 {
        forward!(self.ballot(vote))
    }
}

impl<S: WholeWarp, H: WholeWarp> WholeWarp for Either<S, H> {
    fn size(self) -> u32 {
        forward!(self.size())
    }

    fn sync(self) {
        forward!(self.sync())
    }

    fn count_if_equal(self, key: u64) -> u32 {
        forward!(self.count_if_equal(key))
    }

    fn reduce(self, op: Op, value: u32) -> Option<u32> {
        forward!(self.reduce(op, value))
    }
}
