//! The Pod Security policies of Kyverno's library, as ClusterPolicies and as ValidatingPolicies.

use std::fs;

use podgate_testbed::{Program, conformance, files_under, tool};

use crate::inputs::{Size, unharden, yaml};
use crate::{Amount, Bench, Expect, Figure, Row, Run, Target};

const PODS: usize = 500;
const FAMILIES: [(&str, &str); 2] =
    [("cluster-policy", "pod-security"), ("validating-policy", "pod-security-vpol")];

pub fn rows() -> Vec<Row> {
    let rows = FAMILIES.into_iter().flat_map(|(family, folder)| {
        let served = Size::ALL.map(|(name, size)| {
            Row::new(format!("kyverno/{family}-serve-{name}"), move |bench| {
                serve(bench, folder, size)
            })
        });
        served
            .into_iter()
            .chain([Row::new(format!("kyverno/{family}-check"), move |bench| check(bench, folder))])
    });
    rows.collect()
}

/// The baseline and restricted policies of one folder of the library, enforced.
fn policies(folder: &str) -> String {
    let tar = Program::new("tar").arg(conformance("kyverno.tar.gz"));
    tar.run(&["-xzf"]).ok();
    let files = ["baseline", "restricted"]
        .map(|level| files_under(&tar.path(&format!("kyverno/{folder}/{level}"))));
    let is_policy = |file: &&std::path::PathBuf| {
        file.file_stem() == file.parent().and_then(|parent| parent.file_name())
    };
    let texts = files
        .iter()
        .flatten()
        .filter(is_policy)
        .map(|file| fs::read_to_string(file).expect("a policy"));
    texts
        .map(|text| format!("---\n{text}\n"))
        .collect::<String>()
        .replace(": Audit", ": Enforce")
        .replace("- Audit", "- Deny")
}

fn serve(bench: &Bench, folder: &str, size: Size) -> Vec<Figure> {
    let requests = bench.inputs().requests(size, |_| {});
    let ours = bench.serve(&[&policies(folder)]).load("/validate", &requests, Expect::Admitted);
    let comparison =
        bench.compare_loads(&ours, &bench.noop().load("/validate", &requests, Expect::Admitted));
    vec![comparison.time(Target::AtMost(3.0)), comparison.memory(Target::mebibytes(30))]
}

/// One pod in ten is denied.
fn check(bench: &Bench, folder: &str) -> Vec<Figure> {
    let mut inputs = bench.inputs();
    let mut pods: Vec<_> = (0..PODS).map(|_| inputs.pod(Size::Small)).collect();
    pods.iter_mut().step_by(10).for_each(unharden);
    let podgate =
        bench.podgate().file("policies.yaml", policies(folder)).file("pods.yaml", yaml(&pods));
    let kyverno = Program::new(tool("kyverno")).current_dir(podgate.path(""));
    let ours = Run::new("check", &podgate, &["check", "-p", "policies.yaml", "pods.yaml"]);
    let theirs =
        Run::new("kyverno apply", &kyverno, &["apply", "policies.yaml", "--resource", "pods.yaml"]);
    let [ours, theirs] =
        [ours, theirs].map(|run| run.exits(1).prints("Running as root is not allowed"));
    // This first run checks the output, and warms the page cache.
    ours.peak_memory();
    let [time] = bench.alternate([&|| ours.wall_time()]);
    vec![Figure {
        measure: "wall time",
        ours: Amount::Time(time),
        // Kyverno compiles each ValidatingPolicy anew for each pod, which takes minutes. So it runs once.
        baseline: Amount::Time(theirs.wall_time()),
        beside: "kyverno apply".into(),
        target: Target::TimesLower(100.0),
    }]
}
