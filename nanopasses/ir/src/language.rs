//! The core languages, each a delta on the one before.
//!
//! A form that only some languages have holds a *gate*. Where the language drops the form, the gate's
//! type has no values, so the form cannot be constructed, and a pass dismisses it with `match gate {}`.

use std::{fmt::Debug, hash::Hash};

/// Says whether a language has a form.
pub trait Gate: Copy + Debug + Eq + Hash + Send + Sync + 'static {
    /// The gate's one value, in languages that have the form.
    const OPEN: Option<Self>;
}

/// The language has the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Present;

/// The language lacks the form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Absent {}

impl Gate for Present {
    const OPEN: Option<Self> = Some(Present);
}

impl Gate for Absent {
    const OPEN: Option<Self> = None;
}

pub trait Language: Copy + Debug + Eq + Hash + Send + Sync + 'static {
    const NAME: &'static str;
    /// [`Expression::Derivative`](crate::Expression::Derivative).
    type Derivatives: Gate;
    /// [`Expression::CustomRule`](crate::Expression::CustomRule).
    type CustomRules: Gate;
    /// [`Expression::Launch`](crate::Expression::Launch).
    type Launches: Gate;
    /// [`Launch::tiling`](crate::Launch::tiling).
    type Tiles: Gate;
}

/// Defines a language by the forms that it adds to, or drops from, another.
macro_rules! language {
    ($(#[$doc:meta])* $name:ident $text:literal = $base:ident { $($sign:tt $form:ident),* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {}

        impl Language for $name {
            const NAME: &'static str = $text;
            type Derivatives = gate!(Derivatives $base $($sign $form)*);
            type CustomRules = gate!(CustomRules $base $($sign $form)*);
            type Launches = gate!(Launches $base $($sign $form)*);
            type Tiles = gate!(Tiles $base $($sign $form)*);
        }
    };
}

macro_rules! gate {
    ($form:ident Skeleton) => { Absent };
    ($form:ident $base:ident) => { <$base as Language>::$form };
    (Derivatives $base:ident $sign:tt Derivatives $($rest:tt)*) => { sign!($sign) };
    (CustomRules $base:ident $sign:tt CustomRules $($rest:tt)*) => { sign!($sign) };
    (Launches $base:ident $sign:tt Launches $($rest:tt)*) => { sign!($sign) };
    (Tiles $base:ident $sign:tt Tiles $($rest:tt)*) => { sign!($sign) };
    ($form:ident $base:ident $sign:tt $other:ident $($rest:tt)*) => { gate!($form $base $($rest)*) };
}

macro_rules! sign {
    (+) => {
        Present
    };
    (-) => {
        Absent
    };
}

language! {
    /// What the front end produces: first-order, flat, and with `jvp` and `vjp` still unexpanded.
    Differentiable "core with derivatives" = Skeleton { +Derivatives, +CustomRules }
}

language! {
    /// Every derivative is expanded, so the custom rules that remain have no more readers.
    Differentiated "core with custom rules" = Differentiable { -Derivatives }
}

language! {
    /// Arrays, loops and maps, with no commitment to where they run.
    Core "core" = Differentiated { -CustomRules }
}

language! {
    /// A launch runs on the device, and a map inside it runs in one thread. The rest runs on the host.
    Kernels "kernels" = Core { +Launches }
}

language! {
    /// A launch may share its reads between the iterations of a tile.
    Tiled "tiled" = Kernels { +Tiles }
}
