//! The instructions that each operation must run.
//!
//! This follows the PTX manual and NVIDIA's ABI for atomics, and shares no code with the library.

use super::Target;
use super::reference::{Input, fails, new_value};
use crate::case::{AcqRel, Acquire, Case, Op, Ordering, Relaxed, Release, SeqCst, Type};
use crate::machine::Memory;
use crate::number::Kind;

/// The name of `scope` on an instruction.
pub fn scope(scope: &str, sm: u32) -> &'static str {
    match scope {
        "Thread" | "Warp" | "Block" => "cta",
        "Cluster" if sm >= 90 => "cluster",
        "Cluster" | "Device" => "gpu",
        _ => "sys",
    }
}

/// The fences and accesses to the cell that the case must execute, in order, with no contention.
/// `offset` is the cell's distance in bytes from the start of its word.
pub fn trace(case: Case, target: Target, memory: Memory, offset: u64, input: Input) -> Vec<String> {
    let mut trace = Trace { case, target, memory, mnemonics: Vec::new() };
    trace.operation(offset, input);
    trace.mnemonics
}

struct Trace {
    case: Case,
    target: Target,
    memory: Memory,
    mnemonics: Vec<String>,
}

impl Trace {
    fn operation(&mut self, offset: u64, input: Input) {
        let Case { method, order, failure, .. } = self.case;
        let (format, failed) = (method.ty.cell(), fails(method, input));
        let bits = format.bits;
        match method.op {
            Op::Fence => self.fence(order),
            Op::Load => self.load(order, bits),
            Op::Wait => (0..=failed.into()).for_each(|_: u8| self.load(order, bits)),
            Op::CompareExchange | Op::CompareExchangeWeak => self.cas(order, failure, failed),
            Op::TryUpdate if failed => {
                self.load(failure, if self.target.cas { bits } else { bits.max(32) })
            }
            Op::Update | Op::TryUpdate => self.cas_loop(order, failure),
            _ if self.target.cas => self.cas_loop(order, Relaxed),
            // On sm_6x a plain store to shared memory is not atomic against an `atom`.
            Op::Store if self.target.sm < 70 && self.memory == Memory::Shared => {
                self.ordered("atom", false, order, &format!("exch.b{bits}"));
            }
            Op::Store => self.ordered("st", false, order, &format!("b{bits}")),
            Op::Swap if bits >= 32 => self.atom(order, &format!("exch.b{bits}")),
            Op::Add | Op::AddFlushing | Op::Sub if format.is_float() => self.float_add(input),
            Op::Min | Op::Max if format.is_float() && bits >= 32 => self.float_extreme(input),
            _ => match self.integer_step(offset, input) {
                Some(step) => self.compute(&step),
                None => self.cas_loop(order, Relaxed),
            },
        }
    }

    /// The suffix of the single integer instruction that performs the operation, if there is one.
    fn integer_step(&self, offset: u64, input: Input) -> Option<String> {
        let (ty, format) = (self.case.method.ty, self.case.method.ty.cell());
        let is_top = 8 * offset as u32 + format.bits == 32;
        let sign = if format.kind == Kind::Signed { 's' } else { 'u' };
        let step = match (self.case.method.op, format.bits) {
            (_, 128) => return None,
            (_, 64) if self.is_miscompiled() => return None,
            (Op::And | Op::BitClear | Op::Abs, _) => "and.b",
            (Op::Or | Op::BitSet, _) => "or.b",
            (Op::Xor | Op::BitToggle | Op::Not, _) => "xor.b",
            (Op::Neg, _) if format.is_float() => "xor.b",
            (Op::Minimum | Op::Maximum, _) if format.is_float() => return None,
            (Op::Nand, _) if ty == Type::BOOL && input.x == 1 => "xor.b",
            (Op::Add | Op::Sub, 8 | 16) if is_top => "add.u",
            (Op::Add | Op::Sub | Op::PtrAdd | Op::PtrSub | Op::ByteAdd | Op::ByteSub, 32 | 64) => {
                "add.u"
            }
            (Op::Min | Op::Minimum, 32 | 64) => &format!("min.{sign}"),
            (Op::Max | Op::Maximum, 32 | 64) => &format!("max.{sign}"),
            (Op::Inc, 32) => "inc.u",
            (Op::Dec, 32) => "dec.u",
            _ => return None,
        };
        Some(format!("{step}{}", format.bits.max(32)))
    }

    /// Whether ptxas would turn an integer instruction into a plain load and store.
    fn is_miscompiled(&self) -> bool {
        self.memory == Memory::Neighbour && self.case.method.ty.cell().bits == 64
    }

    fn float_add(&mut self, input: Input) {
        let Case { method, order, .. } = self.case;
        let format = method.ty.cell();
        // In global memory the instruction flushes subnormals, which a small operand would show.
        let is_inexact =
            self.memory == Memory::Global && format.decode(input.x).abs() < 2_f64.powi(-101);
        match method.ty.0 {
            "f16" | "bf16" => self.cas_loop(order, Relaxed),
            "f32" if is_inexact && method.op != Op::AddFlushing => self.tiny_add(input),
            name => self.compute(&format!("add.{name}")),
        }
    }

    /// A tiny add first tries a compare-exchange from zero, unless the operand is zero. Then it needs
    /// another if the operand changes the value, and else an atomic `or` of zero. They are Relaxed
    /// and between fences, since under contention one lane acts for several.
    fn tiny_add(&mut self, input: Input) {
        let Case { method, order, .. } = self.case;
        let format = method.ty.cell();
        let changes = new_value(method, input) != input.old && !format.is_nan(input.old);
        let steps: &[&str] = match (format.decode(input.x) == 0.0, input.old == 0, changes) {
            (true, _, false) => &["or.b32"],
            (true, _, true) => &["or.b32", "cas.b32"],
            (false, true, _) => &["cas.b32"],
            (false, false, false) => &["cas.b32", "or.b32"],
            (false, false, true) => &["cas.b32", "cas.b32"],
        };
        let fence = (order != Relaxed).then_some(order);
        fence.into_iter().for_each(|order| self.fence(order));
        steps.iter().for_each(|step| self.atom(Relaxed, step));
        fence.into_iter().for_each(|order| self.fence(order));
    }

    fn float_extreme(&mut self, Input { old, x, .. }: Input) {
        let Case { method, order, .. } = self.case;
        let format = method.ty.cell();
        let is_negative = |bits| bits & format.sign_bit() != 0;
        let step = match (method.op, is_negative(x)) {
            _ if format.is_nan(x) => "or.b",
            (Op::Min, false) => "min.s",
            (Op::Min, true) => "max.u",
            (_, false) => "max.s",
            (_, true) => "min.u",
        };
        match self.is_miscompiled() {
            true => self.cas_loop(order, Relaxed),
            false => self.atom(order, &format!("{step}{}", format.bits)),
        }
        // An integer min or max sorts a NaN beyond the infinity of the same sign. If it therefore
        // kept a NaN, a loop replaces that.
        if format.is_nan(old) && !format.is_nan(x) && is_negative(old) == (method.op == Op::Min) {
            self.cas_loop(order, Relaxed);
        }
    }

    fn cas_loop(&mut self, success: Ordering, failure: Ordering) {
        let bits = self.case.method.ty.cell().bits;
        if bits >= 32 || self.target.cas {
            self.load(failure, bits);
        }
        self.cas(success, failure, false);
    }

    fn cas(&mut self, success: Ordering, failure: Ordering, fails: bool) {
        let bits = self.case.method.ty.cell().bits;
        if bits < 32 {
            self.load(failure, 32);
            if fails {
                return;
            }
        }
        let either = |orders: [Ordering; 2]| orders.contains(&success) || orders.contains(&failure);
        let both = match (either([Acquire, AcqRel]), either([Release, AcqRel])) {
            _ if either([SeqCst; 2]) => SeqCst,
            (true, true) => AcqRel,
            (true, false) => Acquire,
            (false, true) => Release,
            (false, false) => Relaxed,
        };
        self.atom(both, &format!("cas.b{}", bits.max(32)));
    }

    /// Only a `store_*` may use `red`. It is not a read, so a later fence would acquire nothing
    /// from it.
    fn compute(&mut self, step: &str) {
        match self.case.method.fetches {
            true => self.atom(self.case.order, step),
            false => self.ordered("red", false, self.case.order, step),
        }
    }

    fn load(&mut self, order: Ordering, bits: u32) {
        self.ordered("ld", true, order, &format!("b{bits}"));
    }

    fn atom(&mut self, order: Ordering, step: &str) {
        self.ordered("atom", true, order, step);
    }

    fn ordered(&mut self, opcode: &str, reads: bool, order: Ordering, step: &str) {
        let (scope, is_old) = (scope(self.case.scope, self.target.sm), self.target.sm < 70);
        let (before, semantics, after) = match (is_old, order) {
            (false, Relaxed) => (false, ".relaxed", false),
            (false, Acquire) => (false, ".acquire", false),
            (false, Release) => (false, ".release", false),
            (false, AcqRel) => (false, ".acq_rel", false),
            (false, _) => (true, if reads { ".acquire" } else { ".relaxed" }, false),
            (true, Relaxed) => (false, "", false),
            (true, Acquire) => (false, "", true),
            (true, Release) => (true, "", false),
            (true, _) => (true, "", reads),
        };
        let scope = if is_old && matches!(opcode, "ld" | "st") { "volatile" } else { scope };
        let space = match self.memory {
            Memory::Global => ".global",
            Memory::Shared => ".shared",
            _ => "",
        };
        if before {
            self.fence(SeqCst);
        }
        self.mnemonics.push(format!("{opcode}{semantics}.{scope}{space}.{step}"));
        if after {
            self.fence(SeqCst);
        }
    }

    fn fence(&mut self, order: Ordering) {
        self.mnemonics.push(match scope(self.case.scope, self.target.sm) {
            "gpu" if self.target.sm < 70 => "membar.gl".into(),
            scope if self.target.sm < 70 => format!("membar.{scope}"),
            scope if order == SeqCst => format!("fence.sc.{scope}"),
            scope => format!("fence.acq_rel.{scope}"),
        });
    }
}
