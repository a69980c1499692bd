//! Declarations of variables, parameters and registers.

use super::tokens::Tokens;
use crate::number::Format;
use anyhow::Result;

/// Such as `.shared .align 16 .b8 tile[1024]`.
pub struct Declaration<'a> {
    pub space: &'a str,
    pub name: &'a str,
    pub alignment: usize,
    /// The bytes in one element.
    pub element: usize,
    /// `None` for an array with no size.
    count: Option<usize>,
}

impl<'a> Declaration<'a> {
    pub fn parse(tokens: &mut Tokens<'a>) -> Result<Self> {
        let (space, mut element, mut alignment) = (tokens.take()?, 1, 1);
        let name = loop {
            let token = tokens.take()?;
            match token.strip_prefix('.') {
                Some("align") => alignment = tokens.number()? as usize,
                Some(word) => element = Format::named(word).map_or(element, |ty| ty.bytes() as _),
                None => break token,
            }
        };
        let count = match tokens.skip("[") {
            true => tokens.until("]")?.number().ok().map(|count| count as usize),
            false => Some(1),
        };
        Ok(Self { space, name, alignment: alignment.max(element), element, count })
    }

    /// Reads a list in parentheses, if there is one.
    pub fn parse_list(tokens: &mut Tokens<'a>) -> Result<Vec<Self>> {
        if !tokens.skip("(") {
            return Ok(Vec::new());
        }
        let items = tokens.until(")")?.0.split(|&token| token == ",");
        items.filter(|item| !item.is_empty()).map(|item| Self::parse(&mut Tokens(item))).collect()
    }

    pub fn size(&self) -> Option<usize> {
        self.count.map(|count| count * self.element)
    }
}
