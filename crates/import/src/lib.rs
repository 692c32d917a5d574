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
mod source;
mod store;
mod values;

pub use import_model::*;

pub use self::{
    advice::advice,
    error::ImportError,
    export::{Format, export_catalog, export_totals},
    preview::preview,
    progress::Progress,
    read::{Contents, Shop, read},
    source::Source,
    store::{Staged, listed},
    values::csv_text,
};
