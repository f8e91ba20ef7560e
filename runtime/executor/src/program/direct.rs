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
    /// Unlike [`Self::call`], it may overwrite an array that the entry point consumes, if no other value shares it. No
    /// result lies in [borrowed](Value::borrowed) memory.
    #[inline]
    pub fn call_lending(
        &mut self,
        entry: usize,
        arguments: &[Lent],
    ) -> Result<&mut Vec<Value>, Failure> {
        self.reused.1.clear();
        match self.is_ready(entry, arguments) {
            true => self.call_directly(entry, arguments)?,
            false => self.call_generally(entry, arguments)?,
        }
        for result in &mut self.reused.1 {
            if let arrc_machine::Value::Array(view) = &mut result.0
                && view.buffer.is_borrowed()
            {
                *view = crate::sharing::owned(view.clone())?;
            }
        }
        Ok(&mut self.reused.1)
    }

    /// Whether the entry point at this position is machine code that will never use a device.
    pub fn runs_alone(&self, entry: usize) -> bool {
        self.plan().hardware.is_none() && self.code.native().is_some() && !self.may_offload(entry)
    }

    /// Replaces the bits of an entry point's arguments by those of its results.
    ///
    /// # Safety
    /// It [runs alone](Self::runs_alone), and takes and gives only scalars. The words start with values of its
    /// parameters' types, extended with zeros, and have room for its results.
    #[allow(unsafe_code)]
    #[inline(always)]
    pub unsafe fn call_on_words(&mut self, entry: usize, words: &mut [u64]) -> Result<(), Failure> {
        let Some((executable, workers)) = self.code.native() else {
            return Err(crate::support::malformed(
                "an entry point has no machine code",
            ));
        };
        let (services, workspace) = (&mut self.services, &mut self.reused.0);
        services.traces = [0; 2];
        workspace.least_offer = f64::INFINITY;
        let (control, mut server) = ((workers as _, &self.cancellation), |request| {
            block_on(services.serve(request))
        });
        // SAFETY: the caller's promises.
        match unsafe { executable.call_on_words(workspace, entry, words, control, &mut server) } {
            Ok(()) => Ok(()),
            Err(failure) => self.clear_up(failure),
        }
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
            self.reused.0.least_offer = placer.least_offer();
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
            (&mut self.reused.0, |leaf| self.reused.1.push(Value(leaf))),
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
        let outcome = outcome.map(|()| self.reused.1.drain(..).map(|own| own.0).collect());
        let spare = || arguments.iter().map(|&lent| lent.into()).collect();
        let results = block_on(async {
            let outcome = self.settle(outcome).await;
            self.recover(entry, spare, outcome).await
        })?;
        self.reused.1 = results.into_iter().map(Value).collect();
        Ok(())
    }

    #[cold]
    fn clear_up(&mut self, failure: Failure) -> Fallible {
        block_on(self.settle(Err(failure)))
    }

    #[cold]
    fn call_generally(&mut self, entry: usize, arguments: &[Lent]) -> Fallible {
        if entry >= self.plan().entries.len() {
            let message = format!("There is no entry point at position {entry}.");
            return Err(Failure::new(FailureKind::Usage, message));
        }
        let arguments = arguments.iter().map(|&lent| lent.into()).collect();
        let results = block_on(self.invoke(entry, arguments))?;
        self.reused.1 = results.into_iter().map(Value).collect();
        Ok(())
    }
}
