//! What the driver needs of the program between two passes, whatever its language.

use arrc_front::Source;
use arrc_ir::{Evaluate, Expression, Language, Origins, PassError, Program};
use arrc_plan::Plan;
use arrc_values::Location;
use std::any::Any;

/// A program as text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub text: String,
    /// The source of each line, where the language keeps track of that.
    pub locations: Vec<Option<Location>>,
}

impl From<String> for Listing {
    fn from(text: String) -> Self {
        Self {
            text,
            locations: Vec::new(),
        }
    }
}

pub trait Stage: Any {
    fn language() -> &'static str
    where
        Self: Sized;

    fn listing(&self) -> Listing;

    fn verify(&self) -> Result<(), PassError> {
        Ok(())
    }

    /// Whether a pass is known to have left this as it was, so that there is nothing new to verify.
    fn is_still(&self, _earlier: &Self) -> bool
    where
        Self: Sized,
    {
        false
    }

    /// The size that a pass's [budget](arrc_ir::Pass::budget) holds for, in the languages that count statements.
    fn statements(&self) -> Option<usize> {
        None
    }

    /// The table that gives meaning to the origin of a [`PassError`].
    fn origins(&self) -> Option<&Origins> {
        None
    }

    /// What the analyses know of the program, if it is in a core language.
    fn tables(&self) -> Vec<arrc_ir::query::Table> {
        Vec::new()
    }

    /// The types of the source's names, if this stage knows them.
    fn types(&self) -> Vec<(crate::Span, String)> {
        Vec::new()
    }

    /// The program at this stage, if the reference evaluator can run it.
    fn evaluable(&self) -> Option<Box<dyn Evaluate>> {
        None
    }
}

/// Makes stages of languages that print with `Display` and have no verifier.
macro_rules! printed_stages {
    ($($ty:ty: $language:literal, |$program:ident| $text:expr;)*) => {$(
        impl Stage for $ty {
            fn language() -> &'static str {
                $language
            }

            fn listing(&self) -> Listing {
                let $program = self;
                Listing::from($text)
            }
        }
    )*};
}

printed_stages! {
    Source: "source", |source| source.text.clone();
    arrc_front::Parsed: "parsed", |parsed| parsed.to_string();
    arrc_front::resolved::Program: "resolved", |resolved| resolved.to_string();
    arrc_front::typed::Program: "typed", |typed| typed.to_string();
}

impl Stage for Plan {
    fn language() -> &'static str {
        "loops"
    }

    fn listing(&self) -> Listing {
        format!("{self:#}").into()
    }

    fn verify(&self) -> Result<(), PassError> {
        arrc_plan::verify(self).map_err(|fault| PassError::internal(fault.0))
    }
}

impl Stage for arrc_loops::Placed {
    fn language() -> &'static str {
        "placed"
    }

    fn listing(&self) -> Listing {
        let mut listing = self.program.listing();
        listing.text.extend(
            self.device
                .iter()
                .map(|device| format!("\n-- for the device\n{}", device.listing().text)),
        );
        listing
    }

    fn verify(&self) -> Result<(), PassError> {
        self.device
            .iter()
            .chain([&self.program])
            .try_for_each(Stage::verify)
    }

    fn is_still(&self, earlier: &Self) -> bool {
        self.program.is_still(&earlier.program)
    }

    fn origins(&self) -> Option<&Origins> {
        self.program.origins()
    }

    fn evaluable(&self) -> Option<Box<dyn Evaluate>> {
        self.program.evaluable()
    }
}

impl Stage for arrc_front::sized::Program {
    fn language() -> &'static str {
        "sized"
    }

    fn listing(&self) -> Listing {
        self.to_string().into()
    }

    fn types(&self) -> Vec<(crate::Span, String)> {
        Self::types(self).into_iter().collect()
    }
}

impl<L: arrc_front::first_order::Language> Stage for arrc_front::first_order::Program<L> {
    fn language() -> &'static str {
        L::NAME
    }

    fn listing(&self) -> Listing {
        self.to_string().into()
    }

    fn origins(&self) -> Option<&Origins> {
        Some(&self.origins)
    }
}

impl<L: Language> Stage for Program<L> {
    fn language() -> &'static str {
        L::NAME
    }

    fn listing(&self) -> Listing {
        let arrc_ir::Listing { text, origins } = arrc_ir::listing(self);
        Listing {
            text,
            locations: origins
                .into_iter()
                .map(|origin| self.origins.location(origin))
                .collect(),
        }
    }

    fn verify(&self) -> Result<(), PassError> {
        Ok(arrc_ir::verify(self)?)
    }

    fn is_still(&self, earlier: &Self) -> bool {
        self.functions == earlier.functions && self.names == earlier.names
    }

    fn statements(&self) -> Option<usize> {
        Some(
            self.functions
                .iter()
                .map(|function| function.body.size())
                .sum(),
        )
    }

    fn origins(&self) -> Option<&Origins> {
        Some(&self.origins)
    }

    fn tables(&self) -> Vec<arrc_ir::query::Table> {
        arrc_ir::query::tables(self)
    }

    fn evaluable(&self) -> Option<Box<dyn Evaluate>> {
        let is_derivative = &mut |own: &arrc_ir::Statement<L>| {
            matches!(own.expression, Expression::Derivative { .. })
        };
        let is_expanded = !self
            .functions
            .iter()
            .any(|function| function.body.any(is_derivative));
        is_expanded.then(|| Box::new(self.clone()) as _)
    }
}

/// Makes stages of the languages that have imperative kernels.
macro_rules! kernel_stages {
    ($($ty:ty: $language:literal;)*) => {$(
        impl Stage for $ty {
            fn language() -> &'static str {
                $language
            }

            fn listing(&self) -> Listing {
                Listing::from(self.to_string())
            }

            fn verify(&self) -> Result<(), PassError> {
                Self::verify(self)
            }
        }
    )*};
}

kernel_stages! {
    arrc_gpu::Jobs<arrc_gpu::Needs>: "jobs";
    arrc_gpu::Jobs<arrc_gpu::Room>: "jobs with room";
    arrc_gpu::Imperative: "imperative";
}
