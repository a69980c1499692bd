//! Finding the bytes that an address names, or why it names none.

use super::Run;
use super::thread::STACK_START;
use crate::grid::Slot;
use crate::ptx::code::{Space, Special};
use crate::ptx::memory::{LENT, Location, PARAMETERS, Region, address};
use crate::ptx::symbol::source_name;
use crate::ptx::{Home, Lent};
use crate::{FaultKind, Report, Site};
use std::rc::Rc;

/// Where the shadow of a probe's buffers is.
const LENT_SHADOW: u64 = 12 << 40;

/// What holds some bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Store {
    /// The index of an allocation.
    Global(usize),
    /// The index of a resident block, and the place of one of its variables.
    Shared(usize, usize),
    Stack,
    Arguments,
    /// The index of a probe's buffer, and of one of its copies.
    Lent(usize, usize),
}

/// Some bytes that are in bounds.
#[derive(Clone, Copy)]
pub struct Spot {
    pub store: Store,
    pub offset: usize,
    pub size: usize,
    /// Their address in the shadow, or `None` if no other thread can write or reach them.
    pub shadow: Option<u64>,
}

/// An access that is about to be made.
#[derive(Clone, Copy)]
pub struct Reach {
    pub space: Space,
    pub address: u64,
    pub size: usize,
    pub writes: bool,
}

/// Why an access cannot be made.
enum Wrong {
    Misaligned,
    Outside(Location),
    Freed(Location),
    Nowhere,
    /// A title, and the fix.
    Other(&'static str, &'static str),
}

impl Run<'_, '_> {
    #[inline]
    pub(super) fn resolve(&mut self, slot: Slot, site: Site, reach: Reach) -> Result<Spot, Report> {
        self.find(slot, reach).map_err(|wrong| self.invalid(slot, site, reach, wrong))
    }

    #[inline]
    pub(super) fn region(&mut self, slot: Slot, store: Store) -> &mut Region {
        match store {
            Store::Global(index) => &mut self.device.global.allocations[index].region,
            Store::Shared(block, place) => &mut self.shared[block][place],
            Store::Stack => &mut self.threads[slot].stack,
            Store::Arguments => &mut self.arguments,
            Store::Lent(buffer, copy) => &mut self.lent[buffer][copy],
        }
    }

    /// The buffer and the index of `spot`, for a report.
    pub(super) fn location(&mut self, slot: Slot, spot: Spot) -> Location {
        let len = self.region(slot, spot.store).bytes.len();
        Location { buffer: self.name(spot.store), len, offset: spot.offset as i64, size: spot.size }
    }

    /// Ends the shared memory of the resident block with this index.
    pub(super) fn retire(&mut self, block: usize) {
        for (region, &variable) in self.shared[block].iter_mut().zip(&self.used) {
            let start = shared_shadow(block, self.module.shared.variables[variable].address);
            self.grid.shadow.forget(start..start + region.bytes.len() as u64);
            region.forget();
        }
    }

    #[inline]
    fn find(&mut self, slot: Slot, reach: Reach) -> Result<Spot, Wrong> {
        let Reach { space, address, size, writes } = reach;
        let spot = match (space, address::space(address)) {
            (Space::Shared | Space::Cluster, _) => self.find_shared(slot, reach),
            (Space::Local, _) => self.find_local(slot, reach),
            (_, Space::Global) if address::is_parameter(address) => {
                let offset = (address - PARAMETERS) as usize;
                if writes {
                    return Err(Wrong::Other(
                        "a kernel writes to its own parameters",
                        "copy them first",
                    ));
                }
                self.within(slot, Store::Arguments, offset as i64, size, None)
            }
            (_, Space::Global) => self.find_global(reach),
            (Space::Generic, Space::Local) => {
                match address::is_owned(address, self.special(slot, Special::LocalWindow)) {
                    true => self.find_local(slot, reach),
                    false => Err(Wrong::Other(
                        "one thread uses another's stack",
                        "keep what threads share in shared or global memory",
                    )),
                }
            }
            (Space::Generic, _) => {
                match address::is_owned(address, self.special(slot, Special::SharedWindow)) {
                    true => self.find_shared(slot, reach),
                    false => Err(FOREIGN),
                }
            }
            _ => Err(Wrong::Other(
                "an access to global memory has an address in another space",
                "use a generic access",
            )),
        }?;
        if address & (size as u64 - 1) == 0 { Ok(spot) } else { Err(Wrong::Misaligned) }
    }

    #[inline]
    fn find_global(&mut self, Reach { address, size, writes, .. }: Reach) -> Result<Spot, Wrong> {
        let global = &self.device.global;
        let found = global
            .before(address)
            .and_then(|index| Some((index, global.allocations[index].offset_of(address, size)?)));
        let Some((index, offset)) = found else { return Err(self.outside_global(address, size)) };
        let is_constant = global.allocations[index].is_constant;
        if is_constant && writes {
            return Err(Wrong::Other(
                "a kernel writes to constant memory",
                "keep it in global memory",
            ));
        }
        Ok(Spot {
            store: Store::Global(index),
            offset,
            size,
            shadow: (!is_constant).then_some(address),
        })
    }

    #[cold]
    fn outside_global(&mut self, address: u64, size: usize) -> Wrong {
        let Some(allocation) = self.device.global.nearest(address) else { return Wrong::Nowhere };
        let (start, is_freed, location) =
            (allocation.start, allocation.is_freed, allocation.location(address, size));
        let index = self.device.global.before(start).expect("it is in the list");
        let location = Location { buffer: self.name(Store::Global(index)), ..location };
        if is_freed { Wrong::Freed(location) } else { Wrong::Outside(location) }
    }

    #[inline]
    fn find_local(
        &mut self,
        slot: Slot,
        Reach { address, size, .. }: Reach,
    ) -> Result<Spot, Wrong> {
        let local = address as u32;
        if local >= LENT && self.probe.is_some() {
            return self.find_lent(slot, local, size, Home::Stack);
        }
        self.within(slot, Store::Stack, i64::from(local) - STACK_START as i64, size, None)
    }

    #[inline]
    fn find_shared(
        &mut self,
        slot: Slot,
        Reach { space, address, size, .. }: Reach,
    ) -> Result<Spot, Wrong> {
        let (shared, number) =
            (address as u32 & ((1 << address::RANK_AT) - 1), self.grid.thread(slot).block());
        let cluster_len = self.grid.topology().cluster_len;
        let other = address::rank(address).filter(|&rank| rank != number % cluster_len);
        if other.is_some() && space == Space::Shared {
            return Err(FOREIGN);
        }
        if shared >= LENT && self.probe.is_some() {
            return self.find_lent(
                slot,
                shared,
                size,
                if other.is_some() { Home::Neighbour } else { Home::Shared },
            );
        }
        let block = match other {
            None => self.grid.block_of(slot).0,
            Some(rank) if rank >= cluster_len => return Err(FOREIGN),
            Some(rank) => {
                self.grid.find_block(number - number % cluster_len + rank).ok_or(Wrong::Other(
                    "the shared memory of a block that has ended is accessed",
                    "have the cluster's blocks wait at its barrier before they end",
                ))?
            }
        };
        let variable = self.module.shared.nearest(shared).ok_or(Wrong::Nowhere)?;
        let place = usize::from(*self.places[variable].get_or_insert_with(|| {
            self.used.push(variable);
            self.used.len() as u16 - 1
        }));
        while let Some(&next) = self.used[..=place].get(self.shared[block].len()) {
            let size = self.module.shared.variables[next].size;
            self.shared[block].push(Region::unwritten(size.unwrap_or(self.grid.plan.shared_bytes)));
        }
        let offset = i64::from(shared) - i64::from(self.module.shared.variables[variable].address);
        self.within(
            slot,
            Store::Shared(block, place),
            offset,
            size,
            Some(shared_shadow(block, shared)),
        )
    }

    fn find_lent(
        &mut self,
        slot: Slot,
        address: u32,
        size: usize,
        home: Home,
    ) -> Result<Spot, Wrong> {
        let (buffer, offset) =
            (((address - LENT) / Lent::SPACING) as usize, address % Lent::SPACING);
        let (thread, block_len) = (self.grid.thread(slot), self.grid.topology().block_len);
        let copy = match home {
            Home::Shared => thread.block(),
            Home::Neighbour => 0,
            Home::Stack => thread.block() * block_len + thread.local(),
        };
        let lent = self.probe.as_ref().and_then(|probe| probe.buffers.get(buffer));
        if !lent.is_some_and(|lent| lent.home == home && (copy as usize) < lent.copies.len()) {
            return Err(Wrong::Nowhere);
        }
        let shadow = LENT_SHADOW + (u64::from(copy) << 24) + u64::from(address - LENT);
        self.within(
            slot,
            Store::Lent(buffer, copy as usize),
            offset.into(),
            size,
            (home != Home::Stack).then_some(shadow),
        )
    }

    #[inline]
    fn within(
        &mut self,
        slot: Slot,
        store: Store,
        offset: i64,
        size: usize,
        shadow: Option<u64>,
    ) -> Result<Spot, Wrong> {
        let len = self.region(slot, store).bytes.len();
        match offset >= 0 && offset as u64 + size as u64 <= len as u64 {
            true => Ok(Spot { store, offset: offset as usize, size, shadow }),
            false => Err(Wrong::Outside(Location { buffer: self.name(store), len, offset, size })),
        }
    }

    #[cold]
    fn name(&mut self, store: Store) -> Rc<str> {
        match store {
            Store::Global(index) => {
                let allocation = &self.device.global.allocations[index];
                let is_passed = |bytes: &core::ops::Range<usize>| {
                    let mut words = bytes.clone().step_by(8).filter(|at| at + 8 <= bytes.end);
                    words.any(|at| {
                        (self.arguments.load(at, 8) as u64).wrapping_sub(allocation.start)
                            < allocation.len as u64
                    })
                };
                let name = self.names.entry(allocation.start).or_insert_with(|| {
                    let parameter = self.kernel.parameters().iter().position(is_passed);
                    let passed =
                        parameter.map(|at| format!("the buffer of parameter {}", at + 1).into());
                    allocation.name.clone().or(passed).unwrap_or_else(|| "an allocation".into())
                });
                name.clone()
            }
            Store::Shared(_, place) => {
                let variable = &self.module.shared.variables[self.used[place]];
                let name = self.names.entry(variable.address.into()).or_insert_with(|| {
                    match variable.size {
                        Some(_) if variable.name.starts_with(['$', '%']) => "a shared array".into(),
                        Some(_) => {
                            format!("the shared array `{}`", source_name(&variable.name)).into()
                        }
                        None => "the dynamic shared memory".into(),
                    }
                });
                name.clone()
            }
            Store::Stack => "the thread's stack".into(),
            Store::Arguments => "the kernel's parameters".into(),
            Store::Lent(..) => "a test's buffer".into(),
        }
    }

    #[cold]
    fn invalid(&self, slot: Slot, site: Site, reach: Reach, wrong: Wrong) -> Report {
        let Reach { address, size, writes, .. } = reach;
        let access = if writes { "write" } else { "read" };
        let (title, fact, fix) = match wrong {
            Wrong::Misaligned => (
                "an access is misaligned",
                format!("its address is {} past a multiple of {size}", address % size as u64),
                "align the data to the size of the access, or access it in smaller parts",
            ),
            Wrong::Outside(location) => {
                let is_last_word = size == 4 && (0..location.len as i64).contains(&location.offset);
                let fix = match is_last_word {
                    true => {
                        "pad the buffer to a multiple of 4 bytes, as an 8- or 16-bit atomic uses the whole word"
                    }
                    false => "compare the index with the length first, or make the buffer larger",
                };
                ("an access is out of bounds", format!("it is {location}"), fix)
            }
            Wrong::Freed(location) => (
                "memory is used after it is freed",
                format!("it was {location}"),
                "free it only after its last use",
            ),
            Wrong::Nowhere => (
                "an access is outside every allocation",
                format!("its address is {address:#x}"),
                "pass a pointer to the device's memory, and not a null one or the host's",
            ),
            Wrong::Other(title, fix) => (title, format!("its address is {address:#x}"), fix),
        };
        let thread = self.grid.topology().thread_name(self.grid.thread(slot));
        let label = format!("this {access} of {}, by {thread}", crate::report::count(size, "byte"));
        let report =
            Report::new(FaultKind::InvalidAccess, title).at(self.grid.scene().place(site), label);
        crate::Clues::of_thread(&self.grid, slot).explain(report.note(fact).help(fix))
    }
}

const FOREIGN: Wrong = Wrong::Other(
    "one block uses another's shared memory",
    "keep what blocks share in global memory",
);

fn shared_shadow(block: usize, address: u32) -> u64 {
    address::SHARED + ((block as u64) << address::RANK_AT) + u64::from(address)
}
