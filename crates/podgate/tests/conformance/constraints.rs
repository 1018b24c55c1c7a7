//! Published PodSecurityPolicies and SecurityContextConstraints.

use std::path::{Path, PathBuf};

use podgate_testbed::{Pods, Review, conformance, files_under, podgate};

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
}

#[test]
#[ignore = "needs the conformance files"]
fn every_policy_loads_and_is_a_candidate() {
    let mut all = ["psp", "scc"].map(|kind| files_under(&conformance(kind))).concat();
    all.retain(|file| !file.to_string_lossy().ends_with("allowed.yaml"));
    assert!(all.len() >= 68, "only {} files", all.len());
    let podgate = podgate!().file("pod.json", podgate_testbed::pod("team", "web").to_string());
    for file in &all {
        let output = podgate.arg(file).run(&["explain", "pod.json", "-p"]);
        assert!(
            output.code != 2 && output.stdout.contains("    1. "),
            "{}: {output}",
            file.display()
        );
    }
    println!("{} files loaded", all.len());
}

#[test]
#[ignore = "needs the conformance files"]
fn each_field_admits_and_denies_its_pod() {
    let triples = entries(&conformance("psp/appvia_psp-migration"));
    assert_eq!(triples.len(), 24);
    for folder in triples {
        let check = |pod| {
            let master = ["--as", "admin", "--as-group", "system:masters"];
            podgate!()
                .current_dir(&folder)
                .run(&[&["check", "-o", "json", "-p", "psp.yaml", pod], &master[..]].concat())
        };
        check("allowed.yaml").ok();
        let rule = match folder.file_name().unwrap().to_str().unwrap() {
            "allowPrivilegeEscalation" | "defaultAllowPrivilegeEscalation" => {
                "privilege-escalation"
            }
            "allowedCapabilities" | "defaultAddCapabilities" | "requiredDropCapabilities" => {
                "capabilities"
            }
            "allowedFlexVolumes" => "volumes",
            "allowedHostPaths" => "host-paths",
            "allowedProcMountTypes" => "proc-mount",
            "allowedUnsafeSysctls" | "forbiddenSysctls" => "sysctls",
            "readOnlyRootFilesystem" => "read-only-root",
            same => same,
        };
        let letters = |name: &str| name.to_lowercase().replace('-', "");
        let findings = check("disallowed.yaml").exits(1).json()["results"][0]["findings"].take();
        let mut rules =
            findings.as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap());
        assert!(
            rules.any(|found| letters(found) == letters(&format!("psp/{rule}"))),
            "{rule}: {findings}"
        );
    }
}

#[test]
#[ignore = "needs the conformance files"]
fn the_openshift_profile_answers_as_the_stock_files_do() {
    let stock = conformance("scc/stock");
    let mut reviews = Vec::new();
    for file in entries(&stock) {
        for mut pod in Pods::new(1).take(150) {
            let name = file.file_stem().unwrap().to_str().unwrap();
            pod["metadata"]["annotations"]["openshift.io/required-scc"] = name.into();
            reviews.push(Review::create(&pod).user("admin", &["system:masters"]));
        }
    }
    // Given files replace the profile's SCCs, and leave its namespace.
    let theirs = podgate!().review(&["--openshift", "-p", stock.to_str().unwrap()], &reviews);
    let ours = podgate!().review(&["--openshift"], &reviews);
    for (theirs, ours) in theirs.iter().zip(&ours) {
        assert_eq!((&theirs.object, &theirs.message), (&ours.object, &ours.message));
        assert!(!ours.message.contains("failed to retrieve"), "{}", ours.message);
    }
    assert!(ours.iter().filter(|answer| answer.allowed).count() > reviews.len() / 20);
}
