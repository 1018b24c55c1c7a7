//! `podgate check .` on what repositories hold, where no renderer is needed.

use podgate_testbed::{Program, host_pid_pod, json_lines, pod, podgate};
use serde_json::{Value, json};

fn deployment(pod: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\nspec:\n  selector: {{matchLabels: {{app: web}}}}\n  \
         template:\n    metadata: {{labels: {{app: web}}}}\n    spec: {pod}\n"
    )
}

fn report(podgate: &Program, code: i32) -> Value {
    podgate.run(&["check", "--level", "baseline", "-o", "json", "."]).exits(code).json()
}

#[test]
fn empty_input_is_an_error() {
    for text in ["", "\n", "---\n# Source: a\n"] {
        assert!(
            podgate!().stdin(text).run(&["check"]).exits(2).stderr.contains("<stdin>: it is empty")
        );
    }
    let podgate = podgate!().file("out.yaml", "").file("web.yaml", pod("a", "b").to_string());
    assert!(podgate.run(&["check", "out.yaml"]).exits(2).stderr.contains("it is empty"));
    podgate.run(&["check", "out.yaml", "web.yaml"]).ok();
}

#[test]
fn a_folder_whose_workloads_are_all_ignored_is_an_error() {
    let podgate = podgate!().file(".gitignore", "out/*.yaml\n").file("out/settings.json", "{}");
    podgate.run(&["check", "out"]).ok();
    podgate.file("out/web.yaml", host_pid_pod("a", "b").to_string());
    let output = podgate.run(&["check", "out"]).exits(2);
    assert!(output.stderr.contains("hides all its workloads, such as out/web.yaml"), "{output}");
    podgate.run(&["check", "out", "--exclude", "web.yaml"]).ok();
}

#[test]
fn a_slip_in_a_kind_is_an_error_in_a_folder_too() {
    let right = deployment("{containers: [{name: a, image: a}]}");
    for (from, to) in [
        ("kind:", "Kind:"),
        ("kind:", "knid:"),
        ("Deployment", "Deploymnet"),
        ("apiVersion", "api"),
    ] {
        let output = podgate!().file("web.yaml", right.replace(from, to)).run(&["check", "."]);
        assert!(output.exits(2).stderr.contains("web.yaml:"), "{to}");
    }
}

#[test]
fn other_files_are_passed_over_unless_they_hold_a_workload() {
    let args = deployment("{containers: [{name: a, image: a, args: ['{{ .Release.Name }}']}]}");
    let podgate = podgate!()
        .file("web.yaml", args + "# from {{ .Values.image }}\n")
        .file(".krew.yaml", "apiVersion: krew/v1\nkind: Plugin\nspec:\n  version: {{ .Tag }}\n")
        .file("values.yaml", "kind: Deployment\nreplicas: 2\n")
        .file("broken.json", "[");
    assert_eq!(report(&podgate, 0)["results"].as_array().unwrap().len(), 1);

    podgate.file("job.yaml", deployment("{containers: [{name: a, image: {{ image }} }]}"));
    let errors = &report(&podgate, 2)["errors"];
    assert_eq!(errors[0]["file"], "./job.yaml");
    assert!(errors[0]["message"].as_str().unwrap().contains("looks like a template"), "{errors}");
}

#[test]
fn an_operator_s_templates_are_judged() {
    let pod = json!({"spec": {"hostPID": true, "containers": [{"name": "a", "image": "a"}]}});
    let job = json!({"spec": {"template": pod}});
    let specs = [
        ("ray.io/v1", "RayCluster", json!({"workerGroupSpecs": [{"template": pod}]})),
        ("ray.io/v1", "RayJob", json!({"rayClusterSpec": {"headGroupSpec": {"template": pod}}})),
        ("kubeflow.org/v1", "TFJob", json!({"tfReplicaSpecs": {"PS": {"template": pod}}})),
        ("jobset.x-k8s.io/v1alpha2", "JobSet", json!({"replicatedJobs": [{"template": job}]})),
        (
            "leaderworkerset.x-k8s.io/v1",
            "LeaderWorkerSet",
            json!({"leaderWorkerTemplate": {"workerTemplate": pod}}),
        ),
        ("batch.volcano.sh/v1alpha1", "Job", json!({"tasks": [{"template": pod}]})),
        ("apps.kruise.io/v1alpha1", "CloneSet", json!({"template": pod})),
        ("keda.sh/v1alpha1", "ScaledJob", json!({"jobTargetRef": {"template": pod}})),
    ];
    let objects = specs.map(|(version, kind, spec)| {
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, "spec": spec})
    });
    let report = report(&podgate!().file("all.json", json_lines(&objects)), 1);
    assert_eq!(report["results"].as_array().unwrap().len(), objects.len());
    for result in report["results"].as_array().unwrap() {
        assert_eq!(result["findings"][0]["rule"], "pod-security/host-namespaces", "{result}");
    }
    assert!(report["unjudged"].is_null());
}

#[test]
fn what_leads_to_unseen_pods_is_listed_and_counted() {
    let object = |version, kind, spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "a"}, "spec": spec});
    let containers = json!([{"name": "a", "image": "a"}]);
    let objects = [
        object("example.com/v1", "Train", json!({"workers": [{"containers": containers}]})),
        object("tekton.dev/v1", "Task", json!({"steps": containers})),
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", json!({})),
        object("argoproj.io/v1alpha1", "Application", json!({})),
        object("example.com/v1", "Bucket", json!({"containers": ["logs"]})),
        pod("default", "web"),
    ];
    let podgate = podgate!().file("all.json", json_lines(&objects));
    let report = report(&podgate, 0);
    let kinds = Vec::from_iter(report["unjudged"].as_array().unwrap().iter().map(|it| &it["kind"]));
    assert_eq!(kinds, ["Train", "Task", "HelmRelease", "Application"]);
    assert!(
        report["unjudged"][0]["reason"].as_str().unwrap().contains("`spec.workers[0].containers`")
    );

    let summary = podgate
        .run(&["check", "--level", "baseline", "-o", "summary", ".", "gone.yaml"])
        .exits(2)
        .stdout;
    assert!(
        summary.ends_with("1 admitted (0 with warnings); 4 not judged; 1 error\n"),
        "{summary}"
    );
    assert!(summary.contains("default    unknown"), "{summary}");
}

#[test]
fn a_variable_is_its_default_or_else_reported_where_a_rule_reads_it() {
    let denials = |container: &str| {
        let text = deployment(&format!(
            "\n      containers:\n      - name: a\n        image: ${{IMAGE}}\n        {container}"
        ));
        let podgate = podgate!()
            .file("web.yaml", text.replace("spec:\n  sel", "spec:\n  replicas: ${N}\n  sel"));
        let report = podgate.run(&["check", "--level", "baseline", "-o", "json", "."]).json();
        let findings = report["results"][0]["findings"].as_array().unwrap().iter();
        Vec::from_iter(findings.map(|it| it["message"].as_str().unwrap().to_owned()))
    };
    let privileged = |value| denials(&format!("securityContext:\n          privileged: {value}"));
    assert_eq!(denials("ports:\n        - containerPort: ${PORT}"), [""; 0]);
    assert_eq!(privileged("${DEBUG:=false}"), [""; 0]);
    assert!(privileged("${DEBUG:=true}")[0].starts_with("privileged ("));
    assert!(
        privileged("${DEBUG}")[0]
            .starts_with("${DEBUG} has no default, and some values give: privileged")
    );
}

#[test]
fn a_fix_and_a_mutation_keep_variables() {
    let text = deployment(
        "\n      containers:\n      - name: a\n        image: ${IMAGE:=a}\n        securityContext:\n          runAsUser: ${UID:=7}",
    );
    let podgate = podgate!().file("web.yaml", &text);
    let printed = podgate.run(&["mutate", "web.yaml"]).ok().stdout;
    assert!(printed.contains("${IMAGE:=a}") && printed.contains("${UID:=7}"), "{printed}");
    podgate.run(&["check", "--fix", "web.yaml"]).ok();
    assert_eq!(podgate.read("web.yaml"), text + "          runAsNonRoot: true\n");
}

#[test]
fn a_namespace_among_the_files_counts() {
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}});
    let podgate = podgate!().file("a.json", pod("shop", "web").to_string());
    podgate.run(&["check", "."]).ok();
    let output = podgate.file("z.json", namespace.to_string()).run(&["check", "."]).exits(1);
    assert!(output.stdout.contains("denied[pod-security/run-as-non-root]"), "{output}");
}

#[test]
fn a_missing_renderer_or_a_remote_base_is_one_error_with_its_remedy() {
    let podgate = podgate!()
        .env("PATH", "/nowhere")
        .file("chart/Chart.yaml", "name: a")
        .file("chart/templates/a.yaml", deployment("{{ .Values.pod }}"))
        .file("local/kustomization.yaml", "resources: []")
        .file("remote/kustomization.yaml", "resources: [https://token@example.invalid/base]")
        .file("typo/kustomization.yaml", "resources:\n- ../bsae");
    let report = report(&podgate, 2);
    let errors = report["errors"].as_array().unwrap();
    let remedies =
        ["install `helm`", "install `kustomize` or `kubectl`", "--allow-network", "no such file"];
    assert_eq!(errors.len(), remedies.len(), "{report}");
    for (error, remedy) in errors.iter().zip(remedies) {
        assert!(error["message"].as_str().unwrap().contains(remedy), "{error}");
    }
    assert!(!podgate.run(&["check", "."]).to_string().contains("token@"));
}

#[test]
fn piped_helm_output_is_traced_to_its_template() {
    let rendered = format!(
        "---\n# Source: shop/templates/web.yaml\n{}",
        deployment("{hostPID: true, containers: [{name: a, image: a}]}")
    );
    let podgate = podgate!().stdin(rendered);
    let line = || podgate.run(&["check", "--level", "baseline", "-o", "concise"]).exits(1).stdout;
    assert!(line().starts_with("shop/templates/web.yaml:8:12: denied["), "{}", line());

    let template =
        deployment("\n      {{- if .Values.debug }}\n      hostPID: true\n      {{- end }}");
    podgate
        .file("deploy/web/Chart.yaml", "name: shop")
        .file("deploy/web/templates/web.yaml", template);
    assert!(line().starts_with("deploy/web/templates/web.yaml:10:7: denied["), "{}", line());
}
