//! The addresses of a module's shared variables. They lie far apart, so that an overrun hits none.

use crate::MAX_SHARED_BYTES;
use crate::ptx::read::Result;

/// The addresses from here on are for the buffers of a [`Probe`](crate::ptx::Probe).
pub const LENT: u32 = 7 << 24;

/// Each variable starts at a multiple of this, and has its granules to itself.
const GRANULE: u32 = 1 << 12;

/// The most room after a variable, and before it.
const GAP: u32 = 1 << 17;

pub struct SharedVariable {
    pub name: String,
    /// `None` for the dynamic shared memory, whose size each launch gives.
    pub size: Option<usize>,
    pub address: u32,
}

#[derive(Default)]
pub struct SharedLayout {
    pub variables: Vec<SharedVariable>,
    /// The variable that is nearest to each granule.
    nearest: Vec<u16>,
}

impl SharedLayout {
    /// Returns the variable's index. All arrays with no size are the same one.
    pub fn add(&mut self, name: String, size: Option<usize>) -> usize {
        let dynamic = || self.variables.iter().position(|variable| variable.size.is_none());
        size.map_or_else(dynamic, |_| None).unwrap_or_else(|| {
            self.variables.push(SharedVariable { name, size, address: 0 });
            self.variables.len() - 1
        })
    }

    /// Gives each variable its address.
    pub fn arrange(&mut self) -> Result<()> {
        let room = |it: &SharedVariable| {
            it.size.unwrap_or(MAX_SHARED_BYTES).next_multiple_of(GRANULE as usize)
        };
        let spare = (LENT as usize).saturating_sub(self.variables.iter().map(room).sum());
        let gap = (spare / (2 * self.variables.len()).max(1)).min(GAP as usize) as u32 / GRANULE;
        if gap == 0 {
            return Err(format!("its shared variables do not fit in {LENT} bytes of addresses"));
        }
        for (index, variable) in self.variables.iter_mut().enumerate() {
            variable.address = (self.nearest.len() as u32 + gap) * GRANULE;
            let granules = room(variable) / GRANULE as usize + 2 * gap as usize;
            self.nearest.resize(self.nearest.len() + granules, index as u16);
        }
        Ok(())
    }

    /// The index of the variable that holds `address`, or is nearest to it.
    #[inline]
    pub fn nearest(&self, address: u32) -> Option<usize> {
        self.nearest.get((address / GRANULE) as usize).map(|&index| index.into())
    }
}
