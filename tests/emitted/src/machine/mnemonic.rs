//! What a mnemonic means. Each is decoded once, as text is too slow to run from.

use super::alu::{self, Formula};
use super::memory::Memory;
use crate::number::Format;

pub struct Mnemonic {
    /// Such as `atom.acquire.gpu.global.add.u32`.
    pub text: String,
    /// The first of the types that it names.
    pub(super) format: Format,
    pub(super) action: Action,
}

pub enum Action {
    Compute(Formula),
    /// An add or subtract that takes the carry flag, sets it, or both.
    Carry {
        subtracts: bool,
        takes: bool,
        sets: bool,
    },
    Access(Access),
    Fence,
    Sleep,
    Branch,
    BranchByIndex,
    Call,
    Return,
    Exit,
    Trap,
    Meet(Meeting),
    /// An error only if it runs, as a module holds much that never does.
    Unknown,
}

/// An instruction at which a thread stops for others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meeting {
    /// It takes whichever lanes are at it together: `activemask`, or a vote with no `.sync`.
    Converged,
    /// It waits for the lanes in a mask.
    Masked,
    /// It waits for the block.
    Barrier,
}

/// An `ld`, `st`, `atom` or `red`.
pub struct Access {
    /// `None` for a generic address.
    pub memory: Option<Memory>,
    /// Whether the first operand takes the old value.
    pub loads: bool,
    /// The new value, from the old one, two operands, and whether the memory is global.
    pub stores: Option<Formula>,
    pub is_strong: bool,
    /// Whether its one register holds two 16-bit floats.
    pub is_packed: bool,
    /// Whether it is an atomic that ptxas gets wrong in another block's shared memory.
    pub is_wrong_across_a_cluster: bool,
}

impl Mnemonic {
    pub(super) fn decode(text: &str) -> Self {
        let mut mnemonic =
            Self { text: text.into(), format: Format::unsigned(32), action: Action::Unknown };
        let first = mnemonic.formats().next();
        mnemonic.format = first.unwrap_or(mnemonic.format);
        mnemonic.action = mnemonic.action().unwrap_or(Action::Unknown);
        mnemonic
    }

    fn action(&self) -> Option<Action> {
        let access = |loads, stores| {
            let is_packed = self.text.ends_with("x2");
            Action::Access(Access {
                memory: self.memory(),
                loads,
                stores,
                is_strong: self.is_strong(),
                is_packed,
                is_wrong_across_a_cluster: is_packed || self.is_wide_integer_arithmetic(),
            })
        };
        Some(match self.opcode() {
            "ld" => access(true, None),
            "st" => access(false, Some(Box::new(|[_, value, ..]| value))),
            opcode @ ("atom" | "red") => access(opcode == "atom", Some(alu::atomic(self)?)),
            "fence" | "membar" => Action::Fence,
            "nanosleep" => Action::Sleep,
            "bra" => Action::Branch,
            "brx" => Action::BranchByIndex,
            "call" => Action::Call,
            "ret" => Action::Return,
            "exit" => Action::Exit,
            "trap" => Action::Trap,
            "bar" if self.has("warp") => Action::Meet(Meeting::Masked),
            "bar" | "barrier" if !self.has("arrive") && !self.has("cluster") => {
                Action::Meet(Meeting::Barrier)
            }
            "shfl" | "vote" | "match" | "redux" if self.has("sync") => {
                Action::Meet(Meeting::Masked)
            }
            "activemask" | "vote" => Action::Meet(Meeting::Converged),
            opcode @ ("add" | "addc" | "sub" | "subc") if opcode.len() == 4 || self.has("cc") => {
                let (subtracts, takes) = (opcode.starts_with("sub"), opcode.ends_with('c'));
                Action::Carry { subtracts, takes, sets: self.has("cc") }
            }
            _ => Action::Compute(alu::formula(self)?),
        })
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split('.')
    }

    pub(super) fn formats(&self) -> impl Iterator<Item = Format> {
        self.words().filter_map(|word| match word {
            "pred" => Some(Format::unsigned(1)),
            _ => Format::named(word.trim_end_matches("x2")),
        })
    }

    /// The space that it names.
    pub(super) fn memory(&self) -> Option<Memory> {
        self.words().find_map(|word| match word {
            "global" | "const" => Some(Memory::Global),
            "shared" | "shared::cta" => Some(Memory::Shared),
            "local" | "param" => Some(Memory::Stack),
            _ => None,
        })
    }

    pub fn opcode(&self) -> &str {
        self.words().next().unwrap_or_default()
    }

    /// The first of `words` that is in it.
    pub fn find<'w>(&self, words: &[&'w str]) -> Option<&'w str> {
        words.iter().copied().find(|&word| self.has(word))
    }

    pub fn has(&self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }

    fn is_wide_integer_arithmetic(&self) -> bool {
        matches!(self.opcode(), "atom" | "red")
            && self.find(&["cas", "exch"]).is_none()
            && self.format.bits == 64
            && !self.format.is_float()
    }

    pub fn is_fence(&self) -> bool {
        matches!(self.action, Action::Fence)
    }

    /// Whether it is an access that PTX defines only on global and shared memory.
    pub fn is_strong(&self) -> bool {
        matches!(self.opcode(), "atom" | "red")
            || self.find(&["volatile", "relaxed", "acquire", "release"]).is_some()
    }
}
