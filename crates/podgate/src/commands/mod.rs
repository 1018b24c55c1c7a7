//! The command line: one module for each command.

mod audit;
mod check;
mod completions;
mod explain;
mod flags;
mod mutate;
mod pod;
mod review;
mod schema;
mod status;
mod suggest;
mod test;

use podgate_check::status::Status;

use self::flags::Flags;

/// Decides which Kubernetes pods may run, and fills in what they leave out
#[derive(Debug, clap::Parser)]
#[command(
    name = "podgate",
    version,
    defer = true,
    after_help = "Example:
  podgate check .

Exit status: 0 all admitted, 1 something denied, 2 bad usage, policy or input."
)]
pub enum Command {
    /// Check whether manifests would be admitted, and fix them
    #[command(after_help = "Examples:
  podgate check .                           # everything in this repository
  podgate check -p policies deploy          # under your own policies
  podgate check --level restricted --fix .  # edit the files")]
    Check(Flags<check::Args>),
    /// Print manifests with the policies' changes applied
    #[command(after_help = "Example:
  podgate mutate -p policies web.yaml")]
    Mutate(Flags<mutate::Args>),
    /// Answer AdmissionReviews from a file or a pipe, as the webhook would
    #[command(after_help = "Example:
  podgate review --level baseline review.json")]
    Review(Flags<review::Args>),
    /// Run the admission webhook
    #[command(after_help = "Example:
  podgate serve --level baseline  # on 127.0.0.1:8443, with no cluster")]
    Serve(Flags<Box<podgate_server::Args>>),
    /// Check the workloads that already run in a cluster
    #[command(after_help = "Examples:
  podgate audit -o summary                  # counts by namespace and rule
  podgate audit -n shop --level restricted  # what this level would deny")]
    Audit(Flags<audit::Args>),
    /// Show what the installed webhook enforces, and whether it works
    #[command(after_help = "Example:
  podgate status --context production")]
    Status(Flags<status::Args>),
    /// Explain a rule, or why a workload is denied or changed
    #[command(after_help = "Examples:
  podgate explain pod-security/privileged  # what a rule means
  podgate explain -p policies web.yaml     # a manifest
  podgate explain deployment/web -n shop   # a workload in the cluster")]
    Explain(Flags<explain::Args>),
    /// Run policy tests: podgate's, Kyverno's or Gatekeeper's
    #[command(after_help = "Example:
  podgate test policies")]
    Test(Flags<test::Args>),
    /// Print the tightest policy that admits the workloads you have
    #[command(after_help = "Examples:
  podgate suggest deploy     # from files
  podgate suggest --cluster  # from what is running")]
    Suggest(Flags<suggest::Args>),
    /// Make a static pod or a build pod, or record a pod's network identity
    #[command(after_help = "Example:
  podgate pod static etcd.yaml --node node-a")]
    Pod(Flags<pod::Args>),
    /// Print the schemas of podgate's own files
    #[command(after_help = "Examples:
  podgate schema > policy.schema.json  # for an editor
  podgate schema crds                  # for a cluster")]
    Schema(Flags<schema::Args>),
    /// Print a completion script for a shell
    #[command(after_help = "Example:
  podgate completions bash > ~/.local/share/bash-completion/completions/podgate")]
    Completions(Flags<completions::Args>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Check(Flags(args)) => args.run(),
            Self::Mutate(Flags(args)) => args.run(),
            Self::Review(Flags(args)) => args.run(),
            Self::Serve(Flags(args)) => args.run().map(|()| Status::Admitted),
            Self::Audit(Flags(args)) => args.run(),
            Self::Status(Flags(args)) => args.run(),
            Self::Explain(Flags(args)) => args.run(),
            Self::Test(Flags(args)) => args.run(),
            Self::Suggest(Flags(args)) => args.run(),
            Self::Pod(Flags(args)) => args.run(),
            Self::Schema(Flags(args)) => args.run(),
            Self::Completions(Flags(args)) => args.run(),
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
