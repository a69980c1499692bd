//! Declarations of variables and parameters, and the values that variables start with.

use super::tokens::{Number, Result, Tokens};
use crate::ptx::arithmetic::type_size;
use core::ops::Range;

/// The most bytes that one variable may have.
const MAX_SIZE: u64 = 1 << 31;

/// Such as `.shared .align 4 .b8 tile[1024]`.
#[derive(Clone, Copy)]
pub struct Declaration<'a> {
    /// Without its dot.
    pub space: &'a str,
    pub name: &'a str,
    pub align: usize,
    /// The name of its type, and the bytes of one value of that.
    pub kind: &'a str,
    pub element: usize,
    /// `None` for an array with no length.
    pub size: Option<usize>,
}

impl<'a> Declaration<'a> {
    /// Whether `word` starts a declaration of something in memory.
    pub fn starts_with(word: &str) -> bool {
        matches!(word.split('.').nth(1), Some("global" | "const" | "shared" | "local" | "param"))
            && word.starts_with('.')
    }

    /// Reads the qualifiers, but no name.
    pub fn qualifiers(tokens: &mut Tokens<'a>) -> Result<Self> {
        let (mut space, mut kind, mut align, mut lanes, mut is_pointer) = ("", "", 0, 1, false);
        while tokens.peek().starts_with('.') {
            for word in tokens.take()?.split('.').skip(1) {
                match word {
                    // After `.ptr` come the space and the alignment of what it points to.
                    "ptr" => is_pointer = true,
                    "align" if is_pointer => _ = tokens.integer()?,
                    "align" => align = tokens.integer()?,
                    "attribute" => tokens.skip_past(")")?,
                    "v2" => lanes = 2,
                    "v4" => lanes = 4,
                    _ if space.is_empty() => space = word,
                    _ if is_pointer => {}
                    _ => kind = word,
                }
            }
        }
        // Textures and surfaces are opaque handles. No instruction that is known can use one.
        let element = type_size(kind).or(kind.ends_with("ref").then_some(8));
        let element = element.ok_or_else(|| format!("`.{kind}` is not a type"))?;
        let align = if align == 0 { (element * lanes) as u64 } else { align };
        if !align.is_power_of_two() || align > 1 << 16 {
            return Err(format!("{align} is not an alignment"));
        }
        let (align, size) = (align as usize, Some(element * lanes));
        Ok(Self { space, name: "", align, kind, element, size })
    }

    /// Reads a name with these qualifiers, and its lengths.
    pub fn named(mut self, tokens: &mut Tokens<'a>) -> Result<Self> {
        self.name = tokens.take()?;
        while tokens.eat("[") {
            let len = if tokens.peek() == "]" { None } else { Some(tokens.integer()?) };
            let size = self.size.zip(len).map(|(size, len)| len.saturating_mul(size as u64));
            if size.is_some_and(|size| size > MAX_SIZE) {
                return Err(format!("`{}` has more than {MAX_SIZE} bytes", self.name));
            }
            self.size = size.map(|size| size as usize);
            tokens.expect("]")?;
        }
        Ok(self)
    }

    /// Reads a list of parameters in parentheses, if there is one.
    pub fn list(tokens: &mut Tokens<'a>) -> Result<Vec<Self>> {
        let mut list = Vec::new();
        if tokens.eat("(") {
            while !tokens.eat(")") {
                list.push(Self::qualifiers(tokens)?.named(tokens)?);
                tokens.eat(",");
            }
        }
        Ok(list)
    }

    /// Gives it the next bytes after `end`, and moves `end` past them.
    pub fn place(&self, end: &mut usize) -> Range<usize> {
        let start = end.next_multiple_of(self.align);
        *end = start.saturating_add(self.size.unwrap_or(0)).min(MAX_SIZE as usize);
        start.min(*end)..*end
    }
}

/// The value that a variable starts with.
#[derive(Default)]
pub struct Initializer {
    pub bytes: Vec<u8>,
    pub addresses: Vec<Relocation>,
}

/// Some bytes of an initializer that hold an address, or a part of one.
pub struct Relocation {
    pub bytes: Range<usize>,
    pub symbol: String,
    pub addend: u64,
    /// How many low bits of the address are left out.
    pub shift: u32,
}

impl Initializer {
    /// Reads what comes after the `=`.
    pub fn parse(tokens: &mut Tokens<'_>, variable: &Declaration<'_>) -> Result<Self> {
        let (mut this, mut depth) = (Self::default(), 0_u32);
        loop {
            match tokens.peek() {
                "{" => depth += 1,
                "}" if depth > 0 => depth -= 1,
                "," if depth > 0 => {}
                "," | ";" => return Ok(this),
                _ => {
                    this.push(tokens, variable)?;
                    continue;
                }
            }
            tokens.take()?;
        }
    }

    fn push(&mut self, tokens: &mut Tokens<'_>, variable: &Declaration<'_>) -> Result<()> {
        let (start, is_number) = (self.bytes.len(), tokens.is_at_number());
        let value = match is_number.then(|| tokens.number()).transpose()? {
            Some(Number::Double(value)) if variable.kind == "f32" => {
                (value as f32).to_bits().into()
            }
            Some(Number::Single(bits)) if variable.kind == "f64" => {
                f64::from(f32::from_bits(bits)).to_bits()
            }
            Some(Number::Double(value)) => value.to_bits(),
            Some(Number::Single(bits)) => bits.into(),
            Some(Number::Integer(value)) => value,
            None => 1,
        };
        self.bytes.extend(&u128::from(value).to_le_bytes()[..variable.element]);
        // `0xFF00(name)` is one byte of an address.
        let is_masked = is_number && tokens.eat("(");
        if is_masked || !is_number {
            let is_generic = tokens.eat("generic") && tokens.eat("(");
            let symbol = tokens.take()?.to_owned();
            if is_generic {
                tokens.expect(")")?;
            }
            let (bytes, addend) = (start..self.bytes.len(), tokens.addend()?);
            self.addresses.push(Relocation {
                bytes,
                symbol,
                addend,
                shift: value.trailing_zeros() % 64,
            });
        }
        if is_masked { tokens.expect(")") } else { Ok(()) }
    }
}
