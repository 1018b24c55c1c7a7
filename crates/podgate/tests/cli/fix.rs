//! `check --fix`, `--diff` and `--unsafe-fixes`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use podgate_document::{Arena, read_json, to_yaml};
use podgate_testbed::{Output, Pods, Program, eventually, podgate, workload};
use serde_json::{Value, json};

const FIX: &[&str] = &["check", "--level", "restricted", "--fix", "--unsafe-fixes"];

const POD: &str = "\
# The shop's front end.
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
    containers:
      - name: 'web'   # the only one
        image: nginx

        # ports: []
";

fn fixed_pod() -> String {
    let filled = "\
        securityContext:
            allowPrivilegeEscalation: false
            capabilities:
                drop:
                  - ALL
            runAsNonRoot: true
            seccompProfile:
                type: RuntimeDefault
";
    POD.replace("nginx\n", &format!("nginx\n        {filled}"))
}

fn policy(spec: Value) -> String {
    json!({"apiVersion": "podgate.dev/v1", "kind": "PodPolicy", "metadata": {"name": "p"}, "spec": spec})
        .to_string()
}

fn fix(podgate: &Program, path: &str) -> Output {
    podgate.arg(path).run(FIX)
}

/// What `text` becomes under a policy, with all fixes.
fn fixed_by(policies: &str, text: &str) -> (String, Output) {
    let podgate = podgate!().file("p.yaml", policies).file("in.yaml", text);
    let output = podgate.run(&["check", "-p", "p.yaml", "--fix", "--unsafe-fixes", "in.yaml"]);
    (podgate.read("in.yaml"), output)
}

#[test]
fn unset_fields_are_filled_in_the_style_of_the_file() {
    let podgate = podgate!().file("web.yaml", POD);
    let output = fix(&podgate, "web.yaml").ok();
    assert_eq!(podgate.read("web.yaml"), fixed_pod());
    assert!(output.stdout.ends_with("4 fixes made in 1 file\n"), "{output}");
    assert_eq!(fs::read_dir(podgate.path("")).unwrap().count(), 1, "nothing is left behind");
}

#[test]
fn without_unsafe_fixes_only_what_cannot_change_a_pod_is_made() {
    let with_user = POD.replace("nginx\n", "nginx\n        securityContext: {runAsUser: 7}\n");
    let podgate = podgate!().file("a.yaml", POD).file("b.yaml", &with_user);
    let output = podgate.run(&["check", "--level", "restricted", "--fix", "."]).exits(1);
    assert_eq!(podgate.read("a.yaml"), POD);
    assert_eq!(podgate.read("b.yaml"), with_user.replace(": 7}", ": 7, runAsNonRoot: true}"));
    assert!(
        output.stdout.ends_with("1 fix made in 1 file; 7 waiting for --unsafe-fixes\n"),
        "{output}"
    );
}

#[test]
fn a_policy_s_labels_are_safe_and_its_other_changes_are_not() {
    let defaults = json!({"labels": {"team": "shop"}, "nodeSelector": {"pool": "a"}});
    let podgate =
        podgate!().file("p.yaml", policy(json!({"defaults": defaults}))).file("web.yaml", POD);
    let output = podgate.run(&["check", "-p", "p.yaml", "--fix", "web.yaml"]).ok();
    let labelled = POD.replace("{name: web}", "{name: web, labels: {team: shop}}");
    assert_eq!(podgate.read("web.yaml"), labelled);
    assert!(output.stdout.contains("1 waiting for --unsafe-fixes"), "{output}");

    podgate.run(&["check", "-p", "p.yaml", "--fix", "--unsafe-fixes", "web.yaml"]).ok();
    let placed = labelled.replace("nginx\n", "nginx\n    nodeSelector:\n        pool: a\n");
    assert_eq!(podgate.read("web.yaml"), placed);
}

#[test]
fn images_are_rewritten_in_their_own_quotes() {
    let rewrite =
        json!({"images": {"rewrite": [{"from": "docker.io", "to": "mirror.example/hub"}]}});
    let pod = POD.replace("nginx", "'nginx:1.27' # pinned");
    let (fixed, output) = fixed_by(&policy(rewrite), &pod);
    assert_eq!(fixed, pod.replace("nginx", "mirror.example/hub/library/nginx"), "{output}");
}

#[test]
fn legacy_annotations_move_into_fields_which_are_then_fixed_too() {
    let pod = r#"apiVersion: v1
kind: Pod
metadata:
  name: web
  annotations:
    team: shop
    pod.beta.kubernetes.io/init-containers: '[{"name": "setup", "image": "busybox"}]' # from 1.5
spec:
  containers:
  - name: web
    image: nginx
"#;
    let spec = json!({"legacyAnnotations": "convert", "podSecurity": {"level": "restricted"}});
    let (fixed, output) = fixed_by(&policy(spec), pod);
    output.ok();
    assert!(fixed.contains("    team: shop\n    # from 1.5\nspec:\n"), "{fixed}");
    assert!(
        fixed.contains(
            "  initContainers:\n  - name: setup\n    image: busybox\n    securityContext:\n"
        ),
        "{fixed}"
    );
}

fn with_init_annotation(json: &str) -> String {
    let annotations = format!("annotations: {{pod.beta.kubernetes.io/init-containers: '{json}'}}");
    POD.replace("{name: web}", &format!("{{name: web, {annotations}}}"))
}

#[test]
fn init_containers_that_an_annotation_would_displace_are_kept() {
    let converting = policy(json!({"legacyAnnotations": "convert"}));
    for annotation in ["[]", r#"[{"name": "x", "image": "x"}]"#] {
        let pod = with_init_annotation(annotation) + "    initContainers: [{name: z, image: z}]\n";
        let (fixed, output) = fixed_by(&converting, &pod);
        assert_eq!(fixed, pod);
        assert!(output.stderr.contains("would overwrite `spec.initContainers`"), "{output}");
    }
}

#[test]
fn a_displaced_init_container_counts_in_the_verdict_and_the_level() {
    let spec = json!({"legacyAnnotations": "convert", "podSecurity": {"level": "baseline"}});
    for (privileged, status, level) in [(true, 1, "privileged"), (false, 0, "baseline")] {
        let init =
            json!([{"name": "z", "image": "z", "securityContext": {"privileged": privileged}}]);
        let pod = format!("{}    initContainers: {init}\n", with_init_annotation("[]"));
        let podgate = podgate!().file("p.yaml", policy(spec.clone())).file("in.yaml", pod);
        let report =
            podgate.run(&["check", "-p", "p.yaml", "-ojson", "in.yaml"]).exits(status).json();
        assert_eq!(report["results"][0]["level"], level);
        let printed =
            podgate.run(&["mutate", "-p", "p.yaml", "-ojson", "in.yaml"]).exits(status).json();
        assert_eq!(printed["spec"], json!({"containers": [{"name": "web", "image": "nginx"}]}));
    }
}

#[test]
fn an_unreadable_annotation_is_kept_and_its_fault_said_once() {
    let pod = with_init_annotation("[{");
    let (fixed, output) = fixed_by(&policy(json!({"legacyAnnotations": "convert"})), &pod);
    assert_eq!(fixed, pod);
    assert_eq!(output.exits(1).stdout.matches("invalid JSON").count(), 1);
}

#[test]
fn the_ids_of_a_project_are_not_written() {
    let converting = policy(json!({"legacyAnnotations": "convert"}));
    let own = r#"[{"name": "x", "image": "x", "securityContext": {"runAsUser": 1000660007}}]"#;
    for (pod, users) in [(POD.to_string(), 0), (with_init_annotation(own), 1)] {
        let podgate = podgate!().file("p.yaml", &converting).file("in.yaml", pod);
        podgate
            .run(&["check", "--openshift", "-p", "p.yaml", "--fix", "--unsafe-fixes", "in.yaml"])
            .ok();
        let fixed = podgate.read("in.yaml");
        assert!(fixed.contains("allowPrivilegeEscalation: false"), "{fixed}");
        assert_eq!(fixed.matches("runAsUser").count(), users, "{fixed}");
        for chosen in ["1000660000", "fsGroup", "seLinuxOptions", "openshift.io"] {
            assert!(!fixed.contains(chosen), "{fixed}");
        }
    }
}

#[test]
fn what_yunikorn_chooses_is_not_written() {
    let spec = json!({"yunikorn": {}, "defaults": {"labels": {"team": "shop"}}});
    for reach in [&[][..], &["--unsafe-fixes"]] {
        let podgate = podgate!().file("p.yaml", policy(spec.clone())).file("in.yaml", POD);
        let check = ["check", "-p", "p.yaml", "--as", "ann", "--fix", "in.yaml"];
        podgate.run(&[&check, reach].concat()).ok();
        let labelled = POD.replace("{name: web}", "{name: web, labels: {team: shop}}");
        assert_eq!(podgate.read("in.yaml"), labelled);
    }
}

#[test]
fn what_the_author_wrote_is_reported_at_its_new_line_and_not_removed() {
    let pod = format!("{POD}    hostPID: true\n");
    let podgate = podgate!().file("web.yaml", &pod);
    let output = podgate.arg("web.yaml").arg("-ojson").run(FIX).exits(1);
    let fixed = podgate.read("web.yaml");
    assert_eq!(fixed, fixed_pod() + "    hostPID: true\n");
    let findings = &output.json()["results"][0]["findings"];
    assert_eq!(findings.as_array().unwrap().len(), 1);
    assert_eq!(
        (&findings[0]["path"], &findings[0]["line"]),
        (&json!("spec.hostPID"), &json!(fixed.lines().count()))
    );
}

#[test]
fn what_an_exception_waives_is_left() {
    let exception = "{apiVersion: podgate.dev/v1, kind: PolicyException, metadata: {name: root},
        spec: {rules: [pod-security/run-as-non-root], match: {namespaces: [default]}, reason: legacy}}";
    let restricted = policy(json!({"podSecurity": {"level": "restricted"}}));
    let (fixed, output) = fixed_by(&format!("{restricted}\n---\n{exception}"), POD);
    assert_eq!(fixed, fixed_pod().replace("            runAsNonRoot: true\n", ""), "{output}");
}

#[test]
fn a_diff_previews_and_changes_nothing() {
    let podgate = podgate!().file("apps/web.yaml", POD);
    let output =
        podgate.run(&["check", "--level", "restricted", "--diff", "--unsafe-fixes", "."]).exits(1);
    assert_eq!(podgate.read("apps/web.yaml"), POD);
    assert!(
        output.stdout.starts_with("--- a/apps/web.yaml\n+++ b/apps/web.yaml\n@@ -6,5 +6,13 @@\n"),
        "{output}"
    );
    assert_eq!(output.stdout.lines().filter(|line| line.starts_with("+ ")).count(), 8);
    assert_eq!(output.stderr, "4 fixes to make in 1 file\n");
}

#[test]
fn standard_input_is_printed_with_its_fixes() {
    assert_eq!(fix(&podgate!().stdin(POD), "-").ok().stdout, fixed_pod());
    assert_eq!(fix(&podgate!().stdin(fixed_pod()), "-").ok().stdout, fixed_pod());
}

#[test]
fn the_mode_stays_and_a_link_is_written_through() {
    let podgate = podgate!().file("real/web.yaml", POD);
    let (real, link) = (podgate.path("real/web.yaml"), podgate.path("link.yaml"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o750)).unwrap();
    symlink("real/web.yaml", &link).unwrap();
    // The folder reaches the file by both paths.
    fix(&podgate, ".").ok();
    assert_eq!(podgate.read("real/web.yaml"), fixed_pod());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(link.is_symlink());
}

#[test]
fn an_unreadable_document_does_not_keep_the_others_from_being_fixed() {
    let podgate = podgate!().file("all.yaml", format!("a: [1\n---\n{POD}"));
    let output = fix(&podgate, "all.yaml").exits(2);
    assert!(output.stderr.contains("invalid YAML"), "{output}");
    assert_eq!(podgate.read("all.yaml"), format!("a: [1\n---\n{}", fixed_pod()));
}

#[test]
fn an_edit_that_would_spread_through_an_anchor_is_refused_with_the_reason() {
    let shared = "\
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: web}
  spec:
    containers: &containers
    - {name: web, image: nginx}
- {apiVersion: example.com/v1, kind: Inventory, metadata: {name: web}, spec: *containers}
";
    let podgate = podgate!().file("all.yaml", format!("{shared}---\n{POD}"));
    let output = fix(&podgate, "all.yaml").exits(1);
    assert_eq!(podgate.read("all.yaml"), format!("{shared}---\n{}", fixed_pod()));
    let reason = "would spread through an anchor, which `items[1].spec[0].securityContext` shares";
    assert!(output.stderr.contains(reason), "{output}");
    assert!(output.stdout.ends_with("4 fixes made in 1 file\n"), "{output}");
}

#[test]
fn a_template_keeps_its_parameters() {
    let template = r#"apiVersion: template.openshift.io/v1
kind: Template
parameters:
- {name: IMAGE, value: nginx}
- {name: SECURITY, value: '{"runAsUser": 7}'}
objects:
- apiVersion: v1
  kind: Pod
  metadata: {name: web}
  spec:
    containers:
    - {name: a, image: "${IMAGE}", securityContext: "${{SECURITY}}"}
    - {name: b, image: "${IMAGE}"}
"#;
    let rewrite = json!([{"from": "docker.io", "to": "mirror.example"}]);
    let spec = json!({"podSecurity": {"level": "restricted"}, "images": {"rewrite": rewrite}});
    let (fixed, output) = fixed_by(&policy(spec), template);
    let (kept, added) = fixed.split_at(template.len() - "}\n".len());
    assert_eq!(format!("{kept}}}\n"), template);
    assert!(added.starts_with(", securityContext: {allowPrivilegeEscalation: false"), "{fixed}");
    assert!(output.exits(1).stdout.contains(r#"container "a" must set"#));
}

#[test]
fn the_record_of_which_policy_admitted_a_pod_is_not_written() {
    let psp =
        "{apiVersion: policy/v1beta1, kind: PodSecurityPolicy, metadata: {name: open}, spec: {
        runAsUser: {rule: RunAsAny}, seLinux: {rule: RunAsAny}, fsGroup: {rule: RunAsAny},
        supplementalGroups: {rule: RunAsAny}, volumes: ['*']}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: psp},
 rules: [{apiGroups: [policy], resources: [podsecuritypolicies], verbs: [use]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: psp},
 roleRef: {kind: ClusterRole, name: psp}, subjects: [{kind: Group, name: 'system:authenticated'}]}";
    let podgate = podgate!().file("p.yaml", psp).file("in.yaml", POD);
    assert!(
        podgate
            .run(&["mutate", "-p", "p.yaml", "in.yaml"])
            .ok()
            .stdout
            .contains("kubernetes.io/psp")
    );
    assert_eq!(fixed_by(psp, POD).0, POD);
}

/// A CEL policy of `kind` on pods, with its binding.
fn cel(kind: &str, body: &str) -> String {
    let head = "apiVersion: admissionregistration.k8s.io/v1, metadata: {name: cel}";
    let rule = "{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}";
    let actions = if kind == "Validating" { ", validationActions: [Deny]" } else { "" };
    format!(
        "{{{head}, kind: {kind}AdmissionPolicy, spec: {{matchConstraints: {{resourceRules: [{rule}]}}, {body}}}}}\n---\n\
         {{{head}, kind: {kind}AdmissionPolicyBinding, spec: {{policyName: cel{actions}}}}}\n---\n"
    )
}

#[test]
fn changes_that_never_settle_are_refused() {
    let longer =
        r#"[JSONPatch{op: "replace", path: "/metadata/name", value: object.metadata.name + "x"}]"#;
    let mutations = format!(
        "reinvocationPolicy: Never, mutations: [{{patchType: JSONPatch, jsonPatch: {{expression: '{longer}'}}}}]"
    );
    let (fixed, output) = fixed_by(&cel("Mutating", &mutations), POD);
    assert_eq!(fixed, POD);
    assert!(
        output.stderr.contains("not fixed: the policies change it again each time"),
        "{output}"
    );
}

#[test]
fn a_fix_may_not_get_an_admitted_object_denied() {
    let forbids = cel(
        "Validating",
        "validations: [{expression: '!has(object.spec.containers[0].securityContext)'}]",
    );
    let warns = policy(json!({"action": "warn", "podSecurity": {"level": "restricted"}}));
    let (fixed, output) = fixed_by(&(forbids + &warns), POD);
    assert_eq!(fixed, POD);
    assert!(output.ok().stderr.contains("not fixed: it would then be denied by"));
}

#[test]
fn a_killed_run_leaves_each_file_wholly_old_or_wholly_new() {
    let names: Vec<_> = (0..150).map(|number| format!("{number:03}.yaml")).collect();
    let podgate = names.iter().fold(podgate!(), |podgate, name| podgate.file(name, POD));
    let run = podgate.arg(".").spawn(FIX);
    eventually("the first file is fixed", || podgate.read(&names[0]) != POD);
    drop(run);
    for name in &names {
        assert!([POD, &fixed_pod()].contains(&&*podgate.read(name)), "{name} is damaged");
    }
    fix(&podgate, ".").ok();
    assert!(names.iter().all(|name| podgate.read(name) == fixed_pod()));
}

/// `object` in one of the layouts that people write, with comments wherever those can go.
fn written(object: &Value, layout: usize) -> String {
    let (arena, json) = (Arena::new(), object.to_string());
    let yaml = to_yaml(read_json(&arena, &json).unwrap());
    let commented = |text: &str| text.lines().map(|line| format!("{line} # note\n")).collect();
    match layout % 6 {
        0 => yaml,
        1 => commented(&yaml),
        2 => yaml.replace('\n', "\r\n"),
        3 => format!("{object:#}"),
        4 => commented(&format!("{object:#}")),
        _ => json,
    }
}

#[test]
fn every_fix_converges_on_what_the_webhook_would_make() {
    let kinds = ["Deployment", "CronJob", "StatefulSet", "PodTemplate"];
    let mut texts = Vec::new();
    for (number, pod) in Pods::new(8).take(180).enumerate() {
        let object = kinds.get(number % 5).map_or(pod.clone(), |kind| workload(kind, &pod));
        texts.push((format!("in/{number:03}.yaml"), written(&object, number)));
    }
    let defaults =
        json!({"labels": {"team": "shop"}, "tolerations": [{"key": "spot", "operator": "Exists"}]});
    let spec =
        |fix| json!({"podSecurity": {"level": "restricted", "fix": fix}, "defaults": defaults});
    let podgate = texts.iter().fold(podgate!(), |podgate, (name, text)| podgate.file(name, text));
    podgate.file("reports.yaml", policy(spec(false))).file("mutates.yaml", policy(spec(true)));
    let intended = podgate.run(&["mutate", "-p", "mutates.yaml", "-o", "json", "in"]).json_lines();
    assert_eq!(intended.len(), texts.len());

    for reach in [&["--fix"][..], &["--fix", "--unsafe-fixes"]] {
        let args = [&["check", "-p", "reports.yaml", "-o", "json", "in"], reach].concat();
        let first = podgate.run(&args).exits(1);
        let once: Vec<_> = texts.iter().map(|(name, _)| podgate.read(name)).collect();
        let second = podgate.run(&args);
        assert!(first.stderr.contains(" made in 180 files"), "{}", first.stderr);
        assert!(second.stderr.starts_with("0 fixes made"), "{}", second.stderr);
        assert!(first.stdout == second.stdout, "the findings are not those of the fixed files");
        for ((name, text), once) in texts.iter().zip(once) {
            assert_eq!(podgate.read(name), once, "{name} changed again");
            assert_eq!(once.matches("# note").count(), text.matches("# note").count(), "{once}");
        }
    }
    let left = podgate.run(&["check", "-p", "reports.yaml", "-o", "json", "in"]).stdout;
    assert!(!left.contains(r#""fix":"#), "a fix is still on offer");
    // Had a fix strayed from the webhook's changes, it would still show after them.
    let fixed = podgate.run(&["mutate", "-p", "mutates.yaml", "-o", "json", "in"]).json_lines();
    fixed
        .iter()
        .zip(&intended)
        .for_each(|(fixed, intended)| assert!(fixed == intended, "{fixed}\n{intended}"));
}

#[test]
fn a_read_only_file_is_not_replaced_even_by_root() {
    let podgate = podgate!().file("web.yaml", POD);
    fs::set_permissions(podgate.path("web.yaml"), fs::Permissions::from_mode(0o444)).unwrap();
    assert!(fix(&podgate, "web.yaml").exits(2).stderr.contains("not fixed: it is read-only"));
    assert_eq!(podgate.read("web.yaml"), POD);
}

#[test]
fn a_link_out_of_the_named_folder_is_not_written_through() {
    let podgate = podgate!()
        .file("outside/a.yaml", POD)
        .file("outside/more/b.yaml", POD)
        .file("app/c.yaml", POD);
    symlink("../outside/a.yaml", podgate.path("app/a.yaml")).unwrap();
    symlink("../outside/more", podgate.path("app/more")).unwrap();
    let output = fix(&podgate, "app").exits(1);
    assert_eq!(output.stderr.matches("a link leads out").count(), 2, "{output}");
    let texts =
        ["outside/a.yaml", "outside/more/b.yaml", "app/c.yaml"].map(|name| podgate.read(name));
    assert_eq!(texts, [POD, POD, &fixed_pod()]);
}

#[test]
fn a_file_reached_twice_is_counted_and_patched_once() {
    let podgate = podgate!().file("real/web.yaml", POD);
    symlink("real", podgate.path("link")).unwrap();
    let output = podgate.run(&["check", "--diff", "--unsafe-fixes", ".", "real/web.yaml"]).ok();
    assert_eq!(
        Vec::from_iter(output.stdout.lines().filter(|it| it.starts_with("---"))),
        ["--- a/real/web.yaml"]
    );
    assert!(podgate.run(&["check", "link", "real"]).stdout.contains("1 object checked"));
}
