//! The files that the server sees: the editor's text where it has one open, and else the disk's.

use arrc_syntax::{Loader, MAX_SOURCE_BYTES};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// A file's name is its whole path, with `/` between the parts.
#[derive(Clone, Default)]
pub struct Files {
    pub open: BTreeMap<String, Open>,
    /// The folders that the editor works in.
    pub roots: Vec<PathBuf>,
    /// Whether the open files are all that there are.
    pub has_no_disk: bool,
}

#[derive(Clone)]
pub struct Open {
    /// As the editor spells it.
    pub uri: String,
    pub text: Arc<str>,
}

/// A text that was never saved keeps its URI as its name.
pub fn name_of(uri: &str) -> String {
    let Some(path) = uri.strip_prefix("file://") else {
        return uri.into();
    };
    let path = percent_decode_str(path).decode_utf8_lossy();
    path.strip_prefix('/')
        .filter(|_| cfg!(windows))
        .unwrap_or(&path)
        .into()
}

impl Files {
    pub fn uri(&self, name: &str) -> String {
        match self.open.get(name) {
            Some(open) => open.uri.clone(),
            None => format!(
                "file:///{}",
                utf8_percent_encode(name.trim_start_matches('/'), ESCAPED)
            ),
        }
    }

    pub fn text(&self, name: &str) -> Option<String> {
        arrc_values::format::decode_text(&self.load(name).ok()?).ok()
    }

    /// Every Futhark file that is open or under a root, outside hidden folders.
    pub fn all(&self) -> Vec<String> {
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let found = self
            .roots
            .iter()
            .flat_map(|root| {
                walkdir::WalkDir::new(root)
                    .into_iter()
                    .filter_entry(is_shown)
            })
            .flatten();
        let names = found.filter_map(|entry| {
            Some(
                entry
                    .path()
                    .to_str()?
                    .replace(std::path::MAIN_SEPARATOR, "/"),
            )
        });
        let mut names: Vec<String> = names
            .filter(|name| name.ends_with(".fut"))
            .chain(self.open.keys().cloned())
            .collect();
        names.sort();
        names.dedup();
        names
    }
}

impl Loader for Files {
    fn load(&self, path: &str) -> Result<Vec<u8>, String> {
        if let Some(open) = self.open.get(path) {
            return Ok(open.text.as_bytes().to_vec());
        }
        if self.has_no_disk {
            return Err("no document has this name".into());
        }
        let mut bytes = vec![];
        let read = std::fs::File::open(path).and_then(|file| {
            file.take(MAX_SOURCE_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        });
        read.map(|_| bytes).map_err(|error| error.to_string())
    }
}
