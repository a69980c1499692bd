//! One operation on one cell. `cpp/case.hpp` has the same types, and runs each spelling.

use device_atomic::Ordering::SeqCst;
use device_atomic::scope::Device;
use device_atomic::{Bitwise, DeviceAtomicRef, Float, Integer, Number, Unsigned, Value};

/// The cell's type. `Enum`, `Pair` and `Tagged` are an enum and structs of 2, 8 and 16 bytes.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
#[repr(i32)]
#[rustfmt::skip]
pub enum Kind {
    I32, U32, I64, U64, F32, F64, Pointer,
    I8, U8, I16, U16, F16, Bf16, Bool, Enum, Pair, I128, U128, Tagged,
}

/// The header's operations.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
#[rustfmt::skip]
pub enum Op {
    Load, Store, Exchange, CompareExchange, Update, TryUpdate, TryWait,
    Add, Sub, Min, Max, And, Or, Xor, AddFlushing, Mul, Minimum, Maximum,
    Div, Neg, Abs, Inc, Dec, Nand, Not, BitSet, BitClear, BitToggle, ByteAdd, ByteSub,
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
    /// `contended().fetch_add` and so on.
    Merged,
    /// `contended().store_add` and so on.
    MergedStore,
    /// `store_add` on a `contended_span` of the whole slot.
    Span,
    /// `store_add_array` to every cell of the slot.
    SpanArray,
}

/// Room for a value of any type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Slot(pub [u8; 16]);

/// One test input.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Case {
    /// The initial bytes of the cell and its neighbours.
    pub slot: Slot,
    /// Starts with the operation's argument.
    pub operand: Slot,
    /// Starts with the value that a compare-exchange, an update or a wait compares with.
    pub expected: Slot,
    /// The cell's type.
    pub kind: Kind,
    /// The operation.
    pub op: Op,
    /// How C++ spells the operation.
    pub form: Form,
    /// The order and the failure order, as values of the header's `memory_order`. They select
    /// different code in C++, but must not change the outcome.
    pub orders: [i32; 2],
    /// Where the cell is in the slot, in bytes.
    pub offset: u32,
    /// In a warp of merged cases, the lane whose slot this lane uses. A lane with 32 sits out.
    pub owner: u32,
    /// Unused.
    pub padding: u32,
}

/// Everything that a caller can observe of one operation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Outcome {
    /// Starts with the value that the call returned, if any.
    pub returned: Slot,
    /// The slot afterwards.
    pub slot: Slot,
    /// 1 if the call succeeded, or found its bit set.
    pub flag: u64,
    /// 1 if the operation was run.
    pub ran: u64,
}

/// A case with its cell and operands.
struct Call<'a, T: Value> {
    case: &'a Case,
    cell: DeviceAtomicRef<'a, T, Device>,
    x: T,
}

/// The value that a call returned, if any, and its flag.
type Answer<T> = (Option<T>, bool);

impl Case {
    /// Runs the case with the crate. On a GPU it knows only the kinds up to `Pointer`.
    ///
    /// # Safety
    /// `slot` is valid, and no other thread uses it.
    #[inline(never)]
    pub unsafe fn run(&self, slot: *mut Slot) -> Outcome {
        // SAFETY: the caller guarantees the slot, and the cases hold only valid values.
        unsafe {
            slot.write(self.slot);
            match self.kind {
                Kind::I32 => self.run_as::<i32>(slot, Call::integer),
                Kind::U32 => self.run_as::<u32>(slot, Call::unsigned),
                Kind::I64 => self.run_as::<i64>(slot, Call::integer),
                Kind::U64 | Kind::Pair => self.run_as::<u64>(slot, Call::unsigned),
                Kind::F32 => self.run_as::<f32>(slot, Call::float),
                Kind::F64 => self.run_as::<f64>(slot, Call::float),
                Kind::Pointer => self.run_as::<usize>(slot, Call::pointer),
                #[cfg(target_arch = "nvptx64")]
                _ => Outcome::default(),
                #[cfg(not(target_arch = "nvptx64"))]
                kind => match kind {
                    Kind::I8 => self.run_as::<i8>(slot, Call::integer),
                    Kind::U8 => self.run_as::<u8>(slot, Call::unsigned),
                    Kind::I16 => self.run_as::<i16>(slot, Call::integer),
                    Kind::U16 | Kind::Enum => self.run_as::<u16>(slot, Call::unsigned),
                    Kind::F16 => self.run_as::<half::f16>(slot, Call::float),
                    Kind::Bf16 => self.run_as::<half::bf16>(slot, Call::float),
                    Kind::Bool => self.run_as::<bool>(slot, Call::bitwise),
                    Kind::I128 => self.run_as::<i128>(slot, Call::integer),
                    _ => self.run_as::<u128>(slot, Call::unsigned),
                },
            }
        }
    }

    /// `special` runs the operations that only some types have.
    unsafe fn run_as<'a, T: Value + 'a>(
        &'a self,
        slot: *mut Slot,
        special: impl Fn(&Call<'a, T>) -> Answer<T>,
    ) -> Outcome {
        let (first, count) = match self.form {
            Form::SpanArray => (0, size_of::<Slot>() / size_of::<T>()),
            _ => (self.offset as usize / size_of::<T>(), 1),
        };
        let mut outcome = Outcome { ran: 1, ..Outcome::default() };
        for index in first..first + count {
            // SAFETY: the cell is inside the slot, which no other thread uses.
            let cell = unsafe { DeviceAtomicRef::from_ptr(slot.cast::<T>().add(index)) };
            let call = Call { case: self, cell, x: start_of(&self.operand) };
            let (old, flag) = call.any().unwrap_or_else(|| special(&call));
            let returned = match self.form {
                Form::Method | Form::Weak | Form::Postfix | Form::Merged => old,
                Form::Operator | Form::Prefix => Some(cell.load(SeqCst)),
                _ => None,
            };
            (outcome.returned, outcome.flag) =
                (returned.map(in_slot).unwrap_or_default(), flag.into());
        }
        // SAFETY: no other thread uses the slot.
        Outcome { slot: unsafe { slot.read() }, ..outcome }
    }
}

fn start_of<T: Value>(slot: &Slot) -> T {
    // SAFETY: a slot is large and aligned enough for any value, and the cases hold only valid ones.
    unsafe { core::ptr::from_ref(slot).cast::<T>().read() }
}

fn in_slot<T: Value>(value: T) -> Slot {
    let mut slot = Slot::default();
    // SAFETY: a slot is large and aligned enough for any value, and a value has no padding.
    unsafe { (&raw mut slot).cast::<T>().write(value) };
    slot
}

impl<T: Value> Call<'_, T> {
    fn any(&self) -> Option<Answer<T>> {
        let Self { case, cell, x } = *self;
        let expected = start_of(&case.expected);
        let is_expected = |value: T| in_slot(value) == in_slot(expected);
        let result = match case.op {
            Op::Load => Err(cell.load(SeqCst)),
            Op::Store => {
                cell.store(x, SeqCst);
                return Some((None, false));
            }
            Op::Exchange => Err(cell.swap(x, SeqCst)),
            Op::CompareExchange => cell.compare_exchange(expected, x, SeqCst, SeqCst),
            Op::Update => {
                Err(cell.update(SeqCst, SeqCst, |old| if is_expected(old) { x } else { expected }))
            }
            Op::TryUpdate => {
                cell.try_update(SeqCst, SeqCst, |old| (!is_expected(old)).then_some(x))
            }
            #[cfg(not(target_arch = "nvptx64"))]
            Op::TryWait => cell.try_wait(expected, SeqCst, 2),
            _ => return None,
        };
        let (Ok(value) | Err(value)) = result;
        Some((Some(value), result.is_ok()))
    }
}

impl<T: Number> Call<'_, T> {
    fn number(&self) -> Option<T> {
        let Self { case, cell, x } = *self;
        Some(match case.op {
            Op::Add | Op::ByteAdd => cell.fetch_add(x, SeqCst),
            Op::Sub | Op::ByteSub => cell.fetch_sub(x, SeqCst),
            Op::Mul => cell.fetch_mul(x, SeqCst),
            Op::Neg => cell.fetch_neg(SeqCst),
            Op::Min => cell.fetch_min(x, SeqCst),
            Op::Max => cell.fetch_max(x, SeqCst),
            Op::Minimum => cell.fetch_minimum(x, SeqCst),
            Op::Maximum => cell.fetch_maximum(x, SeqCst),
            _ => return None,
        })
    }
}

impl<T: Float> Call<'_, T> {
    fn float(&self) -> Answer<T> {
        let old = match self.case.op {
            Op::AddFlushing => Some(self.cell.fetch_add_flushing(self.x, SeqCst)),
            Op::Div => Some(self.cell.fetch_div(self.x, SeqCst)),
            Op::Abs => Some(self.cell.fetch_abs(SeqCst)),
            _ => self.number(),
        };
        (old, false)
    }
}

impl<T: Bitwise> Call<'_, T> {
    fn bitwise(&self) -> Answer<T> {
        let Self { case, cell, x } = *self;
        let old = match case.op {
            Op::And => Some(cell.fetch_and(x, SeqCst)),
            Op::Or => Some(cell.fetch_or(x, SeqCst)),
            Op::Xor => Some(cell.fetch_xor(x, SeqCst)),
            Op::Nand => Some(cell.fetch_nand(x, SeqCst)),
            Op::Not => Some(cell.fetch_not(SeqCst)),
            _ => None,
        };
        (old, false)
    }
}

impl<T: Integer> Call<'_, T> {
    fn integer(&self) -> Answer<T> {
        let bit = self.case.operand.0[0].into();
        match self.case.op {
            Op::BitSet => (None, self.cell.bit_set(bit, SeqCst)),
            Op::BitClear => (None, self.cell.bit_clear(bit, SeqCst)),
            Op::BitToggle => (None, self.cell.bit_toggle(bit, SeqCst)),
            _ => (self.number().or_else(|| self.bitwise().0), false),
        }
    }
}

impl<T: Unsigned> Call<'_, T> {
    fn unsigned(&self) -> Answer<T> {
        match self.case.op {
            Op::Inc => (Some(self.cell.fetch_inc(self.x, SeqCst)), false),
            Op::Dec => (Some(self.cell.fetch_dec(self.x, SeqCst)), false),
            _ => self.integer(),
        }
    }
}

impl Call<'_, usize> {
    /// Adding to a pointer moves it by whole objects. Its other operations act on its address.
    fn pointer(&self) -> Answer<usize> {
        // SAFETY: this views the same cell as a pointer, which is never dereferenced.
        let cell = unsafe {
            DeviceAtomicRef::<*mut [u32; 3], Device>::from_ptr(self.cell.as_ptr().cast())
        };
        match self.case.op {
            Op::Add => (Some(cell.fetch_ptr_add(self.x, SeqCst).addr()), false),
            Op::Sub => (Some(cell.fetch_ptr_sub(self.x, SeqCst).addr()), false),
            _ => self.integer(),
        }
    }
}
