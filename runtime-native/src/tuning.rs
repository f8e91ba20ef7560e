//! The tuning parameters that the C API and the server list.

use arrc_plan::Costs;
use arrc_values::Signature;
use std::collections::BTreeSet;

/// The name and class of each parameter that bears on these entry points. The costs matter if they are `placed`.
pub fn parameters<'a>(
    signatures: impl IntoIterator<Item = &'a Signature>,
    placed: bool,
) -> Vec<(&'a str, &'static str)> {
    let names = signatures
        .into_iter()
        .flat_map(|own| &own.declaration.tuning);
    let names: BTreeSet<&str> = names.map(String::as_str).collect();
    let costs = Costs::SETTINGS.into_iter().filter(|_| placed);
    let own = names.into_iter().map(|name| (name, "user"));
    own.chain(costs.map(|name| (name, "cost"))).collect()
}
