//! Every decision of one schedule, drawn from its seed.
//!
//! The seed first picks a style: how often threads are switched, loads are stale and lanes meet.
//! A fault that needs many unlikely events is likely in a style that favours them (Groce et al.,
//! "Swarm Testing").

use fastrand::Rng;

/// A probability, in 1024ths.
type Chance = u32;

const ALWAYS: Chance = 1024;

/// How the next thread is chosen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    /// Any thread that is ready.
    Uniform,
    /// The ready thread of the highest priority. A thread that is switched out drops to the lowest.
    ThreadPriority,
    /// The same, with priorities dealt block by block, so that one block runs far ahead.
    BlockPriority,
}

#[derive(Clone)]
pub struct Choices {
    rng: Rng,
    pub policy: Policy,
    switch: Chance,
    wake: Chance,
    stale: Chance,
    oldest: Chance,
    spurious: Chance,
    meet: Chance,
    linger: Chance,
}

impl Choices {
    pub fn new(seed: u64) -> Self {
        use Policy::*;
        let mut rng = Rng::with_seed(seed);
        let policy = pick(&mut rng, &[Uniform, Uniform, ThreadPriority, BlockPriority]);
        let switch = match policy {
            Uniform => pick(&mut rng, &[ALWAYS, ALWAYS, 512, 128]),
            _ => pick(&mut rng, &[512, 256, 256, 128, 32, 8, 1]),
        };
        Self {
            policy,
            switch,
            wake: pick(&mut rng, &[4, 64, 256]),
            stale: pick(&mut rng, &[0, 256, 512, 768, 768, ALWAYS, ALWAYS, ALWAYS]),
            oldest: pick(&mut rng, &[0, 0, 0, 512]),
            spurious: pick(&mut rng, &[0, 128]),
            meet: pick(&mut rng, &[0, 512, ALWAYS, ALWAYS]),
            linger: pick(&mut rng, &[512, ALWAYS]),
            rng,
        }
    }

    /// From now on, switches threads seldom. Among thousands, each switch misses the cache, and
    /// there are still plenty.
    pub fn switch_seldom(&mut self) {
        self.switch = self.switch.min(128);
    }

    /// From now on, takes the fair choices with which a correct program ends soonest.
    pub fn hurry(&mut self) {
        (self.switch, self.wake, self.stale, self.spurious) = (ALWAYS, 64, 0, 0);
    }

    /// Whether the running thread is switched out before its next step.
    pub fn switches(&mut self) -> bool {
        self.happens(self.switch)
    }

    /// Whether a parked thread runs next, although others are ready.
    pub fn wakes(&mut self) -> bool {
        self.happens(self.wake)
    }

    /// Whether an access may use a write other than the latest.
    pub fn may_be_stale(&mut self) -> bool {
        self.happens(self.stale)
    }

    /// One of `count` writes that an access may use, oldest first.
    pub fn write_among(&mut self, count: usize) -> usize {
        if self.happens(self.oldest) { 0 } else { self.below(count) }
    }

    /// Whether a weak compare-exchange fails for no reason.
    pub fn fails_spuriously(&mut self) -> bool {
        self.happens(self.spurious)
    }

    /// Whether a lane looks for others to merge an operation with.
    pub fn meets(&mut self) -> bool {
        self.happens(self.meet)
    }

    /// Whether that lane waits long enough for most of its warp to come.
    pub fn lingers(&mut self) -> bool {
        self.happens(self.linger)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.rng.u32(..bound as u32) as usize
    }

    fn happens(&mut self, chance: Chance) -> bool {
        chance == ALWAYS || (chance != 0 && self.rng.u32(..) % ALWAYS < chance)
    }
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.u32(..options.len() as u32) as usize]
}
