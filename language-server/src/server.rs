//! The protocol: which message leads to which answer.

use crate::explanations::Explanations;
use crate::files::{Files, Open, name_of};
use crate::view::View;
use crate::{completion, diagnostics, hints, hover, outline, references, rename};
use arrc_syntax::Class;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicI32, Ordering};

type Answer = Result<Value, (ErrorCode, String)>;

/// Serves on standard input and output, until the editor says to stop. The stack must be as deep as the compiler's.
pub fn serve() -> Result<(), String> {
    // The threads are not joined: the editor has had its last answer before it says to exit.
    let (connection, _threads) = Connection::stdio();
    let (id, client) = connection
        .initialize_start()
        .map_err(|error| error.to_string())?;
    let about = json!({"name": "arrc", "version": env!("CARGO_PKG_VERSION")});
    connection
        .initialize_finish(
            id,
            json!({"capabilities": capabilities(), "serverInfo": about}),
        )
        .map_err(|error| error.to_string())?;
    let mut server = Server::new(&connection, &client).map_err(|error| error.to_string())?;
    for message in &connection.receiver {
        match message {
            Message::Request(request)
                if connection
                    .handle_shutdown(&request)
                    .map_err(|error| error.to_string())? =>
            {
                return Ok(());
            }
            Message::Request(request) => server.respond(request),
            Message::Notification(notification) => server.notice(&notification),
            Message::Response(_) => {}
        }
        // While edits arrive faster than they are checked, only the last is.
        if connection.receiver.is_empty() {
            server.check_all();
        }
    }
    Err("the editor left without asking the server to shut down".into())
}

fn capabilities() -> Value {
    json!({
        "textDocumentSync": {"openClose": true, "change": 1, "save": true},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": true,
        "completionProvider": {"triggerCharacters": ["."]},
        "documentSymbolProvider": true,
        "documentFormattingProvider": true,
        "codeActionProvider": {"codeActionKinds": ["quickfix"]},
        "inlayHintProvider": true,
    })
}

struct Server<'c> {
    connection: &'c Connection,
    files: Files,
    /// Those of the open files that have been checked since they, or what they import, last changed.
    views: BTreeMap<String, View>,
    changes: u64,
    explanations: Explanations,
}

impl<'c> Server<'c> {
    fn new(connection: &'c Connection, client: &Value) -> std::io::Result<Self> {
        let folders = client["workspaceFolders"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|folder| &folder["uri"]);
        let roots = folders
            .chain([&client["rootUri"]])
            .filter_map(Value::as_str)
            .map(|uri| name_of(uri).into())
            .collect();
        let refreshes = client["capabilities"]["workspace"]["inlayHint"]["refreshSupport"] == true;
        let (sender, count) = (connection.sender.clone(), AtomicI32::new(0));
        let explanations = Explanations::new(move || {
            if refreshes {
                let id = count.fetch_add(1, Ordering::Relaxed).into();
                sender
                    .send(Request::new(id, "workspace/inlayHint/refresh".into(), ()).into())
                    .ok();
            }
        })?;
        Ok(Self {
            connection,
            files: Files {
                roots,
                ..Files::default()
            },
            views: BTreeMap::new(),
            changes: 0,
            explanations,
        })
    }

    /// If the editor has gone, the loop over its messages is about to end.
    fn send(&self, message: impl Into<Message>) {
        self.connection.sender.send(message.into()).ok();
    }

    fn publish(&self, uri: &str, diagnostics: Vec<Value>) {
        self.send(Notification::new(
            "textDocument/publishDiagnostics".into(),
            json!({"uri": uri, "diagnostics": diagnostics}),
        ));
    }

    fn notice(&mut self, Notification { method, params }: &Notification) {
        let uri = params["textDocument"]["uri"].as_str().unwrap_or("");
        let changed = params["contentChanges"]
            .as_array()
            .and_then(|all| all.last())
            .unwrap_or(&params["textDocument"]);
        let name = name_of(uri);
        match (&**method, changed["text"].as_str()) {
            ("textDocument/didOpen" | "textDocument/didChange", Some(text)) => {
                self.files.open.insert(
                    name.clone(),
                    Open {
                        uri: uri.into(),
                        text: text.into(),
                    },
                );
            }
            ("textDocument/didClose", _) => {
                self.files.open.remove(&name);
                self.publish(uri, vec![]);
            }
            // Files that are not open may have changed too.
            ("textDocument/didSave" | "workspace/didChangeWatchedFiles", _) => self.views.clear(),
            _ => return,
        }
        self.changes += 1;
        let lacks_import = |view: &View| {
            view.diagnostics
                .iter()
                .any(|error| error.class == Class::Import)
        };
        self.views
            .retain(|_, view| view.sources.find(&name).is_none() && !lacks_import(view));
    }

    fn check_all(&mut self) {
        self.files
            .open
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|name| self.check(name));
    }

    fn check(&mut self, name: &str) {
        if let Some(Open { uri, text }) = self
            .files
            .open
            .get(name)
            .filter(|_| !self.views.contains_key(name))
        {
            let view = View::new(name, text, &self.files);
            self.publish(uri, diagnostics::diagnostics(&view, &self.files));
            self.views.insert(name.into(), view);
        }
    }

    fn respond(&mut self, Request { id, method, params }: Request) {
        let bug = |_| {
            Err((
                ErrorCode::InternalError,
                "This is a bug in arrc. Please report it, with the program.".into(),
            ))
        };
        let answer =
            catch_unwind(AssertUnwindSafe(|| self.answer(&method, &params))).unwrap_or_else(bug);
        self.send(match answer {
            Ok(result) => Response::new_ok(id, result),
            Err((code, message)) => Response::new_err(id, code as i32, message),
        });
    }

    fn answer(&mut self, method: &str, params: &Value) -> Answer {
        let unknown = || {
            (
                ErrorCode::MethodNotFound,
                format!("arrc does not answer `{method}`."),
            )
        };
        let lacks = |what: &str| {
            (
                ErrorCode::InvalidParams,
                format!("The request has no {what}."),
            )
        };
        let feature = method.strip_prefix("textDocument/").ok_or_else(unknown)?;
        let name = name_of(
            params["textDocument"]["uri"]
                .as_str()
                .ok_or_else(|| lacks("document"))?,
        );
        self.check(&name);
        let (view, files) = (
            self.views
                .get(&name)
                .ok_or_else(|| lacks("open document"))?,
            &self.files,
        );
        let offset = || {
            view.offset(&params["position"])
                .ok_or_else(|| lacks("position"))
        };
        let range = || view.span(&params["range"]).ok_or_else(|| lacks("range"));
        Ok(match feature {
            "hover" => hover::hover(view, offset()?).into(),
            "definition" => references::definition(view, offset()?, files).into(),
            "references" => references::references(
                view,
                offset()?,
                params["context"]["includeDeclaration"] == true,
                files,
            )
            .into(),
            "rename" => {
                let new = params["newName"]
                    .as_str()
                    .ok_or_else(|| lacks("new name"))?;
                rename::rename(view, offset()?, new, files)
                    .map_err(|reason| (ErrorCode::RequestFailed, reason))?
            }
            "completion" => {
                completion::complete(&name, view.text().split_at(offset()? as usize), files).into()
            }
            "documentSymbol" => outline::symbols(view).into(),
            "formatting" => {
                let changed = arrc_syntax::format(view.file, view.text())
                    .ok()
                    .filter(|text| text != view.text());
                changed
                    .map(|text| json!({"range": view.range(view.whole()), "newText": text}))
                    .into_iter()
                    .collect()
            }
            "codeAction" => diagnostics::quick_fixes(view, range()?, files).into(),
            "inlayHint" => {
                let is_valid = !view
                    .diagnostics
                    .iter()
                    .any(|diagnostic| diagnostic.is_error());
                let notes = if is_valid {
                    self.explanations.get(&name, self.changes, files)
                } else {
                    &[]
                };
                [
                    hints::types(view, range()?),
                    hints::explanations(view, range()?, notes),
                ]
                .concat()
                .into()
            }
            _ => return Err(unknown()),
        })
    }
}
