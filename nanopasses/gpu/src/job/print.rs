//! Prints jobs. The host's variables go by their hints.

use super::formulas::{Decision, Formula, Quantity};
use super::tree::{Call, Grid, Job, Jobs, Needs, Room, Scratch, Storage};
use arrc_ir::{Atom, Names};
use std::fmt;

struct Printer<'a> {
    names: &'a Names,
    call: &'a Call,
}

fn decision(decision: Decision) -> String {
    match decision {
        Decision::Threads => "threads".into(),
        Decision::SliceLength(arena) => format!("slice_length{arena}"),
        Decision::StackStart(arena) => format!("stack_start{arena}"),
        Decision::PlaceStart(place) => format!("place_start{place}"),
        Decision::IsWithheld(place) => format!("is_withheld{place}"),
    }
}

fn scratch(scratch: Scratch) -> String {
    match scratch {
        Scratch::Arena(arena) => format!("arena{arena}"),
        Scratch::JournalCounts => "journal_counts".into(),
        Scratch::JournalWords => "journal".into(),
        Scratch::Wanted => "wanted".into(),
        Scratch::Claims(scatter) => format!("claims{scatter}"),
        Scratch::LogHeads(log) => format!("log{log}_heads"),
        Scratch::LogLinks(log) => format!("log{log}_links"),
        Scratch::LogField(log, field) => format!("log{log}_field{field}"),
    }
}

impl Printer<'_> {
    fn quantity(&self, quantity: Quantity) -> String {
        match quantity {
            Quantity::Atom(Atom::Name(name)) => self.names.hint(name).to_string(),
            Quantity::Atom(Atom::Constant(constant)) => constant.unsuffixed(),
            Quantity::Computed(number) => format!("q{number}"),
            Quantity::Decided(decided) => decision(decided),
            Quantity::Capacity(demand) => format!("capacity{demand}"),
        }
    }

    fn list(&self, quantities: &[Quantity]) -> String {
        quantities
            .iter()
            .map(|&quantity| self.quantity(quantity))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn call(&self) -> Vec<String> {
        let storage = |storage: &Storage| match *storage {
            Storage::Array(name) => self.names.hint(name).to_string(),
            Storage::Scratch(array) => scratch(array),
        };
        let arrays: Vec<String> = self.call.arrays.iter().map(storage).collect();
        let formulas =
            self.call
                .formulas
                .0
                .iter()
                .enumerate()
                .map(|(number, formula)| match formula {
                    Formula::Apply(operator, operands) => {
                        format!("q{number} = {operator}({})", self.list(operands))
                    }
                    Formula::Volume(sizes) => format!("q{number} = volume({})", self.list(sizes)),
                });
        let passed = [
            format!("scalars {}", self.list(&self.call.scalars)),
            format!("arrays {}", arrays.join(", ")),
        ];
        passed.into_iter().chain(formulas).collect()
    }

    fn needs(
        &self,
        Needs {
            points,
            grid,
            scratch,
        }: &Needs,
    ) -> Vec<String> {
        let mut lines = vec![match *grid {
            Grid::Threads => format!("needs threads for {} points", self.quantity(*points)),
            Grid::FewThreads => {
                format!("needs a few threads for {} points", self.quantity(*points))
            }
            Grid::Groups(groups) => format!("needs {} workgroups", self.quantity(groups)),
        }];
        for place in &scratch.places {
            lines.push(format!(
                "needs a place of {} in arena{}",
                self.quantity(place.length),
                place.arena
            ));
        }
        for arena in (0..2).filter(|&arena| scratch.stacks[arena].is_some()) {
            lines.push(format!("needs a stack in arena{arena}"));
        }
        lines.extend(
            scratch
                .logs
                .iter()
                .map(|log| format!("needs a log for {} bins", self.quantity(log.bins))),
        );
        lines.extend(
            scratch
                .claims
                .iter()
                .map(|&places| format!("needs claims on {} places", self.quantity(places))),
        );
        lines
    }

    fn room(&self, room: &Room) -> Vec<String> {
        let mut lines = vec![format!(
            "gets {} workgroups",
            self.quantity(room.workgroups)
        )];
        lines.extend(
            room.decisions
                .iter()
                .map(|(&what, &is)| format!("{} = {}", decision(what), self.quantity(is))),
        );
        for each in &room.allocations {
            let zeroed = if each.is_zeroed { ", zeroed" } else { "" };
            lines.push(format!(
                "gets {}: [{}]{}{zeroed}",
                scratch(each.scratch),
                self.list(&each.shape),
                each.element
            ));
        }
        if !room.guesses.is_empty() {
            let (guesses, doubt) = (self.list(&room.guesses), self.quantity(room.is_in_doubt));
            lines.push(format!(
                "capacities start at {guesses}, and may be raised if {doubt}"
            ));
        }
        lines
    }
}

fn jobs<M>(
    jobs: &Jobs<M>,
    memory: impl Fn(&Printer, &M) -> Vec<String>,
    f: &mut fmt::Formatter,
) -> fmt::Result {
    for Job {
        kernel,
        call,
        memory: own,
        ..
    } in jobs.all()
    {
        let printer = Printer {
            names: &jobs.program.names,
            call,
        };
        writeln!(f, "{kernel}job {}", kernel.name)?;
        printer
            .call()
            .into_iter()
            .chain(memory(&printer, own))
            .try_for_each(|line| writeln!(f, "  {line}"))?;
        writeln!(f)?;
    }
    Ok(())
}

impl fmt::Display for Jobs<Needs> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        jobs(self, |printer, needs| printer.needs(needs), f)
    }
}

impl fmt::Display for Jobs<Room> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        jobs(self, |printer, room| printer.room(room), f)
    }
}
