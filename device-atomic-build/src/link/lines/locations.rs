//! Moves each location in LLVM's IR to the innermost of its frames that is the user's.
//!
//! The nodes are described at <https://llvm.org/docs/LangRef.html#specialized-metadata-nodes>.

use super::Sources;
use anyhow::{Context, Result};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use std::collections::HashMap;
use std::iter::successors;
use std::path::{Path, PathBuf};

/// A line such as `!7 = distinct !DILocation(line: 3, scope: !5)`.
struct Node<'a> {
    kind: &'a str,
    fields: &'a str,
}

impl<'a> Node<'a> {
    /// The node's name, and the node.
    fn parse(line: &'a str) -> Option<(&'a str, Self)> {
        let (name, node) = line.starts_with('!').then(|| line.split_once(" = "))??;
        let (kind, fields) = node.trim_start_matches("distinct ").split_once('(')?;
        Some((name, Self { kind: kind.strip_prefix("!DI")?, fields: fields.strip_suffix(')')? }))
    }

    fn fields(&self) -> impl Iterator<Item = &'a str> {
        // A quote inside a string is escaped as a number.
        let mut is_quoted = false;
        let fields = self.fields.split(move |letter| {
            is_quoted ^= letter == '"';
            letter == ',' && !is_quoted
        });
        fields.map(str::trim)
    }

    fn get(&self, key: &str) -> Option<&'a str> {
        self.fields().find_map(|field| field.strip_prefix(key)?.strip_prefix(": "))
    }

    /// This `distinct` node, with another value in one field.
    fn with(&self, key: &str, value: &str) -> String {
        let fields = self.fields().map(|field| match field.split_once(": ") {
            Some((own, _)) if own == key => format!("{key}: {value}"),
            _ => field.into(),
        });
        format!("distinct !DI{}({})", self.kind, Vec::from_iter(fields).join(", "))
    }

    /// The path of a file's node.
    fn path(&self) -> Option<PathBuf> {
        Some(Path::new(&unquote(self.get("directory")?)).join(unquote(self.get("filename")?)))
    }
}

/// LLVM escapes a byte as a URL does, but with a backslash.
fn unquote(string: &str) -> String {
    let url = string.trim_matches('"').replace('%', "%25").replace(r"\\", "%5C").replace('\\', "%");
    percent_decode_str(&url).decode_utf8_lossy().into_owned()
}

fn quote(text: &str) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'"').add(b'\\').add(b'%');
    format!("\"{}\"", utf8_percent_encode(text, ESCAPED).to_string().replace('%', "\\"))
}

struct Module<'a> {
    nodes: HashMap<&'a str, Node<'a>>,
    /// Whether each file's node is the user's.
    files: HashMap<&'a str, bool>,
    sources: &'a Sources,
}

impl<'a> Module<'a> {
    fn follow(&self, node: &Node, key: &str) -> Option<&Node<'a>> {
        self.nodes.get(node.get(key)?)
    }

    /// The name of the file of `scope`, if that is the user's.
    fn users_file(&self, scope: &Node<'a>) -> Option<&'a str> {
        scope.get("file").filter(|file| self.files.get(file) == Some(&true))
    }

    /// A location that was not inlined, so that no version of LLVM writes more than a plain `.loc`.
    /// Its scope must then be in the function that holds the instruction.
    fn location(&self, location: &Node<'a>) -> Option<String> {
        let frames = || successors(Some(location), |frame| self.follow(frame, "inlinedAt"));
        let function = frames().last()?.get("scope")?;
        let users = frames().find_map(|frame| {
            let file = self.users_file(self.follow(frame, "scope")?)?;
            // LLVM gives line 0 to an instruction that it merged from two.
            let line = frame.get("line").filter(|&line| line != "0")?;
            let column = frame.get("column").unwrap_or("0");
            let scope = format!("scope: {function}, file: {file}, discriminator: 0");
            Some(format!("line: {line}, column: {column}, scope: !DILexicalBlockFile({scope})"))
        });
        Some(format!("!DILocation({})", users.unwrap_or(format!("line: 0, scope: {function}"))))
    }

    fn file(&self, file: &Node) -> Option<String> {
        let path = quote(&self.sources.shorten(&file.path()?).to_string_lossy());
        Some(format!("!DIFile(filename: {path}, directory: \"\")"))
    }

    fn rewrite(&self, line: &'a str) -> Option<String> {
        let Some((name, node)) = Node::parse(line) else { return Some(line.into()) };
        let node = match node.kind {
            "Location" => self.location(&node)?,
            "File" => self.file(&node)?,
            // This leaves out the debug sections, which ptxas refuses, and the target's `debug`.
            "CompileUnit" => node.with("emissionKind", "DebugDirectivesOnly"),
            // A function's first `.loc` comes from here. A declaration has no `unit`.
            "Subprogram" if node.get("unit").is_some() && self.users_file(&node).is_none() => {
                node.with("scopeLine", "0")
            }
            _ => return Some(line.into()),
        };
        Some(format!("{name} = {node}"))
    }
}

/// Rewrites a module's text. A location with no frame of the user's gets line 0.
pub fn rewrite(ir: &str, sources: &Sources) -> Result<String> {
    let nodes: HashMap<_, _> = ir.lines().filter_map(Node::parse).collect();
    let files = nodes.iter().filter(|(_, node)| node.kind == "File");
    let files = files.filter_map(|(&name, file)| Some((name, sources.is_users(&file.path()?))));
    let module = Module { files: files.collect(), nodes, sources };
    // Variables, which only the kernels' own rustflags can ask for, need the frames that are gone.
    let lines = ir.lines().filter(|line| !line.trim_start().starts_with("#dbg_"));
    let unknown = |line| format!("this LLVM writes `{line}`; update device-atomic-build");
    lines.map(|line| Ok(module.rewrite(line).with_context(|| unknown(line))? + "\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = r#"  store i32 1, ptr %out, !dbg !10
!0 = distinct !DICompileUnit(file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "src/lib.rs", directory: "/w/a, \22\C3\A9%41", checksum: "00")
!2 = !DIFile(filename: "/rustc/5980/library/core/src/ptr.rs", directory: "")
!3 = distinct !DISubprogram(name: "kernel", file: !1, scopeLine: 5, unit: !0)
!4 = distinct !DISubprogram(name: "write<a, file: !1>", file: !2, scopeLine: 900, unit: !0)
!5 = distinct !DILexicalBlock(scope: !3, file: !1, line: 20)
!10 = !DILocation(line: 901, column: 9, scope: !4, inlinedAt: !11)
!11 = distinct !DILocation(line: 21, column: 7, scope: !5, inlinedAt: !12)
!12 = distinct !DILocation(line: 6, column: 3, scope: !3)
!13 = !DILocation(line: 0, scope: !5, inlinedAt: !12)
!14 = !DILocation(line: 902, column: 1, scope: !4)"#;

    fn rewritten(ir: &str) -> Result<String> {
        rewrite(ir, &Sources::of(&[], "", "/w".as_ref()))
    }

    fn node(name: &str) -> String {
        let (ir, start) = (rewritten(IR).unwrap(), format!("{name} = "));
        ir.lines().find_map(|line| line.strip_prefix(&start)).unwrap().into()
    }

    #[test]
    fn a_location_moves_to_the_innermost_line_of_the_users() {
        let scope = "scope: !DILexicalBlockFile(scope: !3, file: !1, discriminator: 0)";
        assert_eq!(node("!10"), format!("!DILocation(line: 21, column: 7, {scope})"));
        assert_eq!(node("!13"), format!("!DILocation(line: 6, column: 3, {scope})"));
    }

    #[test]
    fn a_librarys_function_has_no_line() {
        assert_eq!(node("!14"), "!DILocation(line: 0, scope: !4)");
        assert!(node("!4").ends_with(r#"file: !1>", file: !2, scopeLine: 0, unit: !0)"#));
        assert!(node("!3").contains("scopeLine: 5"));
    }

    #[test]
    #[cfg(unix)]
    fn a_path_starts_at_the_workspace_and_stays_text() {
        let expected = r#"!DIFile(filename: "a, \22\C3\A9\2541/src/lib.rs", directory: "")"#;
        assert_eq!(node("!1"), expected);
        assert_eq!(unquote(r#""C:\\a\5Cb""#), r"C:\a\b");
    }

    #[test]
    fn an_unknown_node_is_an_error() {
        assert!(rewritten("!1 = !DILocation(line: 1)").is_err());
    }
}
