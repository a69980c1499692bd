//! The lanes of a warp that use one lock or queue at the same moment, so that one can act for all.

use crate::algorithm::group::Group;
use crate::algorithm::merge::{self, Purpose};
use crate::contract::{Groups, Platform, Warp, WholeWarp, lanes_of};
use crate::platform::Selected;
use crate::{DeviceAtomic, Scope, Space, Value};
use core::mem::{ManuallyDrop, MaybeUninit};
use core::ptr;

type SelectedBlock = <Selected as Platform>::Block;

/// What a member passes to the next when its turn is over. The value is arbitrary.
const TURN_ENDED: u32 = 0x3c6e_f372;

/// Unlike a merged atomic's group, a team never waits for lanes that use another lock. Two warps could
/// otherwise each hold a lock that the other waits for.
#[derive(Clone, Copy)]
pub struct Team {
    block: SelectedBlock,
    /// A bit for each member.
    members: u64,
    /// The member just below the caller, or the caller itself if there is none.
    previous: u32,
    /// The lane that acts for the team.
    leader: u32,
    /// How many members are below the caller.
    pub rank: u32,
    pub size: u32,
}

impl Team {
    /// The lanes that are converged here with the same `cell`, unless the caller is alone.
    #[inline(always)]
    #[track_caller]
    pub fn find<T: Value, S: Scope, A: Space>(
        cell: &DeviceAtomic<T, S, A>,
        purpose: Purpose,
    ) -> Option<Self> {
        let group = merge::peers_for(cell.word(), purpose)?;
        let (members, leader) = (group.members(), group.leader());
        let previous = group.previous().unwrap_or(group.lane());
        let (rank, size) = (group.earlier().count_ones(), members.count_ones());
        group.finish();
        Some(Self {
            block: Selected::block().filter(|_| size > 1)?,
            members,
            previous,
            leader,
            rank,
            size,
        })
    }

    #[inline(always)]
    pub fn leads(self) -> bool {
        self.rank == self.size - 1
    }

    /// Waits for the other members, and orders memory among them.
    #[inline(always)]
    pub fn sync(self) {
        lanes_of(self.block, self.members).sync();
    }

    /// The leader's `value`.
    #[inline(always)]
    pub fn broadcast(self, value: u32) -> u32 {
        lanes_of(self.block, self.members).shuffle_word(value, self.leader)
    }

    /// Runs `body`. It is compiled a second time for a full warp, whose constant mask is faster.
    #[inline(always)]
    pub fn specialized<R>(self, body: impl FnOnce(Self) -> R) -> R {
        const FULL: u64 = u32::MAX as u64;
        match self.members {
            FULL if Selected::IS_DEVICE => body(Self { members: FULL, size: 32, ..self }),
            _ => body(self),
        }
    }

    /// Calls `turn` in each member, from the lowest to the leader. Each call happens before the next,
    /// and what the leader did before happens before them all.
    ///
    /// A sync alone would not do. If a `turn` made one of its own, the other members would take that for
    /// its end. So each member also waits for word from the one before it.
    ///
    /// # Panics
    ///
    /// It may, if a `turn` calls one of the warp's collectives.
    #[inline(always)]
    #[track_caller]
    pub fn in_turn<R>(self, turn: impl FnOnce() -> R) -> R {
        let lanes = lanes_of(self.block, self.members);
        // With an `Option` in place of these, LLVM copies the loop for the lanes that have had their turn.
        // The warp then stays split, and a turn takes three times as long.
        let (turn, mut result, mut word) = (ManuallyDrop::new(turn), MaybeUninit::uninit(), 0);
        for rank in 0..self.size {
            let heard = lanes.shuffle_word(word, self.previous);
            lanes.sync();
            if (rank == self.rank) & ((heard == TURN_ENDED) | (rank == 0)) {
                // SAFETY: only one round has the caller's rank.
                result.write(unsafe { ptr::read(&*turn) }());
                word = TURN_ENDED;
            }
        }
        assert!(
            word == TURN_ENDED,
            "a lane has called one of its warp's collectives while it holds a mutex"
        );
        // SAFETY: the caller has had its turn.
        unsafe { result.assume_init() }
    }
}
