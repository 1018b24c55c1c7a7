//! How an object of a cluster would be judged if it were created now.

use podgate_check::batch::Judge;
use podgate_check::status::Status;
use podgate_cluster::runtime;
use podgate_cluster::survey::{Live, LiveName};
use podgate_document::{Arena, read_json};
use podgate_engine::Manifest;

use super::{Args, manifest, print};

pub fn explain(args: &Args, name: &LiveName<'_>) -> anyhow::Result<Status> {
    let client = runtime().block_on(args.cluster.connect())?;
    let (judge, excluded) = args.judge.judge_in(&client, &args.live_policies)?;
    let namespace = &judge.submitter.namespace;
    let (resource, text) = runtime().block_on(name.fetch(&client, namespace))?;
    if excluded.contains(namespace) {
        anstream::eprintln!(
            "note: the webhook is never called for {namespace}, so none of this applies there"
        );
    }
    let arena = Arena::new();
    let live = Live::new(&arena, &resource, read_json(&arena, &text)?, judge.policies.workloads());
    let judge = Judge {
        policies: judge.policies.clone().tracing(),
        submitter: live.submitter().unwrap_or_else(|| judge.submitter.clone()),
        world: judge.world.clone(),
    };
    let facts = judge.facts();
    // Not the judge's own verdict, which would read `${NAME}` as one of Flux's variables.
    let verdict = facts.settle(|| {
        judge.policies.judge(&arena, Manifest::of(live.object), &judge.submitter, &facts)
    });
    print(&manifest::explain(&judge, &arena, "in the cluster", &verdict))?;
    Ok(if verdict.decision.allowed() { Status::Admitted } else { Status::Denied })
}
