//! A small form of the shadow, for a cell that has been accessed only once.
//!
//! Most cells of a large array are like that, and their full shadows would fill the host's memory.
//! Packing loses nothing: the full shadow is rebuilt at the next access.

use super::Shadow;
use crate::sim::model::{Access, Releases, Write};
use crate::sim::topology::Topology;

pub struct Packed {
    pub access: Access,
    /// The cell's value before and after that access. A plain access has only the second.
    values: [u64; 2],
    releases: Releases,
    size: u8,
}

impl Packed {
    /// `None` if the shadow holds more than this form can.
    pub fn new(shadow: &Shadow) -> Option<Self> {
        let access = shadow.log.only_access()?;
        let writes = &shadow.history.writes;
        let is_as_rebuilt = match (access.kind.is_plain(), access.kind.writes()) {
            (true, _) => writes.is_empty(),
            (false, false) => writes.len() == 1,
            (false, true) => {
                writes.len() == 2 && writes.iter().all(|write| write.readers.is_empty())
            }
        };
        (is_as_rebuilt && shadow.size <= 8 && shadow.block.is_none()).then(|| Self {
            access,
            values: [writes.front().map_or(0, |first| first.value as u64), shadow.value as u64],
            releases: writes.back().map(|last| last.releases.clone()).unwrap_or_default(),
            size: shadow.size as u8,
        })
    }

    pub fn unpack(self, topology: &Topology) -> Shadow {
        let Self { access, values: [before, after], releases, size } = self;
        let mut shadow = Shadow::new(size.into(), after.into());
        shadow.log.restore(access, topology);
        if !access.kind.is_plain() {
            shadow.history.start(before.into());
            if access.kind.writes() {
                shadow.history.insert_after(0, Write::new(after.into(), Some(access), releases));
            }
        }
        shadow
    }

    /// An estimate of the bytes that it takes, with its entry in a hash map.
    pub fn footprint(&self) -> usize {
        size_of::<Self>() + 64 + if self.releases.is_empty() { 0 } else { 512 }
    }
}
