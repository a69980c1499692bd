//! Uses `contended()` in code that branches as users' code does, so that the compilers get the
//! chance to hoist and duplicate it.
//!
//! In each kernel threads draw tickets from one counter, and mark them in `drawn`.

use device_atomic::DeviceAtomic;
use device_atomic::Ordering::Relaxed;
use device_atomic::launch::Item;

struct Thread<'a> {
    counter: &'a DeviceAtomic<u64>,
    /// Counts the tickets a second time, by operations that have no result.
    tally: &'a DeviceAtomic<u64>,
    drawn: &'a [DeviceAtomic<u32>],
    /// Chosen by the host, from 0 to 3.
    choice: u8,
}

impl Thread<'_> {
    #[inline(always)]
    fn mark(&self, ticket: u64) {
        self.drawn[ticket as usize].store_add(1, Relaxed);
    }

    #[inline(always)]
    fn draw(&self) {
        self.mark(self.counter.contended().fetch_add(1));
        self.tally.contended().store_add(1);
    }
}

macro_rules! kernels {
    ($($(#[$attribute:meta])* $name:ident = $body:ident;)*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(
            [counter, tally]: &[DeviceAtomic<u64>; 2],
            drawn: *mut u32,
            len: usize,
            choices: *const u8,
        ) {
            // SAFETY: `drawn` has `len` elements, and `choices` has one for each thread.
            let (drawn, choice) = unsafe {
                let choice = *choices.add(Item::current().index() as usize);
                (DeviceAtomic::from_raw_parts(drawn, len), choice)
            };
            $body(&Thread { counter, tally, drawn, choice });
        }
    )*};
}

kernels! {
    branches_twin_arms = twin_arms;
    branches_mixed_arms = mixed_arms;
    branches_uneven_loop = uneven_loop;
    branches_early_return = early_return;
    branches_recursion = recursion;
    branches_nested = nested;
    branches_racy = racy;
}

/// Both arms start with the same call, which the compiler may hoist. Draws one ticket, or two if
/// `choice` is odd.
#[inline(always)]
fn twin_arms(thread: &Thread) {
    if thread.choice.is_multiple_of(2) {
        thread.mark(thread.counter.contended().fetch_add(1));
        thread.tally.contended().store_add(1);
    } else {
        let first = thread.counter.contended().fetch_add(2);
        thread.tally.contended().store_sub(2_u64.wrapping_neg());
        thread.mark(first);
        thread.mark(first + 1);
    }
}

/// Lanes perform different operations on one cell at once. Draws one ticket.
#[inline(always)]
fn mixed_arms(thread: &Thread) {
    let (counter, tally) = (thread.counter.contended(), thread.tally.contended());
    thread.mark(match thread.choice {
        0 => counter.fetch_add(1),
        1 => counter.update(|old| old + 1),
        2 => counter.fetch_sub(u64::MAX),
        _ => thread.counter.fetch_add(1, Relaxed),
    });
    match thread.choice {
        0 => tally.store_update(|old| old + 1),
        _ => tally.store_add(1),
    }
}

/// Lanes leave a loop at different times, and reconverge after it. Draws `choice + 1` tickets.
#[inline(always)]
fn uneven_loop(thread: &Thread) {
    (0..thread.choice).for_each(|_| thread.draw());
    thread.draw();
}

/// Some lanes return while others continue. Draws `choice` tickets.
#[inline(always)]
fn early_return(thread: &Thread) {
    for round in 0..3 {
        if thread.choice == round {
            return;
        }
        thread.draw();
    }
}

/// Lanes reach the same instruction at different call depths. Draws `choice + 1` tickets.
#[inline(always)]
fn recursion(thread: &Thread) {
    #[inline(never)]
    fn descend(thread: &Thread, depth: u8) {
        if depth > 0 {
            descend(thread, depth - 1);
        }
        thread.draw();
    }
    descend(thread, thread.choice);
}

/// An update whose closure itself uses `contended()`, the first time that it runs. Draws one
/// ticket.
#[inline(always)]
fn nested(thread: &Thread) {
    let mut first = true;
    thread.tally.contended().store_update(|old| {
        if core::mem::take(&mut first) {
            thread.mark(thread.counter.contended().fetch_add(1));
        }
        old + 1
    });
}

/// The control, whose increment is a load and a store. Draws one ticket.
#[inline(always)]
fn racy(thread: &Thread) {
    let ticket = thread.counter.load(Relaxed);
    thread.counter.store(ticket + 1, Relaxed);
    thread.mark(ticket);
    thread.tally.store_add(1, Relaxed);
}
