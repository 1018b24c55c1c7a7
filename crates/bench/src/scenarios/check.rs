//! `check` at the `restricted` level, beside conftest with a rough Rego copy of that level.

use podgate_testbed::{Program, tool};
use serde_json::Value;

use crate::inputs::yaml;
use crate::{Bench, Comparison, Row, Run, Target};

/// How many workloads a usual run judges.
pub const WORKLOADS: usize = 2_000;

pub fn rows() -> Vec<Row> {
    let targets = |comparison: Comparison| {
        vec![comparison.time(Target::TimesLower(30.0)), comparison.memory(Target::AtMost(0.25))]
    };
    vec![
        Row::new("check/2000-files", move |bench| {
            let podgate = bench.podgate();
            write_files(&podgate, &bench.inputs().workloads(WORKLOADS));
            targets(beside_conftest(bench, &podgate))
        }),
        Row::new("check/one-big-file", move |bench| targets(one_file(bench, WORKLOADS))),
        Row::new("check/one-small-file", |bench| {
            let comparison = one_file(bench, 1);
            vec![comparison.time(Target::TimesLower(15.0)), comparison.memory(Target::None)]
        }),
    ]
}

/// Writes each workload to its own file under `manifests`.
pub fn write_files(podgate: &Program, workloads: &[Value]) {
    for (index, workload) in workloads.iter().enumerate() {
        podgate.file(&format!("manifests/{}/{index}.yaml", index / 50), yaml([workload]));
    }
}

/// Checks the folder `manifests`, where something does not meet `restricted`.
pub fn check<'a>(name: &'a str, podgate: &Program, more: &[&'a str]) -> Run<'a> {
    let args = [&["check", "--level", "restricted", "manifests"], more].concat();
    Run::new(name, podgate, &args).exits(1).prints("pod-security/")
}

fn one_file(bench: &Bench, workloads: usize) -> Comparison {
    let text = yaml(&bench.inputs().workloads(workloads));
    beside_conftest(bench, &bench.podgate().file("manifests/all.yaml", text))
}

fn beside_conftest(bench: &Bench, podgate: &Program) -> Comparison {
    let conftest = Program::new(tool("conftest")).current_dir(podgate.path(""));
    let conftest = conftest.arg(bench.baseline("restricted.rego"));
    let baseline = Run::new("conftest", &conftest, &["test", "manifests", "--policy"]);
    bench.compare_runs(&check("check", podgate, &[]), &baseline.exits(1).prints("must drop ALL"))
}
