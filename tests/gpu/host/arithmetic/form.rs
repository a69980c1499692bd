//! The forms of `forms.txt`, and what the interpreter makes of them.

use anyhow::{Context, Result};
use device_atomic_sim::ptx::arithmetic::{self, type_size};

/// The sources of one case. Those that a form lacks are 0.
pub type Case = [u64; 4];

/// The result of one case, and its second result or 0.
pub type Results = [u64; 2];

/// One mnemonic with its operands, each of which is a type or a word that `forms.txt` explains.
pub struct Form {
    pub mnemonic: String,
    pub result: String,
    pub sources: Vec<String>,
}

/// Every form, in the order of the file.
pub fn all() -> Result<Vec<Form>> {
    let mut forms = Vec::new();
    let lines = include_str!("forms.txt").lines();
    for row in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let [pattern, result, "=", sources @ ..] = &row.split_whitespace().collect::<Vec<_>>()[..]
        else {
            anyhow::bail!("`{row}` is not `MNEMONICS RESULT = SOURCES`");
        };
        for mnemonic in expand(pattern) {
            let resolve = |operand: &&str| resolve(&mnemonic, operand);
            let (result, sources) = (resolve(result), sources.iter().map(resolve).collect());
            forms.push(Form { mnemonic, result, sources });
        }
    }
    Ok(forms)
}

/// Expands braces, as a shell does.
fn expand(pattern: &str) -> Vec<String> {
    let Some((head, rest)) = pattern.split_once('{') else { return vec![pattern.into()] };
    let (mut depth, mut start, mut choices) = (0, 0, Vec::new());
    for (at, letter) in rest.char_indices() {
        if depth == 0 && matches!(letter, ',' | '}') {
            choices.push(&rest[start..at]);
            start = at + 1;
        }
        match letter {
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            _ => {}
        }
    }
    choices.iter().flat_map(|choice| expand(&format!("{head}{choice}{}", &rest[start..]))).collect()
}

fn resolve(mnemonic: &str, operand: &str) -> String {
    let types: Vec<_> = mnemonic.split('.').filter(|word| type_size(word).is_some()).collect();
    match (operand, operand.parse::<usize>()) {
        (_, Ok(position)) => types[position - 1].into(),
        ("wide", _) => types[0].replace("32", "64").replace("16", "32"),
        _ => operand.into(),
    }
}

impl Form {
    /// The mnemonic, with any literal.
    pub fn name(&self) -> String {
        let literals = self.sources.iter().filter(|source| source.starts_with("0x"));
        literals.fold(self.mnemonic.clone(), |name, literal| format!("{name}:{literal}"))
    }

    pub fn opcode(&self) -> &str {
        self.mnemonic.split('.').next().unwrap_or_default()
    }

    pub fn has(&self, word: &str) -> bool {
        self.mnemonic.split('.').any(|own| own == word)
    }

    pub fn is_approximate(&self) -> bool {
        self.has("approx") || self.has("full")
    }

    /// Whether it is written `p|q`. A comparison of single halves cannot be.
    pub fn has_two_predicates(&self) -> bool {
        self.opcode() == "setp" && !self.has("f16") && !self.has("bf16")
    }

    /// The interpreter's results.
    pub fn interpret(&self, cases: &[Case]) -> Result<Vec<Results>> {
        let unknown = || format!("the interpreter does not know {}", self.mnemonic);
        if let "atom" | "red" | "redux" = self.opcode() {
            let reduce = arithmetic::reduction(&self.mnemonic, self.has("global"));
            let reduce = reduce.with_context(unknown)?;
            return Ok(cases.iter().map(|case| [reduce(case[0], case[1]), 0]).collect());
        }
        let (mnemonic, sources) = (&self.mnemonic, self.sources.len());
        let first = arithmetic::operation(mnemonic, sources).with_context(unknown)?.formula;
        let (first, mut second) = (&*first, None);
        if self.has_two_predicates() || self.has("cc") {
            second =
                Some(arithmetic::second_result(mnemonic, sources).with_context(unknown)?.formula);
        }
        let run = |&[a, b, c, d]: &Case| match &second {
            Some(second) => [first(a, b, c, d), second(a, b, c, d)],
            None => [first(a, b, c, d), 0],
        };
        Ok(cases.iter().map(run).collect())
    }
}
