//! How a command ends.

use std::io;
use std::process::ExitCode;

use crate::report;
use podgate_input::Problems;

/// From the best to the worst, so that a run's status is the maximum of its parts'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// Nothing is denied.
    #[default]
    Admitted = 0,
    /// Something is denied.
    Denied = 1,
    /// Bad usage, policy or input.
    Failed = 2,
}

/// Prints a command's error, if it has one, and gives its exit code.
pub fn exit_code(outcome: anyhow::Result<Status>) -> ExitCode {
    let status = outcome.unwrap_or_else(|error| {
        match error.downcast_ref::<Problems>() {
            Some(problems) => report::print_problems(&problems.0),
            None => anstream::eprintln!("error: {error:#}"),
        }
        Status::Failed
    });
    ExitCode::from(status as u8)
}

/// A reader that has seen enough, such as `head`, is no error and does not change the verdict.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(
        |error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) },
    )
}
