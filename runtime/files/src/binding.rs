//! Which of a file's named arrays or columns goes to which parameter.
//!
//! They go by name where every parameter finds its own, and otherwise in order. If the names say something
//! else than the order does, nothing is bound.

use arrc_values::ScalarType;

/// The errors of a format are clauses, which get the file's name later.
pub type Parsed<T> = Result<T, String>;

/// A parameter that is a scalar or an array of scalars.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub name: &'a str,
    pub element: ScalarType,
    pub rank: usize,
}

/// What a file is read for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The next parameters, at least one. The file gives values to some of the first.
    pub wanted: &'a [Wanted<'a>],
    /// Whether no argument follows the file.
    pub is_last: bool,
    /// Whether numbers may be rounded to fit their types.
    pub lossy: bool,
}

/// A name without its case, its punctuation and a unit in brackets: `Flow rate (l/s)` is `flow_rate`.
fn plain(name: &str) -> String {
    let name = name.split(['(', '[']).next().unwrap_or(name);
    name.chars()
        .filter(|each| each.is_alphanumeric() || *each == '\'')
        .flat_map(char::to_lowercase)
        .collect()
}

/// Whether a person would take the two for one thing, or for one thing and its plural.
pub fn resembles(name: &str, parameter: &str) -> bool {
    let (name, parameter) = (plain(name), plain(parameter));
    let is_plural = |many: &str, one: &str| {
        many.strip_prefix(one)
            .is_some_and(|rest| rest.chars().all(|end| end == 's'))
    };
    !name.is_empty()
        && !parameter.is_empty()
        && (is_plural(&name, &parameter) || is_plural(&parameter, &name))
}

impl Request<'_> {
    /// The position of the one name that is the parameter's.
    fn position_of(&self, parameter: &str, names: &[String]) -> Parsed<Option<usize>> {
        let find = |test: &dyn Fn(&str) -> bool| {
            (0..names.len())
                .filter(|&at| test(&names[at]))
                .collect::<Vec<_>>()
        };
        let mut found = find(&|name| name == parameter);
        let has_twin = self
            .wanted
            .iter()
            .any(|other| other.name != parameter && plain(other.name) == plain(parameter));
        if found.is_empty() && !has_twin && !plain(parameter).is_empty() {
            found = find(&|name| plain(name) == plain(parameter));
        }
        match found[..] {
            [one, other, ..] => Err(format!(
                "both `{}` and `{}` could be meant for the parameter `{parameter}`. Rename one",
                names[one], names[other]
            )),
            _ => Ok(found.first().copied()),
        }
    }

    /// For each of the first parameters, the position of its name. `None` if the names do not decide, and the
    /// values at `in_order` are to be taken in that order.
    pub fn bind(&self, names: &[String], in_order: &[usize]) -> Parsed<Option<Vec<usize>>> {
        let mut found = Vec::new();
        while let Some(parameter) = self.wanted.get(found.len())
            && let Some(position) = self.position_of(parameter.name, names)?
        {
            found.push(position);
        }
        let mut others = in_order.iter().filter(|position| !found.contains(position));
        let is_decided = found.len() == self.wanted.len()
            || others.clone().next().is_none()
            || found.iter().any(|position| !in_order.contains(position));
        if !found.is_empty() && is_decided {
            return Ok(Some(found));
        }
        let misplaced = in_order.iter().enumerate().find_map(|(turn, &position)| {
            let (name, own) = (
                &names[position],
                self.wanted.get(turn).map_or("", |own| own.name),
            );
            let is_meant = |other: &&Wanted| {
                other.name == name || resembles(name, other.name) && !resembles(name, own)
            };
            Some((
                name,
                self.wanted
                    .iter()
                    .find(is_meant)
                    .filter(|_| name != own)?
                    .name,
            ))
        });
        let is_stray = |&position: &usize| {
            self.wanted
                .iter()
                .any(|each| resembles(&names[position], each.name))
        };
        match misplaced {
            None if found.is_empty() || in_order.len() <= self.wanted.len() || self.is_last => {
                Ok(None)
            }
            _ if !found.is_empty() && !self.is_last && !others.any(is_stray) => Ok(Some(found)),
            None => Ok(None),
            Some((name, meant)) => Err(format!(
                "nothing in it is named `{}`, and taking `{}` in order would not give `{name}` to the parameter `{meant}`. \
                 Use the parameters' names",
                self.wanted[found.len()].name,
                in_order
                    .iter()
                    .map(|&position| names[position].as_str())
                    .collect::<Vec<_>>()
                    .join("`, `"),
            )),
        }
    }
}
