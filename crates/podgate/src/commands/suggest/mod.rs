//! `podgate suggest`: the tightest policy that admits some workloads.

mod exceptions;
mod policy;
mod probe;
mod profile;

use std::path::PathBuf;

use foldhash::HashMap;
use kube::Client;
use podgate_check::batch::each_document;
use podgate_check::report::{ObjectFormat, Report};
use podgate_check::status::Status;
use podgate_cluster::survey::Survey;
use podgate_cluster::{ClusterArgs, learn_release, names, runtime};
use podgate_engine::{Manifest, Submitter};
use podgate_input::PolicyArgs;
use podgate_kubernetes::Release;
use podgate_kubernetes::pod_security::Standard;

use self::probe::{ImageScope, Probe};
use self::profile::Profile;

#[derive(Debug, clap::Args)]
#[command(mut_arg("context", |context| context.requires("cluster")))]
pub struct Args {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", conflicts_with_all = ["cluster", "ClusterArgs"])]
    paths: Vec<PathBuf>,
    /// Read a cluster's workloads instead, finding it as kubectl does
    #[arg(long)]
    cluster: bool,
    /// The namespace of objects that name none; with --cluster, the only one to read
    #[arg(short, long, value_parser = names::namespace)]
    namespace: Option<String>,
    /// Policies that the suggestion will be loaded beside: it gets exceptions for them too (repeatable)
    #[arg(short = 'p', long = "policy", value_name = "PATH")]
    policies: Vec<PathBuf>,
    /// Hold every namespace to this level, with as many exceptions as it takes
    #[arg(long, value_name = "LEVEL[:VERSION]")]
    level: Option<Standard>,
    /// The Kubernetes release to predict [default: the cluster's, else the newest]
    #[arg(long = "kubernetes-version", value_name = "1.NN")]
    release: Option<Release>,
    /// How much of each image's name the allow list keeps
    #[arg(long, value_enum, default_value_t)]
    images: ImageScope,
    /// The output format; json prints one object a line
    #[arg(short, long, value_enum, default_value_t)]
    output: ObjectFormat,
    #[command(flatten)]
    connection: ClusterArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let given = PolicyArgs {
            paths: self.policies.clone(),
            release: self.release,
            ..PolicyArgs::default()
        };
        let is_connected = self.cluster || self.connection.is_named();
        let client =
            is_connected.then(|| runtime().block_on(self.connection.connect())).transpose()?;
        if let Some(client) = &client {
            learn_release(&given, client)?;
        }
        let probe = Probe::new(self.level, self.images, &given, self.namespace.as_deref())?;
        let (profiles, hopeless) = match &client {
            Some(client) => self.read_cluster(&probe, client)?,
            None => self.read_files(&probe),
        };
        if profiles.is_empty() {
            hopeless.print_denials()?;
            anyhow::bail!("no workloads found");
        }
        self.output.print(policy::documents(&probe.standards, &profiles, self.output))?;
        if !hopeless.results.is_empty() {
            anstream::eprintln!("note: no policy can admit what follows; mend it first\n");
        }
        Ok(hopeless.print_denials()?)
    }

    /// The workloads, and a report of what no policy can admit or could not be read.
    fn read_files(&self, probe: &Probe) -> (Vec<Profile>, Report) {
        let mut submitter = Submitter::default();
        submitter.namespace = self.namespace.clone().unwrap_or(submitter.namespace);
        let (probed, problems) = each_document(&self.paths, |read| {
            let probe = |manifest| probe.run(read.arena, manifest, &submitter, Some(read));
            Ok(read.manifests()?.into_iter().map(probe).collect::<Vec<_>>())
        });
        let (profiles, results): (Vec<_>, Vec<_>) = probed.into_iter().flatten().unzip();
        let results = results.into_iter().flatten().collect();
        (
            profiles.into_iter().flatten().collect(),
            Report { results, problems, ..Report::default() },
        )
    }

    fn read_cluster(
        &self,
        probe: &Probe,
        client: &Client,
    ) -> anyhow::Result<(Vec<Profile>, Report)> {
        let survey = Survey::new(client, self.namespace.as_deref(), probe.workloads())?;
        let submitter = Submitter::default();
        let (mut profiles, mut results) = (Vec::<Profile>::new(), Vec::new());
        let mut places = HashMap::default();
        let problems = survey.run(
            |live| probe.run(live.arena, Manifest::of(live.object), &submitter, None),
            |workload, (profile, hopeless)| {
                results.extend(hopeless);
                let Some(mut profile) = profile else { return };
                profile.title = format!("{} {}", workload.kind, workload.name);
                let place = *places.entry(workload).or_insert(profiles.len());
                // A pod that merely claims a workload must not widen that one's exception.
                match profiles.get_mut(place).filter(|first| first.stands_for(&profile)) {
                    Some(first) => first.absorb(profile),
                    None => profiles.push(profile),
                }
            },
        )?;
        Ok((profiles, Report { results, problems, ..Report::default() }))
    }
}
