//! Every decision of one schedule, drawn from its seed.
//!
//! The seed first picks a style: how often threads are switched, loads are stale and lanes converge.
//! A fault that needs many unlikely events is likely in a style that favours them (Groce et al.,
//! "Swarm Testing").
//!
//! No decision is forced by what a thread has done. A guess, such as that a thread is spinning, only
//! changes the odds, and some styles ignore it. So no guess makes a fault impossible to find.

use super::LEAST_PATIENCE;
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
    /// The ready thread of the highest priority. A thread that is switched out gets a random one.
    RandomPriority,
}

#[derive(Clone)]
pub struct Choices {
    rng: Rng,
    pub policy: Policy,
    /// While this is set, the choices are those with which a correct program ends soonest. Loads can
    /// still be stale.
    pub hurries: bool,
    switch: Chance,
    /// How much less likely a switch is among steps that other threads cannot notice. 0 is no less.
    damping: u32,
    wake: Chance,
    stale: Chance,
    oldest: Chance,
    patience: u64,
    caches: bool,
    spurious: Chance,
    converge: Chance,
    linger: Chance,
}

impl Choices {
    pub fn new(seed: u64) -> Self {
        use Policy::*;
        let mut rng = Rng::with_seed(seed);
        let policy = pick(&mut rng, &[Uniform, RandomPriority, ThreadPriority, BlockPriority]);
        let switch = match policy {
            Uniform | RandomPriority => pick(&mut rng, &[ALWAYS, ALWAYS, 512, 128]),
            _ => pick(&mut rng, &[512, 256, 256, 128, 32, 8, 1]),
        };
        // A patient schedule runs each spin loop that many times, so the most patient are rare.
        let patience = match rng.u32(..64) {
            0..32 => LEAST_PATIENCE,
            32..63 => 512,
            _ => 16_384,
        };
        Self {
            policy,
            hurries: false,
            switch,
            damping: pick(&mut rng, &[0, 1, 1, 4]),
            wake: pick(&mut rng, &[4, 64, 256]),
            stale: pick(&mut rng, &[0, 256, 512, 768, 768, ALWAYS, ALWAYS, ALWAYS]),
            oldest: pick(&mut rng, &[0, 0, 0, 512]),
            patience,
            caches: patience > LEAST_PATIENCE && rng.u32(..4) == 0,
            spurious: pick(&mut rng, &[0, 128]),
            converge: pick(&mut rng, &[0, 512, ALWAYS, ALWAYS]),
            linger: pick(&mut rng, &[512, ALWAYS]),
            rng,
        }
    }

    /// From now on, switches threads seldom. Among thousands, each switch misses the cache, and
    /// there are still plenty.
    pub fn switch_seldom(&mut self) {
        self.switch = self.switch.min(128);
    }

    /// Whether the running thread may be switched out before its next step.
    pub fn switches(&mut self) -> bool {
        self.hurries || self.happens(self.switch)
    }

    /// Whether that switch happens although the step is the `count`th uneventful one in a row. The
    /// odds fall as the run grows, so that a long run has few more switches than a short one.
    pub fn switches_in_run(&mut self, count: u32) -> bool {
        self.hurries || self.damping == 0 || self.rng.u32(..count.saturating_mul(self.damping)) == 0
    }

    /// Whether a parked thread runs next, although others are ready.
    pub fn wakes(&mut self) -> bool {
        self.happens(if self.hurries { 64 } else { self.wake })
    }

    /// How often a loop of the user's may read an unchanged cell before it is taken for a spin.
    pub fn patience(&self) -> u64 {
        if self.hurries { LEAST_PATIENCE } else { self.patience }
    }

    /// Whether a load returns what its thread read before, as it would from a cache.
    pub fn caches(&self) -> bool {
        self.caches && !self.hurries
    }

    /// Whether an access may use a write other than the latest. That is rarer if the thread `is_waiting`
    /// for the cell to change.
    pub fn may_be_stale(&mut self, is_waiting: bool) -> bool {
        self.happens(if is_waiting { self.stale / 8 } else { self.stale })
    }

    /// Whether such an access uses the oldest write that it can.
    pub fn prefers_oldest(&mut self) -> bool {
        self.happens(self.oldest)
    }

    /// How many of the latest writes it chooses among. Each doubling is half as likely, so any write
    /// can be chosen, and yet the mean cost is small.
    pub fn reach(&mut self) -> usize {
        8 << self.rng.u32(..).trailing_zeros().min(16)
    }

    /// Whether a weak compare-exchange fails for no reason.
    pub fn fails_spuriously(&mut self) -> bool {
        self.happens(self.spurious)
    }

    /// Whether a lane looks for converged lanes to merge an operation with.
    pub fn converges(&mut self) -> bool {
        self.happens(self.converge)
    }

    /// Whether that lane waits long enough for most of its warp to come.
    pub fn lingers(&mut self) -> bool {
        self.happens(self.linger)
    }

    /// A random priority, above that of any thread that has dropped to the lowest.
    pub fn priority(&mut self) -> i64 {
        self.rng.i64(0..1 << 30)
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
