//! The other commands and output formats, beside `check` on the same workloads.

use podgate_testbed::{Program, Review};
use serde_json::Value;

use super::check::{WORKLOADS, check, write_files};
use crate::{Row, Run, Target};

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        row("mutate", |podgate, _| {
            podgate.file("fix.yaml", FIX);
            Run::new("", podgate, &["mutate", "-p", "fix.yaml", "manifests"])
                .prints("RuntimeDefault")
        }),
        row("fix", |podgate, workloads| {
            let fix = ["check", "--level", "restricted", "--fix", "--unsafe-fixes", "manifests"];
            // It edits a copy, so that the baseline keeps its findings.
            let copy = Program::new(podgate.command(&[]).get_program());
            Run::new("", &copy.clone(), &fix).after(move || write_files(&copy, workloads))
        }),
        row("review", |podgate, workloads| {
            let review = |workload| format!("{}\n", Review::create(workload));
            podgate.file("reviews.json", workloads.iter().map(review).collect::<String>());
            Run::new("", podgate, &["review", "--level", "restricted", "reviews.json"])
                .prints("runAsNonRoot")
        }),
        row("suggest", |podgate, _| {
            Run::new("", podgate, &["suggest", "manifests"]).prints("PodPolicy")
        }),
    ];
    for format in ["json", "sarif", "junit", "github", "html"] {
        rows.push(row(&format!("output-{format}"), move |podgate, _| {
            check("", podgate, &["-o", format])
        }));
    }
    rows
}

const FIX: &str = "\
apiVersion: podgate.dev/v1
kind: PodPolicy
metadata: {name: fix}
spec: {podSecurity: {level: restricted, fix: true}}
";

fn row(name: &str, run: impl for<'a> Fn(&Program, &'a [Value]) -> Run<'a> + 'static) -> Row {
    Row::new(format!("commands/{name}"), move |bench| {
        let (podgate, workloads) = (bench.podgate(), bench.inputs().workloads(WORKLOADS));
        write_files(&podgate, &workloads);
        let comparison =
            bench.compare_runs(&run(&podgate, &workloads), &check("check", &podgate, &[]));
        vec![comparison.time(Target::AtMost(3.0))]
    })
}
