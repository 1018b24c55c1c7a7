//! `serve` with PSPs and SCCs, behind a real API server with its RBAC and its controllers.

use podgate_testbed::mock::{Mock, Reply, kubeconfig};
use podgate_testbed::{
    Api, ControlPlane, Review, Server, eventually, json_lines, path_of, pod, podgate, workload,
    workspace,
};
use serde_json::{Value, json};

const SCC: &str = "{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints,
    metadata: {name: confined}, runAsUser: {type: MustRunAsRange}, seLinuxContext: {type: MustRunAs},
    requiredDropCapabilities: [ALL], seccompProfiles: [runtime/default], volumes: [secret]}";

struct System {
    /// Also the name of its namespace.
    name: &'static str,
    group: &'static str,
    resource: &'static str,
    annotation: &'static str,
    uid: i64,
    denial: &'static str,
}

#[test]
#[ignore = "needs kube-apiserver and kube-controller-manager"]
fn a_granted_account_gets_its_pods_and_another_is_refused() {
    let cluster = ControlPlane::builder().controllers(&["deployment", "replicaset"]).start();
    let api = &cluster.api;
    let podgate = podgate!().kubeconfig(api).file("scc.yaml", SCC);
    let psps = workspace().join("examples/psp/policies.yaml");
    let serve = |policies: &str| podgate.serve(&["--kubeconfig", "kubeconfig", "-p", policies]);

    let psp = System {
        name: "psp",
        group: "policy",
        resource: "podsecuritypolicies",
        annotation: "kubernetes.io/psp",
        uid: 10000,
        denial: "PodSecurityPolicy: unable to admit pod: []",
    };
    let psp_server = serve(psps.to_str().unwrap());
    deployments_follow_grants(api, &psp_server, &psp);

    let scc = System {
        name: "scc",
        group: "security.openshift.io",
        resource: "securitycontextconstraints",
        annotation: "openshift.io/scc",
        uid: 5000,
        denial: r#"provider "confined": Forbidden: not usable by user or serviceaccount"#,
    };
    let scc_server = serve("scc.yaml");
    let running = deployments_follow_grants(api, &scc_server, &scc);
    a_debug_container_is_defaulted(api, &running);
    a_revoked_grant_ends_exec(api, &running);

    reviews_are_merged_and_cached(api, &psp_server);
    a_failed_review_grants_nothing(api, psps.to_str().unwrap());
}

/// Returns the pod that was stored.
fn deployments_follow_grants(api: &Api, server: &Server, system: &System) -> Value {
    let System { name, group, resource, .. } = *system;
    api.apply(&format!(
        "{{apiVersion: v1, kind: Namespace, metadata: {{name: {name}, annotations:
           {{openshift.io/sa.scc.uid-range: 5000/100, openshift.io/sa.scc.mcs: 's0:c1,c2'}}}}}}"
    ));
    ["granted", "other"].iter().for_each(|account| api.service_account(name, account));
    let (version, metadata) =
        ("rbac.authorization.k8s.io/v1", json!({"name": "use", "namespace": name}));
    let rule = json!({"apiGroups": [group], "resources": [resource], "resourceNames": ["confined"], "verbs": ["use"]});
    api.create(
        &json!({"apiVersion": version, "kind": "Role", "metadata": metadata, "rules": [rule]}),
    )
    .ok();
    api.create(&json!({"apiVersion": version, "kind": "RoleBinding", "metadata": metadata,
        "roleRef": {"kind": "Role", "name": "use"}, "subjects": [{"kind": "ServiceAccount", "name": "granted"}]})).ok();
    let resources = ["pods", "pods/ephemeralcontainers", "pods/exec"];
    server.webhooks(&resources).namespaces(&[name]).register(api);

    for account in ["granted", "other"] {
        let mut template = pod(name, account);
        template["spec"]["serviceAccountName"] = json!(account);
        api.create(&workload("Deployment", &template)).ok();
    }
    let pods = || api.list(&format!("/api/v1/namespaces/{name}/pods"));
    eventually("the granted pod is stored", || !pods().is_empty());
    eventually("the other's ReplicaSet reports the denial", || {
        let sets = api.list(&format!(
            "/apis/apps/v1/namespaces/{name}/replicasets?labelSelector=app%3Dother"
        ));
        sets.iter().any(|set| {
            set["status"]["conditions"][0]["message"]
                .as_str()
                .is_some_and(|m| m.contains(system.denial))
        })
    });

    let [stored] = <[Value; 1]>::try_from(pods()).unwrap();
    let (spec, container) = (&stored["spec"], &stored["spec"]["containers"][0]["securityContext"]);
    assert_eq!(spec["serviceAccountName"], "granted");
    assert_eq!(stored["metadata"]["annotations"][system.annotation], "confined");
    assert_eq!(spec["securityContext"]["seccompProfile"]["type"], "RuntimeDefault");
    assert_eq!(
        json!([container["runAsUser"], container["capabilities"]]),
        json!([system.uid, {"drop": ["ALL"]}])
    );
    // The items of a list do not say what they are.
    let name = stored["metadata"]["name"].as_str().unwrap();
    api.get(&path_of(&pod(system.name, name))).ok()
}

fn a_debug_container_is_defaulted(api: &Api, running: &Value) {
    let patch = json!({"spec": {"ephemeralContainers": [{"name": "debug", "image": "busybox"}]}});
    let stored = api.patch(&format!("{}/ephemeralcontainers", path_of(running)), &patch).ok();
    assert_eq!(stored["spec"]["ephemeralContainers"][0]["securityContext"]["runAsUser"], 5000);
}

fn a_revoked_grant_ends_exec(api: &Api, running: &Value) {
    let args = ["-n", "scc", "create", "role", "exec", "--verb=create,get", "--resource=pods/exec"];
    api.kubectl().run(&args).ok();
    api.kubectl()
        .run(&["-n", "scc", "create", "rolebinding", "exec", "--role=exec", "--user=bob"])
        .ok();
    let path = format!("{}/exec?command=sh&stdout=true", path_of(running));
    let exec = || api.as_user("bob", &[]).post(&path, &json!({})).message().to_owned();
    // With no node to run on, this is as far as an admitted exec gets.
    eventually("exec is admitted", || exec().contains("does not have a host assigned"));
    api.delete("/apis/rbac.authorization.k8s.io/v1/namespaces/scc/rolebindings/use").ok();
    eventually("exec is refused", || exec().contains("security context exceeds your permissions"));
}

fn reviews_are_merged_and_cached(api: &Api, server: &Server) {
    let count = || -> f64 {
        let metrics = api.get("/metrics").text;
        let lines = metrics.lines().filter(|line| {
            line.starts_with("apiserver_request_total")
                && line.contains(r#""subjectaccessreviews""#)
        });
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    };
    let mut web = pod("psp", "web");
    web["spec"]["serviceAccountName"] = json!("granted");
    let (before, request) = (count(), Review::create(&web));
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| (0..20).for_each(|_| assert!(server.mutate(&request).allowed)));
        }
    });
    // Each request has five questions, so without the cache this would be 2,000.
    let asked = count() - before;
    assert!((1.0..200.0).contains(&asked), "{asked} reviews for 400 requests");
}

fn a_failed_review_grants_nothing(api: &Api, policies: &str) {
    // Just enough to become ready: it may watch Namespaces, and not ask for a review.
    let create = |args: &[&str]| api.kubectl().run(&[&["create"], args].concat()).ok();
    create(&["clusterrole", "namespaces", "--verb=get,list,watch", "--resource=namespaces"]);
    create(&[
        "clusterrolebinding",
        "namespaces",
        "--clusterrole=namespaces",
        "--serviceaccount=psp:other",
    ]);
    let powerless = podgate!().kubeconfig(&api.as_service_account("psp", "other"));
    let server = powerless.serve(&["--kubeconfig", "kubeconfig", "-p", policies]);
    let answer =
        server.mutate(&Review::create(&pod("psp", "web")).user("admin", &["system:masters"]));
    assert!(answer.denial().contains("cannot create a SubjectAccessReview"), "{}", answer.message);
}

#[test]
#[ignore = "needs kube-apiserver"]
fn an_access_review_that_cannot_be_evaluated_is_no_refusal_of_one_scc() {
    let authorizer = Mock::start(|_| Reply::new(400));
    let config = podgate!().file("authorizer", kubeconfig(&authorizer.address));
    let file =
        format!("--authorization-webhook-config-file={}", config.path("authorizer").display());
    let cluster = ControlPlane::builder().flag("--authorization-mode=Webhook").flag(&file).start();
    let any = json!({"type": "RunAsAny"});
    let scc = |name, priority, groups: &[&str]| {
        json!({
            "apiVersion": "security.openshift.io/v1", "kind": "SecurityContextConstraints",
            "metadata": {"name": name}, "priority": priority, "groups": groups,
            "runAsUser": any, "seLinuxContext": any, "fsGroup": any, "supplementalGroups": any,
        })
    };
    let sccs = [scc("preferred", 9, &[]), scc("open", 1, &["system:authenticated"])];
    let podgate = podgate!().kubeconfig(&cluster.api).file("scc.json", json_lines(&sccs));
    let server = podgate.serve(&["--kubeconfig", "kubeconfig", "-p", "scc.json"]);
    let review = Review::create(&pod("default", "web")).user("alice", &["system:authenticated"]);
    assert!(server.mutate(&review).denial().contains("could not be evaluated"));
}
