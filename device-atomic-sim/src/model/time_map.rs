//! A map from numbers to times, whose copies share what they have in common.
//!
//! Vector clocks for 10^5 threads fit only if they share. This is a persistent trie: a copy takes
//! one step, and a join visits only the parts in which two maps differ.

use core::array;
use std::rc::Rc;

/// A count of a launch's steps. It starts at 1, so 0 means "never".
pub type Time = u32;

const BITS: u32 = 3;
const FANOUT: usize = 1 << BITS;

#[derive(Clone, Default)]
pub struct TimeMap(Option<Rc<Node>>);

#[derive(Clone)]
enum Node {
    Leaf([Time; FANOUT]),
    /// A key's bits from `shift` up pick a child, which holds the bits below.
    Branch {
        shift: u32,
        children: [TimeMap; FANOUT],
    },
}

/// The join of two maps, which is often one of them.
enum Joined {
    Either,
    Left,
    Right,
    New(TimeMap),
}

impl TimeMap {
    #[inline]
    pub fn get(&self, mut key: u32) -> Time {
        let mut map = self;
        loop {
            match map.0.as_deref() {
                None => return 0,
                Some(Node::Leaf(times)) => return times.get(key as usize).copied().unwrap_or(0),
                Some(Node::Branch { shift, children }) => {
                    let Some(child) = children.get((key >> shift) as usize) else { return 0 };
                    (map, key) = (child, key & ((1 << shift) - 1));
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether some key's times in the two maps satisfy `holds`, which must be false if either is 0.
    /// It visits only the parts that both maps have.
    pub fn any_pair(&self, other: &Self, holds: impl Fn(Time, Time) -> bool + Copy) -> bool {
        let (Some(left), Some(right)) = (self.0.as_deref(), other.0.as_deref()) else {
            return false;
        };
        match (left, right) {
            (Node::Leaf(left), Node::Leaf(right)) => {
                left.iter().zip(right).any(|(&left, &right)| holds(left, right))
            }
            (Node::Branch { shift, children }, _) if *shift > other.shift() => {
                children[0].any_pair(other, holds)
            }
            (Node::Branch { shift, children }, Node::Branch { children: theirs, .. })
                if *shift == other.shift() =>
            {
                children.iter().zip(theirs).any(|(left, right)| left.any_pair(right, holds))
            }
            (_, Node::Branch { children, .. }) => self.any_pair(&children[0], holds),
            (Node::Branch { .. }, Node::Leaf(_)) => unreachable!("a branch is taller than a leaf"),
        }
    }

    /// Makes the time of `key` at least `time`.
    pub fn raise(&mut self, key: u32, time: Time) {
        let needed = key.checked_ilog2().unwrap_or(0) / BITS * BITS;
        if self.shift() < needed {
            *self = Self::of(Node::Branch { shift: needed, children: self.as_first_child() });
        }
        match Rc::make_mut(self.0.get_or_insert_with(|| Rc::new(Node::Leaf([0; FANOUT])))) {
            Node::Leaf(times) => times[key as usize] = times[key as usize].max(time),
            Node::Branch { shift, children } => {
                children[(key >> *shift) as usize].raise(key & ((1 << *shift) - 1), time);
            }
        }
    }

    /// Raises each time to that of `other`.
    #[inline]
    pub fn join(&mut self, other: &Self) {
        match self.joined(other) {
            Joined::Either | Joined::Left => {}
            Joined::Right => *self = other.clone(),
            Joined::New(map) => *self = map,
        }
    }

    #[inline]
    fn joined(&self, other: &Self) -> Joined {
        match (&self.0, &other.0) {
            (None, None) => Joined::Either,
            (_, None) => Joined::Left,
            (None, _) => Joined::Right,
            (Some(left), Some(right)) if Rc::ptr_eq(left, right) => Joined::Either,
            (Some(left), Some(right)) => self.joined_nodes(left, other, right),
        }
    }

    fn joined_nodes(&self, left: &Node, other: &Self, right: &Node) -> Joined {
        match (left, right) {
            (Node::Leaf(left), Node::Leaf(right)) => {
                match array::from_fn(|index| left[index].max(right[index])) {
                    // Equal leaves count as the right one, so that the two maps come to share it.
                    times if times == *right => Joined::Right,
                    times if times == *left => Joined::Left,
                    times => Joined::New(Self::of(Node::Leaf(times))),
                }
            }
            (Node::Branch { shift, children }, _) if *shift > other.shift() => {
                join_children(*shift, children, &other.as_first_child())
            }
            (Node::Branch { shift, children }, Node::Branch { children: theirs, .. })
                if *shift == other.shift() =>
            {
                join_children(*shift, children, theirs)
            }
            (_, Node::Branch { shift, children }) => {
                join_children(*shift, &self.as_first_child(), children)
            }
            (Node::Branch { .. }, Node::Leaf(_)) => unreachable!("a branch is taller than a leaf"),
        }
    }

    fn of(node: Node) -> Self {
        Self(Some(Rc::new(node)))
    }

    fn shift(&self) -> u32 {
        match self.0.as_deref() {
            Some(Node::Branch { shift, .. }) => *shift,
            _ => 0,
        }
    }

    /// The children of a taller branch that holds the same times.
    fn as_first_child(&self) -> [Self; FANOUT] {
        array::from_fn(|index| if index == 0 { self.clone() } else { Self::default() })
    }
}

fn join_children(shift: u32, left: &[TimeMap; FANOUT], right: &[TimeMap; FANOUT]) -> Joined {
    let parts: [Joined; FANOUT] = array::from_fn(|index| left[index].joined(&right[index]));
    if parts.iter().all(|part| matches!(part, Joined::Either | Joined::Right)) {
        return Joined::Right;
    }
    if parts.iter().all(|part| matches!(part, Joined::Either | Joined::Left)) {
        return Joined::Left;
    }
    let children = array::from_fn(|index| match &parts[index] {
        Joined::Either | Joined::Left => left[index].clone(),
        Joined::Right => right[index].clone(),
        Joined::New(map) => map.clone(),
    });
    Joined::New(TimeMap::of(Node::Branch { shift, children }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeMap;
    use std::vec;

    #[test]
    fn copies_and_joins_agree_with_a_plain_map() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut maps = vec![(TimeMap::default(), BTreeMap::<u32, Time>::new()); 6];
        for _ in 0..3000 {
            let (other, expected) = maps[rng.usize(..6)].clone();
            let (map, plain) = &mut maps[rng.usize(..6)];
            let (key, time) = (rng.u32(..) >> rng.u32(..32), rng.u32(1..1000));
            let is_earlier = |mine: Time, theirs: Time| mine != 0 && mine < theirs;
            let has_earlier = (plain.iter())
                .any(|(key, &mine)| expected.get(key).is_some_and(|&time| is_earlier(mine, time)));
            assert_eq!(map.any_pair(&other, is_earlier), has_earlier);
            let changes = match rng.u8(..8) {
                0 => {
                    (*map, *plain) = Default::default();
                    BTreeMap::new()
                }
                1..4 => {
                    map.join(&other);
                    expected
                }
                _ => {
                    map.raise(key, time);
                    BTreeMap::from([(key, time)])
                }
            };
            for (key, time) in changes {
                plain.entry(key).and_modify(|old| *old = time.max(*old)).or_insert(time);
            }
            assert!(plain.iter().all(|(&key, &time)| map.get(key) == time));
            assert_eq!(map.get(key ^ 1), plain.get(&(key ^ 1)).copied().unwrap_or(0));
        }
    }
}
