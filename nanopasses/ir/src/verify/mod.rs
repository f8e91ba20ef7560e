//! Checks that a program is well formed. In every function:
//!
//! 1. Each name is bound once, and used only where it is in scope, in types too.
//! 2. No accumulator is read, updated at the wrong rank, exchanged, or let out of its region.
//! 3. Operands and results have the types that their forms demand, with sizes known to be equal.
//! 4. Nothing is used after it is consumed, and nothing is consumed by code that does not own it.
//! 5. The results alias no more than the signature says.
//!
//! Only the third has rules of its own, in [`types`]. The rest are the analyses that passes ask.

mod fault;
mod scope;
mod types;
mod witness;

use crate::language::Language;
use crate::origin::Origin;
use crate::pass::PassError;
use crate::query::{Accumulators, Aliases, variable};
use crate::text::Spelling;
use crate::tree::{Function, FunctionKind, Program};
use crate::types::Name;
use arrc_analyses::{accumulators::Fault as Misuse, consumption};
use fault::Fault;

pub use witness::witness;

/// The first fault that was found. Names are spelled as in the program's listing.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct VerifyError {
    pub message: String,
    pub origin: Origin,
}

impl From<VerifyError> for PassError {
    fn from(VerifyError { message, origin }: VerifyError) -> Self {
        Self::Internal { message, origin }
    }
}

pub fn verify<L: Language>(program: &Program<L>) -> Result<(), VerifyError> {
    if let Some(entry) = program
        .entries
        .iter()
        .find(|entry| entry.function.index() >= program.functions.len())
    {
        return Err(VerifyError {
            message: format!("the entry point `{}` has no function", entry.name),
            origin: Origin::default(),
        });
    }
    program.functions.iter().try_for_each(|function| {
        check(program, function).map_err(|fault| report(program, function, fault))
    })
}

fn check<L: Language>(program: &Program<L>, function: &Function<L>) -> Result<(), Fault> {
    if function
        .body
        .any(&mut |statement| statement.names.is_empty())
    {
        return Err(Fault::new(None, |_| "a statement binds no name".to_owned()));
    }
    scope::check(&program.names, function)?;
    check_accumulators(function)?;
    types::check(program, function)?;
    let aliases = Aliases::of(program, function);
    check_consumption(&aliases)?;
    check_signature(program, function, &aliases)
}

fn report<L: Language>(program: &Program<L>, function: &Function<L>, fault: Fault) -> VerifyError {
    let mut spelling = Spelling::of(program, function);
    let (mut origin, mut place) = (function.origin, String::new());
    function.body.for_each_statement(&mut |statement| {
        if fault
            .statement
            .is_some_and(|name| statement.names.contains(&name))
        {
            (origin, place) = (
                statement.origin,
                format!(", at `{}`", spelling.atom(statement.key())),
            );
        }
    });
    VerifyError {
        message: format!(
            "in `{}`{place}: {}",
            function.name,
            (fault.describe)(&mut spelling)
        ),
        origin,
    }
}

fn check_accumulators<L: Language>(function: &Function<L>) -> Result<(), Fault> {
    let Some(&(at, name, misuse)) = Accumulators::of(&function.body).0.findings.first() else {
        return Ok(());
    };
    Err(Fault::new(Some(Name(at.0)), move |s| {
        let name = s.atom(variable(name));
        match misuse {
            Misuse::Read => format!("the accumulator `{name}` is read"),
            Misuse::WrongRank { expected, found } => {
                format!(
                    "the accumulator `{name}` has rank {expected}, and is updated at rank {found}"
                )
            }
            Misuse::Escapes => format!("the accumulator `{name}` escapes"),
            Misuse::Exchanged => format!("`{name}` is not the accumulator that was opened here"),
        }
    }))
}

fn check_consumption(aliases: &Aliases) -> Result<(), Fault> {
    let Some(finding) = aliases.violations().into_iter().next() else {
        return Ok(());
    };
    let consumer = match finding.fault {
        consumption::Fault::UseAfterConsume { consumed_at, .. } => {
            aliases.statement_at(consumed_at)
        }
        _ => None,
    };
    Err(Fault::new(aliases.statement_at(finding.at), move |s| {
        let consumer = consumer.map_or_else(
            || "the end".to_owned(),
            |name| format!("`{}`", s.atom(name)),
        );
        let mut views = |chain: &[arrc_analyses::Name]| {
            let links: Vec<String> = chain
                .iter()
                .map(|&name| format!("`{}`", s.atom(variable(name))))
                .collect();
            if links.len() > 1 {
                format!("{} (a view of {})", links[0], links[1..].join(", of "))
            } else {
                links.concat()
            }
        };
        let name = views(&finding.chain);
        match &finding.fault {
            consumption::Fault::UseAfterConsume { chain, .. } => {
                format!(
                    "{name} is used after {} was consumed at {consumer}",
                    views(chain)
                )
            }
            consumption::Fault::ConsumesProtected => {
                format!("{name} is consumed, but may only be read")
            }
            consumption::Fault::ConsumesOuter => {
                format!("{name} is consumed by repeated code that does not own it")
            }
            consumption::Fault::ReturnsGlobal => format!("{name} is a global, and is returned"),
        }
    }))
}

/// Only a caller relies on what a signature says of aliases, and no caller consumes a constant.
fn check_signature<L: Language>(
    program: &Program<L>,
    function: &Function<L>,
    aliases: &Aliases,
) -> Result<(), Fault> {
    if function.kind == FunctionKind::Constant
        || program
            .entries
            .iter()
            .any(|entry| std::ptr::eq(program.function(entry.function), function))
    {
        return Ok(());
    }
    for (position, (declared, value)) in function
        .results
        .iter()
        .zip(&function.body.results)
        .enumerate()
    {
        let Some(value) = value.name() else { continue };
        let undeclared = |&(at, &parameter): &(usize, &Name)| {
            !function.consumes.contains(&at)
                && !declared.aliases.contains(&at)
                && aliases.may_alias(value, parameter)
        };
        if let Some((_, &parameter)) = function.body.parameters.iter().enumerate().find(undeclared)
        {
            return Err(Fault::new(None, move |s| {
                format!(
                    "result {position} aliases `{}`, which the signature does not say",
                    s.atom(parameter)
                )
            }));
        }
    }
    Ok(())
}
