//! Splitting PTX into tokens.

/// Why some PTX cannot be read.
pub type Error = String;
pub type Result<T> = core::result::Result<T, Error>;

/// A position in a module's text.
#[derive(Clone, Copy)]
pub struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

/// A literal, as it is written.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(u64),
    /// The bits of an `f32`.
    Single(u32),
    Double(f64),
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.') || !byte.is_ascii()
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    /// Where the next token starts.
    pub fn offset(&mut self) -> usize {
        loop {
            let rest = &self.text[self.at..];
            self.at += match rest.as_bytes() {
                [b' ' | b'\t' | b'\n' | b'\r' | 0, ..] => 1,
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                [0xef, 0xbb, 0xbf, ..] => 3,
                _ => return self.at,
            };
        }
    }

    /// The next token, which is empty at the end of the text.
    pub fn peek(&mut self) -> &'a str {
        let rest = &self.text[self.offset()..];
        let bytes = rest.as_bytes();
        let mut len = 0;
        match bytes {
            [] => {}
            [b'"', inside @ ..] => {
                len = inside.iter().position(|&byte| byte == b'"').map_or(bytes.len(), |at| at + 2);
            }
            [first, ..] if !is_in_word(*first) => len = 1,
            [first, ..] => loop {
                len += match bytes[len..] {
                    [b':', b':', ..] => 2,
                    [b'e' | b'E', b'+' | b'-', ..]
                        if first.is_ascii_digit() && rest[..len].contains('.') =>
                    {
                        2
                    }
                    [byte, ..] if is_in_word(byte) => 1,
                    _ => break,
                };
            },
        }
        &rest[..len]
    }

    pub fn take(&mut self) -> Result<&'a str> {
        let token = self.peek();
        self.at += token.len();
        if token.is_empty() { Err("the text ends too early".into()) } else { Ok(token) }
    }

    /// Takes the next token if it is `token`.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_next = self.peek() == token;
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        match self.eat(token) {
            true => Ok(()),
            false => Err(format!("there is `{}` where `{token}` should be", self.peek())),
        }
    }

    /// Takes all the tokens up to the next `token`, and that one too.
    pub fn skip_past(&mut self, token: &str) -> Result<()> {
        while self.take()? != token {}
        Ok(())
    }

    /// Takes the rest of a directive that ends with its line, such as `.loc`.
    pub fn rest_of_line(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let line = rest.split('\n').next().unwrap_or(rest);
        self.at += line.len();
        line
    }

    /// Takes an instruction's name. Inline assembly may have spaces before its qualifiers.
    pub fn mnemonic(&mut self) -> Result<String> {
        let mut mnemonic = self.take()?.to_owned();
        while self.peek().starts_with('.') {
            mnemonic += self.take()?;
        }
        Ok(mnemonic)
    }

    pub fn is_at_number(&mut self) -> bool {
        self.peek().starts_with(|first: char| first.is_ascii_digit() || first == '-')
    }

    pub fn number(&mut self) -> Result<Number> {
        let (is_negative, word) = (self.eat("-"), self.take()?);
        let digits = word.trim_end_matches('U');
        let radix = |skip: usize, radix| u64::from_str_radix(digits.get(skip..)?, radix).ok();
        let number = match digits.as_bytes() {
            [b'0', b'f' | b'F', ..] => radix(2, 16).map(|bits| Number::Single(bits as u32)),
            [b'0', b'd' | b'D', ..] => {
                radix(2, 16).map(|bits| Number::Double(f64::from_bits(bits)))
            }
            [b'0', b'x' | b'X', ..] => radix(2, 16).map(Number::Integer),
            [b'0', b'b' | b'B', ..] => radix(2, 2).map(Number::Integer),
            _ if word.contains(['.', 'e', 'E']) => word.parse().ok().map(Number::Double),
            [b'0', ..] => radix(0, 8).map(Number::Integer),
            _ => radix(0, 10).map(Number::Integer),
        };
        Ok(match number.ok_or_else(|| format!("`{word}` is not a number"))? {
            number if !is_negative => number,
            Number::Integer(value) => Number::Integer(value.wrapping_neg()),
            Number::Single(bits) => Number::Single(bits ^ 1 << 31),
            Number::Double(value) => Number::Double(-value),
        })
    }

    pub fn integer(&mut self) -> Result<u64> {
        match self.number()? {
            Number::Integer(value) => Ok(value),
            _ => Err("there is a float where an integer should be".into()),
        }
    }

    /// Takes any terms such as `+ 8` or `+ -4`, and returns their sum.
    pub fn addend(&mut self) -> Result<u64> {
        let mut sum = 0_u64;
        while self.eat("+") || self.peek() == "-" {
            sum = sum.wrapping_add(self.integer()?);
        }
        Ok(sum)
    }
}
