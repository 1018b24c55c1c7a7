//! The podgate program: commands, reports, the server, and everything that touches a network.

mod batch;
mod cluster;
mod commands;
mod input;
mod mutex;
mod policies;
mod progress;
mod report;
mod runtime;
mod server;
mod status;
mod world;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    status::exit_code(commands::Command::parse().run())
}
