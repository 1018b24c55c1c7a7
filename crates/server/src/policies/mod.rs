//! Keeping the policy set current: files are read again, and the cluster's resources watched.

mod files;
mod resolve;
mod status;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use futures_util::future::select_all;
use tokio::sync::watch::{Receiver, Sender, channel};

use self::files::Files;
use self::resolve::{Resolver, Standing};
use self::status::Report;
use super::{Milestone, Replica, needs_cluster};
use crate::webhook::Webhook;
use podgate_cluster::policies::{OwnKind, PolicyResource};
use podgate_cluster::world::Collection;
use podgate_cluster::world::watch::Watch;
use podgate_input::File;
use podgate_input::PolicyArgs;

/// Where given objects go that name no namespace.
pub const NAMESPACE: &str = "default";
/// What logs and metrics call the files, which load together or not at all.
const FILES: &str = "files";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub struct LiveArgs {
    /// Wait for the PodPolicy and PolicyException CRDs [default: watch them if they are there]
    #[arg(long)]
    cluster_policies: bool,
    /// Ignore the cluster's PodPolicy and PolicyException resources
    #[arg(long, conflicts_with = "cluster_policies")]
    no_cluster_policies: bool,
}

struct Reloader {
    webhook: Arc<Webhook>,
    resolver: Resolver,
    files: Receiver<Files>,
    watches: Vec<(OwnKind, Watch)>,
    needs_crds: bool,
    /// What the last reload saw, and what came of each.
    resources: Vec<PolicyResource>,
    standings: Vec<Option<Standing>>,
    /// By source.
    faults: BTreeMap<String, String>,
    reports: Sender<Vec<Report>>,
    loaded: Milestone,
}

impl LiveArgs {
    /// The webhook starts with what `files` compile to. The milestone is its first complete set.
    pub(super) fn start(
        &self,
        args: &PolicyArgs,
        files: Vec<Arc<File>>,
        webhook: &Arc<Webhook>,
        replica: Option<&Replica>,
    ) -> Result<Milestone> {
        ensure!(replica.is_some() || !self.cluster_policies, needs_cluster("--cluster-policies"));
        let (reports, to_write) = channel(Vec::new());
        let mut watches = Vec::new();
        if let Some(replica) = replica.filter(|_| !self.no_cluster_policies) {
            watches.extend(OwnKind::ALL.map(|kind| {
                (kind, Watch::start(replica.client.clone(), Collection::new(kind.kind(), "")))
            }));
            tokio::spawn(status::keep_written(replica.clone(), to_write));
        }
        let loaded = Milestone::default();
        let reloader = Reloader {
            webhook: Arc::clone(webhook),
            resolver: Resolver::new(args.clone()),
            files: Files::follow(args, files),
            watches,
            needs_crds: self.cluster_policies,
            resources: Vec::new(),
            standings: Vec::new(),
            faults: BTreeMap::new(),
            reports,
            loaded: Arc::clone(&loaded),
        };
        reloader.describe_set();
        tokio::spawn(reloader.run());
        Ok(loaded)
    }
}

impl Reloader {
    async fn run(mut self) {
        let mut has_new_files = false;
        loop {
            if let Some(resources) = self.listed() {
                self.update(resources, std::mem::take(&mut has_new_files));
            }
            let watches = self.watches.iter_mut().map(|(_, watch)| Box::pin(watch.changed()));
            let watches: Vec<_> = watches.collect();
            let is_watching = !watches.is_empty();
            tokio::select! {
                Ok(()) = self.files.changed() => has_new_files = true,
                _ = async { select_all(watches).await }, if is_watching => {}
                else => return,
            }
        }
    }

    /// The cluster's resources, once it is known what they are.
    fn listed(&self) -> Option<Vec<PolicyResource>> {
        let mut resources = Vec::new();
        let can_lack_kind = !self.needs_crds || self.loaded.initialized();
        for (kind, watch) in &self.watches {
            let objects = watch.typed().or((watch.lacks_kind() && can_lack_kind).then(Vec::new))?;
            resources.extend(objects.into_iter().map(|object| PolicyResource::new(*kind, object)));
        }
        Some(resources)
    }

    /// Reloads if anything that counts has changed, and says what each status should be.
    fn update(&mut self, resources: Vec<PolicyResource>, has_new_files: bool) {
        let version =
            |resource: &PolicyResource| (resource.uid.clone(), resource.version.generation);
        let is_new =
            has_new_files || resources.iter().map(version).ne(self.resources.iter().map(version));
        // Another replica may have put in a broken resource's status what we lacked.
        let may_be_mended = !self.faults.is_empty() && resources != self.resources;
        self.resources = resources;
        if is_new || may_be_mended {
            tokio::task::block_in_place(|| self.reload(is_new));
        } else if self.faults.is_empty() {
            let _ = self.loaded.set(());
        }
        let standings = self.resources.iter().zip(&self.standings);
        let reports = standings.filter_map(|(resource, standing)| {
            Report::if_news(resource, standing.as_ref()?, self.resolver.last_good(resource))
        });
        self.reports.send_replace(reports.collect());
    }

    /// Only a reload that `is_new`, rather than another try at a broken one, is counted.
    fn reload(&mut self, is_new: bool) {
        let files = self.files.borrow().clone();
        let is_starting = !self.loaded.initialized();
        let resolved = self.resolver.resolve(&files.good, &self.resources, is_starting);
        self.standings = resolved.standings;
        let mut faults: BTreeMap<_, _> = (self.resources.iter().zip(&self.standings))
            .filter_map(|(resource, standing)| Some((resource.id(), standing.as_ref()?.fault()?)))
            .collect();
        faults.extend(files.fault.or(resolved.fault).map(|fault| (FILES.into(), fault)));
        let has_new_fault = self.record(faults);
        if is_new {
            let is_whole = resolved.set.is_some() && !has_new_fault;
            let result = [("result", if is_whole { "success" } else { "failure" })];
            self.webhook.observer.metrics.reloads.get_or_create(&result).inc();
        }
        if let Some(set) = resolved.set {
            self.webhook.policies.store(Arc::new(set));
            let _ = self.loaded.set(());
            self.describe_set();
        }
    }

    /// Logs and counts the sources that are broken. Returns whether any of that is news.
    fn record(&mut self, faults: BTreeMap<String, String>) -> bool {
        let broken = &self.webhook.observer.metrics.broken_policies;
        for mended in self.faults.keys().filter(|source| !faults.contains_key(*source)) {
            broken.remove(&[("source", mended.clone())]);
        }
        let news = faults.iter().filter(|(source, error)| self.faults.get(*source) != Some(error));
        let mut has_news = false;
        for (source, error) in news {
            tracing::error!(source, error, "a policy is broken");
            broken.get_or_create(&[("source", source.clone())]).set(1);
            has_news = true;
        }
        self.faults = faults;
        has_news
    }

    /// Logs the set in force, and updates its metrics.
    fn describe_set(&self) {
        let (set, metrics) = (self.webhook.policies.load(), &self.webhook.observer.metrics);
        set.notes().iter().for_each(|note| tracing::warn!(note));
        metrics.exception_expiry.clear();
        for exception in set.exceptions().iter() {
            if let Some(expires) = exception.expires {
                let labels = [("exception", exception.name.clone())];
                metrics.exception_expiry.get_or_create(&labels).set(expires.as_second());
            }
        }
        let (files, resources) = (self.files.borrow().good.len(), self.resources.len());
        tracing::info!(files, resources, broken = self.faults.len(), "loaded policies");
    }
}
