//! What each pass does to the programs in `snapshots/PASS/`. Run this with `cargo xtask snapshot`.
//!
//! A device's passes compile for every WebGPU device, unless the program has the line `-- tune-for: cpu`.
//! A line `-- param: NAME=N` sets a parameter.

use arrc_pipeline::{Compiler, Hardware, Observer, Options, Route, Schedule, Source, Stage, Step};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;

/// Stops at the first use of a pass that changes the program.
struct Watcher<'a> {
    pass: &'a str,
    before: (&'static str, String),
    change: Option<String>,
}

impl Observer for Watcher<'_> {
    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        let (language, before) =
            std::mem::replace(&mut self.before, (step.language, program.listing().text));
        let after = &self.before.1;
        if step.pass != self.pass || (language, &before) == (step.language, after) {
            return ControlFlow::Continue(());
        }
        let difference = similar::TextDiff::from_lines(&before, after);
        self.change = Some(if difference.ratio() > 0.4 {
            let lines = difference
                .iter_all_changes()
                .map(|change| format!("{} {change}", change.tag()));
            format!(
                "-- {language} (-) to {} (+)\n{}",
                step.language,
                lines.collect::<String>()
            )
        } else {
            format!(
                "-- before: {language}\n{before}\n-- after: {}\n{after}",
                step.language
            )
        });
        ControlFlow::Break(())
    }
}

fn setting(line: &str) -> Option<(String, i64)> {
    let (name, value) = line.strip_prefix("-- param: ")?.split_once('=')?;
    Some((name.into(), value.parse().unwrap()))
}

fn change(pass: &str, path: &Path) -> Result<String, String> {
    let read = |path: &Path| {
        (
            path.file_name().unwrap().to_str().unwrap().to_owned(),
            std::fs::read_to_string(path).unwrap(),
        )
    };
    let (name, text) = read(path);
    let neighbours: BTreeMap<_, _> = programs(path.parent().unwrap())
        .iter()
        .map(|path| read(path))
        .collect();
    let schedule = if text.contains("-- tune-for: cpu") {
        Schedule::Cpu
    } else {
        Schedule::Gpu
    };
    let hardware = Hardware {
        schedule,
        ..Hardware::PORTABLE
    };
    let options = Options {
        hardware,
        parameters: text.lines().filter_map(setting).collect(),
        strict: true,
        verify_each: true,
        ..Options::default()
    };
    let mut watcher = Watcher {
        pass,
        before: ("source", text.clone()),
        change: None,
    };
    let route = if passes(Route::Placed).contains(pass) {
        Route::Placed
    } else {
        Route::Device
    };
    let compilation = Compiler {
        options: &options,
        loader: &neighbours,
        observer: &mut watcher,
    }
    .compile(&Source { name, text }, route);
    let diagnostics: String = compilation
        .diagnostics
        .iter()
        .map(|each| each.render(&compilation.sources))
        .collect();
    // A check changes nothing, so what it has to show is its diagnostics.
    if pass.starts_with("check-") && !diagnostics.is_empty() {
        return Ok(diagnostics);
    }
    watcher.change.ok_or(format!(
        "`{pass}` changes nothing in {}\n{diagnostics}",
        path.display()
    ))
}

fn passes(route: Route) -> BTreeSet<&'static str> {
    arrc_pipeline::steps(route)
        .iter()
        .map(|step| step.pass)
        .collect()
}

fn programs(folder: &Path) -> BTreeSet<std::path::PathBuf> {
    let paths = folder
        .read_dir()
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "fut" || extension == "ir")
        })
        .collect()
}

#[test]
fn every_pass_has_a_snapshot_in_which_it_changes_something() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap()
        .join("snapshots");
    let passes = &passes(Route::Placed) | &passes(Route::Device);
    let folders = root
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let wanted: BTreeSet<String> = match std::env::var("ARRC_SNAPSHOT_PASS") {
        Ok(only) => [only].into(),
        Err(_) => folders
            .chain(passes.iter().map(|&pass| pass.to_owned()))
            .collect(),
    };
    let mut faults = Vec::new();
    for pass in &wanted {
        let (folder, programs) = (root.join(pass), programs(&root.join(pass)));
        if !passes.contains(pass.as_str()) || programs.is_empty() {
            faults.push(format!(
                "snapshots/{pass} must be named after a pass, and hold a program"
            ));
        }
        for path in programs {
            let settings = |text: String| {
                let name = path.file_stem().unwrap().to_str().unwrap();
                insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, omit_expression => true }, {
                    insta::assert_snapshot!(name, text);
                });
            };
            match change(pass, &path).map(|text| std::panic::catch_unwind(|| settings(text))) {
                Ok(Ok(())) => {}
                Ok(Err(_)) => faults.push(format!("the snapshot of {} differs", path.display())),
                Err(fault) => faults.push(fault),
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
