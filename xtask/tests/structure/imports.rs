//! Finds the file that defines each name which another file of the crate uses.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use syn::visit::{self, Visit};

type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    defines: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    globs: Vec<Segments>,
    /// The paths in its code. A re-export is not a use.
    uses: BTreeSet<Segments>,
}

impl Module {
    fn import(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| {
            [
                prefix,
                &[name.to_string()][..usize::from(name != "self" || prefix.is_empty())],
            ]
            .concat()
        };
        match tree {
            syn::UseTree::Path(path) => self.import(&with(&path.ident), &path.tree),
            syn::UseTree::Name(own) => self.imports.extend(
                with(&own.ident)
                    .last()
                    .map(|name| (name.clone(), with(&own.ident))),
            ),
            syn::UseTree::Rename(own) => self
                .imports
                .extend([(own.rename.to_string(), with(&own.ident))]),
            syn::UseTree::Glob(_) => self.globs.push(prefix.to_vec()),
            syn::UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|item| self.import(prefix, item)),
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let before: BTreeSet<String> = self.imports.keys().cloned().collect();
        self.import(&[], &item.tree);
        if matches!(item.vis, syn::Visibility::Inherited) {
            self.uses.extend(
                self.imports
                    .keys()
                    .filter(|name| !before.contains(*name))
                    .map(|name| vec![name.clone()]),
            );
        }
    }

    /// A module within the file holds its tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_vis_restricted(&mut self, _: &syn::VisRestricted) {}

    /// One word in lower case is a variable, or was imported by name.
    fn visit_path(&mut self, path: &syn::Path) {
        let segments: Segments = path
            .segments
            .iter()
            .map(|segment| segment.ident.to_string())
            .collect();
        self.uses.extend(
            (segments.len() > 1 || segments[0].starts_with(char::is_uppercase)).then_some(segments),
        );
        visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    fn load(&mut self, place: Segments, file: PathBuf, folder: &Path) {
        let syntax = syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap();
        let mut module = Module {
            file,
            ..Module::default()
        };
        module.visit_file(&syntax);
        for item in &syntax.items {
            use syn::Item::*;
            module.defines.insert(match item {
                Mod(child) if child.content.is_none() => {
                    let (name, inner) = (
                        child.ident.to_string(),
                        folder.join(child.ident.to_string()),
                    );
                    let file = [inner.with_extension("rs"), inner.join("mod.rs")]
                        .into_iter()
                        .find(|file| file.exists());
                    file.into_iter().for_each(|file| {
                        self.load(
                            [&place[..], std::slice::from_ref(&name)].concat(),
                            file,
                            &inner,
                        )
                    });
                    continue;
                }
                Const(own) => own.ident.to_string(),
                Enum(own) => own.ident.to_string(),
                Fn(own) => own.sig.ident.to_string(),
                Static(own) => own.ident.to_string(),
                Struct(own) => own.ident.to_string(),
                Trait(own) => own.ident.to_string(),
                Type(own) => own.ident.to_string(),
                _ => continue,
            });
        }
        self.0.insert(place, module);
    }

    /// The module that a path ends in, and whether it names an item there rather than the module.
    fn resolve(
        &self,
        from: &[String],
        path: &[String],
        patience: usize,
    ) -> Option<(Segments, bool)> {
        let (module, patience) = (self.0.get(from)?, patience.checked_sub(1)?);
        let Some((first, rest)) = path.split_first() else {
            return Some((from.to_vec(), false));
        };
        let child = [from, std::slice::from_ref(first)].concat();
        match first.as_str() {
            "crate" => self.resolve(&[], rest, patience),
            "super" => self.resolve(from.split_last()?.1, rest, patience),
            "self" => self.resolve(from, rest, patience),
            _ if self.0.contains_key(&child)
                && !(rest.is_empty() && module.imports.contains_key(first)) =>
            {
                self.resolve(&child, rest, patience)
            }
            _ if module.defines.contains(first) => Some((from.to_vec(), true)),
            _ if module.imports.contains_key(first) => {
                self.resolve(from, &[&module.imports[first], rest].concat(), patience)
            }
            _ => module
                .globs
                .iter()
                .filter(|glob| glob[0] != *first)
                .find_map(|glob| {
                    let (inner, _) = self
                        .resolve(from, glob, patience / 2)
                        .filter(|(_, is_item)| !is_item)?;
                    self.resolve(&inner, path, patience / 2)
                }),
        }
    }
}

/// Each file, another that it uses, and one name that it takes from there.
pub fn between_files(root: &Path) -> Vec<(PathBuf, PathBuf, String)> {
    let (mut whole, mut edges) = (Crate(BTreeMap::new()), BTreeMap::new());
    whole.load(Vec::new(), root.to_owned(), root.parent().unwrap());
    for (place, module) in &whole.0 {
        for path in &module.uses {
            if let Some((other, true)) = whole
                .resolve(place, path, 32)
                .filter(|(other, _)| other != place)
            {
                edges.insert(
                    (module.file.clone(), whole.0[&other].file.clone()),
                    path.join("::"),
                );
            }
        }
    }
    edges
        .into_iter()
        .map(|((from, to), name)| (from, to, name))
        .collect()
}
