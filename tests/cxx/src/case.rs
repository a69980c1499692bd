//! One operation on one cell. `cpp/case.hpp` has the same types and the same `run`.

use device_atomic::Ordering::SeqCst;
use device_atomic::{Bitwise, DeviceAtomicRef, Float, Number, scope::Device};

/// The cell's type.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Kind {
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
    Pointer,
}

/// The header's operations.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Op {
    Load,
    Store,
    Exchange,
    CompareExchange,
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    AddFlushing,
}

/// How C++ spells an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Form {
    /// `load`, `fetch_add` and so on.
    Method,
    /// `compare_exchange_weak`, which in the header never fails spuriously.
    Weak,
    /// `store_add` and so on.
    Store,
    /// A conversion, `=`, `+=` and so on, which give the new value.
    Operator,
    /// `++cell` or `--cell`. The case's operand is 1.
    Prefix,
    /// `cell++` or `cell--`. The case's operand is 1.
    Postfix,
}

/// One test input. Each value is an 8-byte slot, of which a 32-bit type uses the first four bytes.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Case {
    /// The slot's initial value.
    pub slot: u64,
    /// The operation's argument.
    pub operand: u64,
    /// The value that a compare-exchange expects.
    pub expected: u64,
    /// The cell's type.
    pub kind: Kind,
    /// The operation.
    pub op: Op,
    /// How C++ spells the operation.
    pub form: Form,
    /// The order and the failure order, as values of the header's `memory_order`. They select
    /// different code in C++, but must not change the outcome.
    pub orders: [i32; 2],
}

/// Everything that a caller can observe of one operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Outcome {
    /// The call's result, or zero if it has none.
    pub returned: u64,
    /// The slot afterwards, including the four bytes that a 32-bit cell does not use.
    pub slot: u64,
    /// 1 if a compare-exchange succeeded.
    pub exchanged: u64,
}

type Cell<'a, T> = DeviceAtomicRef<'a, T, Device>;

impl Case {
    /// Runs the case with the crate.
    ///
    /// # Safety
    /// `slot` is aligned to 8 bytes, and no other thread uses it.
    #[inline(never)]
    pub unsafe fn run(&self, slot: *mut u64) -> Outcome {
        // SAFETY: the caller guarantees that the slot is aligned and unshared.
        unsafe {
            slot.write(self.slot);
            match self.kind {
                Kind::I32 => self.run_as::<i32>(slot, Self::bitwise),
                Kind::U32 => self.run_as::<u32>(slot, Self::bitwise),
                Kind::I64 => self.run_as::<i64>(slot, Self::bitwise),
                Kind::U64 => self.run_as::<u64>(slot, Self::bitwise),
                Kind::F32 => self.run_as::<f32>(slot, Self::add_flushing),
                Kind::F64 => self.run_as::<f64>(slot, Self::add_flushing),
                Kind::Pointer => self.run_as::<usize>(slot, Self::offset),
            }
        }
    }

    /// `special` runs the operations that only some types have, and returns `None` for the others.
    unsafe fn run_as<T: Number + Default>(
        &self,
        slot: *mut u64,
        special: impl Fn(&Self, Cell<T>, T) -> Option<T>,
    ) -> Outcome {
        // SAFETY: no other thread uses the slot, and every bit pattern is a valid `T`.
        let (cell, operand, expected) = unsafe {
            let start = |value: &u64| core::ptr::from_ref(value).cast::<T>().read();
            (Cell::<T>::from_ptr(slot.cast()), start(&self.operand), start(&self.expected))
        };
        let mut outcome = Outcome::default();
        let old = special(self, cell, operand).unwrap_or_else(|| match (self.op, self.form) {
            (Op::Load, _) => cell.load(SeqCst),
            (Op::Store, _) => nothing(|| cell.store(operand, SeqCst)),
            (Op::Exchange, _) => cell.swap(operand, SeqCst),
            (Op::CompareExchange, _) => {
                let result = cell.compare_exchange(expected, operand, SeqCst, SeqCst);
                outcome.exchanged = result.is_ok().into();
                result.unwrap_or_else(|found| found)
            }
            (Op::Add, Form::Store) => nothing(|| cell.store_add(operand, SeqCst)),
            (Op::Sub, Form::Store) => nothing(|| cell.store_sub(operand, SeqCst)),
            (Op::Min, Form::Store) => nothing(|| cell.store_min(operand, SeqCst)),
            (Op::Max, Form::Store) => nothing(|| cell.store_max(operand, SeqCst)),
            (Op::Add, _) => cell.fetch_add(operand, SeqCst),
            (Op::Sub, _) => cell.fetch_sub(operand, SeqCst),
            (Op::Min, _) => cell.fetch_min(operand, SeqCst),
            (Op::Max, _) => cell.fetch_max(operand, SeqCst),
            _ => unreachable!("this type lacks the operation"),
        });
        let returned = match self.form {
            Form::Operator | Form::Prefix => cell.load(SeqCst),
            Form::Store => T::default(),
            _ => old,
        };
        // SAFETY: a `T` fits in a slot, and no other thread uses `slot`.
        unsafe {
            (&raw mut outcome.returned).cast::<T>().write(returned);
            outcome.slot = slot.read();
        }
        outcome
    }

    fn bitwise<T: Bitwise + Default>(&self, cell: Cell<T>, operand: T) -> Option<T> {
        Some(match (self.op, self.form) {
            (Op::And, Form::Store) => nothing(|| cell.store_and(operand, SeqCst)),
            (Op::Or, Form::Store) => nothing(|| cell.store_or(operand, SeqCst)),
            (Op::Xor, Form::Store) => nothing(|| cell.store_xor(operand, SeqCst)),
            (Op::And, _) => cell.fetch_and(operand, SeqCst),
            (Op::Or, _) => cell.fetch_or(operand, SeqCst),
            (Op::Xor, _) => cell.fetch_xor(operand, SeqCst),
            _ => return None,
        })
    }

    fn add_flushing<T: Float + Default>(&self, cell: Cell<T>, operand: T) -> Option<T> {
        (self.op == Op::AddFlushing).then(|| match self.form {
            Form::Store => nothing(|| cell.store_add_flushing(operand, SeqCst)),
            _ => cell.fetch_add_flushing(operand, SeqCst),
        })
    }

    /// Adding to a pointer moves it by whole objects. Its other operations act on its address.
    fn offset(&self, address: Cell<usize>, count: usize) -> Option<usize> {
        // SAFETY: this views the same slot as a pointer, which is never dereferenced.
        let cell = unsafe { Cell::<*mut [u32; 3]>::from_ptr(address.as_ptr().cast()) };
        match self.op {
            Op::Add => Some(cell.fetch_ptr_add(count, SeqCst).addr()),
            Op::Sub => Some(cell.fetch_ptr_sub(count, SeqCst).addr()),
            _ => None,
        }
    }
}

fn nothing<T: Default>(write: impl FnOnce()) -> T {
    write();
    T::default()
}
