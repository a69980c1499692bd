//! A PTX module, in the form that the machine runs.

use super::memory::Arena;
use super::mnemonic::{Action, Mnemonic};
use anyhow::{Context, Result};
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Module {
    pub(super) functions: Vec<Function>,
    pub(super) indices: HashMap<String, usize>,
    /// The variables, with their initial values.
    pub(super) global: Arena,
    /// The first allocation here is the dynamic shared memory, which a launch sizes.
    pub(super) shared: Arena,
}

impl Module {
    pub fn function(&self, name: &str) -> Result<&Function> {
        Ok(&self.functions[*self.indices.get(name).with_context(|| format!("no `{name}`"))?])
    }

    /// `first`, and then every function that it can call by name, at any depth.
    pub fn reached_from<'a>(&'a self, first: &'a Function) -> Vec<&'a Function> {
        let (mut reached, mut done) = (vec![first], 0);
        while let Some(&caller) = reached.get(done) {
            let calls = caller.code.iter().filter(|it| matches!(it.mnemonic.action, Action::Call));
            for operand in calls.flat_map(|call| &call.operands) {
                let Operand::Constant(index) = *operand else { continue };
                let callee = &self.functions[index as usize];
                if !reached.iter().any(|&known| std::ptr::eq(known, callee)) {
                    reached.push(callee);
                }
            }
            done += 1;
        }
        reached
    }
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub(super) code: Vec<Instruction>,
    pub(super) registers: usize,
    pub(super) frame_size: usize,
    pub(super) parameters: Vec<Slot>,
    pub(super) results: Vec<Slot>,
}

impl Function {
    pub fn mnemonics(&self) -> impl Iterator<Item = &Mnemonic> {
        self.code.iter().map(|instruction| &*instruction.mnemonic)
    }
}

pub struct Instruction {
    /// A predicate that must hold for it to run.
    pub guard: Option<Operand>,
    pub mnemonic: Arc<Mnemonic>,
    pub operands: Vec<Operand>,
}

#[derive(Clone)]
pub enum Operand {
    Register(usize),
    /// A literal, a variable's address, a function's index, or the index of a label's instruction.
    Constant(u128),
    /// The address of a parameter or a local variable.
    Slot(Slot),
    Special(Special),
    /// `!p`
    Not(Box<Self>),
    /// `[a+8]`
    Offset(Box<Self>, u128),
    /// `{a, b}` or `(a, b)`. The sink `_` is an empty list.
    List(Vec<Self>),
    /// `d|p`
    WithPredicate(Box<[Self; 2]>),
}

impl Operand {
    /// The members of a list, or else the operand itself.
    pub fn elements(&self) -> &[Self] {
        match self {
            Self::List(elements) => elements,
            _ => std::slice::from_ref(self),
        }
    }
}

/// Some bytes of a stack frame.
#[derive(Clone, Copy)]
pub struct Slot {
    pub offset: usize,
    pub size: usize,
}

/// A special register. The first four have an axis.
#[derive(Clone, Copy)]
pub enum Special {
    ThreadId(usize),
    BlockSize(usize),
    BlockId(usize),
    GridSize(usize),
    /// A function of the lane's number.
    OfLane(fn(u32) -> u32),
    /// The same for a whole launch, and no test depends on its value.
    GridId,
    DynamicShared,
    Clock,
}

impl Special {
    pub fn named(name: &str) -> Option<Self> {
        let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
        let axis = "xyz".find(axis)?;
        Some(match name {
            "%tid" => Self::ThreadId(axis),
            "%ntid" => Self::BlockSize(axis),
            "%ctaid" => Self::BlockId(axis),
            "%nctaid" => Self::GridSize(axis),
            "%laneid" => Self::OfLane(|lane| lane),
            "%lanemask_eq" => Self::OfLane(|lane| 1 << lane),
            "%lanemask_lt" => Self::OfLane(|lane| !(!0 << lane)),
            "%lanemask_le" => Self::OfLane(|lane| !(!1 << lane)),
            "%lanemask_ge" => Self::OfLane(|lane| !0 << lane),
            "%lanemask_gt" => Self::OfLane(|lane| !1 << lane),
            "%gridid" => Self::GridId,
            "%dynamic_smem_size" => Self::DynamicShared,
            "%clock" | "%clock64" => Self::Clock,
            _ => return None,
        })
    }
}
