//! The threads that can run, and the choice of the next.
//!
//! The priority policies are Burckhardt et al.'s PCT, from "A Randomized Scheduler with
//! Probabilistic Guarantees of Finding Bugs". PCT spreads its priority changes over a known number
//! of steps. Here each step has a chance of one, so that a schedule depends on its seed alone.

use super::choices::{Choices, Policy};
use crate::grid::Slot;
use std::collections::{BinaryHeap, VecDeque};

#[derive(Default)]
pub struct Queue {
    /// The ready threads under the uniform policy.
    unranked: Vec<Slot>,
    /// The ready threads under the others, with their priorities.
    ranked: BinaryHeap<(i64, Slot)>,
    /// Threads that are waiting for others. They take turns, mostly when no other is ready.
    parked: VecDeque<Slot>,
}

impl Queue {
    pub fn push(&mut self, slot: Slot, priority: i64, choices: &Choices) {
        match choices.policy {
            Policy::Uniform => self.unranked.push(slot),
            _ => self.ranked.push((priority, slot)),
        }
    }

    pub fn park(&mut self, slot: Slot) {
        self.parked.push_back(slot);
    }

    pub fn is_empty(&self) -> bool {
        self.none_ready() && self.parked.is_empty()
    }

    /// Whether a ready thread has a higher priority than this.
    pub fn outranks(&self, priority: i64) -> bool {
        self.ranked.peek().is_some_and(|&(highest, _)| highest > priority)
    }

    pub fn pop(&mut self, choices: &mut Choices) -> Option<Slot> {
        if self.none_ready() || (!self.parked.is_empty() && choices.wakes()) {
            return self.parked.pop_front();
        }
        match self.ranked.pop() {
            Some((_, slot)) => Some(slot),
            None => Some(self.unranked.swap_remove(choices.below(self.unranked.len()))),
        }
    }

    fn none_ready(&self) -> bool {
        self.unranked.is_empty() && self.ranked.is_empty()
    }
}
