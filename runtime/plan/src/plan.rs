//! A whole program, ready to run.

use crate::loops::{Expression, Function, Routine, Site};
use crate::{Costs, Hardware, Kernel, Nest};
use arrc_values::{Failure, FailureKind, Location, Scalar, ScalarType, Signature};
use serde::{Deserialize, Serialize};

/// The version of the serialised form that this release writes.
pub const FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub format_version: u32,
    /// What the kernels assume of the device, if the plan needs one.
    pub hardware: Option<Hardware>,
    pub entries: Vec<Entry>,
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
    pub checks: Vec<Check>,
    /// For each [`Site`], a place in the source and then each inlined call that led to it.
    pub sites: Vec<Vec<Location>>,
    pub placement: Option<Placement>,
}

/// For each flat leaf of the signature's parameters, the function takes an `i64` for each dimension and
/// then the value. An array's value is a buffer, an offset and a stride for each dimension. Its results
/// follow the same convention. Array arguments are row-major without gaps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub signature: Signature,
    pub function: u32,
    /// The leaves that the function may overwrite. It is given copies of these, so that a call never
    /// changes its caller's arrays.
    pub consumes: Vec<u32>,
}

/// The parts of a program that runs on the processor which a device may take over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    pub nests: Vec<Nest>,
    pub costs: Costs,
    /// A plan with an entry point for each nest. With none, it is compiled when a nest first wants it.
    pub device: Option<Box<Plan>>,
}

/// What to report when a check fails, on the host or in a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    pub kind: CheckKind,
    /// The message: a number goes between each piece and the next.
    pub pieces: Vec<String>,
    /// The numbers' types, if any is a float. A kernel reports only their bits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<ScalarType>,
    /// The place of the check, then each call that led to it.
    pub locations: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CheckKind {
    /// The program failed.
    Program,
    /// The program is past a limit of the device or of arrc.
    Limit,
}

impl Plan {
    /// A plan with nothing in it yet.
    pub fn new(hardware: Option<Hardware>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            hardware,
            entries: Vec::new(),
            functions: Vec::new(),
            kernels: Vec::new(),
            checks: Vec::new(),
            sites: vec![Vec::new()],
            placement: None,
        }
    }

    /// The failure of a check, with these numbers in its message.
    pub fn failure(&self, check: u32, mut values: impl Iterator<Item = Scalar>) -> Failure {
        let Some(check) = self.checks.get(check as usize) else {
            return Failure::new(
                FailureKind::Internal,
                "The plan is damaged: a check has no message.",
            );
        };
        let mut message = check.pieces.first().cloned().unwrap_or_default();
        for (position, piece) in check.pieces.iter().skip(1).enumerate() {
            let typed = |value: Scalar| match check.types.get(position) {
                Some(ty) => Scalar::from_bits(*ty, value.bits()),
                None => value,
            };
            message.extend(values.next().map(typed).map(Scalar::unsuffixed));
            message.push_str(piece);
        }
        let kind = match check.kind {
            CheckKind::Program => FailureKind::Program,
            CheckKind::Limit => FailureKind::Limit,
        };
        Failure::new(kind, message).at(check.locations.iter().cloned())
    }

    /// For each kernel, a place where it is launched.
    pub fn launch_sites(&self) -> Vec<Site> {
        let mut sites = vec![Site::default(); self.kernels.len()];
        for function in &self.functions {
            function.body.for_each_statement(&mut |statement| {
                if let Expression::Routine {
                    routine: Routine::Launch(kernel),
                    site,
                    ..
                } = statement.expression
                    && let Some(own) = sites.get_mut(kernel as usize)
                {
                    *own = site;
                }
            });
        }
        sites
    }

    pub fn locations(&self, site: Site) -> impl Iterator<Item = Location> {
        self.sites
            .get(site.0 as usize)
            .into_iter()
            .flatten()
            .cloned()
    }
}
