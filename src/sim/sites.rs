//! The numbers by which the engine knows places in Rust source.

use core::cell::RefCell;
use core::panic::Location;
use core::ptr;
use device_atomic_sim::{Language, Place, Site, Sources};
use rustc_hash::FxHashMap;
use std::thread_local;
use std::vec::Vec;

/// Where an operation was called.
pub type Caller = &'static Location<'static>;

#[derive(Default)]
struct Table {
    callers: Vec<Caller>,
    /// The compiler may make several copies of one location, which all get the same site.
    by_address: FxHashMap<usize, (Site, bool)>,
    by_place: FxHashMap<Caller, Site>,
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::default();
}

/// The site of `caller`, and whether that is in this crate.
pub fn site(caller: Caller) -> (Site, bool) {
    TABLE.with_borrow_mut(|Table { callers, by_address, by_place }| {
        *by_address.entry(ptr::from_ref(caller).addr()).or_insert_with(|| {
            let site = *by_place.entry(caller).or_insert_with(|| {
                callers.push(caller);
                Site(callers.len() as u32 - 1)
            });
            (site, caller.file().starts_with(&file!()[..file!().len() - "sim/sites.rs".len()]))
        })
    })
}

/// The sites that this OS thread has numbered.
pub struct RustSources;

impl Sources for RustSources {
    fn place(&self, site: Site) -> Place {
        TABLE.with_borrow(|table| table.callers[site.0 as usize].into())
    }

    fn language(&self) -> Language {
        Language::Rust
    }
}
