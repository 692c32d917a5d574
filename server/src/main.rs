//! The `ranking-lab` binary: the command line, the JSON API, access control and the site.
#![recursion_limit = "512"]

mod access;
mod api;
mod commands;
mod context;
mod demo;
mod metrics;
mod selection;
mod site;

use std::{io, process::ExitCode};

use clap::Parser;

/// Frames are megabytes that live for moments; this allocator reuses them without page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    match commands::Cli::parse().run().await {
        Ok(()) => ExitCode::SUCCESS,
        // The reader, such as `head`, has all that it wants.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
