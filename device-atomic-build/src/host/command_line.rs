//! The parts of Cargo's command line that decide what is built.
//!
//! Only known options are kept, and the subcommand becomes one that compiles and runs nothing else.

use anyhow::Result;
use lexopt::{Arg, Parser, ValueExt};
use std::ffi::OsString;

/// Options that choose packages and targets.
const SELECTIONS: &[&str] = &["package", "exclude", "bin", "example", "test", "bench"];
const SELECTION_FLAGS: &[&str] =
    &["workspace", "all", "lib", "bins", "examples", "tests", "benches", "all-targets", "doc"];
/// Options that say how to build them.
const SETTINGS: &[&str] = &["features", "profile", "target"];
const SETTING_FLAGS: &[&str] =
    &["all-features", "no-default-features", "release", "ignore-rust-version"];
/// Options that do not matter here, but whose values must be passed over.
const IGNORED: &[&str] = &[
    "artifact-dir",
    "branch",
    "color",
    "crate-type",
    "git",
    "index",
    "jobs",
    "message-format",
    "output-format",
    "registry",
    "rev",
    "root",
    "tag",
    "version",
    "C",
];

#[derive(Debug, Default, PartialEq)]
pub struct CommandLine {
    /// With aliases expanded.
    pub subcommand: String,
    /// `--config` and `-Z`, which every subcommand takes.
    pub config: Vec<String>,
    pub selection: Vec<String>,
    pub settings: Vec<String>,
    pub manifest_path: Option<String>,
    pub target_dir: Option<String>,
    /// The `--path` of `cargo install`.
    pub install_path: Option<String>,
    /// The crates that `cargo install` names.
    pub operands: Vec<String>,
    /// What `cargo rustc` gives to the compiler, after `--`.
    pub rustc_flags: Vec<String>,
    pub debug: bool,
    pub locked: bool,
    pub offline: bool,
}

impl CommandLine {
    /// `alias` gives the words that a user's alias stands for.
    pub fn parse(
        arguments: &[OsString],
        alias: impl Fn(&str) -> Option<Vec<String>>,
    ) -> Result<Self> {
        let (mut line, mut parser) = (Self::default(), Parser::from_args(arguments));
        let is_at_end = |rest: lexopt::RawArgs| rest.peek().is_some_and(|word| word == "--");
        while !parser.try_raw_args().is_some_and(is_at_end) {
            let name = match parser.next()? {
                None => break,
                Some(Arg::Long(name)) => name.to_owned(),
                Some(Arg::Short(letter)) => long_name(letter),
                Some(Arg::Value(word)) if line.subcommand.is_empty() => {
                    let word = word.string()?;
                    match expand(&word, &alias) {
                        None => line.subcommand = word,
                        Some(words) => {
                            let words = words.into_iter().map(OsString::from);
                            parser =
                                Parser::from_args(Vec::from_iter(words.chain(parser.raw_args()?)));
                        }
                    }
                    continue;
                }
                // The rest belongs to the program.
                Some(Arg::Value(_)) if line.subcommand == "run" => break,
                Some(Arg::Value(word)) => {
                    line.operands.push(word.to_string_lossy().into());
                    continue;
                }
            };
            line.add(&name, &mut parser)?;
        }
        if line.subcommand == "rustc" {
            let flags = parser.raw_args()?.skip(1);
            line.rustc_flags = flags.map(|flag| flag.to_string_lossy().into()).collect();
        }
        Ok(line)
    }

    fn add(&mut self, name: &str, parser: &mut Parser) -> Result<()> {
        let mut value = || anyhow::Ok(parser.value()?.to_string_lossy().into_owned());
        match name {
            "config" => self.config.push(format!("--config={}", value()?)),
            "Z" => self.config.push(format!("-Z{}", value()?)),
            "manifest-path" => self.manifest_path = Some(value()?),
            "target-dir" => self.target_dir = Some(value()?),
            "path" => self.install_path = Some(value()?),
            "debug" => self.debug = true,
            "locked" => self.locked = true,
            "offline" => self.offline = true,
            "frozen" => (self.locked, self.offline) = (true, true),
            _ if SELECTIONS.contains(&name) => {
                self.selection.push(format!("--{name}={}", value()?))
            }
            _ if SELECTION_FLAGS.contains(&name) => self.selection.push(format!("--{name}")),
            _ if SETTINGS.contains(&name) => self.settings.push(format!("--{name}={}", value()?)),
            _ if SETTING_FLAGS.contains(&name) => self.settings.push(format!("--{name}")),
            _ if IGNORED.contains(&name) => drop(value()?),
            // Such as the value of `--timings=html`. After a letter come more letters, as in `-qr`.
            _ if name.len() > 1 => drop(parser.optional_value()),
            _ => {}
        }
        Ok(())
    }

    /// A command line that builds the same crates in the same way, if there is one.
    pub fn equivalent(&self) -> Option<Vec<String>> {
        let subcommand: &[&str] = match self.subcommand.as_str() {
            "build" | "run" | "rustc" => &["build"],
            "fix" if self.selection.iter().all(|it| it.starts_with("--package")) => {
                &["check", "--all-targets"]
            }
            "check" | "doc" | "rustdoc" | "fix" => &["check"],
            name @ ("test" | "bench") => &[name],
            _ => return None,
        };
        let words = subcommand.iter().map(|&word| word.to_owned());
        let mut words: Vec<_> =
            words.chain([&self.selection[..], &self.settings].concat()).collect();
        words.extend(self.manifest_path.iter().map(|path| format!("--manifest-path={path}")));
        Some(words)
    }
}

fn long_name(letter: char) -> String {
    match letter {
        'F' => "features".into(),
        'j' => "jobs".into(),
        'm' => "manifest-path".into(),
        'p' => "package".into(),
        'r' => "release".into(),
        _ => letter.into(),
    }
}

/// The words that `word` stands for, if it is an alias.
fn expand(word: &str, alias: impl Fn(&str) -> Option<Vec<String>>) -> Option<Vec<String>> {
    const BUILT_IN: &[&str] = &[
        "build", "check", "doc", "run", "test", "bench", "fix", "install", "package", "publish",
        "rustc", "rustdoc",
    ];
    if BUILT_IN.contains(&word) {
        return None;
    }
    // The first five have their initials as aliases, which a user may redefine.
    let abbreviated = BUILT_IN[..5].iter().find(|name| name[..1] == *word);
    alias(word).or(abbreviated.map(|&name| vec![name.into()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> CommandLine {
        let words = |text: &str| text.split(' ').map(String::from).collect::<Vec<_>>();
        let alias = |name: &str| (name == "xtask").then(|| words("r --quiet -p xtask --"));
        let arguments: Vec<_> = words(line).into_iter().map(OsString::from).collect();
        CommandLine::parse(&arguments, alias).unwrap()
    }

    #[test]
    fn only_what_decides_the_build_is_kept() {
        for (line, equivalent) in [
            ("b -qrpa -j 2 -F x,y --timings=html", "build --package=a --release --features=x,y"),
            ("--color never run --bin b input --features z", "build --bin=b"),
            ("test name --workspace -- --features z", "test --workspace"),
            ("xtask test --release", "build --package=xtask"),
            ("doc --open --manifest-path=a/Cargo.toml", "check --manifest-path=a/Cargo.toml"),
        ] {
            assert_eq!(parse(line).equivalent().unwrap().join(" "), equivalent);
        }
        assert_eq!(parse("publish").equivalent(), None);
    }

    #[test]
    fn configuration_may_come_before_the_subcommand() {
        let line = parse("--config a=1 -Zb check --config=c=2 --frozen");
        assert_eq!(line.config, ["--config=a=1", "-Zb", "--config=c=2"]);
        assert!(line.offline);
    }
}
