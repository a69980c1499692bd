//! Decoding a function's body. Names are resolved, and each instruction becomes a few simple ones.

mod compute;
mod control;
mod memory;
mod operand;
mod registers;
mod sync;

use super::arithmetic::Operation;
use super::code::{Code, Instruction, Op, Register};
use super::memory::PARAMETERS;
use super::read::{Declaration, Function, Module, Result, Symbol, Tokens};
use core::ops::Range;
use operand::Operand;
use rustc_hash::FxHashMap;

/// The most registers that a function may declare.
const MAX_REGISTERS: u64 = 1 << 22;

/// What a name stands for.
#[derive(Clone)]
enum Name {
    /// A register of this many bits. One of 128 bits takes the next register too.
    Register(Register, u32),
    /// Some bytes of the frame.
    Local(Range<usize>),
    /// The address of one of the entry point's parameters.
    Parameter(u64),
    Symbol(Symbol),
    /// The labels of a `.branchtargets`.
    Targets(Vec<u32>),
}

/// The names that are declared within one pair of braces.
#[derive(Default)]
struct Scope<'a> {
    names: FxHashMap<&'a str, Name>,
    /// For `%r<9>`: the first register, the count and the width, under `%r`.
    families: FxHashMap<&'a str, (Register, u32, u32)>,
    labels: FxHashMap<&'a str, u32>,
    /// The uses of labels that have not been found yet, as indices into `targets`.
    unresolved: Vec<(&'a str, u32)>,
    /// Where the frame's variables end.
    frame_end: usize,
}

struct Decoder<'a> {
    module: &'a Module,
    function: &'a Function,
    code: Code,
    scopes: Vec<Scope<'a>>,
    /// How many registers there are so far, before they are packed.
    registers: u32,
    constants: FxHashMap<u64, Register>,
    /// Until the end, a jump holds an index into this list of instructions.
    targets: Vec<u32>,
    operations: FxHashMap<(String, usize), Option<Operation>>,
    carry: Register,
    /// Where the instruction that is being decoded starts.
    offset: u32,
}

/// An instruction's name, such as `atom.acquire.gpu.global.add.u32`.
#[derive(Clone, Copy)]
struct Mnemonic<'a>(&'a str);

impl<'a> Mnemonic<'a> {
    fn words(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.split('.')
    }

    fn opcode(self) -> &'a str {
        self.words().next().unwrap_or_default()
    }

    fn has(self, word: &str) -> bool {
        self.words().any(|own| own == word)
    }

    /// The value for the first of `table`'s words that it has.
    fn pick<T: Copy>(self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(word, _)| self.has(word)).map(|&(_, value)| value)
    }
}

/// Decodes the body that `tokens` are at, after its opening brace.
pub fn function<'a>(
    module: &'a Module,
    function: &'a Function,
    tokens: &mut Tokens<'a>,
) -> Result<Code> {
    let mut outermost = Scope::default();
    for (name, bytes) in
        function.names.iter().zip(function.parameters.iter().chain(&function.results))
    {
        let meaning = match function.is_entry {
            true => Name::Parameter(PARAMETERS + bytes.start as u64),
            false => {
                outermost.frame_end = bytes.end;
                Name::Local(bytes.clone())
            }
        };
        outermost.names.insert(name, meaning);
    }
    let code = Code { frame_size: outermost.frame_end, ..Code::default() };
    let (constants, targets, operations) = Default::default();
    let (scopes, registers, carry, offset) = (vec![outermost], 3, 2, 0);
    let mut decoder = Decoder {
        module,
        function,
        code,
        scopes,
        registers,
        constants,
        targets,
        operations,
        carry,
        offset,
    };
    while !decoder.scopes.is_empty() {
        decoder.statement(tokens)?;
    }
    decoder.emit(Op::Return, &[], &[]);
    Ok(decoder.finish())
}

impl<'a> Decoder<'a> {
    fn statement(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let word = tokens.peek();
        if word == ".reg" || word.starts_with(".reg.") {
            return self.declare_registers(tokens);
        }
        if Declaration::starts_with(word) {
            return self.declare_variables(tokens);
        }
        let mut after = *tokens;
        after.take()?;
        match word {
            "{" => {
                let frame_end = self.scope().frame_end;
                self.scopes.push(Scope { frame_end, ..Scope::default() });
            }
            "}" => self.close_scope()?,
            ";" | ".extern" => {}
            ".loc" => _ = after.rest_of_line(),
            ".pragma" => after.skip_past(";")?,
            _ if after.eat(":") => self.label(word, &mut after)?,
            _ => return self.instruction(tokens),
        }
        *tokens = after;
        Ok(())
    }

    fn declare_registers(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let Declaration { kind, element, .. } = Declaration::qualifiers(tokens)?;
        let bits = if kind == "pred" { 1 } else { 8 * element as u32 };
        loop {
            let (name, first, mut count) = (tokens.take()?, self.registers, 1);
            if tokens.eat("<") {
                count = tokens.integer()?.min(MAX_REGISTERS) as u32;
                tokens.expect(">")?;
                self.scope().families.insert(name, (first, count, bits));
            } else {
                self.scope().names.insert(name, Name::Register(first, bits));
            }
            self.registers += count * bits.div_ceil(64);
            if u64::from(self.registers) >= MAX_REGISTERS {
                return Err(format!("a function has {MAX_REGISTERS} registers or more"));
            }
            if !tokens.eat(",") {
                return tokens.expect(";");
            }
        }
    }

    fn declare_variables(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let qualifiers = Declaration::qualifiers(tokens)?;
        loop {
            let (at, variable) = (tokens.offset(), qualifiers.named(tokens)?);
            let meaning = match self.module.inner.get(&at) {
                Some(&symbol) => Name::Symbol(symbol),
                None => Name::Local(variable.place(&mut self.scope().frame_end)),
            };
            self.code.frame_size = self.scope().frame_end.max(self.code.frame_size);
            self.scope().names.insert(variable.name, meaning);
            if !tokens.eat(",") {
                return tokens.skip_past(";");
            }
        }
    }

    fn label(&mut self, name: &'a str, tokens: &mut Tokens<'a>) -> Result<()> {
        if tokens.eat(".branchtargets") {
            let mut targets = vec![self.target(tokens.take()?)];
            while tokens.eat(",") {
                targets.push(self.target(tokens.take()?));
            }
            self.scope().names.insert(name, Name::Targets(targets));
        } else if matches!(tokens.peek(), ".callprototype" | ".calltargets") {
            tokens.skip_past(";")?;
        } else {
            let here = self.code.instructions.len() as u32;
            self.scope().labels.insert(name, here);
        }
        Ok(())
    }

    /// What a jump to the label `name` holds until the labels are resolved.
    fn target(&mut self, name: &'a str) -> u32 {
        let index = self.targets.len() as u32;
        self.targets.push(0);
        self.scope().unresolved.push((name, index));
        index
    }

    fn close_scope(&mut self) -> Result<()> {
        let Scope { labels, unresolved, .. } = self.scopes.pop().expect("a scope is open");
        for (name, index) in unresolved {
            match (labels.get(name), self.scopes.last_mut()) {
                (Some(&at), _) => self.targets[index as usize] = at,
                (None, Some(outer)) => outer.unresolved.push((name, index)),
                (None, None) => return Err(format!("there is no label `{name}`")),
            }
        }
        Ok(())
    }

    fn instruction(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let guard = match tokens.eat("@") {
            true => Some((!tokens.eat("!"), self.register(tokens.take()?)?.0)),
            false => None,
        };
        self.offset = tokens.offset() as u32;
        self.code.statements.push(self.offset);
        let (text, mut end) = (tokens.mnemonic()?, *tokens);
        end.skip_past(";")?;
        let (mnemonic, operands) = (Mnemonic(&text), Operand::list(tokens));
        *tokens = end;

        if let (Some((when, predicate)), "bra", Ok([Operand::Name(label)])) =
            (guard, mnemonic.opcode(), operands.as_deref())
        {
            let target = self.target(label);
            self.emit(Op::JumpIf { when, target }, &[], &[predicate]);
            return Ok(());
        }
        // Any other instruction with a guard becomes a jump over it.
        let skip = guard.map(|(when, predicate)| {
            let target = self.targets.len() as u32;
            self.targets.push(0);
            self.emit(Op::JumpIf { when: !when, target }, &[], &[predicate]);
            target
        });
        let start = self.code.instructions.len();
        if let Err(why) = operands.and_then(|operands| self.lower(mnemonic, &operands)) {
            self.code.instructions.truncate(start);
            self.emit(Op::Unknown(why.into()), &[], &[]);
        }
        if let Some(target) = skip {
            self.targets[target as usize] = self.code.instructions.len() as u32;
        }
        Ok(())
    }

    fn lower(&mut self, mnemonic: Mnemonic<'_>, operands: &[Operand<'a>]) -> Result<()> {
        match mnemonic.opcode() {
            "ld" | "ldu" | "st" | "atom" | "red" => self.access(mnemonic, operands),
            "mbarrier" => self.mbarrier(mnemonic, operands),
            "cp" => self.copy(mnemonic, operands),
            "cvta" | "isspacep" | "mapa" | "getctarank" => self.convert_address(mnemonic, operands),
            "fence" | "membar" => self.fence(mnemonic),
            "bar" | "barrier" if !mnemonic.has("warp") => self.barrier(mnemonic, operands),
            "bar" | "shfl" | "vote" | "match" | "redux" | "elect" | "activemask" => {
                self.warp(mnemonic, operands)
            }
            "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" | "nanosleep" => {
                self.control(mnemonic, operands)
            }
            // Hints. With launches in order, a kernel never has to wait for the one before it.
            "prefetch" | "prefetchu" | "applypriority" | "pmevent" | "griddepcontrol" => Ok(()),
            _ => self.compute(mnemonic, operands),
        }
    }

    fn emit(&mut self, op: Op, results: &[Register], sources: &[Register]) {
        let (first, offset) = (self.code.operands.len() as u32, self.offset);
        self.code.operands.extend(results.iter().chain(sources));
        let (results, sources) = (results.len() as u8, sources.len() as u8);
        self.code.instructions.push(Instruction { op, first, results, sources, offset });
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes.last_mut().expect("a scope is open")
    }

    fn finish(mut self) -> Code {
        for instruction in &mut self.code.instructions {
            let resolve = |target: &mut u32| *target = self.targets[*target as usize];
            match &mut instruction.op {
                Op::Jump(target) | Op::JumpIf { target, .. } => resolve(target),
                Op::JumpByIndex(targets) => targets.iter_mut().for_each(resolve),
                _ => {}
            }
        }
        memory::annotate(&mut self.code, self.registers);
        registers::pack(&mut self.code, self.registers, &self.constants, &self.targets);
        self.code
    }
}

/// Why an instruction is not known.
fn unknown<T>() -> Result<T> {
    Err("the checker does not model it".into())
}
