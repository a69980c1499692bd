//! The words of a mnemonic that have not been understood yet.

use rustc_apfloat::Round;

/// The modifiers and types of a mnemonic. A decoder takes each one that it knows, and a mnemonic
/// with any left over is unknown. Modifiers may come in any order, as they may for ptxas.
#[derive(Clone)]
pub struct Words<'a>(Vec<&'a str>);

impl<'a> Words<'a> {
    /// The opcode, and the rest.
    pub fn of(mnemonic: &'a str) -> (&'a str, Self) {
        let mut words = mnemonic.split('.');
        (words.next().unwrap_or_default(), Self(words.collect()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Takes the first word that `parse` accepts.
    pub fn parse<T>(&mut self, parse: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self.0.iter().enumerate().find_map(|(i, w)| Some((i, parse(w)?)))?;
        self.0.remove(index);
        Some(value)
    }

    /// Takes the first word that is one of `choices`.
    pub fn one_of(&mut self, choices: &[&str]) -> Option<&'a str> {
        self.parse(|word| choices.contains(&word).then_some(word))
    }

    /// Takes `word`, and says whether it was there.
    pub fn take(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    /// Takes `word`, which must be there.
    pub fn require(&mut self, word: &str) -> Option<()> {
        self.take(word).then_some(())
    }

    /// Takes the first type.
    pub fn next_type(&mut self) -> Option<&'a str> {
        self.parse(|word| super::type_size(word).map(|_| word))
    }

    /// Takes `.clamp` or `.wrap`, and says whether it was the first.
    pub fn clamps(&mut self) -> Option<bool> {
        Some(self.one_of(&["clamp", "wrap"])? == "clamp")
    }

    /// Takes a mode of rounding to a float.
    pub fn rounding(&mut self) -> Option<Round> {
        self.parse(rounding)
    }

    /// Takes a mode of rounding to a whole number.
    pub fn integer_rounding(&mut self) -> Option<Round> {
        self.parse(|word| rounding(word.strip_suffix('i')?))
    }
}

fn rounding(word: &str) -> Option<Round> {
    Some(match word {
        "rn" => Round::NearestTiesToEven,
        "rz" => Round::TowardZero,
        "rm" => Round::TowardNegative,
        "rp" => Round::TowardPositive,
        _ => return None,
    })
}
