//! Turns a shop's files into totals and a catalog, and back. `docs/importing.md` is the manual.
//!
//! A [`Source`] gives rows of text. A `Plan` says what each column means and how it is written.
//! [`preview`] shows the plan at work on the first rows, and [`read`] runs it over the whole file,
//! in parallel, into [`Contents`]. Up to there nothing has touched the store.
//! [`Contents::stage`] writes them, and [`Staged::commit`] makes them count.

mod advice;
mod error;
mod export;
mod names;
mod plan;
mod preview;
mod progress;
mod read;
mod shop;
mod source;
mod store;
mod trial;
mod values;

pub use import_model::*;

pub use self::{
    advice::{advice, link_variants},
    error::ImportError,
    export::{Format, export_catalog, export_totals},
    preview::{preview, survey},
    progress::Progress,
    read::{Contents, read},
    shop::Shop,
    source::Source,
    store::{Staged, imports},
    values::csv_text,
};
