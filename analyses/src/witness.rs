//! Lets a person watch the rules at work: every row of every relation, and what its integers stand for.
//!
//! Only the client that extracted some facts knows what they mean, so a run is kept once that has [`label`]led it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Debug;

/// One program of rules, run on one function.
#[derive(Clone, Debug)]
pub struct Run {
    /// The file that has the rules, and the name of their `struct`.
    pub analysis: &'static str,
    pub program: &'static str,
    pub function: String,
    pub relations: Vec<Relation>,
    /// What each term of the rows, such as `Name(3)`, stands for.
    pub legend: BTreeMap<String, Meaning>,
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub name: &'static str,
    /// How many of the first rows were facts. The rules derived the rest.
    pub given: usize,
    /// Tuples, as Rust prints them.
    pub rows: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Name,
    Point,
    Region,
    Size,
}

#[derive(Clone, Debug)]
pub struct Meaning {
    pub text: String,
    /// A file, and in it the first line and column and the last.
    pub place: Option<(String, [u32; 4])>,
}

#[derive(Default)]
struct Watch {
    unlabelled: Vec<Run>,
    labelled: Vec<Run>,
}

thread_local!(static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) });

/// The runs that are labelled during some work.
pub fn watch(work: impl FnOnce()) -> Vec<Run> {
    let outer = WATCH.replace(Some(Watch::default()));
    work();
    WATCH
        .replace(outer)
        .map_or(Vec::new(), |watch| watch.labelled)
}

/// Keeps the latest run of each of these analyses since the last call, and forgets the others.
pub fn label(
    function: &str,
    analyses: &[&str],
    describe: &mut dyn FnMut(Term, u32) -> Option<Meaning>,
) {
    let Some(mut watch) = WATCH.take() else {
        return;
    };
    let runs = std::mem::take(&mut watch.unlabelled);
    for analysis in analyses {
        let Some(run) = runs.iter().rfind(|run| run.analysis == *analysis) else {
            continue;
        };
        let mut legend = BTreeMap::new();
        for term in [Term::Name, Term::Point, Term::Region, Term::Size] {
            let opening = format!("{term:?}(");
            let rows = run.relations.iter().flat_map(|relation| &relation.rows);
            let numbers = rows
                .flat_map(|row| row.split(&opening).skip(1))
                .filter_map(|rest| rest.split(')').next()?.parse().ok());
            for number in numbers {
                let key = format!("{opening}{number})");
                if !legend.contains_key(&key) {
                    legend.extend(describe(term, number).map(|meaning| (key, meaning)));
                }
            }
        }
        watch.labelled.push(Run {
            function: function.into(),
            legend,
            ..run.clone()
        });
    }
    WATCH.set(Some(watch));
}

pub(crate) fn is_watched() -> bool {
    WATCH.with_borrow(Option::is_some)
}

pub(crate) fn relation(name: &'static str, given: usize, rows: &[impl Debug]) -> Relation {
    let rows = rows.iter().map(|row| format!("{row:?}")).collect();
    Relation { name, given, rows }
}

pub(crate) fn note(analysis: &'static str, program: &'static str, relations: Vec<Relation>) {
    let run = Run {
        analysis,
        program,
        function: String::new(),
        relations,
        legend: BTreeMap::new(),
    };
    WATCH.with_borrow_mut(|watch| watch.as_mut().map(|watch| watch.unlabelled.push(run)));
}

/// Runs some rules. Whoever watches sees these relations.
macro_rules! run {
    ($rules:ident as $analysis:ident::$program:ident: $($relation:ident)*) => {{
        $(let $relation = $rules.$relation.len();)*
        $rules.run();
        if $crate::witness::is_watched() {
            let relations = vec![$($crate::witness::relation(stringify!($relation), $relation, &$rules.$relation)),*];
            $crate::witness::note(stringify!($analysis), stringify!($program), relations);
        }
    }};
}
pub(crate) use run;
