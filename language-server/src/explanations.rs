//! Compiles whole programs on a thread of its own, to learn what `arrc explain` would say. No answer waits for it.

use crate::files::Files;
use arrc_pipeline::{Compiler, Explainer, Note, Options, Route, Source};
use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, Sender, channel};

/// As deep as the command line's, since the same passes run on it.
const STACK_BYTES: usize = if usize::BITS == 32 { 1 << 27 } else { 1 << 30 };

/// A file's name, and how many times any file had changed.
type Version = (String, u64);

pub struct Explanations {
    orders: Sender<(Version, Files)>,
    results: Receiver<(Version, Vec<Note>)>,
    /// For each file, the latest version that was asked for. It has no notes until they arrive.
    known: BTreeMap<String, (u64, Vec<Note>)>,
}

impl Explanations {
    /// `announce` is called whenever there are new notes.
    pub fn new(announce: impl Fn() + Send + 'static) -> std::io::Result<Self> {
        let ((orders, received), (finished, results)) = (channel::<(Version, Files)>(), channel());
        std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || {
                while let Ok(first) = received.recv() {
                    let all = std::iter::once(first).chain(received.try_iter());
                    let latest: BTreeMap<_, _> = all
                        .map(|((name, count), files)| (name, (count, files)))
                        .collect();
                    for (name, (count, files)) in latest {
                        let notes = explain(&name, &files);
                        if !notes.is_empty() && finished.send(((name, count), notes)).is_ok() {
                            announce();
                        }
                    }
                }
            })?;
        Ok(Self {
            orders,
            results,
            known: BTreeMap::new(),
        })
    }

    pub fn get(&mut self, name: &str, changes: u64, files: &Files) -> &[Note] {
        for ((name, count), notes) in self.results.try_iter() {
            self.known.entry(name).and_modify(|known| {
                if known.0 == count {
                    known.1 = notes;
                }
            });
        }
        if self.known.get(name).is_none_or(|known| known.0 != changes) {
            self.known.insert(name.into(), (changes, vec![]));
            // If the thread has died, there are only fewer hints.
            self.orders
                .send(((name.into(), changes), files.clone()))
                .ok();
        }
        &self.known[name].1
    }
}

/// As under `--backend auto`, both the processor's side and a device's are explained.
fn explain(name: &str, files: &Files) -> Vec<Note> {
    let Some(text) = files.text(name) else {
        return vec![];
    };
    let (source, options, mut explainer) = (
        Source {
            name: name.into(),
            text,
        },
        Options::default(),
        Explainer::default(),
    );
    for route in [Route::Placed, Route::Device] {
        Compiler {
            options: &options,
            loader: files,
            observer: &mut explainer,
        }
        .compile(&source, route);
    }
    explainer.notes()
}
