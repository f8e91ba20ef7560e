//! The plan so far, and the numbers that its functions, checks and sites have been given.

use arrc_ir::{FunctionId, Origin, Origins};
use arrc_plan::loops::Site;
use arrc_plan::{Check, Plan};
use rustc_hash::FxHashMap;

/// Where the arrays that some code meets may be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    Host,
    /// On a device too, so the code fetches what it touches.
    Either,
}

/// Which statements are marked for a profile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Timing {
    Off,
    /// At the top of an entry point, where nothing repeats.
    All,
    Costly,
}

/// A function of the core becomes one of Loops for each way in which it is called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Version {
    pub function: FunctionId,
    pub side: Side,
    pub timing: Timing,
    /// Whether all its arguments are row-major without gaps.
    pub dense: bool,
    /// Whether it is called from outside. Otherwise its results are row-major without gaps.
    pub is_entry: bool,
}

pub struct Tables {
    pub plan: Plan,
    /// By their numbers. Those past the plan's functions are still to be lowered.
    pub versions: Vec<Version>,
    numbers: FxHashMap<Version, u32>,
    checks: FxHashMap<Check, u32>,
    sites: FxHashMap<Origin, Site>,
}

impl Tables {
    pub fn new(plan: Plan) -> Self {
        let (versions, numbers, checks, sites) = Default::default();
        Self {
            plan,
            versions,
            numbers,
            checks,
            sites,
        }
    }

    pub fn function(&mut self, version: Version) -> u32 {
        *self
            .numbers
            .entry(version)
            .or_insert_with(|| number(&mut self.versions, version))
    }

    pub fn check(&mut self, check: Check) -> u32 {
        *self
            .checks
            .entry(check)
            .or_insert_with_key(|check| number(&mut self.plan.checks, check.clone()))
    }

    pub fn site(&mut self, origins: &Origins, origin: Origin) -> Site {
        *self
            .sites
            .entry(origin)
            .or_insert_with(|| Site(number(&mut self.plan.sites, origins.chain(origin))))
    }
}

/// Adds an item, and gives its position.
fn number<T>(items: &mut Vec<T>, item: T) -> u32 {
    items.push(item);
    items.len() as u32 - 1
}
