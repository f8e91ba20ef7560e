//! A blocking call on arguments that the caller keeps. Where they are on the host and ready, it goes straight to the
//! machine code and allocates nothing, which is what a call on a few numbers needs.

use super::Program;
use crate::code::Serve;
use crate::placer::Placing;
use crate::services::is_alone;
use crate::support::Fallible;
use crate::value::Value;
use arrc_machine::{Lent, State};
use arrc_values::{Failure, FailureKind};
use pollster::block_on;

impl<'a> From<&'a Value> for Lent<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        (&value.0).into()
    }
}

impl Program {
    /// Calls the entry point at this position among the [entries](Self::entries), and gives its results' leaves.
    ///
    /// Unlike [`Self::call`], it may overwrite an array that the entry point consumes, if no other value shares it.
    #[inline]
    pub fn call_lending(
        &mut self,
        entry: usize,
        arguments: &[Lent],
    ) -> Result<impl Iterator<Item = Value>, Failure> {
        self.reused.1.clear();
        match self.is_ready(entry, arguments) {
            true => self.call_directly(entry, arguments)?,
            false => self.call_generally(entry, arguments)?,
        }
        Ok(self.reused.1.drain(..).map(Value))
    }

    #[inline]
    fn is_ready(&self, entry: usize, arguments: &[Lent]) -> bool {
        let plan = self.plan();
        let Some(consumes) = plan.entries.get(entry).map(|own| &own.consumes) else {
            return false;
        };
        let is_ready = |(argument, number): (&Lent, u32)| {
            let Lent::Array(view) = argument else {
                return true;
            };
            view.buffer.state() == State::Host
                && view.is_row_major()
                && (!consumes.contains(&number) || is_alone(view))
        };
        plan.hardware.is_none()
            && self.code.native().is_some()
            && arguments.iter().zip(0..).all(is_ready)
            && (consumes.is_empty() || !self.may_offload(entry))
    }

    #[inline]
    fn call_directly(&mut self, entry: usize, arguments: &[Lent]) -> Fallible {
        let Some((executable, workers)) = self.code.native() else {
            return self.call_generally(entry, arguments);
        };
        let (services, cancellation) = (&mut self.services, &self.cancellation);
        let (mut placer, mut has_asked) = (self.placer.as_mut(), false);
        if let Some(placer) = &mut placer {
            (placer.has_offloaded, placer.is_barred) = (false, false);
        }
        services.traces = [0; 2];
        let mut server = |request| {
            has_asked = true;
            match &mut placer {
                Some(placer) => block_on(
                    Placing {
                        placer,
                        services,
                        cancellation,
                    }
                    .serve(request),
                ),
                None => block_on(services.serve(request)),
            }
        };
        let outcome = executable.call_in(
            (&mut self.reused.0, &mut self.reused.1),
            entry,
            arguments,
            (workers, cancellation),
            &mut server,
        );
        match outcome {
            Ok(()) if !has_asked => Ok(()),
            outcome => self.conclude_directly(entry, arguments, outcome),
        }
    }

    #[cold]
    fn conclude_directly(
        &mut self,
        entry: usize,
        arguments: &[Lent],
        outcome: Fallible,
    ) -> Fallible {
        let outcome = outcome.map(|()| std::mem::take(&mut self.reused.1));
        let spare = || arguments.iter().map(|&lent| lent.into()).collect();
        self.reused.1 = block_on(async {
            let outcome = self.settle(outcome).await;
            self.recover(entry, spare, outcome).await
        })?;
        Ok(())
    }

    #[cold]
    fn call_generally(&mut self, entry: usize, arguments: &[Lent]) -> Fallible {
        if entry >= self.plan().entries.len() {
            let message = format!("There is no entry point at position {entry}.");
            return Err(Failure::new(FailureKind::Usage, message));
        }
        let arguments = arguments.iter().map(|&lent| lent.into()).collect();
        self.reused.1 = block_on(self.invoke(entry, arguments))?;
        Ok(())
    }
}
