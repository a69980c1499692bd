//! Reading a module. This finds its functions and variables; a body is decoded only when it is needed.

mod declaration;
mod lines;
mod tokens;

pub(super) use declaration::{Declaration, Initializer};
pub(super) use tokens::{Number, Result, Tokens};

use super::code::Code;
use super::decode;
use super::memory::SharedLayout;
use crate::{FaultKind, Report};
use core::ops::Range;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::OnceLock;

/// The room between two of a module's variables, so that an overrun of one never reaches the next.
const GAP: u64 = 1 << 20;

/// The address and size of the shared memory that a card sets aside for CUDA's cooperative groups.
const RESERVED: &str = "%reserved_smem_offset_1";
const RESERVED_BYTES: usize = 1 << 10;

/// A PTX module, ready to be loaded.
#[derive(Default)]
pub struct Module {
    pub(super) text: String,
    sm: u32,
    pub(super) functions: Vec<Function>,
    pub(super) variables: Vec<Variable>,
    pub(super) shared: SharedLayout,
    pub(super) symbols: FxHashMap<String, Symbol>,
    /// The variables that are declared inside a function, by where their names are in the text.
    pub(super) inner: FxHashMap<usize, Symbol>,
    files: FxHashMap<u64, String>,
    /// The addresses that the variables span.
    pub(super) extent: u64,
}

/// An index into a module's functions, its global and constant variables, or its shared ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Symbol {
    Function(usize),
    Variable(usize),
    Shared(usize),
}

#[derive(Default)]
pub(super) struct Function {
    pub name: String,
    pub is_entry: bool,
    /// The names of its parameters and then of its results.
    pub names: Vec<String>,
    /// Their bytes: in the frame, or for an entry point in the launch's arguments.
    pub parameters: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
    /// Where its body is in the text, after the opening brace.
    pub body: Option<Range<usize>>,
    pub max_threads: Option<u32>,
    pub required_block: Option<[u32; 3]>,
    pub required_cluster: Option<[u32; 3]>,
    code: OnceLock<core::result::Result<Code, Report>>,
    static_shared: OnceLock<usize>,
}

pub(super) struct Variable {
    pub name: String,
    /// Its distance from the address of the module.
    pub offset: u64,
    pub size: usize,
    pub is_constant: bool,
    pub initializer: Initializer,
}

impl Module {
    /// # Errors
    ///
    /// If the text is not PTX. An instruction that is not known is an error only when a thread runs it.
    pub fn parse(text: &str) -> core::result::Result<Self, Report> {
        let (mut module, mut tokens) = (Self::default(), Tokens::new(text, 0));
        if text.contains(RESERVED) {
            let index = module.shared.add(RESERVED.into(), Some(RESERVED_BYTES));
            module.symbols.insert(RESERVED.into(), Symbol::Shared(index));
        }
        let result = match text.len() < 1 << 31 {
            true => module.read(&mut tokens).and_then(|()| module.shared.arrange()),
            false => Err("it has more than 2 GiB".into()),
        };
        module.text = text.into();
        match result {
            Ok(()) => Ok(module),
            Err(why) => Err(module.unreadable(tokens.offset(), &why)),
        }
    }

    /// The architecture that it was compiled for: 90 for `sm_90`.
    pub fn sm(&self) -> u32 {
        self.sm
    }

    /// The name of `function`, and of each function that it can call by name, with the names of their
    /// instructions.
    ///
    /// # Errors
    ///
    /// If one of them cannot be read.
    pub fn listing(
        &self,
        function: &str,
    ) -> core::result::Result<Vec<(&str, Vec<String>)>, Report> {
        let Some(&Symbol::Function(first)) = self.symbols.get(function) else {
            return Err(Report::new(
                FaultKind::Refused,
                format!("there is no function `{function}`"),
            ));
        };
        let functions = self.reached_from(first).into_iter().filter_map(|symbol| match symbol {
            Symbol::Function(index) => Some(index),
            _ => None,
        });
        let list = |index: usize| {
            let statements = self.code(index)?.statements.iter();
            Ok((&*self.functions[index].name, statements.map(|&at| self.mnemonic(at)).collect()))
        };
        functions.map(list).collect()
    }

    /// The decoded body of a function. It is empty if the module only declares the function.
    pub(super) fn code(&self, index: usize) -> core::result::Result<&Code, Report> {
        let function = &self.functions[index];
        let code = function.code.get_or_init(|| {
            let Some(body) = &function.body else { return Ok(Code::default()) };
            let mut tokens = Tokens::new(&self.text[..body.end], body.start);
            let code = decode::function(self, function, &mut tokens);
            code.map_err(|why| self.unreadable(tokens.offset(), &why))
        });
        code.as_ref().map_err(Report::clone)
    }

    /// The bytes of the shared arrays that an entry point can use.
    pub(super) fn static_shared_bytes(&self, entry: usize) -> usize {
        *self.functions[entry].static_shared.get_or_init(|| {
            let size = |symbol| match symbol {
                Symbol::Shared(index) => {
                    let variable = &self.shared.variables[index];
                    variable.size.filter(|_| variable.name != RESERVED)
                }
                _ => None,
            };
            self.reached_from(entry).into_iter().filter_map(size).sum()
        })
    }

    /// The name of the instruction at `offset`.
    pub(super) fn mnemonic(&self, offset: u32) -> String {
        Tokens::new(&self.text, offset as usize).mnemonic().unwrap_or_default()
    }

    /// The function `first`, and all that it names, at any depth.
    fn reached_from(&self, first: usize) -> Vec<Symbol> {
        let (mut reached, mut done) = (vec![Symbol::Function(first)], 0);
        let mut known = FxHashSet::from_iter(reached.clone());
        while let Some(&symbol) = reached.get(done) {
            if let Symbol::Function(index) = symbol {
                let references = self.code(index).into_iter().flat_map(|code| &code.references);
                reached.extend(references.filter(|&&symbol| known.insert(symbol)));
            }
            done += 1;
        }
        reached
    }

    fn unreadable(&self, offset: usize, why: &str) -> Report {
        let title = format!("cannot read the PTX at its line {}: {why}", self.line_at(offset));
        Report::new(FaultKind::Refused, title).help("see that `ptxas` accepts it")
    }

    fn read(&mut self, tokens: &mut Tokens<'_>) -> Result<()> {
        if tokens.peek() != ".version" {
            return Err("it does not start with `.version`".into());
        }
        loop {
            let word = tokens.peek();
            if Declaration::starts_with(word) {
                self.read_variables(tokens, false)?;
                continue;
            }
            match tokens.take().unwrap_or_default() {
                "" => return Ok(()),
                ".visible" | ".extern" | ".weak" | ".common" | ";" => {}
                ".version" => _ = tokens.take()?,
                ".address_size" if tokens.take()? == "64" => {}
                ".target" => {
                    let digits = tokens.take()?.trim_matches(|it: char| !it.is_ascii_digit());
                    self.sm = digits.parse().map_err(|_| "the target has no number")?;
                    while tokens.eat(",") {
                        tokens.take()?;
                    }
                }
                ".file" => {
                    let (number, line) = (tokens.integer()?, tokens.rest_of_line());
                    // Clang can give the folder and the name apart.
                    let parts: Vec<_> = line.split('"').skip(1).step_by(2).collect();
                    self.files.insert(number, lines::unescape(&parts.join("/")));
                }
                ".section" => tokens.skip_past("}")?,
                ".pragma" => tokens.skip_past(";")?,
                ".alias" => {
                    let (alias, _, function) = (tokens.take()?, tokens.take()?, tokens.take()?);
                    let symbol = *self.symbols.get(function).ok_or("it aliases nothing")?;
                    self.symbols.insert(alias.into(), symbol);
                }
                ".entry" | ".func" => self.read_function(tokens, word == ".entry")?,
                _ => return Err(format!("`{word}` cannot be here")),
            }
        }
    }

    fn read_variables(&mut self, tokens: &mut Tokens<'_>, is_inner: bool) -> Result<()> {
        let qualifiers = Declaration::qualifiers(tokens)?;
        loop {
            let (at, variable) = (tokens.offset(), qualifiers.named(tokens)?);
            let has_value = tokens.eat("=");
            let value = has_value.then(|| Initializer::parse(tokens, &variable)).transpose()?;
            let (name, initializer) = (variable.name.to_owned(), value.unwrap_or_default());
            let symbol = match variable.space {
                "shared" => Symbol::Shared(self.shared.add(name, variable.size)),
                "global" | "const" => {
                    let size = variable.size.unwrap_or(0).max(initializer.bytes.len());
                    let (offset, is_constant) = (self.extent, variable.space == "const");
                    self.extent += (size as u64 + GAP).next_multiple_of(GAP);
                    self.variables.push(Variable { name, offset, size, is_constant, initializer });
                    Symbol::Variable(self.variables.len() - 1)
                }
                space => return Err(format!("a `.{space}` variable cannot be here")),
            };
            match is_inner {
                true => self.inner.insert(at, symbol),
                false => self.symbols.insert(variable.name.into(), symbol),
            };
            if !tokens.eat(",") {
                return tokens.expect(";");
            }
        }
    }

    fn read_function(&mut self, tokens: &mut Tokens<'_>, is_entry: bool) -> Result<()> {
        let results = Declaration::list(tokens)?;
        let (name, parameters) = (tokens.take()?, Declaration::list(tokens)?);
        let mut end = 0;
        let mut function = Function {
            name: name.into(),
            is_entry,
            names: parameters.iter().chain(&results).map(|it| it.name.into()).collect(),
            parameters: parameters.iter().map(|it| it.place(&mut end)).collect(),
            results: results.iter().map(|it| it.place(&mut end)).collect(),
            ..Function::default()
        };
        loop {
            match tokens.take()? {
                ";" => break,
                ".pragma" => tokens.skip_past(";")?,
                ".maxntid" => {
                    function.max_threads =
                        Some(axes(tokens)?.into_iter().fold(1, u32::saturating_mul))
                }
                ".reqntid" => function.required_block = Some(axes(tokens)?),
                ".reqnctapercluster" => function.required_cluster = Some(axes(tokens)?),
                "{" => {
                    function.body = Some(self.skip_body(tokens)?);
                    break;
                }
                // A directive such as `.noreturn`.
                _ => {}
            }
        }
        match self.symbols.get(name) {
            Some(&Symbol::Function(index)) if function.body.is_some() => {
                self.functions[index] = function
            }
            Some(_) => {}
            None => {
                self.symbols.insert(name.into(), Symbol::Function(self.functions.len()));
                self.functions.push(function);
            }
        }
        Ok(())
    }

    /// Goes to the end of a body, and adds the variables in it that outlive a call.
    fn skip_body(&mut self, tokens: &mut Tokens<'_>) -> Result<Range<usize>> {
        let (start, mut depth, mut starts_statement) = (tokens.offset(), 1_u32, true);
        while depth > 0 {
            let word = tokens.peek();
            let is_static = matches!(word.split('.').nth(1), Some("shared" | "global" | "const"));
            if starts_statement && is_static && word.starts_with('.') {
                self.read_variables(tokens, true)?;
                continue;
            }
            match tokens.take()? {
                "{" => depth += 1,
                "}" => depth -= 1,
                ".loc" => _ = tokens.rest_of_line(),
                _ => {}
            }
            starts_statement = matches!(word, "{" | "}" | ";" | ":" | ".loc" | ".extern");
        }
        Ok(start..tokens.offset())
    }
}

/// Reads up to three sizes.
fn axes(tokens: &mut Tokens<'_>) -> Result<[u32; 3]> {
    let mut sizes = [1; 3];
    for size in &mut sizes {
        *size = tokens.integer()? as u32;
        if !tokens.eat(",") {
            break;
        }
    }
    Ok(sizes)
}
