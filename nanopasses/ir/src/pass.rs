//! What every pass has in common.

use crate::origin::Origin;

/// One step of the compiler. The value holds the pass's settings, and most have none.
///
/// A core pass goes from a `Program<A>` to a `Program<B>`. One with the same type on both sides may be
/// optional, and the driver can then roll it back.
pub trait Pass {
    type From;
    type To;
    const NAME: &'static str;

    fn run(&self, input: Self::From) -> Result<Self::To, PassError>;

    /// The most statements that the pass may make of a program with this many, if it is optional.
    fn budget(&self, statements: usize) -> usize {
        10 * statements + 2000
    }
}

/// Why a pass gave no output.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PassError {
    /// The program is not valid Futhark. The pass has reported diagnostics that say why.
    #[error("the program is not valid")]
    Rejected,
    /// The program is valid, but past a stated limit or what arrc can compile.
    #[error("{message}")]
    Unsupported { message: String, origin: Origin },
    /// A bug in arrc.
    #[error("{message}")]
    Internal { message: String, origin: Origin },
}

impl PassError {
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::Unsupported {
            message: message.into(),
            origin: Origin::default(),
        }
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::Internal {
            message: message.into(),
            origin: Origin::default(),
        }
    }

    /// Places the error at `place`, unless it has a place already.
    pub fn or_at(mut self, place: Origin) -> Self {
        if let Self::Unsupported { origin, .. } | Self::Internal { origin, .. } = &mut self
            && *origin == Origin::default()
        {
            *origin = place;
        }
        self
    }
}
