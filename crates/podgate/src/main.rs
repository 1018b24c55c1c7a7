//! The podgate program: its command line, with one module for each command.

mod commands;

use std::process::ExitCode;

use clap::Parser;
use podgate_check::status;

fn main() -> ExitCode {
    status::exit_code(commands::Command::parse().run())
}
