use arrc_pipeline::{Compiler, Explainer, Options, Source};
use std::collections::BTreeMap;

#[test]
fn waiting_in_a_loop_and_emulation_are_reported() {
    let text = "def main (xs: []f64) = loop xs while f64.sum xs > 1 do map (/ 2) xs".to_owned();
    let (options, loader, mut explainer) =
        (Options::default(), BTreeMap::new(), Explainer::default());
    let compiler = Compiler {
        options: &options,
        loader: &loader,
        observer: &mut explainer,
    };
    assert!(
        compiler
            .plan(&Source {
                name: "costs.fut".to_owned(),
                text
            })
            .output
            .is_ok()
    );
    let topics: Vec<&str> = explainer.notes().iter().map(|note| note.topic).collect();
    assert!(
        topics.contains(&"read-back") && topics.contains(&"emulated"),
        "{topics:?}"
    );
}
