//! The policies, the requester and the cluster that manifests are judged with.

use std::sync::Arc;

use podgate_cluster::Client;
use podgate_cluster::install::{InForce, LoadArgs};
use podgate_cluster::world::{DecisionFacts, World, WorldArgs};
use podgate_document::Arena;
use podgate_engine::{Manifest, PolicySet, Submitter, Verdict};
use podgate_input::PolicyArgs;

use crate::config::Config;
use crate::variables;

// The flags of every command that judges manifests. clap would show a doc comment in `--help`.
#[allow(missing_docs)]
#[derive(Clone, Debug, clap::Args)]
pub struct JudgeArgs {
    /// The namespace of objects that name none [default: default]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Do not read .podgate.yaml
    #[arg(long)]
    no_config: bool,
    #[command(flatten)]
    requester: RequesterArgs,
    #[command(flatten)]
    policies: PolicyArgs,
    #[command(flatten)]
    world: WorldArgs,
}

// kubectl's flags for who is asking.
#[allow(missing_docs)]
#[derive(Clone, Debug, clap::Args)]
pub struct RequesterArgs {
    /// Judge as if this user were asking
    #[arg(long = "as", value_name = "USER")]
    user: Option<String>,
    /// A group of that user (repeatable)
    #[arg(long = "as-group", value_name = "GROUP")]
    groups: Vec<String>,
}

impl RequesterArgs {
    /// That user, applying manifests in `namespace`.
    pub fn submitter(&self, namespace: &str) -> Submitter {
        let (user, groups) = (self.user.clone().unwrap_or_default(), self.groups.clone());
        Submitter { namespace: namespace.into(), user, groups }
    }
}

/// Gives verdicts on manifests.
pub struct Judge {
    /// The policies in force.
    pub policies: PolicySet,
    /// Who applies the manifests, and where.
    pub submitter: Submitter,
    /// What the policies can look up.
    pub world: Arc<World>,
}

impl JudgeArgs {
    /// The judge that the flags and `.podgate.yaml` describe.
    pub fn judge(&self) -> anyhow::Result<Judge> {
        self.judge_with(&self.config()?)
    }

    /// The judge of a cluster's own objects, and the namespaces that its webhook leaves alone.
    pub fn judge_in(
        &self,
        client: &Client,
        load: &LoadArgs,
    ) -> anyhow::Result<(Judge, Vec<String>)> {
        let namespace = self.namespace.as_deref().unwrap_or(client.default_namespace());
        let InForce { policies, excluded_namespaces } =
            load.load(&self.policies, client, namespace)?;
        let world = Arc::new(
            World::online(&self.world.clone().into(), Some(client.clone()))?.for_command(),
        );
        Ok((
            Judge { policies, submitter: self.requester.submitter(namespace), world },
            excluded_namespaces,
        ))
    }

    /// The settings of `.podgate.yaml`, less the namespaces that a flag overrules.
    pub fn config(&self) -> Result<Config, podgate_input::Problems> {
        let mut config = if self.no_config { Config::default() } else { Config::find()? };
        if self.namespace.is_some() {
            config.charts.iter_mut().for_each(|chart| chart.namespace = None);
        }
        Ok(config)
    }

    /// The judge that the flags describe, with `config` for what they leave out.
    pub fn judge_with(&self, config: &Config) -> anyhow::Result<Judge> {
        let namespace = self.namespace.as_ref().or(config.namespace.as_ref());
        let namespace = namespace.map_or("default", String::as_str);
        let mut policies = self.policies.clone();
        if policies.paths.is_empty() {
            policies.paths.clone_from(&config.policies);
        }
        policies.level = policies.level.or(config.level);
        policies.release = policies.release.or(config.kubernetes_version);
        Ok(Judge {
            policies: policies.load(namespace)?,
            submitter: self.requester.submitter(namespace),
            world: Arc::new(World::offline(&self.world)?),
        })
    }
}

impl Judge {
    /// Hands `visit` the verdict on each of `manifests`.
    pub fn verdicts<T>(
        &self,
        arena: &Arena,
        manifests: &[Manifest<'_>],
        visit: impl FnOnce(&[Verdict<'_>]) -> T,
    ) -> T {
        let facts_of_each: Vec<_> = manifests.iter().map(|_| self.facts()).collect();
        let verdicts = manifests.iter().zip(&facts_of_each);
        visit(&Vec::from_iter(
            verdicts.map(|(&manifest, facts)| self.verdict(arena, manifest, facts)),
        ))
    }

    /// Each manifest has its own time for look-ups, as each would be its own request.
    pub fn facts(&self) -> DecisionFacts<'_> {
        self.world.facts(&self.policies)
    }

    /// The verdict on one manifest.
    pub fn verdict<'a>(
        &'a self,
        arena: &'a Arena,
        manifest: Manifest<'a>,
        facts: &'a DecisionFacts<'a>,
    ) -> Verdict<'a> {
        variables::judge(arena, manifest, |manifest| {
            facts.settle(|| self.policies.judge(arena, manifest, &self.submitter, facts))
        })
    }
}
