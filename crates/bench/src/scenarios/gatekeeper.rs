//! Gatekeeper's public templates in the webhook, Rego beside conftest, and a growing inventory.

use std::fs;

use podgate_testbed::gatekeeper::{constraint, keep_only_rego, pod_templates, template};
use podgate_testbed::{Program, json_lines, tool};
use serde_json::{Value, json};

use super::check::{WORKLOADS, write_files};
use crate::inputs::{NAMESPACE, Size, yaml};
use crate::{Bench, Expect, Figure, Row, Run, Target};

/// How many objects a usual inventory holds, and how many are judged against it.
const INVENTORY: usize = 1_000;
const JUDGED: usize = 20;

const UNIQUE_HOSTS: &str = r#"package hosts
violation contains {"msg": sprintf("%v belongs to %v/%v", [rule.host, namespace, name])} if {
    some rule in input.review.object.spec.rules
    other := data.inventory.namespace[namespace][_].Ingress[name]
    name != input.review.name
    rule.host == other.spec.rules[_].host
}"#;

pub fn rows() -> Vec<Row> {
    let serve = Size::ALL.into_iter().flat_map(|(name, size)| {
        [
            Row::new(format!("gatekeeper/{name}"), move |bench| serve(bench, size, |_| {})),
            Row::new(format!("gatekeeper/{name}-only-rego"), move |bench| {
                serve(bench, size, keep_only_rego)
            }),
        ]
    });
    let others = [
        Row::new("gatekeeper/2000-files", beside_conftest),
        Row::new("gatekeeper/inventory", inventory),
    ];
    serve.chain(others).collect()
}

/// One sample constraint for each pod template, in every namespace. Many of them deny each pod.
fn serve(bench: &Bench, size: Size, edit: fn(&mut Value)) -> Vec<Figure> {
    let mut policies = Vec::new();
    for mut template in pod_templates() {
        let mut constraint = template.constraints.swap_remove(0);
        constraint["spec"]["match"] = json!({"kinds": [{"apiGroups": [""], "kinds": ["Pod"]}]});
        edit(&mut template.object);
        policies.extend([template.object, constraint]);
    }
    let requests = bench.inputs().requests(size, |_| {});
    let ours = bench.serve(&[&json_lines(&policies)]).load(
        "/validate",
        &requests,
        Expect::Denied("container <"),
    );
    let comparison =
        bench.compare_loads(&ours, &bench.noop().load("/validate", &requests, Expect::Admitted));
    vec![comparison.time(Target::AtMost(20.0)), comparison.memory(Target::mebibytes(40))]
}

/// Both run the same Rego on each workload.
fn beside_conftest(bench: &Bench) -> Vec<Figure> {
    let path = bench.baseline("restricted.rego");
    let rules =
        fs::read_to_string(&path).expect("the baseline").replace("input.", "input.review.object.");
    let rego = rules + "violation contains {\"msg\": message} if some message in deny\n";
    let workloads = json!({"match": {"kinds": [{"apiGroups": ["apps", "batch"]}]}});
    let policies =
        [template("Restricted", "v1", &rego), constraint("Restricted", "restricted", workloads)];
    let podgate = bench.podgate().file("policies.json", json_lines(&policies));
    write_files(&podgate, &bench.inputs().workloads(WORKLOADS));
    let conftest = Program::new(tool("conftest")).current_dir(podgate.path("")).arg(path);
    let [ours, theirs] = [
        Run::new("check", &podgate, &["check", "-p", "policies.json", "manifests"]),
        Run::new("conftest", &conftest, &["test", "manifests", "--policy"]),
    ]
    .map(|run| run.exits(1).prints("must drop ALL"));
    let comparison = bench.compare_runs(&ours, &theirs);
    vec![comparison.time(Target::TimesLower(10.0)), comparison.memory(Target::None)]
}

fn inventory(bench: &Bench) -> Vec<Figure> {
    let ingress = |name: &str, index: usize| {
        let backend = json!({"service": {"name": name, "port": {"number": 80}}});
        let paths = json!([{"path": "/", "pathType": "Prefix", "backend": backend}]);
        json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "Ingress",
            "metadata": {"name": format!("{name}-{index}"), "namespace": format!("{NAMESPACE}-{}", index / 10)},
            "spec": {"rules": [{"host": format!("host-{index}.example"), "http": {"paths": paths}}]},
        })
    };
    let beside = format!("{INVENTORY} objects");
    let run = |count| {
        let policies =
            [template("Hosts", "v1", UNIQUE_HOSTS), constraint("Hosts", "hosts", json!({}))];
        let given: Vec<_> = (0..count).map(|index| ingress("old", index)).chain(policies).collect();
        let judged: Vec<_> = (0..JUDGED).map(|index| ingress("new", index)).collect();
        let podgate =
            bench.podgate().file("cluster.yaml", yaml(&given)).file("new.yaml", yaml(&judged));
        Run::new(&beside, &podgate, &["check", "-p", "cluster.yaml", "new.yaml"])
            .exits(1)
            .prints("belongs to")
    };
    let comparison = bench.compare_runs(&run(INVENTORY * 10), &run(INVENTORY));
    vec![comparison.time(Target::AtMost(12.0)), comparison.memory(Target::AtMost(12.0))]
}
