//! Moves the read that ends both arms of a branch to after it. That is how the versions of a reduction give their
//! total, and only from outside the branch can `keep-on-device` move the read into a kernel.
//!
//! ```text
//! if small then a[0] else b[0]    =>    let cell = if small then a[0 :+ 1] else b[0 :+ 1]
//!                                       cell[0]
//! ```

use crate::rewrite::*;
use arrc_ir::{query::Aliases, *};

pub struct SinkReads;

impl Pass for SinkReads {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "sink-reads";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for position in 0..program.functions.len() {
            let function = &program.functions[position];
            if !has_launches(&function.body) {
                continue;
            }
            let aliases = Aliases::of(&program, function);
            let builder = &mut Builder::new(&mut program.names, Origin::default());
            rewrite_block(
                builder,
                &mut program.functions[position].body,
                &mut |builder, statement| sink(builder, &aliases, statement),
            );
        }
        Ok(program)
    }
}

fn sink(
    builder: &mut Builder<Kernels>,
    aliases: &Aliases,
    mut statement: Statement<Kernels>,
) -> Rewritten<Kernels> {
    let mut reads = Vec::new();
    if let Expression::If {
        then, otherwise, ..
    } = &mut statement.expression
        && (has_launches(then) || has_launches(otherwise))
    {
        for (position, name) in statement.names.iter_mut().enumerate() {
            // An integer may be a size, which the host needs in any case.
            let ty = builder.names.ty(*name).clone();
            if ty.is_scalar()
                && ty.element().is_float()
                && let [Some(one), Some(other)] =
                    [&*then, &*otherwise].map(|arm| as_cell(aliases, arm, position))
            {
                let ty = ty.within(&[1.into()]);
                for (arm, mut cell) in [(&mut *then, one), (&mut *otherwise, other)] {
                    cell.names = vec![builder.names.fresh("cell", ty.clone())];
                    arm.results[position] = cell.key().into();
                    arm.statements.push(cell);
                }
                let cell = builder.names.fresh("cell", ty);
                reads.push((std::mem::replace(name, cell), cell));
            }
        }
    }
    if reads.is_empty() {
        return Kept(statement.into());
    }
    builder.push(statement);
    for (name, array) in reads {
        builder.bind_to(
            vec![name],
            Expression::Index {
                array,
                slice: vec![Dimension::At(0.into())],
            },
        );
    }
    Replaced(Vec::new())
}

/// If a result is read from an array that nothing overwrites, that read as a slice of one element.
fn as_cell(aliases: &Aliases, arm: &Block<Kernels>, position: usize) -> Option<Statement<Kernels>> {
    let result = arm.results[position].name()?;
    let mut read = arm
        .statements
        .iter()
        .rfind(|statement| statement.key() == result)?
        .clone();
    let Expression::Index { array, slice } = &mut read.expression else {
        return None;
    };
    let last = slice.last_mut()?;
    let Dimension::At(start) = *last else {
        return None;
    };
    *last = Dimension::Range {
        start,
        count: 1.into(),
        step: 1.into(),
    };
    (!aliases.is_ever_consumed(*array)).then_some(read)
}
