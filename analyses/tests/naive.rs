//! Each analysis against a naive statement of its definition, on seeded random facts.

use arrc_analyses::shapes::{Operation, Size};
use arrc_analyses::*;
use std::collections::{BTreeMap, BTreeSet};

struct Random(u64);

impl Random {
    fn below(&mut self, bound: u32) -> u32 {
        self.0 = self
            .0
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.0 >> 33) as u32 % bound
    }

    fn pick(&mut self, names: &[Name]) -> Name {
        names[self.below(names.len() as u32) as usize]
    }

    fn names(&mut self, count: usize) -> Vec<Name> {
        (0..count).map(|_| Name(self.below(NAMES))).collect()
    }

    fn edges(&mut self, count: usize) -> Vec<(Name, Name)> {
        self.names(count)
            .into_iter()
            .zip(self.names(count))
            .collect()
    }
}

const NAMES: u32 = 16;

fn seeds() -> impl Iterator<Item = Random> {
    (0..500).map(Random)
}

fn reachable(from: &[Name], edges: &[(Name, Name)]) -> BTreeSet<Name> {
    let mut reached: BTreeSet<Name> = from.iter().copied().collect();
    for _ in 0..NAMES {
        reached.extend(
            edges
                .iter()
                .filter(|(a, _)| reached.contains(a))
                .map(|&(_, b)| b)
                .collect::<Vec<_>>(),
        );
    }
    reached
}

#[test]
fn active_is_varied_and_useful() {
    for mut random in seeds() {
        let (inputs, outputs, flows) = (random.names(2), random.names(2), random.edges(20));
        let backwards: Vec<_> = flows.iter().map(|&(a, b)| (b, a)).collect();
        let expected = &reachable(&inputs, &flows) & &reachable(&outputs, &backwards);
        assert_eq!(
            BTreeSet::from_iter(
                activity::Facts {
                    inputs,
                    outputs,
                    flows
                }
                .active()
            ),
            expected
        );
    }
}

#[test]
fn needed_is_reachable_from_the_results() {
    for mut random in seeds() {
        let (results, requires) = (random.names(2), random.edges(16));
        assert_eq!(
            BTreeSet::from_iter(liveness::needed(results.clone(), requires.clone())),
            reachable(&results, &requires)
        );
    }
}

#[test]
fn a_name_dies_at_its_latest_use_in_its_own_block() {
    for mut random in seeds() {
        let binds: Vec<_> = (0..NAMES)
            .map(|name| (Region(random.below(3)), Point(name), Name(name)))
            .collect();
        let uses: Vec<_> = random
            .names(30)
            .into_iter()
            .map(|name| (Region(random.below(3)), Point(random.below(40)), name))
            .collect();
        let latest = |&(block, at, name): &(Region, Point, Name)| {
            (
                uses.iter()
                    .filter(|each| (each.0, each.2) == (block, name))
                    .fold(at, |last, each| last.max(each.1)),
                name,
            )
        };
        let expected: BTreeSet<_> = binds.iter().map(latest).collect();
        assert_eq!(
            BTreeSet::from_iter(liveness::Facts { binds, uses }.last_uses().pairs()),
            expected
        );
    }
}

#[test]
fn free_is_used_within_and_bound_nowhere_on_the_way() {
    for mut random in seeds() {
        let parent: Vec<_> = (1..8)
            .map(|region| (Region(region), Region(random.below(region))))
            .collect();
        let [binds, uses] = [12, 20].map(|count| {
            random
                .names(count)
                .into_iter()
                .map(|name| (Region(random.below(8)), name))
                .collect::<Vec<_>>()
        });
        let mut expected = BTreeSet::new();
        for &(region, name) in &uses {
            let outwards = std::iter::successors(Some(region), |inner| {
                parent
                    .iter()
                    .find(|pair| pair.0 == *inner)
                    .map(|pair| pair.1)
            });
            expected.extend(
                outwards
                    .take_while(|&around| !binds.contains(&(around, name)))
                    .map(|around| (around, name)),
            );
        }
        assert_eq!(
            BTreeSet::from_iter(
                scope::Regions {
                    parent,
                    binds,
                    uses
                }
                .free()
                .pairs()
            ),
            expected
        );
    }
}

#[test]
fn equal_sizes_are_the_congruence_closure() {
    for mut random in seeds() {
        let equal: Vec<_> = random
            .edges(4)
            .into_iter()
            .map(|(a, b)| (Size(a.0), Size(b.0)))
            .collect();
        let operation = |code| Operation {
            code,
            commutes: code == 0,
        };
        let computes: Vec<_> = (6..NAMES)
            .map(|size| {
                (
                    Size(size),
                    operation(random.below(2)),
                    Size(random.below(size)),
                    Size(random.below(4)),
                )
            })
            .collect();
        let mut class: Vec<u32> = (0..NAMES).collect();
        for _ in 0..NAMES {
            let mut pairs = equal.clone();
            let of = |size: Size| class[size.0 as usize];
            for (&(x, f, a, b), &(y, g, c, d)) in computes
                .iter()
                .flat_map(|first| computes.iter().map(move |second| (first, second)))
            {
                pairs.extend(
                    (f == g
                        && ((of(a), of(b)) == (of(c), of(d))
                            || f.commutes && (of(a), of(b)) == (of(d), of(c))))
                        .then_some((x, y)),
                );
            }
            for (a, b) in pairs {
                let (from, to) = (class[a.0 as usize], class[b.0 as usize]);
                class
                    .iter_mut()
                    .filter(|each| **each == from)
                    .for_each(|each| *each = to);
            }
        }
        let shapes = shapes::Shapes::of(shapes::Facts {
            equal,
            computes,
            fits: Vec::new(),
        });
        for (a, b) in (0..NAMES).flat_map(|a| (0..NAMES).map(move |b| (a, b))) {
            assert_eq!(
                shapes.same(Size(a), Size(b)),
                class[a as usize] == class[b as usize]
            );
        }
    }
}

#[test]
fn an_accumulator_stands_for_the_roots_that_reach_it() {
    for mut random in seeds() {
        let (roots, flows) = (random.names(2), random.edges(14));
        let expected: BTreeSet<_> = roots
            .iter()
            .flat_map(|&root| {
                reachable(&[root], &flows)
                    .into_iter()
                    .map(move |name| (name, root))
            })
            .collect();
        let reads: Vec<_> = (0..).map(Point).zip(random.names(4)).collect();
        let misused: Vec<_> = reads
            .iter()
            .filter(|read| expected.iter().any(|pair| pair.0 == read.1))
            .map(|&(at, name)| (at, name, accumulators::Fault::Read))
            .collect();
        let facts = accumulators::Facts {
            opens: roots.iter().map(|&root| (root, 1)).collect(),
            flows,
            reads,
            ..Default::default()
        };
        let found = accumulators::Accumulators::of(facts);
        assert_eq!(
            (BTreeSet::from_iter(found.stands_for), found.findings),
            (expected, misused)
        );
    }
}

/// A program that only handles memory. A block ends with the names that it gives.
enum Step {
    Fresh(Name),
    View(Name, Name),
    Use(Name),
    /// Consumes the second name, and binds the first to its memory.
    Update(Name, Name),
    Branch(Name, [(Vec<Step>, Name); 2]),
    /// Each parameter with its initial value, its next value and its result.
    Loop(Vec<[Name; 4]>, Vec<Step>),
}

fn program(
    random: &mut Random,
    scope: &mut Vec<Name>,
    count: &mut u32,
    depth: u32,
    loops: bool,
) -> Vec<Step> {
    let fresh = |count: &mut u32| {
        *count += 1;
        Name(*count)
    };
    let step = |_| {
        let (name, old) = (
            fresh(count),
            random.pick(&scope[scope.len().saturating_sub(3)..]),
        );
        let step = match random.below(if depth == 0 { 5 } else { 7 }) {
            0 | 1 => Step::Fresh(name),
            2 => Step::View(name, old),
            3 => return Step::Use(random.pick(scope)),
            4 => Step::Update(name, old),
            5 if loops => {
                let (parameters, second) = ([fresh(count), fresh(count)], fresh(count));
                let mut inner = [&scope[..], &parameters].concat();
                let body = program(random, &mut inner, count, depth - 1, loops);
                let mut carry = |parameter, result| {
                    [
                        parameter,
                        random.pick(scope),
                        random.pick(&inner[scope.len() - 1..]),
                        result,
                    ]
                };
                let carried = vec![carry(parameters[0], name), carry(parameters[1], second)];
                scope.push(second);
                Step::Loop(carried, body)
            }
            _ => Step::Branch(
                name,
                [(); 2].map(|()| {
                    let mut inner = scope.clone();
                    (
                        program(random, &mut inner, count, depth - 1, loops),
                        random.pick(&inner),
                    )
                }),
            ),
        };
        scope.push(name);
        step
    };
    (0..depth + 1).map(step).collect()
}

fn record(steps: &[Step], facts: &mut ownership::Facts) {
    for step in steps {
        match step {
            Step::Fresh(name) => facts.fresh(*name),
            Step::Use(name) => facts.uses(*name),
            Step::View(name, old) => facts.uses(*old).max(facts.view(*name, [*old])),
            Step::Update(name, old) => facts.consumes(*old).max(facts.fresh(*name)),
            Step::Branch(name, arms) => {
                facts.open_branch();
                for (arm, result) in arms {
                    facts.open_arm();
                    record(arm, facts);
                    facts.uses(*result);
                    facts.close_arm();
                }
                facts.close_branch();
                if name.0 % 2 == 0 {
                    facts.sole_result(*name);
                }
                facts.view(*name, [arms[0].1, arms[1].1])
            }
            Step::Loop(carried, body) => {
                let open = facts.open_loop(
                    &carried
                        .iter()
                        .map(|each| (each[0], each[1]))
                        .collect::<Vec<_>>(),
                );
                record(body, facts);
                facts.close_loop(
                    open,
                    &carried
                        .iter()
                        .map(|each| (each[2], each[3]))
                        .collect::<Vec<_>>(),
                );
                facts.point()
            }
        };
    }
}

/// One path through a program. An update ends its allocation and starts another.
#[derive(Clone, Default)]
struct Path {
    memory: BTreeMap<Name, usize>,
    is_dead: Vec<bool>,
    is_faulty: bool,
}

impl Path {
    fn read(&mut self, name: Name) -> usize {
        self.is_faulty |= self.is_dead[self.memory[&name]];
        self.memory[&name]
    }

    fn allocate(&mut self, name: Name) {
        self.memory.insert(name, self.is_dead.len());
        self.is_dead.push(false);
    }

    fn assign(mut self, pairs: impl Iterator<Item = (Name, Name)>) -> Self {
        let values: Vec<_> = pairs.map(|(to, from)| (to, self.read(from))).collect();
        self.memory.extend(values);
        self
    }
}

/// Runs every path, with up to three iterations of each loop.
fn run(steps: &[Step], mut paths: Vec<Path>) -> Vec<Path> {
    let assign = |paths: Vec<Path>, pairs: &[(Name, Name)]| {
        paths
            .into_iter()
            .map(|path| path.assign(pairs.iter().copied()))
            .collect::<Vec<_>>()
    };
    for step in steps {
        match step {
            Step::Fresh(name) => paths.iter_mut().for_each(|path| path.allocate(*name)),
            Step::Use(name) => paths = assign(paths, &[(*name, *name)]),
            Step::View(name, old) => paths = assign(paths, &[(*name, *old)]),
            Step::Update(name, old) => {
                for path in &mut paths {
                    let memory = path.read(*old);
                    path.is_dead[memory] = true;
                    path.allocate(*name);
                }
            }
            Step::Branch(name, arms) => {
                paths = arms
                    .iter()
                    .flat_map(|(arm, result)| assign(run(arm, paths.clone()), &[(*name, *result)]))
                    .collect()
            }
            Step::Loop(carried, body) => {
                let pairs = |to: usize, from: usize| {
                    carried
                        .iter()
                        .map(|each| (each[to], each[from]))
                        .collect::<Vec<_>>()
                };
                let mut going = assign(std::mem::take(&mut paths), &pairs(0, 1));
                for iteration in 0..4 {
                    paths.extend(assign(going.clone(), &pairs(3, 0)));
                    going = if iteration < 3 {
                        assign(run(body, going), &pairs(0, 2))
                    } else {
                        Vec::new()
                    };
                }
            }
        }
        paths.truncate(2000);
    }
    paths
}

/// For each random program: whether the rules reject it, and whether some path uses dead memory.
fn verdicts(loops: bool) -> impl Iterator<Item = (bool, bool)> {
    (0..3000).map(move |seed| {
        let (mut scope, mut facts, mut start) =
            (vec![Name(0)], ownership::Facts::default(), Path::default());
        let mut steps = program(&mut Random(seed), &mut scope, &mut 0, 2, loops);
        steps.extend(program(&mut Random(!seed), &mut scope, &mut 1000, 1, loops));
        facts.fresh(Name(0));
        start.allocate(Name(0));
        record(&steps, &mut facts);
        let aliases = aliases::Aliases::of(&facts);
        let is_rejected = !consumption::check(&facts, &aliases).is_empty();
        let paths = run(&steps, vec![start]);
        for path in paths.iter().filter(|_| !is_rejected) {
            let live = || scope.iter().filter(|name| !path.is_dead[path.memory[name]]);
            for (a, b) in live()
                .flat_map(|a| live().map(move |b| (a, b)))
                .filter(|(a, b)| path.memory[a] == path.memory[b])
            {
                let is_given_up = |name: &Name| {
                    aliases
                        .roots(*name)
                        .iter()
                        .any(|&root| !aliases.consumed_at(root).is_empty())
                };
                assert!(
                    aliases.may_alias(*a, *b) || is_given_up(a) || is_given_up(b),
                    "seed {seed}: {a:?} and {b:?} alias"
                );
            }
        }
        (is_rejected, paths.iter().any(|path| path.is_faulty))
    })
}

#[test]
fn no_accepted_program_uses_dead_memory_on_any_path() {
    let verdicts: Vec<_> = verdicts(true).collect();
    assert!(!verdicts.contains(&(false, true)));
    assert!(
        verdicts.iter().filter(|verdict| verdict.1).count() > 500
            && verdicts.iter().filter(|verdict| !verdict.0).count() > 500
    );
}

/// The rules do not know that two results of different branches are correlated, so they need not be exact.
#[test]
fn without_loops_nearly_every_rejection_has_a_faulty_path() {
    let verdicts: Vec<_> = verdicts(false).collect();
    assert!(!verdicts.contains(&(false, true)));
    assert!(
        verdicts
            .iter()
            .filter(|&&verdict| verdict == (true, false))
            .count()
            * 100
            < verdicts.len()
    );
}
