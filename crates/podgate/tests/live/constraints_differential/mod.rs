//! PodSecurityPolicy beside the real one, in kube-apiserver 1.24. `PODGATE_SEED` draws other cases.

mod generator;

use std::collections::BTreeSet;

use generator::{ACCOUNTS, GROUPS, Generator, RUNTIME_CLASSES, USERS};
use podgate_document::{Arena, read_json};
use podgate_engine::LoadOptions;
use podgate_kubernetes::{Release, api, plugins};
use podgate_testbed::{
    Answer, Api, ControlPlane, Program, Reply, Review, Version, eventually, json_lines, pod,
    podgate, seed,
};
use serde_json::{Value, json};

const POLICIES: usize = 50;
const NAMESPACES: usize = 40;
const CREATES: usize = 2000;
const UPDATES: usize = 300;
const DOUBTFUL_POLICIES: usize = 300;

const PODS_FOR_ALL: &str = r#"[
    {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "pods"},
     "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["*"]}]},
    {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "pods"},
     "roleRef": {"kind": "ClusterRole", "name": "pods"},
     "subjects": [{"kind": "Group", "name": "system:authenticated"}]}]"#;

#[test]
#[ignore = "needs kube-apiserver 1.24"]
fn podgate_answers_as_kubernetes_1_24_does() {
    let builder = ControlPlane::builder().version(Version::V1_24);
    let cluster = builder.flag("--feature-gates=ProcMountType=true").start();
    let mut random = Generator::new(seed());
    the_same_policies_are_invalid(&cluster.api, &mut random);

    let objects = install(&cluster.api, &mut random);
    let podgate = podgate!().file("policies.json", json_lines(&objects));
    let admitted = creates_agree(&cluster.api, &podgate, &mut random);
    updates_agree(&cluster.api, &podgate, &mut random, &admitted[..UPDATES]);
}

fn the_same_policies_are_invalid(api: &Api, random: &mut Generator) {
    let (mut refused, mut differences) = (0, Vec::new());
    for _ in 0..DOUBTFUL_POLICIES {
        let policy = random.doubtful_policy();
        let (arena, text) = (Arena::new(), policy.to_string());
        let documents = [read_json(&arena, &text).unwrap()];
        let ours = podgate_formats::load(&arena, &documents, &LoadOptions::default()).err();
        let theirs = api.dry_run().create(&policy);
        assert!(matches!(theirs.code, 201 | 422), "{theirs}");
        refused += usize::from(ours.is_some());
        if theirs.is_ok() != ours.is_none() {
            let ours = ours.map(|errors| errors[0].invalid.to_string());
            differences
                .push(format!("{policy}\n  theirs: {:.300}\n  ours: {ours:?}", theirs.to_string()));
        }
    }
    report("policies", DOUBTFUL_POLICIES, refused, &differences);
}

/// Creates policies and grants, and returns them once they are in effect.
fn install(api: &Api, random: &mut Generator) -> Vec<Value> {
    let names: Vec<_> = (0..POLICIES).map(|index| format!("p{index}")).collect();
    let mut objects: Vec<Value> = serde_json::from_str(PODS_FOR_ALL).unwrap();
    objects.extend(RUNTIME_CLASSES.map(|name| {
        json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": name}, "handler": name})
    }));
    objects.extend(names.iter().map(|name| random.policy(name)));
    for namespace in (0..NAMESPACES).map(|index| format!("n{index}")) {
        api.namespace(&namespace, &[]);
        ACCOUNTS.iter().for_each(|account| api.service_account(&namespace, account));
        for index in 0..random.rng.u8(2..10) {
            objects.extend(random.grant(&namespace, &format!("{namespace}-{index}"), &names));
        }
    }
    // Each kind is watched in order, so when the last of each is in effect, all are.
    let any = json!({"rule": "RunAsAny"});
    let spec = json!({"runAsUser": any, "seLinux": any, "fsGroup": any, "supplementalGroups": any, "volumes": ["*"]});
    objects.push(json!({"apiVersion": "policy/v1beta1", "kind": "PodSecurityPolicy", "metadata": {"name": "zz"}, "spec": spec}));
    let (version, rule) = (
        "rbac.authorization.k8s.io/v1",
        json!({"apiGroups": ["policy"], "resources": ["*"], "resourceNames": ["zz"], "verbs": ["use"]}),
    );
    for kind in ["Role", "ClusterRole"] {
        let metadata = json!({"name": kind.to_lowercase(), "namespace": "default"});
        objects.push(
            json!({"apiVersion": version, "kind": kind, "metadata": metadata, "rules": [rule]}),
        );
        objects.push(json!({"apiVersion": version, "kind": "RoleBinding", "metadata": metadata,
            "roleRef": {"kind": kind, "name": metadata["name"]}, "subjects": [{"kind": "User", "name": kind}]}));
    }
    objects.iter().for_each(|object| drop(api.create(object).ok()));
    for user in ["Role", "ClusterRole"] {
        let probe = || api.as_user(user, &[]).dry_run().create(&pod("default", "probe")).is_ok();
        eventually("the last policy and grant are in effect", probe);
    }
    objects
}

/// Returns the pods that were admitted, as the API server would store them.
fn creates_agree(api: &Api, podgate: &Program, random: &mut Generator) -> Vec<Value> {
    let (mut reviews, mut replies) = (Vec::new(), Vec::new());
    for index in 0..CREATES {
        let pod = random.pod(&format!("n{}", index % NAMESPACES), &format!("pod-{index}"));
        let (user, groups) = (random.pick(&USERS), random.some(&GROUPS));
        let stored = replies.iter().filter(|reply: &&Reply| reply.is_ok()).count();
        let api = if stored < UPDATES { api.clone() } else { api.dry_run() };
        replies.push(api.as_user(user, &groups).create(&pod));
        reviews.push(Review::create(&as_received(&pod)).user(user, &groups));
    }
    let answers = compare("creates", podgate, &reviews, &replies);
    let patched = answers.iter().filter(|answer| answer.patch.len() > 1).count();
    let admitted: Vec<_> = replies.into_iter().filter(Reply::is_ok).map(Reply::ok).collect();
    let winners =
        admitted.iter().map(|pod| pod["metadata"]["annotations"]["kubernetes.io/psp"].as_str());
    let winners = winners.collect::<BTreeSet<_>>().len();
    println!("{patched} pods were given defaults, and {winners} policies were chosen");
    assert!(patched > CREATES / 10 && winners > POLICIES / 3, "the cases are too alike");
    admitted
}

fn updates_agree(api: &Api, podgate: &Program, random: &mut Generator, pods: &[Value]) {
    let (mut reviews, mut replies) = (Vec::new(), Vec::new());
    for old in pods {
        let mut new = old.clone();
        match random.rng.u8(..5) {
            0 => new["metadata"]["finalizers"] = json!(["example.com/hold"]),
            1 => new["spec"]["containers"][0]["image"] = json!("registry.example/app:2"),
            2 => new["metadata"]["annotations"]["kubernetes.io/psp"] = json!("zz"),
            _ => new["metadata"]["labels"] = json!({"tier": "web"}),
        }
        let (user, groups) = (random.pick(&USERS), random.some(&GROUPS));
        replies.push(api.as_user(user, &groups).dry_run().update(&new));
        reviews.push(Review::update(old, &new).user(user, &groups));
    }
    compare("updates", podgate, &reviews, &replies);
}

fn compare(what: &str, podgate: &Program, reviews: &[Review], replies: &[Reply]) -> Vec<Answer> {
    let answers = podgate.review(&["-p", "policies.json"], reviews);
    let mut differences = Vec::new();
    for ((review, theirs), ours) in reviews.iter().zip(replies).zip(&answers) {
        let difference = match (theirs.code, ours.allowed) {
            (200 | 201, true) if settings(&theirs.body) == settings(&ours.object) => continue,
            (200 | 201, true) => {
                format!("{}\n  ours: {}", settings(&theirs.body), settings(&ours.object))
            }
            (403, false) if ours.message.contains(" more") => continue,
            (403, false) if errors(theirs.message()) == errors(&ours.message) => continue,
            // Kubernetes fills in a default that makes the pod invalid. podgate says so at once.
            (422, false)
                if [theirs.message(), &ours.message].iter().all(|m| m.contains("cannot set")) =>
            {
                continue;
            }
            _ => format!("{theirs:.2000}\n  ours: {}", ours.message),
        };
        differences.push(format!("{}\n  theirs: {difference}", review.request));
    }
    report(
        what,
        answers.len(),
        answers.iter().filter(|answer| !answer.allowed).count(),
        &differences,
    );
    answers
}

fn report(what: &str, total: usize, refused: usize, differences: &[String]) {
    println!("{total} {what}: {refused} refused, {} differences", differences.len());
    assert!(differences.is_empty(), "{}", differences[..differences.len().min(8)].join("\n\n"));
    assert!((total / 20..total * 3 / 4).contains(&refused), "the verdicts are too alike");
}

/// The pod as a webhook would be sent it.
fn as_received(pod: &Value) -> Value {
    let (arena, text) = (Arena::new(), pod.to_string());
    let defaulted = api::with_defaults(&arena, Release::OLDEST, read_json(&arena, &text).unwrap());
    json!(plugins::mutate(
        &arena,
        Release::OLDEST,
        &api::MadeUp::USUAL,
        &Default::default(),
        defaulted
    ))
}

/// All that a policy can set. Kubernetes 1.24 also copies a container's seccomp field to an
/// annotation, after admission.
fn settings(pod: &Value) -> Value {
    let spec = &pod["spec"];
    let containers = ["initContainers", "containers"].map(|list| spec[list].as_array());
    let contexts: Vec<_> =
        containers.into_iter().flatten().flatten().map(|c| &c["securityContext"]).collect();
    let mut annotations = pod["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, _| !key.starts_with("container.seccomp."));
    json!([annotations, spec["runtimeClassName"], spec["securityContext"], contexts])
}

/// The words of a denial, sorted, as Kubernetes lists policies' errors in no fixed order. podgate's
/// advice follows them.
fn errors(message: &str) -> Vec<&str> {
    let list = message.split_once("PodSecurityPolicy: ").map_or(message, |(_, list)| list);
    let list = list.split_once("]; ").map_or(list, |(list, _)| list);
    let mut words: Vec<_> = list.split([' ', '[', ']']).filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words
}
