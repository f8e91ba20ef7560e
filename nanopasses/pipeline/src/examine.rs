//! Checks a program for an editor: every check runs whatever errors came before, and each notes what it finds.

use crate::driver::{Context, Driver};
use crate::{Options, passes};
use arrc_front::{Source, index::Index};
use arrc_syntax::{Diagnostic, Loader, SourceMap};

pub struct Examination {
    pub diagnostics: Vec<Diagnostic>,
    pub sources: SourceMap,
    pub index: Index,
}

pub fn examine(source: &Source, loader: &dyn Loader) -> Examination {
    let options = Options::default();
    let mut context = Context::new(&options, loader);
    context.index = Some(Default::default());
    passes::check(Driver::new(&context, &mut ()).start(Some(source.clone()))).finish();
    let index = context.index.expect("it was put there above").into_inner();
    Examination {
        diagnostics: context.diagnostics.into_inner(),
        sources: context.sources.into_inner(),
        index,
    }
}
