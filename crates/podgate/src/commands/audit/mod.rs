//! `podgate audit`: `check`, over a live cluster.

mod reports;
mod results;

use std::sync::Arc;

use podgate_engine::{Manifest, PolicySet};

use self::reports::{ReportKind, Reports};
use self::results::{Results, Seen};
use podgate_check::batch::RequesterArgs;
use podgate_check::report::{Format, Report};
use podgate_check::status::Status;
use podgate_cluster::install::{InForce, LoadArgs};
use podgate_cluster::runtime;
use podgate_cluster::survey::{Live, Survey};
use podgate_cluster::world::{OnlineArgs, World};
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
    /// Leave this namespace out (repeatable) [default: those that the webhook leaves alone]
    #[arg(long, value_name = "NAME", value_parser = names::namespace)]
    exclude_namespace: Vec<String>,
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
    #[command(flatten)]
    live_policies: LoadArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    world: OnlineArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let client = runtime().block_on(self.cluster.connect())?;
        let namespace = self.namespace.as_deref();
        let InForce { policies, excluded_namespaces: mut excluded } =
            self.live_policies.load(&self.policies, &client, namespace.unwrap_or("default"))?;
        let policies = policies.auditing();
        excluded.extend(self.exclude_namespace.iter().cloned());
        excluded.retain(|name| namespace != Some(name));
        let survey = Survey::new(&client, namespace, policies.workloads())?
            .and_matched_by(&policies)?
            .excluding(&excluded);
        let reports = self.write_reports.map(|kind| Reports::find(&survey.pages, kind));
        let reports = reports.transpose()?;
        let world = World::online(&self.world, Some(client))?.for_command();

        let mut results = Results::default();
        let problems = survey.run(
            |live| self.judge(live, &policies, &world),
            |workload, seen| {
                seen.into_iter().for_each(|seen| results.add(Arc::clone(&workload), seen))
            },
        )?;
        let mut report = Report { results: results.finish(), problems, ..Report::default() };
        let subject =
            namespace.map_or("the cluster".into(), |name| format!("the namespace {name}"));
        report.describe(subject, &policies);
        match reports {
            Some(reports) if report.problems.is_empty() => {
                report.problems = reports.write(&report.results);
            }
            Some(_) => {
                anstream::eprintln!("note: the audit is incomplete, so no report is written")
            }
            None => {}
        }
        report.count_failed_look_ups();
        Ok(match report.print(self.output)? {
            Status::Denied if self.exit_zero => Status::Admitted,
            status => status,
        })
    }

    fn judge(&self, live: Live<'_>, policies: &PolicySet, world: &World) -> Option<Seen> {
        let submitter = live.submitter().unwrap_or_else(|| self.requester.submitter("default"));
        let (manifest, facts) = (Manifest::of(live.object), world.facts(policies));
        let verdict = facts.settle(|| policies.judge(live.arena, manifest, &submitter, &facts));
        verdict.decision.judged.then(|| Seen::new(&verdict, live.is_owned))
    }
}
