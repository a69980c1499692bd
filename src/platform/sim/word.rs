//! A location, in a simulated kernel or on the host.

use super::Sim;
use super::block::SimLanes;
use super::narrow::Surround;
use crate::algorithm::subword::Subword;
use crate::bits::{Bits, Format, Op, Subnormals};
use crate::contract::{Groups, Returned, SpaceKind, Word, cas};
use crate::platform::host::HostWord;
use crate::sim::{Atomic, Caller, Kernel, Outcome, Target};
use core::sync::atomic::Ordering::{self, Relaxed, SeqCst};
use device_atomic_sim::Scope;
use device_atomic_sim::grid::Backing;
use device_atomic_sim::model::{Reduction, Request};

#[derive(Clone, Copy)]
pub struct SimWord<B> {
    host: HostWord<B>,
    target: Target,
    discards: bool,
    /// The ordering of the read-modify-write that this word's loop is carrying out.
    within: Option<Ordering>,
}

impl<B: Bits> SimWord<B> {
    const NARROW: bool = size_of::<B>() < 4;

    /// # Safety
    ///
    /// As [`Platform::word`](crate::contract::Platform::word).
    #[inline]
    pub unsafe fn new(ptr: *mut B, scope: Scope, space: SpaceKind, caller: Caller) -> Self {
        let target = Target { address: ptr.addr(), size: size_of::<B>(), scope, space, caller };
        // SAFETY: the caller's promise.
        Self { host: unsafe { HostWord::new(ptr) }, target, discards: false, within: None }
    }

    /// Takes one step of the simulation.
    fn run(self, kernel: Kernel, request: Request<'_>, reduction: Option<Reduction>) -> (B, bool) {
        let Self { host, target, discards, within } = self;
        let Outcome { old, wrote } =
            kernel.atomic(Atomic { target, backing: &host, request, reduction, discards, within });
        (B::narrow(old), wrote)
    }

    /// An update by `step`, which can take effect late if its result is not used.
    fn reduce(self, kernel: Kernel, order: Ordering, step: fn(u64, u64) -> u64, operand: B) -> B {
        let reduction =
            Reduction { apply: step, operand: operand.widen() as u64, bytes: size_of::<B>() as u8 };
        let update = |old: u128| B::narrow(step(old as u64, reduction.operand).into()).widen();
        self.run(kernel, Request::Update(&update, order), self.discards.then_some(reduction)).0
    }

    pub(super) fn apply(self, kernel: Kernel, order: Ordering, f: impl Fn(B) -> B) -> B {
        self.run(kernel, Request::Update(&|old| f(B::narrow(old)).widen(), order), None).0
    }

    pub(super) fn exchange(
        self,
        kernel: Kernel,
        [current, new]: [B; 2],
        [success, failure]: [Ordering; 2],
        weak: bool,
    ) -> Result<B, B> {
        let (current, new) = (current.widen(), new.widen());
        match self.run(kernel, Request::Exchange { current, new, success, failure, weak }, None) {
            (old, true) => Ok(old),
            (old, false) => Err(old),
        }
    }

    /// The word as the host's backend has it.
    #[inline]
    fn host(self) -> impl Word<Bits = B> {
        #[cfg(device_atomic_selected = "cas")]
        return cas::Cas(self.host);
        #[cfg(not(device_atomic_selected = "cas"))]
        self.host
    }

    fn within(self, order: Ordering) -> Self {
        Self { within: self.within.or(Some(order)), ..self }
    }

    /// The word as a GPU updates a narrow one.
    fn subword(self, kernel: Kernel) -> Subword<Surround<B>, B> {
        let shift = 8 * (self.target.address as u32 & 3);
        Subword::new(Surround::new(self, kernel, shift), shift)
    }

    #[inline]
    fn compare(self, values: [B; 2], orders: [Ordering; 2], weak: bool) -> Result<B, B> {
        let ([current, new], [success, failure]) = (values, orders);
        match Kernel::current() {
            None if weak => self.host().compare_exchange_weak(current, new, success, failure),
            None => self.host().compare_exchange(current, new, success, failure),
            Some(kernel) if Self::NARROW && !weak => {
                self.subword(kernel).compare_exchange(current, new, success, failure)
            }
            Some(kernel) => self.exchange(kernel, values, orders, weak),
        }
    }
}

/// `op` as a plain function, which the engine can keep.
fn step<B: Bits>(op: Op) -> fn(u64, u64) -> u64 {
    macro_rules! each {
        ($($op:ident)*) => {
            match op {
                $(Op::$op => |old, operand| {
                    B::narrow(old.into()).apply(Op::$op, B::narrow(operand.into())).widen() as u64
                },)*
            }
        };
    }
    each!(Swap Add Sub And Or Xor Nand MinUnsigned MaxUnsigned MinSigned MaxSigned Inc Dec)
}

// Other OS threads may use the cell too, under any ordering.
impl<B: Bits> Backing for HostWord<B> {
    fn load(&self) -> u128 {
        Word::load(*self, SeqCst).widen()
    }

    fn replace(&self, old: u128, new: u128) -> bool {
        self.compare_exchange(B::narrow(old), B::narrow(new), SeqCst, Relaxed).is_ok()
    }
}

impl<B: Bits> Word for SimWord<B> {
    type Bits = B;
    type Platform = Sim;

    #[inline]
    fn load(self, order: Ordering) -> B {
        match Kernel::current() {
            Some(kernel) => self.run(kernel, Request::Load(order), None).0,
            None => self.host().load(order),
        }
    }

    #[inline]
    fn store(self, value: B, order: Ordering) {
        let Some(kernel) = Kernel::current() else { return self.host().store(value, order) };
        self.run(kernel, Request::Store(value.widen(), order), None);
    }

    #[inline]
    fn compare_exchange(self, old: B, new: B, set: Ordering, fetch: Ordering) -> Result<B, B> {
        self.compare([old, new], [set, fetch], false)
    }

    #[inline]
    fn compare_exchange_weak(self, old: B, new: B, set: Ordering, fetch: Ordering) -> Result<B, B> {
        self.compare([old, new], [set, fetch], true)
    }

    #[inline]
    fn with_backoff(self) -> Self {
        Self { host: self.host.with_backoff(), ..self }
    }

    #[inline]
    fn discarding(self) -> Self {
        Self { discards: true, ..self }
    }

    #[inline]
    fn fence(self, order: Ordering) {
        self.host.fence(order);
        if let Some(kernel) = Kernel::current() {
            kernel.fence(order, self.target.scope, self.target.caller);
        }
    }

    #[inline]
    fn backs_off(self) -> bool {
        Kernel::current().is_some() || self.host.backs_off()
    }

    #[inline]
    fn try_update(
        self,
        set: Ordering,
        fetch: Ordering,
        f: impl FnMut(B) -> Option<B>,
    ) -> Result<B, B> {
        match Kernel::current() {
            None => self.host().try_update(set, fetch, f),
            Some(kernel) if Self::NARROW => self.subword(kernel).try_update(set, fetch, f),
            Some(_) => cas::try_update(self, set, fetch, f),
        }
    }

    #[inline]
    fn update(self, order: Ordering, f: impl Fn(B) -> B) -> B {
        let (Ok(old) | Err(old)) =
            self.within(order).try_update(order, Relaxed, |old| Some(f(old)));
        old
    }

    #[inline]
    fn rmw<R: Returned<B>>(self, op: Op, operand: B, order: Ordering) -> R {
        match Kernel::current() {
            None => self.host().rmw(op, operand, order),
            Some(kernel) if Self::NARROW => {
                self.within(order).subword(kernel).rmw(op, operand, order)
            }
            Some(kernel) if size_of::<B>() <= 8 => {
                R::from_old(self.reduce(kernel, order, step::<B>(op), operand))
            }
            Some(kernel) => R::from_old(self.apply(kernel, order, |old| old.apply(op, operand))),
        }
    }

    #[inline]
    fn add_float<F: Format<Bits = B>, R: Returned<B>>(
        self,
        operand: B,
        order: Ordering,
        _: Subnormals,
    ) -> R {
        let add = |old: u64, new: u64| {
            F::sum(B::narrow(old.into()), B::narrow(new.into())).widen() as u64
        };
        R::from_old(match Kernel::current() {
            Some(kernel) if !Self::NARROW => self.reduce(kernel, order, add, operand),
            _ => self.update(order, |old| F::sum(old, operand)),
        })
    }

    #[inline]
    fn peers(self, key: u64) -> Option<impl Groups> {
        let (kernel, Target { address, scope, caller, .. }) = (Kernel::current()?, self.target);
        Some(SimLanes::new(
            kernel,
            kernel.converge(key << 3 | scope as u64, address, caller)?,
            caller,
        ))
    }
}
