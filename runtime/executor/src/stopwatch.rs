//! Times the stretches of host code that a plan marks, and keeps the order of those and of the launches.

use crate::profile::{Event, Profile, StretchProfile, Subject};
use arrc_plan::Plan;
use arrc_plan::loops::{Activity, Site};
use std::collections::HashMap;

/// Later ones only count towards the totals.
const MOST_EVENTS: usize = 500_000;

#[derive(Default)]
pub struct Stopwatch {
    pub clock: Option<fn() -> f64>,
    stretches: Vec<Stretch>,
    positions: HashMap<Place, usize>,
    /// The innermost is last.
    open: Vec<Open>,
    events: Vec<Event>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    site: Site,
    activity: Activity,
    /// The position of the call that led to its function.
    caller: Option<usize>,
}

struct Stretch {
    place: Place,
    runs: u64,
    seconds: f64,
}

struct Open {
    position: usize,
    start: f64,
    /// The seconds that belong to what has run inside it.
    inner: f64,
}

impl Stopwatch {
    fn calls(&self, innermost: Option<usize>) -> impl Iterator<Item = Place> {
        let place = |position: Option<usize>| Some(self.stretches[position?].place);
        std::iter::successors(place(innermost), move |own| place(own.caller))
    }

    pub fn enter(&mut self, site: Site, activity: Activity) {
        let Some(now) = self.clock else { return };
        let caller = self
            .open
            .last()
            .and_then(|open| match self.stretches[open.position].place {
                Place {
                    activity: Activity::Call,
                    ..
                } => Some(open.position),
                other => other.caller,
            });
        // All levels of a recursion count as its first.
        let earlier = self
            .calls(caller)
            .find(|call| (call.site, call.activity) == (site, activity));
        let place = earlier.unwrap_or(Place {
            site,
            activity,
            caller,
        });
        let position = *self.positions.entry(place).or_insert_with(|| {
            self.stretches.push(Stretch {
                place,
                runs: 0,
                seconds: 0.0,
            });
            self.stretches.len() - 1
        });
        self.open.push(Open {
            position,
            start: now(),
            inner: 0.0,
        });
    }

    pub fn leave(&mut self) {
        if let Some(Open {
            position,
            start,
            inner,
        }) = self.open.pop()
        {
            let seconds = self.clock.map_or(0.0, |now| now() - start);
            let own = &mut self.stretches[position];
            (own.runs, own.seconds) = (own.runs + 1, own.seconds + (seconds - inner).max(0.0));
            self.note(Subject::Stretch(position), start, seconds);
        }
    }

    /// Ends the stretches that a failure has cut short.
    pub fn leave_all(&mut self) {
        while !self.open.is_empty() {
            self.leave();
        }
    }

    pub fn note(&mut self, subject: Subject, start: f64, seconds: f64) {
        if let Some(around) = self.open.last_mut() {
            around.inner += seconds;
        }
        if self.events.len() < MOST_EVENTS {
            self.events.push(Event {
                subject,
                start,
                seconds,
            });
        }
    }

    /// Moves what it has into a profile.
    pub fn report(&mut self, plan: &Plan, profile: &mut Profile) {
        let describe = |(position, stretch): (usize, &Stretch)| StretchProfile {
            locations: (self.calls(Some(position)))
                .flat_map(|place| plan.locations(place.site))
                .collect(),
            activity: stretch.place.activity.name(),
            runs: stretch.runs,
            seconds: stretch.seconds,
        };
        profile.stretches = self.stretches.iter().enumerate().map(describe).collect();
        profile.events = std::mem::take(&mut self.events);
        *self = Self {
            clock: self.clock,
            ..Self::default()
        };
    }
}
