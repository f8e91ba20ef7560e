//! Jobs. These comments are their specification.

use super::formulas::{Decision, Formulas, Quantity};
use crate::imperative::Kernel;
use arrc_ir::{
    CheckKind, MessagePart, Name, Origin, PassError, Program, Scalar, ScalarType, Tiled, Type,
};
use arrc_plan::Hardware;
use indexmap::IndexMap;
use std::sync::Arc;

/// The element types of the two arenas, by their numbers.
pub const ARENA_WORDS: [ScalarType; 2] = [ScalarType::U32, ScalarType::U64];

/// A program whose launches have kernels. `M` says what is known of their memory.
#[derive(Clone, Debug)]
pub struct Jobs<M> {
    /// What counts of it is the host's code, outside the launches.
    pub program: Program<Tiled>,
    pub hardware: Hardware,
    /// By the key of the launch's statement, in the order of the text.
    pub jobs: IndexMap<Name, Job<M>>,
}

#[derive(Clone, Debug)]
pub struct Job<M> {
    pub kernel: Kernel,
    pub call: Call,
    pub memory: M,
    /// Jobs that run afterwards, and read this one's logs.
    pub followers: Vec<Job<M>>,
}

/// What passes between the host and a kernel.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub formulas: Formulas,
    /// Counts of iterations, which must be within the limit on sizes.
    pub widths: Vec<Quantity>,
    /// The results of the launch, which the host allocates.
    pub outputs: Vec<Name>,
    /// The kernel's arrays of constants, which the host builds.
    pub constants: IndexMap<Name, Arc<[Scalar]>>,
    pub scalars: Vec<Quantity>,
    /// One for each of the kernel's device memories.
    pub arrays: Vec<Storage>,
    /// The arrays whose old contents the kernel combines with, so that running it twice is not running it once.
    pub combined: Vec<Name>,
    /// What the kernel's `Fail` steps report, by their numbers.
    pub failures: Vec<(Failure, Origin)>,
    /// With any, the kernel has a journal.
    pub traces: Vec<arrc_plan::journal::Trace>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    Check(CheckKind, Vec<MessagePart>),
    /// A map has more iterations than the limit on sizes.
    TooWide,
    /// The driver ended a loop early.
    LoopCut,
    /// A thread has used up its [turns](crate::Tuning::most_turns).
    TooManyTurns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Array(Name),
    Scratch(Scratch),
}

/// An array that lives only while a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scratch {
    Arena(usize),
    /// For each demand a `u32`, in which threads record how much room they wanted.
    Wanted,
    /// A bit or a word for each place of a scatter, set once a thread has won it.
    Claims(usize),
    /// The newest node of each bin of a log.
    LogHeads(usize),
    /// The next node of each node.
    LogLinks(usize),
    /// The nodes' values for one of the arrays.
    LogField(usize, usize),
    /// The two arrays of a [journal](arrc_plan::journal).
    JournalCounts,
    JournalWords,
}

/// What a kernel asks of memory.
#[derive(Clone, Debug)]
pub struct Needs {
    pub points: Quantity,
    pub grid: Grid,
    pub scratch: ScratchNeeds,
}

/// How many workgroups a kernel gets.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    /// Enough for a thread for each point, or for as many of those as there is room for.
    Threads,
    /// The same, but no more than the device runs at once, since each workgroup costs much to start.
    FewThreads,
    Groups(Quantity),
}

#[derive(Clone, Debug, Default)]
pub struct ScratchNeeds {
    /// The arrays of a thread whose sizes the host knows.
    pub places: Vec<Place>,
    /// For each arena that has a stack, the number of its demand.
    pub stacks: [Option<usize>; 2],
    pub logs: Vec<LogNeeds>,
    /// For each scatter whose threads contend, how many words its claims take.
    pub claims: Vec<Quantity>,
    /// How many *demands* there are: amounts of room that only running the kernel reveals.
    pub demands: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub arena: usize,
    pub length: Quantity,
    /// With a demand, the place may be withheld until a thread asks for it, with a 1.
    pub demand: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct LogNeeds {
    pub bins: Quantity,
    /// The types of a node's values.
    pub fields: Vec<Type>,
    /// For the number of nodes.
    pub demand: usize,
}

/// What a kernel gets. The host launches it with the guessed capacities, and again with more while any falls short.
#[derive(Clone, Debug)]
pub struct Room {
    /// The first capacity of each demand.
    pub guesses: Vec<Quantity>,
    /// Whether a guess may fall short. It does not depend on the capacities.
    pub is_in_doubt: Quantity,
    pub decisions: IndexMap<Decision, Quantity>,
    /// All but [`Scratch::Wanted`], and the logs that a follower reads.
    pub allocations: Vec<Allocation>,
    pub workgroups: Quantity,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub scratch: Scratch,
    pub element: ScalarType,
    pub shape: Vec<Quantity>,
    pub is_zeroed: bool,
}

impl<M> Jobs<M> {
    /// Every job, each before its followers.
    pub fn all(&self) -> impl Iterator<Item = &Job<M>> {
        self.jobs
            .values()
            .flat_map(|job| std::iter::once(job).chain(&job.followers))
    }

    pub fn verify(&self) -> Result<(), PassError> {
        self.all().try_for_each(|job| job.kernel.verify())
    }
}
