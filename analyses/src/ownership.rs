//! The facts of [`aliases`](crate::aliases) and [`consumption`](crate::consumption), and a recorder for them.
//!
//! A client walks one function in the order of evaluation and tells what happens to every name that
//! can hold memory. The source checker and the IR verifier walk different trees and record the same
//! few events. Each event takes a [`Point`] of its own, which the client maps back to its source.
//!
//! An operation that consumes some operands and reads others records the consumptions first. Then
//! "these two arguments alias" needs no rule of its own: it is a use after consumption. Likewise a
//! result that must be unique is consumed at the end of its function, before the others are used.

use crate::ids::{Name, Point, Region};
use rustc_hash::FxHashMap;

/// One parameter of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Carried {
    pub parameter: Name,
    pub initial: Name,
    /// What the body gives to the next iteration.
    pub next: Name,
    pub result: Name,
    /// Where `initial` is consumed, if the body consumes the parameter.
    pub entry: Point,
    /// Where `next` is consumed, if the body consumes the parameter.
    pub exit: Point,
    /// The body lies between these points.
    pub start: Point,
    pub end: Point,
}

/// A loop whose body is being recorded.
#[must_use]
pub struct OpenLoop {
    /// Each parameter with its initial value and its entry.
    parameters: Vec<(Name, Name, Point)>,
    start: Point,
}

/// What happens to the memory of one function.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub(crate) bound: Vec<(Name, Point)>,
    pub(crate) fresh: Vec<(Name,)>,
    pub(crate) views: Vec<(Name, Name)>,
    /// A result of a branch that shares no memory with the others, with the start and the end of that branch.
    pub(crate) sole_results: Vec<(Name, Point, Point)>,
    pub(crate) protected: Vec<(Name,)>,
    pub(crate) global: Vec<(Name,)>,
    pub(crate) carried: Vec<(Carried,)>,
    pub(crate) uses: Vec<(Point, Name)>,
    pub(crate) consumes: Vec<(Point, Name)>,
    pub(crate) returns: Vec<(Point, Name)>,
    /// The start of the innermost repeated region around a point that may consume.
    pub(crate) repeats: Vec<(Point, Point)>,
    /// The innermost arm around a point that may consume.
    pub(crate) in_arm: Vec<(Point, Region)>,
    pub(crate) outer_arm: Vec<(Region, Region)>,
    /// From the end of an arm, control jumps over the points up to the end of its branch.
    pub(crate) skips: Vec<(Region, Point, Point)>,
    clock: u32,
    open_repeats: Vec<Point>,
    open_arms: Vec<Region>,
    /// For each open branch, its finished arms and where they ended.
    open_branches: Vec<Vec<(Region, Point)>>,
    last_branch: (Point, Point),
    /// The one allocation that a name is or is a part of, where that is plain. Loops leave it open.
    allocations: FxHashMap<Name, Name>,
    /// When each of those was last made or consumed.
    handled: FxHashMap<Name, Point>,
}

/// How much had been recorded at some time.
#[derive(Clone, Copy, Debug)]
pub struct Mark([usize; 7]);

impl Facts {
    pub fn mark(&self) -> Mark {
        let Self {
            bound,
            fresh,
            views,
            sole_results,
            protected,
            carried,
            consumes,
            ..
        } = self;
        Mark([
            bound.len(),
            fresh.len(),
            views.len(),
            sole_results.len(),
            protected.len(),
            carried.len(),
            consumes.len(),
        ])
    }

    /// What [`aliases`](crate::aliases) needs to know of the code since a mark, as if that stood alone. Names from
    /// before the mark count as bound before everything, and have no roots.
    pub fn since(
        &self,
        Mark(
            [
                bound,
                fresh,
                views,
                sole_results,
                protected,
                carried,
                consumes,
            ],
        ): Mark,
    ) -> Self {
        Self {
            bound: self.bound[bound..].to_vec(),
            fresh: self.fresh[fresh..].to_vec(),
            views: self.views[views..].to_vec(),
            sole_results: self.sole_results[sole_results..].to_vec(),
            protected: self.protected[protected..].to_vec(),
            carried: self.carried[carried..].to_vec(),
            consumes: self.consumes[consumes..].to_vec(),
            ..Self::default()
        }
    }

    /// A point after every event so far, and before every later one.
    pub fn point(&mut self) -> Point {
        self.clock += 1;
        Point(self.clock)
    }

    /// Binds `name` to memory of its own: a new array, or a parameter that may be consumed.
    pub fn fresh(&mut self, name: Name) -> Point {
        let point = self.fresh_or_view(name, []);
        self.is_allocation(name, point);
        point
    }

    fn is_allocation(&mut self, name: Name, point: Point) {
        self.allocations.insert(name, name);
        self.handled.insert(name, point);
    }

    /// Binds a parameter that may only be read.
    pub fn observed(&mut self, name: Name) -> Point {
        self.protected.push((name,));
        self.fresh(name)
    }

    /// Binds a global constant, which may be neither consumed nor [returned](Self::returns).
    pub fn global(&mut self, name: Name) -> Point {
        self.global.push((name,));
        self.observed(name)
    }

    /// Binds `name` to the memory of any of `sources`. This is not a use of them. The result of a
    /// branch is a view of its arms' results, bound after [`Self::close_branch`].
    pub fn view(&mut self, name: Name, sources: impl IntoIterator<Item = Name>) -> Point {
        let point = self.point();
        self.bound.push((name, point));
        let first = self.views.len();
        self.views
            .extend(sources.into_iter().map(|source| (name, source)));
        if let [(_, only)] = self.views[first..]
            && let Some(&allocation) = self.allocations.get(&only)
        {
            self.allocations.insert(name, allocation);
        }
        point
    }

    /// Binds `name` to memory of its own or of any of `sources`, as a call's result may be.
    pub fn fresh_or_view(&mut self, name: Name, sources: impl IntoIterator<Item = Name>) -> Point {
        self.fresh.push((name,));
        let point = self.view(name, sources);
        self.allocations.remove(&name);
        point
    }

    pub fn uses(&mut self, name: Name) -> Point {
        let point = self.point();
        self.uses.push((point, name));
        point
    }

    /// Uses `name` for the last time: its memory may be overwritten.
    pub fn consumes(&mut self, name: Name) -> Point {
        let point = self.consuming_point(name);
        self.consumes_at(point, name);
        point
    }

    /// Makes a consumption of the use at a [`Self::consuming_point`].
    pub fn consumes_at(&mut self, point: Point, name: Name) {
        self.consumes.push((point, name));
        self.handled.extend(
            self.allocations
                .get(&name)
                .map(|&allocation| (allocation, point)),
        );
    }

    /// Uses `name` as a result that must not alias a global.
    pub fn returns(&mut self, name: Name) -> Point {
        let point = self.uses(name);
        self.returns.push((point, name));
        point
    }

    /// Uses `name` at a point that later code may show to consume it.
    pub fn consuming_point(&mut self, name: Name) -> Point {
        let point = self.uses(name);
        self.repeats
            .extend(self.open_repeats.last().map(|&start| (point, start)));
        self.in_arm
            .extend(self.open_arms.last().map(|&arm| (point, arm)));
        point
    }

    /// Starts a branch, of whose arms exactly one runs.
    pub fn open_branch(&mut self) {
        self.open_branches.push(Vec::new());
    }

    pub fn open_arm(&mut self) {
        let arm = Region(self.point().0);
        self.outer_arm
            .extend(self.open_arms.last().map(|&outer| (arm, outer)));
        self.open_arms.push(arm);
    }

    /// Ends an arm, after the uses of its results.
    pub fn close_arm(&mut self) {
        let end = self.point();
        if let (Some(arm), Some(branch)) = (self.open_arms.pop(), self.open_branches.last_mut()) {
            branch.push((arm, end));
        }
    }

    pub fn close_branch(&mut self) {
        let end = self.point();
        let arms = self
            .open_branches
            .pop()
            .expect("a branch is opened before it is closed");
        self.last_branch = (arms.first().map_or(end, |(arm, _)| Point(arm.0)), end);
        self.skips
            .extend(arms.into_iter().map(|(arm, arm_end)| (arm, arm_end, end)));
    }

    /// Says which names the branch just closed gives, once they are bound. This is optional: where they are plainly
    /// apart, it keeps a long chain of conditional updates from relating each result to all those before it.
    pub fn branch_results(&mut self, results: &[Name]) {
        let views = self
            .views
            .iter()
            .rev()
            .take_while(|(name, _)| results.contains(name));
        let held: Vec<(Name, Option<Name>)> = views
            .map(|(name, source)| (*name, self.allocations.get(source).copied()))
            .collect();
        let mut holders = FxHashMap::default();
        let mut is_alone = |&(name, held): &(Name, Option<Name>)| {
            held.is_some_and(|held| *holders.entry(held).or_insert(name) == name)
        };
        if results.len() > 1 && !held.iter().all(&mut is_alone) {
            return;
        }
        let (start, end) = self.last_branch;
        for &result in results {
            self.sole_result(result);
            // What the branch made or consumed has no other name after it.
            let mut own = held.iter().filter(|pair| pair.0 == result);
            if own.all(|(_, held)| held.is_some_and(|held| self.handled[&held] > start)) {
                self.is_allocation(result, end);
            }
        }
    }

    /// Says that no other result of the branch just closed shares memory with this one.
    pub fn sole_result(&mut self, result: Name) {
        self.sole_results
            .push((result, self.last_branch.0, self.last_branch.1));
    }

    /// Starts code that may run any number of times, such as a lambda. Bind its parameters after this.
    pub fn open_repeated(&mut self) -> Point {
        let start = self.point();
        self.open_repeats.push(start);
        start
    }

    pub fn close_repeated(&mut self) -> Point {
        self.open_repeats.pop();
        self.point()
    }

    /// Starts a loop and binds each `(parameter, initial value)`. Which parameters the loop consumes
    /// is inferred from its body.
    pub fn open_loop(&mut self, parameters: &[(Name, Name)]) -> OpenLoop {
        let parameters: Vec<_> = parameters
            .iter()
            .map(|&(parameter, initial)| (parameter, initial, self.consuming_point(initial)))
            .collect();
        let start = self.open_repeated();
        for &(parameter, ..) in &parameters {
            self.fresh_or_view(parameter, []);
        }
        OpenLoop { parameters, start }
    }

    /// Ends a loop, given `(next value, result)` for each parameter, and binds the results.
    pub fn close_loop(&mut self, open: OpenLoop, results: &[(Name, Name)]) -> Vec<Carried> {
        let exits: Vec<Point> = results
            .iter()
            .map(|&(next, _)| self.consuming_point(next))
            .collect();
        let (start, end) = (open.start, self.close_repeated());
        let mut all = Vec::new();
        for (((parameter, initial, entry), &(next, result)), exit) in
            open.parameters.into_iter().zip(results).zip(exits)
        {
            self.fresh_or_view(result, []);
            all.push(Carried {
                parameter,
                initial,
                next,
                result,
                entry,
                exit,
                start,
                end,
            });
        }
        self.carried.extend(all.iter().map(|&carried| (carried,)));
        all
    }
}
