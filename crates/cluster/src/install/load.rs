//! The policies by which a command judges a live cluster: the webhook's, unless flags name others.

use anyhow::{Context, Result, bail};
use kube::Client;
use podgate_engine::PolicySet;
use podgate_input::{PolicyArgs, printable};

use super::{Found, Install, State};
use crate::policies::{OwnKind, Resolver, SourceArgs};
use crate::{learn_release, runtime};

/// The flags that take policies from a cluster.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct LoadArgs {
    /// Also load the cluster's PodPolicies and PolicyExceptions
    #[arg(long)]
    cluster_policies: bool,
    #[command(flatten)]
    source: SourceArgs,
    /// Take the policies of the podgate of this name, where several are installed
    #[arg(long, value_name = "NAME", conflicts_with_all = ["policy", "level", "openshift"])]
    install: Option<String>,
}

/// What to judge by.
pub struct InForce {
    /// The policies.
    pub policies: PolicySet,
    /// If they are the webhook's, the namespaces that it is never called for.
    pub excluded_namespaces: Vec<String>,
}

impl LoadArgs {
    /// Loads the policies, and prints what their user should know. The webhook's own `warn` mode is
    /// left out, to show what enforcing would do.
    pub fn load(&self, args: &PolicyArgs, client: &Client, namespace: &str) -> Result<InForce> {
        learn_release(args, client)?;
        let names_policies = !args.paths.is_empty() || args.level.is_some() || args.openshift;
        let installed =
            if names_policies { None } else { runtime().block_on(self.installed(client))? };
        let (state, excluded_namespaces) = installed.unwrap_or_default();
        let files = [state.policy_files(), args.files()?].concat();
        let mut resolver = Resolver {
            args: PolicyArgs {
                openshift: args.openshift || state.openshift,
                warn: [&*args.warn, &state.warn].concat(),
                ..args.clone()
            },
            source: SourceArgs {
                formats: [&*self.source.formats, &state.source.formats].concat(),
                exception_namespaces: [
                    &*self.source.exception_namespaces,
                    &state.source.exception_namespaces,
                ]
                .concat(),
            },
            namespace: namespace.into(),
            in_force: state.resources,
        };
        let own =
            OwnKind::ALL.into_iter().filter(|_| self.cluster_policies || state.reads_own_kinds);
        let resources = runtime()
            .block_on(resolver.source.list(client, own.map(OwnKind::resource_kind).collect()))?;
        let resolved = resolver.resolve(&files, &resources);
        if let Some(problems) = resolved.fault {
            return Err(problems.into());
        }
        for (resource, outcome) in resources.iter().zip(resolved.outcomes) {
            let Some(note) = outcome.and_then(|outcome| outcome.note()) else { continue };
            // With no webhook to have said so already, a broken PodPolicy is the user's news.
            if resource.is_own() && resource.own_status().conditions.is_empty() {
                bail!("{}: {}", resource.id(), printable(&note));
            }
            anstream::eprintln!("note: {}: {}", resource.id(), printable(&note));
        }
        let policies = resolved.loaded.context("the cluster's policies do not load")?.set;
        policies.notes().iter().for_each(|note| anstream::eprintln!("note: {note}"));
        Ok(InForce { policies, excluded_namespaces })
    }

    async fn installed(&self, client: &Client) -> Result<Option<(State, Vec<String>)>> {
        let install = match Install::find(client, self.install.as_deref()).await? {
            Found::Installed(install) => install,
            Found::Absent => return Ok(None),
            Found::Forbidden(cause) if self.install.is_some() => bail!(cause),
            Found::Forbidden(cause) => {
                anstream::eprintln!(
                    "note: cannot tell which policies a webhook enforces here: {cause}"
                );
                return Ok(None);
            }
        };
        let Install { name, namespace, .. } = &install;
        let state = install
            .state(client)
            .await
            .and_then(|state| state.context("no replica has loaded its policies yet"));
        let state = state.with_context(|| {
            format!("{namespace}/{name} is installed; to judge by other policies, give -p")
        })?;
        let excluded = install.excluded_namespaces();
        anstream::eprintln!(
            "note: judging by the policies of {namespace}/{name}, which leaves alone {}",
            excluded.join(", ")
        );
        for (source, problem) in state.problems.iter().filter(|(source, _)| source == "files") {
            anstream::eprintln!("note: it serves its last good {source}: {}", printable(problem));
        }
        Ok(Some((state, excluded)))
    }
}
