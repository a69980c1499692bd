//! The memory behind a `Grid` or a `GridScatter`. A card's launches run one after another, so they all use the same.

use super::Card;
use crate::executor::Error;
use crate::executor::backend::Memory;
use core::alloc::Layout;
use std::sync::{MutexGuard, PoisonError};

/// An allocation that only grows.
pub struct Workspace {
    pub start: *mut u8,
    layout: Layout,
}

// SAFETY: the address is the card's, and the host never reads through it.
unsafe impl Send for Workspace {}

impl Workspace {
    pub const NONE: Self = Self { start: core::ptr::null_mut(), layout: Layout::new::<()>() };

    /// Frees the memory, after the kernels that use it.
    pub fn release(&mut self, card: &Card) {
        if self.layout.size() > 0 {
            // SAFETY: the card allocated it, and no launch has it and has yet to be queued.
            unsafe { card.free(self.start, self.layout) };
        }
        *self = Self::NONE;
    }
}

impl Card {
    /// A workspace of at least this size. Keep it locked until the launch is queued.
    pub fn workspace(&self, bytes: usize) -> Result<MutexGuard<'_, Workspace>, Error> {
        let layout = Layout::from_size_align(bytes, 8)
            .map_err(|_| Error::out_of_memory(&self.name, bytes))?;
        let mut workspace = self.workspace.lock().unwrap_or_else(PoisonError::into_inner);
        if workspace.layout.size() < layout.size() {
            workspace.release(self);
            *workspace = Workspace { start: self.allocate(layout)?, layout };
        }
        Ok(workspace)
    }
}
