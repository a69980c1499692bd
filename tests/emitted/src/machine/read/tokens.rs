//! Splits PTX into words and punctuation.

use anyhow::{Context, Result, ensure};

/// The tokens of `text`, without its comments. A word keeps its dots, as `ld.shared::cta.u32` does.
pub fn split(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_ascii_start();
        let through = |end: &str| text[1..].find(end).map_or(text.len(), |at| 1 + at + end.len());
        let (length, is_comment) = match text.as_bytes() {
            [] => return tokens,
            [b'/', b'/', ..] => (through("\n"), true),
            [b'/', b'*', ..] => (through("*/"), true),
            [b'"', ..] => (through("\""), false),
            bytes => (word_length(bytes).max(1), false),
        };
        let (token, rest) = text.split_at(length);
        if !is_comment {
            tokens.push(token);
        }
        text = rest;
    }
}

fn word_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match bytes[length..] {
            [b':', b':', ..] => 2,
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'%' | b'.', ..] => 1,
            _ => return length,
        }
    }
}

/// The bits of an integer or float literal.
pub fn literal(token: &str) -> Option<u128> {
    let token = token.trim_end_matches('U');
    match ["0x", "0f", "0d"].iter().find_map(|prefix| token.strip_prefix(prefix)) {
        Some(digits) => u128::from_str_radix(digits, 16).ok(),
        None => token.parse().ok(),
    }
}

/// The tokens that are still to be read.
#[derive(Clone, Copy)]
pub struct Tokens<'a>(pub &'a [&'a str]);

impl<'a> Tokens<'a> {
    pub fn peek(self) -> Option<&'a str> {
        self.0.first().copied()
    }

    pub fn take(&mut self) -> Result<&'a str> {
        self.0.split_off_first().copied().context("a statement ends early")
    }

    /// Takes the next token if it is `token`.
    pub fn skip(&mut self, token: &str) -> bool {
        self.peek() == Some(token) && self.take().is_ok()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        ensure!(self.skip(token), "expected `{token}`, not {:?}", self.peek());
        Ok(())
    }

    /// Takes the tokens before `end`, and drops `end`.
    pub fn until(&mut self, end: &str) -> Result<Self> {
        let at = self.0.iter().position(|&token| token == end);
        let (before, rest) = self.0.split_at(at.with_context(|| format!("no `{end}`"))?);
        self.0 = &rest[1..];
        Ok(Self(before))
    }

    pub fn number(&mut self) -> Result<u128> {
        let (is_negative, token) = (self.skip("-"), self.take()?);
        let value = literal(token).with_context(|| format!("`{token}` is no number"))?;
        Ok(if is_negative { value.wrapping_neg() } else { value })
    }
}
