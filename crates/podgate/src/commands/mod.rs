//! The command line: one module for each command.

mod audit;
mod check;
mod completions;
mod explain;
mod mutate;
mod pod;
mod review;
mod schema;
mod status;
mod suggest;
mod test;

use podgate_check::status::Status;

/// Decides which pods may run, and fills in what they leave out: as a cluster's webhook, on
/// manifests, and over what already runs.
#[derive(Debug, clap::Parser)]
#[command(
    name = "podgate",
    version,
    defer = true,
    after_help = "Exit status: 0 all admitted, 1 something denied, 2 bad usage, policy or input."
)]
pub enum Command {
    /// Will these workloads' pods be admitted?
    Check(check::Args),
    /// Print manifests with podgate's changes applied
    Mutate(mutate::Args),
    /// Answer a stream of AdmissionReviews, one response a line
    Review(review::Args),
    /// Run the admission webhook
    Serve(Box<podgate_server::Args>),
    /// Check the workloads of a live cluster
    Audit(audit::Args),
    /// Show what a live install enforces, and whether it works
    Status(status::Args),
    /// Show a rule's page, or which policies were tried on a manifest
    Explain(explain::Args),
    /// Run a policy's test cases
    Test(test::Args),
    /// Print the tightest policy that admits these workloads
    Suggest(suggest::Args),
    /// Make a static or build pod, or record a pod's network identity
    Pod(pod::Args),
    /// Print the schema of podgate's own kinds
    Schema(schema::Args),
    /// Print shell completions
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Check(args) => args.run(),
            Self::Mutate(args) => args.run(),
            Self::Review(args) => args.run(),
            Self::Serve(args) => args.run().map(|()| Status::Admitted),
            Self::Audit(args) => args.run(),
            Self::Status(args) => args.run(),
            Self::Explain(args) => args.run(),
            Self::Test(args) => args.run(),
            Self::Suggest(args) => args.run(),
            Self::Pod(args) => args.run(),
            Self::Schema(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_flags_of_every_command_are_consistent() {
        <super::Command as clap::CommandFactory>::command().debug_assert();
    }
}
