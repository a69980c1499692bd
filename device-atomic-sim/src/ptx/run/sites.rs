//! Numbering the places at which threads take steps.
//!
//! In an entry point, a site is the instruction's offset in the text. In a function it also stands for
//! the calls that led there, since a report must point at the user's call of a library.

use crate::ptx::Module;
use crate::{Language, Place, Site, Sources};
use core::cell::{OnceCell, RefCell};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The bit of a site that makes it an index into the list of calls. No offset has it.
const IS_CALLED: u32 = 1 << 31;

pub struct Sites {
    module: Arc<Module>,
    /// The site of a call, and an offset in the function that it calls.
    called: RefCell<Vec<(Site, u32)>>,
    numbers: RefCell<FxHashMap<(Site, u32), Site>>,
    language: OnceCell<Language>,
}

impl Sites {
    pub fn new(module: Arc<Module>) -> Self {
        let (called, numbers, language) = Default::default();
        Self { module, called, numbers, language }
    }

    /// The site of the instruction at `offset`, in a function that was called at `caller`.
    #[inline]
    pub fn site(&self, caller: Option<Site>, offset: u32) -> Site {
        let Some(caller) = caller else { return Site(offset) };
        *self.numbers.borrow_mut().entry((caller, offset)).or_insert_with(|| {
            let mut called = self.called.borrow_mut();
            called.push((caller, offset));
            Site(IS_CALLED | (called.len() as u32 - 1))
        })
    }

    /// The offset of the instruction at `site`, and then of each call that led there.
    pub fn offsets(&self, mut site: Site) -> Vec<u32> {
        let mut offsets = Vec::new();
        while site.0 & IS_CALLED != 0 {
            let (caller, offset) = self.called.borrow()[(site.0 ^ IS_CALLED) as usize];
            offsets.push(offset);
            site = caller;
        }
        offsets.push(site.0);
        offsets
    }
}

impl Sources for Sites {
    fn place(&self, site: Site) -> Place {
        self.module.place(&self.offsets(site))
    }

    fn language(&self) -> Language {
        *self.language.get_or_init(|| self.module.language())
    }
}
