//! `podgate completions`: a script for a shell.

use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Command;
use podgate_check::report;
use podgate_check::status::Status;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The shell that will load them
    shell: Shell,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        // Through a buffer, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "podgate", &mut script);
        report::print(|out| out.write_all(&script))?;
        Ok(Status::Admitted)
    }
}
