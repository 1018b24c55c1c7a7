//! Keeping the policy set current: files are read again, and the cluster's resources watched.

mod files;
mod permissions;
mod record;
mod release;
mod reloader;
mod status;
mod vetting;
mod watches;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;
use podgate_cluster::install::State;
use podgate_cluster::policies::{Resolver, SourceArgs, format_named, format_names};
use podgate_engine::PolicySet;
use podgate_input::PolicyArgs;
use tokio::sync::watch::{Receiver, channel};

use self::files::Files;
use self::record::Record;
use self::reloader::{Inputs, Outputs, Reloader};
pub use self::vetting::Vetter;
use self::watches::Watches;
use crate::webhook::Webhook;
use crate::{Replica, needs_cluster};

/// Where given objects go that name no namespace.
pub const NAMESPACE: &str = "default";

/// Each complete policy set as it comes into force. None until the first.
pub type Sets = Receiver<Option<Arc<PolicySet>>>;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct LiveArgs {
    /// Wait for the PodPolicy and PolicyException CRDs [default: watch them if they are there]
    #[arg(long)]
    cluster_policies: bool,
    /// Ignore the cluster's PodPolicy and PolicyException resources
    #[arg(long, conflicts_with = "cluster_policies")]
    no_cluster_policies: bool,
    #[command(flatten)]
    source: SourceArgs,
    /// Write the CRDs and statuses that this --cluster-format's own controller would (repeatable)
    #[arg(long, value_name = "FORMAT", value_parser = PossibleValuesParser::new(format_names()))]
    replace_format: Vec<String>,
    /// Record the policies in force in this ConfigMap, and fall back on it if they do not load
    #[arg(long, value_name = "NAME")]
    pub state_config_map: Option<String>,
    /// Fall back only on what a replica of this revision recorded, so that a bad rollout stalls
    #[arg(long, value_name = "TEXT", requires = "state_config_map")]
    revision: Option<String>,
    /// Have /validate-policy vet this ConfigMap, which is mounted at this -p folder (repeatable)
    #[arg(long, value_name = "NAME=FOLDER", value_parser = mount)]
    policy_config_map: Vec<(String, PathBuf)>,
}

fn mount(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, folder) = text.split_once('=').ok_or("expected NAME=FOLDER")?;
    Ok((name.into(), folder.into()))
}

impl LiveArgs {
    /// The files and their set. If they are broken, a restart goes on with the recorded ones.
    pub(super) async fn first_files(
        &self,
        args: &PolicyArgs,
        replica: Option<&Replica>,
    ) -> Result<(Files, PolicySet)> {
        self.check_flags(replica.is_some())?;
        if let Some(replica) = replica {
            release::ask(&replica.client, args).await;
        }
        let problems = match args.files().and_then(|files| Files::load(args, files)) {
            Ok(loaded) => return Ok(loaded),
            Err(problems) => problems,
        };
        let Some(record) = self.record(replica) else { return Err(problems.into()) };
        let recorded = record.read().await.filter(|state| state.revision == self.revision());
        let restored = recorded.and_then(|state| Files::load(args, state.policy_files()).ok());
        let Some((mut files, set)) = restored else { return Err(problems.into()) };
        files.fault = Some(problems.to_string());
        Ok((files, set))
    }

    fn check_flags(&self, has_cluster: bool) -> Result<()> {
        for (is_given, flag) in [
            (self.cluster_policies, "--cluster-policies"),
            (!self.source.formats.is_empty(), "--cluster-format"),
            (self.state_config_map.is_some(), "--state-config-map"),
        ] {
            ensure!(has_cluster || !is_given, needs_cluster(flag));
        }
        for name in &self.replace_format {
            ensure!(
                self.source.formats.contains(name),
                "--replace-format {name} needs --cluster-format {name}"
            );
        }
        Ok(())
    }

    fn record(&self, replica: Option<&Replica>) -> Option<Record> {
        Some(Record::new(replica?, self.state_config_map.as_ref()?))
    }

    fn revision(&self) -> &str {
        self.revision.as_deref().unwrap_or_default()
    }

    /// Starts the tasks that follow the policies, and those that report on them.
    pub(super) fn start(
        &self,
        args: &PolicyArgs,
        files: Files,
        webhook: &Arc<Webhook>,
        replica: Option<&Replica>,
    ) -> Sets {
        let (files, record) = (files.follow(args), self.record(replica));
        let config_maps = self.policy_config_map.clone();
        let replaced = self.replace_format.iter().filter_map(|name| format_named(name));
        let replaced_groups =
            replaced.flat_map(|format| format.kinds()).map(|kind| kind.group).collect();
        let (new_resources, resources) = channel(Default::default());
        let _ = webhook.vetter.set(Vetter {
            args: args.clone(),
            files: files.clone(),
            replaced_groups,
            resources,
            config_maps,
        });
        let ((new_sets, sets), (new_missing, missing)) =
            (channel(None), channel(Default::default()));
        let ((new_reports, reports), (new_states, states)) = (channel(Vec::new()), channel(None));
        if let Some(replica) = replica {
            let gauge = webhook.observer.metrics.missing_permissions.clone();
            tokio::spawn(permissions::keep_checked(
                replica.client.clone(),
                sets.clone(),
                new_missing,
                gauge,
            ));
            tokio::spawn(status::keep_written(replica.clone(), reports));
        }
        if let Some(record) = record.clone() {
            tokio::spawn(record.keep_written(states, Arc::clone(webhook)));
        }
        let watches = replica.map(|replica| {
            Watches::start(&replica.client, !self.no_cluster_policies, &self.source)
        });
        let release = release::follow(replica.map(|replica| replica.client.clone()), args.clone());
        let inputs =
            Inputs { files, release, watches, needs_crds: self.cluster_policies, missing, record };
        let outputs = Outputs {
            webhook: Arc::clone(webhook),
            sets: new_sets,
            resources: new_resources,
            reports: new_reports,
            states: new_states,
            replaced_formats: self.replace_format.clone(),
            settings: self.settings(args),
        };
        let (args, source) = (args.clone(), self.source.clone());
        let resolver =
            Resolver { args, source, namespace: NAMESPACE.into(), in_force: Default::default() };
        tokio::spawn(Reloader::new(resolver, inputs, outputs).run());
        sets
    }

    /// The part of the record that the flags decide.
    fn settings(&self, args: &PolicyArgs) -> State {
        State {
            version: env!("CARGO_PKG_VERSION").into(),
            revision: self.revision().into(),
            action: args.action,
            warn: args.warn.clone(),
            openshift: args.openshift,
            reads_own_kinds: !self.no_cluster_policies,
            source: self.source.clone(),
            ..State::default()
        }
    }
}
