//! `podgate audit`: `check`, over a live cluster.

mod reports;
mod results;

use kube::Client;
use podgate_engine::{Manifest, PolicySet, Submitter};

use self::reports::{ReportKind, Reports};
use self::results::{Results, Seen};
use podgate_check::batch::RequesterArgs;
use podgate_check::report::{Format, Report};
use podgate_check::status::Status;
use podgate_cluster::policies::{OwnKind, in_force};
use podgate_cluster::runtime;
use podgate_cluster::survey::{Live, Survey};
use podgate_cluster::world::{World, WorldArgs};
use podgate_cluster::{ClusterArgs, names};
use podgate_input::PolicyArgs;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Audit this namespace alone [default: all]
    #[arg(short, long, value_parser = names::namespace)]
    namespace: Option<String>,
    /// The default, accepted for kubectl's sake
    #[arg(short = 'A', long, hide = true, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Also keep a report of this kind in each namespace
    #[arg(long, value_enum, value_name = "KIND")]
    write_reports: Option<ReportKind>,
    /// Exit with 0 even if something is denied; an error still gives 2
    #[arg(long)]
    exit_zero: bool,
    #[command(flatten)]
    requester: RequesterArgs,
    #[command(flatten)]
    policies: PolicyArgs,
    /// Also load the cluster's PodPolicies and PolicyExceptions
    #[arg(long)]
    cluster_policies: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    world: WorldArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let client = runtime().block_on(self.cluster.connect())?;
        let policies = self.load_policies(&client)?;
        let survey = Survey::new(&client, self.namespace.as_deref(), policies.workloads())?;
        let reports = self.write_reports.map(|kind| Reports::find(&survey.pages, kind));
        let reports = reports.transpose()?;
        let world = World::online(&self.world, Some(client))?;

        let mut results = Results::default();
        let problems = survey.run(
            |live| self.judge(live, &policies, &world),
            |workload, seen| results.add(workload, seen),
        )?;
        let mut report = Report { results: results.finish(), problems };
        match reports {
            Some(reports) if report.problems.is_empty() => {
                report.problems = reports.write(&report.results);
            }
            Some(_) => {
                anstream::eprintln!("note: the audit is incomplete, so no report is written")
            }
            None => {}
        }
        Ok(match report.print(self.output)? {
            Status::Denied if self.exit_zero => Status::Admitted,
            status => status,
        })
    }

    fn load_policies(&self, client: &Client) -> anyhow::Result<PolicySet> {
        let (kinds, mut files): (Vec<_>, Vec<_>) = match self.cluster_policies {
            true => runtime().block_on(in_force(client))?.into_iter().unzip(),
            false => Default::default(),
        };
        // Like `-p`, a PodPolicy from the cluster takes the default policy's place.
        let has_policy = kinds.contains(&OwnKind::PodPolicy);
        if !has_policy || !self.policies.paths.is_empty() || self.policies.level.is_some() {
            files.extend(self.policies.files()?);
        }
        let namespace = self.namespace.as_deref().unwrap_or("default");
        let policies = self.policies.compile(&files, namespace)?;
        policies.notes().iter().for_each(|note| anstream::eprintln!("note: {note}"));
        Ok(policies)
    }

    fn judge(&self, live: Live<'_>, policies: &PolicySet, world: &World) -> Seen {
        let submitter = match live.controller {
            Some(controller) => Submitter { user: controller.into(), ..Submitter::default() },
            None => self.requester.submitter("default"),
        };
        let (manifest, facts) = (Manifest::of(live.object), world.asking(policies));
        let verdict = facts.settle(|| policies.judge(live.arena, manifest, &submitter, &facts));
        Seen::new(&verdict, live.is_owned)
    }
}
