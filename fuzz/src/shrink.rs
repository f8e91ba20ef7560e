//! Makes a program smaller while it keeps its fault.

use crate::compare::Fault;
use crate::program::{Generated, Tree};

/// The parts of a tree that have the type `ty`, outermost first.
fn parts_of_type<'a>(tree: &'a Tree, ty: &str, found: &mut Vec<&'a Tree>) {
    let Tree::Node(_, parts) = tree else { return };
    found.extend(
        parts
            .iter()
            .filter(|part| matches!(part, Tree::Node(own, _) if own == ty)),
    );
    parts.iter().for_each(|part| parts_of_type(part, ty, found));
}

/// Each tree in which one node is replaced by something shorter of its type. Some will not be valid.
fn reductions(tree: &Tree) -> Vec<Tree> {
    let Tree::Node(ty, parts) = tree else {
        return vec![];
    };
    let mut inner = vec![];
    parts_of_type(tree, ty, &mut inner);
    let mut all: Vec<Tree> = Tree::simplest(ty)
        .into_iter()
        .chain(inner.into_iter().cloned())
        .collect();
    all.retain(|other| other.to_string().len() < tree.to_string().len());
    all.dedup();
    for (position, part) in parts.iter().enumerate() {
        all.extend(reductions(part).into_iter().map(|part| {
            Tree::Node(
                ty.clone(),
                [&parts[..position], &[part], &parts[position + 1..]].concat(),
            )
        }));
    }
    all
}

/// A smaller program with the same kind of fault, found within a number of `attempts`.
pub fn shrink(
    mut generated: Generated,
    mut fault: Fault,
    mut attempts: usize,
    test: impl Fn(&Generated) -> Result<(), Fault>,
) -> (Generated, Fault) {
    let before = generated.to_string();
    for body in (0..generated.bodies.len()).rev() {
        // Reductions that failed before a success will most likely fail after it, so they wait for the next round.
        let mut next = 0;
        while let Some(reduced) = reductions(&generated.bodies[body])
            .into_iter()
            .nth(next)
            .filter(|_| attempts > 0)
        {
            let mut smaller = generated.clone();
            smaller.bodies[body] = reduced;
            if smaller.to_string() == generated.to_string() {
                break;
            }
            attempts -= 1;
            match test(&smaller) {
                Err(again) if again.kind == fault.kind => (generated, fault) = (smaller, again),
                _ => next += 1,
            }
        }
    }
    if generated.to_string() == before {
        (generated, fault)
    } else {
        shrink(generated, fault, attempts, test)
    }
}

#[test]
fn a_fault_shrinks_to_the_form_that_causes_it() {
    let test = |generated: &Generated| match generated.bodies[2].to_string().contains("scatter") {
        true => Err(Fault {
            kind: "made up".into(),
            details: String::new(),
        }),
        false => Ok(()),
    };
    let large = (0..)
        .map(crate::generate::program)
        .find(|generated| generated.bodies[2].to_string().len() > 600 && test(generated).is_err())
        .unwrap();
    let (fault, length) = (test(&large).unwrap_err(), large.bodies[2].to_string().len());
    let small = &shrink(large, fault, 10_000, test).0.bodies[2];
    let text = small.to_string();
    assert!(
        text.matches("scatter").count() == 1 && text.len() < length,
        "{text}"
    );
    let mut smaller = reductions(small)
        .into_iter()
        .map(|reduced| reduced.to_string());
    assert_eq!(
        smaller.find(|other| other.contains("scatter") && *other != text),
        None
    );
}
