//! A workgroup for each point. Every thread evaluates the body's scalars for itself, and the workgroup
//! shares out each of its maps. The arrays between the maps are in the workgroup's slice of the arena.

use super::{
    thread::Thread,
    view::{View, unflatten},
};
use crate::imperative::{Source, Step, Value};
use crate::job::{Decision, Grid, Job, Needs};
use arrc_ir::*;

impl Thread<'_> {
    pub fn by_workgroups(
        mut self,
        names: &[Name],
        launch: &Map<Tiled>,
    ) -> Result<Job<Needs>, PassError> {
        let maps = launch
            .body
            .statements
            .iter()
            .filter_map(|statement| statement.expression.as_map());
        let monoids: Vec<_> = maps
            .flat_map(|map| map.outputs.iter().filter_map(Output::monoid))
            .collect();
        // Half as many, which leaves room for handing each total to every thread.
        self.code.kernel.threads = self.cooperating_threads(&monoids) / 2;
        self.code.kernel.summary =
            format!("a workgroup of {} for each row", self.code.kernel.threads);
        self.arenas.by_workgroups = true;
        let (arrays, points) = (self.outputs(names), self.width_of(&launch.space));
        let sizes: Vec<Value> = launch
            .space
            .iter()
            .map(|size| self.import_size(*size))
            .collect();
        let groups = Decision::Threads.into();
        let [end, stride] = [points, groups].map(|count| self.pass_count(count));
        let start = self.code.define(ScalarType::U32, Source::Group);
        self.for_range(start, end, stride, |thread, point| {
            let indices = unflatten(&mut thread.code, point, &sizes);
            thread.bind_indices(launch.indices(), &indices);
            let rows: Vec<View> = thread
                .rows(&arrays, &indices)
                .into_iter()
                .flatten()
                .collect();
            launch
                .body
                .results
                .iter()
                .zip(&rows)
                .for_each(|(result, row)| thread.suggest(&launch.body, *result, row));
            for statement in &launch.body.statements {
                match &statement.expression {
                    Expression::Map(map) => thread.share_out(&statement.names, map),
                    _ => thread.statement(statement),
                }
            }
            let results = thread.views(&launch.body.results);
            rows.iter()
                .zip(results)
                .for_each(|(row, result)| thread.copy_together(row, &result));
            thread.synchronise();
        });
        self.finish(points, Grid::Groups(groups))
    }

    fn share_out(&mut self, names: &[Name], map: &Map<Tiled>) {
        let place = |name: &Name| match self.names.ty(*name) {
            ty if ty.is_array() => self.allocate_for(*name),
            ty => self
                .workgroup_array(ty.element(), 1)
                .at(&mut self.code, &[0.into()]),
        };
        let places: Vec<View> = names.iter().map(place).collect();
        let width = self.width_of(&[map.width()]);
        let width = self.pass_size(width);
        self.segment(
            map,
            &places.iter().cloned().map(Some).collect::<Vec<_>>(),
            width,
        );
        self.synchronise();
        let values: Vec<View> = places
            .into_iter()
            .map(|place| place.settled(&mut self.code))
            .collect();
        self.bind(names, values);
    }

    fn synchronise(&mut self) {
        self.code.push(Step::Fence);
        self.code.push(Step::Barrier);
    }

    fn copy_together(&mut self, destination: &View, source: &View) {
        if destination == source {
            return;
        }
        let (sizes, lane) = (destination.sizes(), self.lane());
        let count = sizes.iter().fold(1.into(), |count: Value, size| {
            self.code.binary(Operator::Multiply, count, *size)
        });
        let [start, end] = [lane, count].map(|value| self.code.convert(ScalarType::U32, value));
        self.for_range(
            start,
            end,
            self.code.kernel.threads.into(),
            |thread, position| {
                let indices = unflatten(&mut thread.code, position, &sizes);
                let [to, from] =
                    [destination, source].map(|view| view.at(&mut thread.code, &indices));
                thread.copy(&to, &from);
            },
        );
    }
}
