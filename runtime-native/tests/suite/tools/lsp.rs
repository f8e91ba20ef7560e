//! In a text, `§` marks the cursor.

use super::Running;
use crate::command_line::Folder;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{ChildStdout, Command, Stdio};

struct Editor {
    server: Running,
    replies: BufReader<ChildStdout>,
    folder: Folder,
    /// The text of `main.fut`, and the cursor in it.
    text: String,
    cursor: Value,
    diagnostics: BTreeMap<String, Value>,
}

impl Editor {
    fn new(files: &[(&str, &[u8])]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arrc"));
        let mut server = Running(
            command
                .arg("lsp")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        let (replies, folder) = (
            BufReader::new(server.0.stdout.take().unwrap()),
            Folder::with(files),
        );
        let mut editor = Self {
            server,
            replies,
            folder,
            text: String::new(),
            cursor: Value::Null,
            diagnostics: BTreeMap::new(),
        };
        let capabilities = json!({"workspace": {"inlayHint": {"refreshSupport": true}}});
        editor.request(
            "initialize",
            json!({"rootUri": editor.uri(""), "capabilities": capabilities}),
        );
        editor.send(json!({"method": "initialized", "params": {}}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        let path = self
            .folder
            .path()
            .join(name)
            .to_str()
            .unwrap()
            .replace('\\', "/");
        format!(
            "file:///{}",
            path.trim_start_matches('/').replace(' ', "%20")
        )
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(
            self.server.0.stdin.as_mut().unwrap(),
            "Content-Length: {}\r\n\r\n{text}",
            text.len()
        )
        .unwrap();
    }

    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let header: Vec<String> = self
                .replies
                .by_ref()
                .lines()
                .take(2)
                .map(Result::unwrap)
                .collect();
            let mut body = vec![
                0;
                header[0]
                    .strip_prefix("Content-Length: ")
                    .unwrap()
                    .parse()
                    .unwrap()
            ];
            self.replies.read_exact(&mut body).unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            if let Some(uri) = message["params"]["uri"].as_str() {
                self.diagnostics
                    .insert(uri.into(), message["params"]["diagnostics"].clone());
            }
            if is_wanted(&message) {
                return message;
            }
        }
    }

    /// The result, or the error's message.
    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": "question", "method": method, "params": params}));
        let reply = self.receive(|message| message["id"] == "question");
        reply
            .get("error")
            .map_or(&reply["result"], |error| &error["message"])
            .clone()
    }

    fn open(&mut self, name: &str, text: &str) {
        self.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": self.uri(name), "text": text}}}));
    }

    fn edit(&mut self, marked: &str) -> &mut Self {
        let before = marked.split('§').next().unwrap();
        self.cursor = json!({"line": before.matches('\n').count(), "character": before.rsplit('\n').next().unwrap().encode_utf16().count()});
        self.text = marked.replace('§', "");
        let params = json!({"textDocument": {"uri": self.uri("main.fut")}, "contentChanges": [{"text": self.text}]});
        self.send(json!({"method": "textDocument/didChange", "params": params}));
        self
    }

    fn ask(&mut self, feature: &str, mut params: Value) -> Value {
        params["textDocument"] = json!({"uri": self.uri("main.fut")});
        params["position"] = self.cursor.clone();
        params["range"] =
            json!({"start": {"line": 0, "character": 0}, "end": {"line": 1000, "character": 0}});
        self.request(&format!("textDocument/{feature}"), params)
    }

    fn errors(&mut self) -> Vec<(u64, String)> {
        self.ask("documentSymbol", json!({}));
        let all = self.diagnostics[&self.uri("main.fut")]
            .as_array()
            .unwrap()
            .iter();
        all.map(|each| {
            (
                each["range"]["start"]["line"].as_u64().unwrap(),
                each["code"].as_str().unwrap().into(),
            )
        })
        .collect()
    }

    fn hover(&mut self) -> String {
        self.ask("hover", json!({}))["contents"]["value"]
            .as_str()
            .unwrap()
            .replace("```futhark\n", "")
            .replace("\n```", "")
    }

    fn rename(&mut self, name: &str) -> Value {
        self.ask("rename", json!({"newName": name}))
    }
}

fn each<'v>(all: &'v Value, key: &str) -> Vec<&'v str> {
    all.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].as_str().unwrap())
        .collect()
}

/// Applies edits to a text in ASCII.
fn edited(text: &str, edits: &Value) -> String {
    let offset = |position: &Value| {
        let [line, column] =
            ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
        text.split_inclusive('\n')
            .take(line)
            .map(str::len)
            .sum::<usize>()
            + column
    };
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        result.replace_range(
            offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
            edit["newText"].as_str().unwrap(),
        );
    }
    result
}

const LIBRARY: (&str, &[u8]) = (
    "lib.fut",
    b"-- | Twice as much.\n#[inline]\ndef double (x: i32) = x * 2\n",
);

#[test]
fn errors_of_every_kind_are_reported_together() {
    let mut editor = Editor::new(&[]);
    let text = "def a x = (x +\ndef b = unknown\ndef c : i32 = true\ndef d : [2]i32 = [1]\ndef e (xs: []i32) = xs with [0] = a b\n\
                def f (xs: []i32) = xs with [0] = 1 << 32";
    let mut errors = editor.edit(text).errors();
    errors.sort();
    let expected = [
        (1, "name"),
        (1, "syntax"),
        (2, "type"),
        (3, "size"),
        (5, "consumption"),
        (5, "type"),
    ];
    assert_eq!(errors, expected.map(|(line, class)| (line, class.into())));
    assert_eq!(editor.edit("def a = 1").errors(), []);
    assert_eq!(editor.request("shutdown", Value::Null), Value::Null);
    editor.send(json!({"method": "exit"}));
    assert!(editor.server.0.wait().unwrap().success());
}

#[test]
fn an_unsaved_import_counts() {
    let mut editor = Editor::new(&[LIBRARY]);
    assert_eq!(
        editor.edit("\nimport \"lib\"\ndef f = double 1").errors(),
        []
    );
    editor.open("lib.fut", "def double (x: i32) : i32 = true");
    assert_eq!(editor.errors(), [(1, "type".into())]);
}

#[test]
fn hover_has_sizes_and_comments_and_outlives_errors() {
    let mut editor = Editor::new(&[LIBRARY]);
    assert_eq!(
        editor
            .edit("def f [n] (xs: [n]f32) = let (_, ys) = (\"𝒳\", tail xs) in y§s")
            .hover(),
        "ys : [n - 1]f32"
    );
    assert_eq!(
        editor.edit("import \"lib\"\ndef f = dou§ble 1").hover(),
        "double : i32 -> i32\n\nTwice as much."
    );
    assert_eq!(
        editor.edit("def f (x: f32) = let y§ = [x] in (y +").hover(),
        "y : []f32"
    );
    assert_eq!(
        editor
            .edit("-- A point.\ntype p = {x: f32}\ndef f (a: §p) = a")
            .hover(),
        "type p = {x: f32}\n\nA point."
    );
}

#[test]
fn definitions_are_found_across_imports_and_behind_module_types() {
    let mut editor = Editor::new(&[LIBRARY]);
    let found = editor
        .edit("import \"lib\"\ndef f = dou§ble (")
        .ask("definition", json!({}));
    assert_eq!(
        (&found["uri"], &found["range"]["start"]),
        (
            &json!(editor.uri("lib.fut")),
            &json!({"line": 2, "character": 4})
        )
    );
    let found = editor
        .edit("module m : {val x : i32} = {\ndef x = 1}\ndef f = m.§x")
        .ask("definition", json!({}));
    assert_eq!(found["range"]["start"], json!({"line": 1, "character": 4}));
    assert_eq!(
        editor.edit("def f = §iota").ask("definition", json!({})),
        Value::Null
    );
}

#[test]
fn a_rename_reaches_every_use_and_nothing_else() {
    let mut editor = Editor::new(&[LIBRARY, ("other.fut", b"import \"lib\"\ndef g = double 2")]);
    let main = editor.uri("main.fut");
    for (text, renamed) in [
        (
            "def f (§x: *[]i32) = let x[0] = 1 let r = {x} in (r.x, \\x -> x)",
            "def f (y: *[]i32) = let y[0] = 1 let r = {x = y} in (r.x, \\x -> x)",
        ),
        (
            "module m : {val x : i32} = {def x = 1}\ndef f = m.§x",
            "module m : {val y : i32} = {def y = 1}\ndef f = m.y",
        ),
        (
            "module §x = {type t = i32}\ndef f (a: x.t) = a",
            "module y = {type t = i32}\ndef f (a: y.t) = a",
        ),
    ] {
        let edits = editor.edit(text).rename("y");
        assert_eq!(edited(&editor.text, &edits["changes"][&main]), renamed);
    }
    let edits = editor
        .edit("import \"lib\"\ndef f = §double 1")
        .rename("twice");
    assert_eq!(edits["changes"].as_object().unwrap().len(), 3);
    assert_eq!(
        editor
            .ask(
                "references",
                json!({"context": {"includeDeclaration": false}})
            )
            .as_array()
            .unwrap()
            .len(),
        2
    );

    assert_eq!(
        editor
            .edit("def f (§x: i32) = let y = 1 in x + y")
            .rename("y"),
        "`y` would clash with another name."
    );
    assert_eq!(editor.rename("let"), "`let` is not a name.");
    assert!(
        editor
            .edit("def f = §iota 1")
            .rename("y")
            .as_str()
            .unwrap()
            .contains("prelude")
    );
}

#[test]
fn completion_knows_modules_records_and_scopes() {
    let mut editor = Editor::new(&[]);
    let mut labels =
        |text| each(&editor.edit(text).ask("completion", json!({})), "label").join(" ");
    let members = labels("def f x = f32.§");
    assert!(members.contains("sqrt sum") && !members.contains("iota"));
    assert_eq!(
        labels("def f (rs: []{a: {b: i32, c: f32}}) = let y = f32.abs rs[0].a.§ 1\ndef g = 1"),
        "b c"
    );
    let names = labels("def early = 1\ndef f param = let inner = 1 in (i§\ndef late = 2");
    assert!(
        ["early", "param", "inner", "iota"]
            .iter()
            .all(|name| names.contains(name))
            && !names.contains(" late")
    );
    assert_eq!(labels("def f = 1.§"), "");
}

#[test]
fn hints_become_quick_fixes() {
    let mut editor = Editor::new(&[]);
    for (text, mended) in [
        (
            "def f (xs: []i32) = lenght xs",
            "def f (xs: []i32) = length xs",
        ),
        (
            "def f (xs: []f32) = sum xs",
            "def f (xs: []f32) = f32.sum xs",
        ),
        (
            "def f (x: i32) = f32.sqrt (x + 1)",
            "def f (x: i32) = f32.sqrt (f32.i32 (x + 1))",
        ),
        (
            "def f (x: f32) = f32.max(x, -1)",
            "def f (x: f32) = f32.max x (-1)",
        ),
        ("def f (xs: []i32) = xs [0]", "def f (xs: []i32) = xs[0]"),
    ] {
        let actions = editor.edit(text).ask("codeAction", json!({}));
        assert_eq!(
            edited(text, &actions[0]["edit"]["changes"][editor.uri("main.fut")]),
            mended
        );
        assert_eq!(editor.edit(mended).errors(), []);
    }
}

#[test]
fn symbols_formatting_and_inlay_hints() {
    let mut editor = Editor::new(&[]);
    let symbols = editor
        .edit("type t = i32\nmodule m = {\n  def f ) =\n  def g = 1\n}")
        .ask("documentSymbol", json!({}));
    assert_eq!(
        (
            each(&symbols, "name"),
            each(&symbols[1]["children"], "name")
        ),
        (vec!["t", "m"], vec!["f", "g"])
    );
    assert_eq!(editor.ask("formatting", json!({})), json!([]));
    assert_eq!(
        edited(
            "def  f=1",
            &editor.edit("def  f=1").ask("formatting", json!({}))
        ),
        "def f = 1\n"
    );

    let hints = editor
        .edit("def main [n] (xs: [n]f32) =\n  let ys = map f32.sin xs\n  in f32.sum ys")
        .ask("inlayHint", json!({}));
    assert_eq!(each(&hints, "label"), [": [n]f32"]);
    editor.receive(|message| message["method"] == "workspace/inlayHint/refresh");
    assert!(
        each(&editor.ask("inlayHint", json!({})), "label")
            .iter()
            .any(|label| label.contains("fused"))
    );
}
