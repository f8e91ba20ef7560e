//! What the page's workers call. `page/protocol.ts` gives the types of the JSON that passes.

mod arguments;
mod edit;
mod inspect;
mod mistakes;
mod project;
mod run;
mod sample;
mod witness;
mod worker;
