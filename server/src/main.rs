//! The `ranking-lab` binary: the command line, the JSON API, access control and the site.
#![recursion_limit = "512"]

mod api;
mod auth;
mod backend;
mod cli;
mod connections;
mod context;
mod metrics;
mod page_cache;
mod problem;
mod selection;
mod site;
mod storefront;
mod webhook;

use std::{io, process::ExitCode};

use clap::Parser;

/// Frames are megabytes that live for moments; this allocator reuses them without page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    // In milliseconds. The default keeps seconds' worth of spent frames, a fifth of a busy server.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 100);
    match cli::Cli::parse().run().await {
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
