//! What the parts of the verifier report.

use crate::text::Spelling;
use crate::types::Name;

/// A fault, whose words wait until it is known that there is one: spelling names means printing the function.
pub(super) struct Fault {
    /// A name that the faulty statement binds; none for the function's own signature and results.
    pub statement: Option<Name>,
    pub describe: Box<dyn FnOnce(&mut Spelling) -> String>,
}

impl Fault {
    pub fn new(
        statement: Option<Name>,
        describe: impl FnOnce(&mut Spelling) -> String + 'static,
    ) -> Self {
        Self {
            statement,
            describe: Box::new(describe),
        }
    }
}
