//! OpenShift build pods, and the defaults and overrides that they get.

use crate::support::{Policies, create, pod_policy, update, yaml};
use podgate_document::{Arena, Node, read_json};
use podgate_engine::{Origin, Phase};
use podgate_formats::openshift::builds::{Options, pod_for};
use serde_json::{Value as Json, json};

const GIT: &str = "source: {git: {uri: 'https://git.example/web'}}";
const DOCKER: &str = "strategy: {dockerStrategy: {}}";
const SOURCE: &str = "strategy: {sourceStrategy: {}}";
const CUSTOM: &str = "strategy: {customStrategy: {from: {kind: DockerImage, name: builder}}}";

fn build(fields: &[&str]) -> Json {
    json!({"apiVersion": "build.openshift.io/v1", "kind": "Build", "metadata": {"name": "web-1"},
           "spec": yaml(&format!("{{{}}}", fields.join(", ")))})
}

fn cluster(spec: &str) -> String {
    format!(
        "---\n{{apiVersion: config.openshift.io/v1, kind: Build, metadata: {{name: cluster}}, spec: {spec}}}\n"
    )
}

fn older(kind: &str, fields: &str) -> String {
    format!("---\n{{apiVersion: v1, kind: Build{kind}Config, {fields}}}\n")
}

fn try_pod(settings: &str, build: &Json) -> Result<Json, String> {
    let (arena, text, policies) = (Arena::new(), build.to_string(), Policies::load(settings));
    let options =
        Options { namespace: "team".into(), builder_image: "builder".into(), allows_root: false };
    let build = Node::root(&arena, read_json(&arena, &text).unwrap());
    pod_for(build, &policies.0, &options).map(|pod| json!(pod)).map_err(|error| error.to_string())
}

/// The pod under `settings`. The webhook must make the same of the plain pod, and then rest.
#[track_caller]
fn pod(settings: &str, build: &Json) -> Json {
    let (made, policies) = (try_pod(settings, build).unwrap(), Policies::load(settings));
    let plain = try_pod("", build).unwrap();
    assert_eq!(policies.review(&create(&plain)).assert_allowed().object, made);
    policies.review(&create(&made)).assert_allowed().assert_unpatched();
    made
}

fn main(pod: &Json) -> &Json {
    &pod["spec"]["containers"][0]
}

fn names(list: &Json) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

fn variable<'a>(container: &'a Json, name: &str) -> Option<&'a str> {
    container["env"].as_array()?.iter().find(|it| it["name"] == name)?["value"].as_str()
}

/// The `spec` of the Build that every container of the pod must carry.
fn carried(pod: &Json) -> Json {
    let text = variable(main(pod), "BUILD").unwrap();
    for init in pod["spec"]["initContainers"].as_array().into_iter().flatten() {
        assert_eq!(variable(init, "BUILD"), Some(text));
    }
    serde_json::from_str::<Json>(text).unwrap()["spec"].take()
}

const ENV: &str = "[{name: FOO, value: '1'}, {name: BUILD_LOGLEVEL, value: '3'}]";

#[test]
fn a_docker_builds_containers_get_only_trusted_defaults_and_one_log_level() {
    let forms = [
        cluster(&format!("{{buildDefaults: {{env: {ENV}}}}}")),
        older("Defaults", &format!("env: {ENV}")),
    ];
    for settings in forms {
        let pod = pod(&settings, &build(&[GIT, DOCKER]));
        assert_eq!(carried(&pod)["strategy"]["dockerStrategy"]["env"], yaml(ENV));
        assert_eq!(variable(main(&pod), "FOO"), None);
        assert_eq!(variable(main(&pod), "BUILD_LOGLEVEL"), Some("3"));
        assert_eq!(main(&pod)["args"], json!(["openshift-docker-build", "--v=3"]));
        assert_eq!(
            pod["spec"]["initContainers"][0]["args"],
            json!(["openshift-git-clone", "--v=3"])
        );
    }
}

#[test]
fn a_custom_builds_container_gets_every_default_and_no_log_level() {
    let pod = pod(&older("Defaults", &format!("env: {ENV}")), &build(&[CUSTOM]));
    assert_eq!(carried(&pod)["strategy"]["customStrategy"]["env"], yaml(ENV));
    assert_eq!(variable(main(&pod), "FOO"), Some("1"));
    assert_eq!(main(&pod).get("args"), None);
}

#[test]
fn an_override_beats_the_build_which_beats_a_default() {
    let labelled = build(&[DOCKER, "output: {imageLabels: [{name: a, value: '1'}]}"]);
    let defaults = older("Defaults", "imageLabels: [{name: a, value: '2'}, {name: b, value: '2'}]");
    let labels =
        |settings: &str| carried(&pod(settings, &labelled))["output"]["imageLabels"].take();
    assert_eq!(labels(&defaults), yaml("[{name: a, value: '1'}, {name: b, value: '2'}]"));
    let both = defaults + &older("Overrides", "imageLabels: [{name: a, value: '3'}]");
    assert_eq!(labels(&both), yaml("[{name: a, value: '3'}, {name: b, value: '2'}]"));
}

#[test]
fn a_default_node_selector_is_only_for_a_build_without_one() {
    let settings = older("Defaults", "nodeSelector: {zone: a}, annotations: {a: default}")
        + &older(
            "Overrides",
            "nodeSelector: {pool: b, kubernetes.io/os: windows}, annotations: {b: x}",
        );
    let own = pod(&settings, &build(&[DOCKER, "nodeSelector: {disk: ssd}"]));
    assert_eq!(own["spec"]["nodeSelector"], yaml("{disk: ssd, pool: b, kubernetes.io/os: linux}"));
    let bare = pod(&settings, &build(&[DOCKER]));
    assert_eq!(bare["spec"]["nodeSelector"], yaml("{zone: a, pool: b, kubernetes.io/os: linux}"));
    let annotations = yaml("{openshift.io/build.name: web-1, a: default, b: x}");
    assert_eq!(bare["metadata"]["annotations"], annotations);
}

#[test]
fn force_pull_reaches_every_strategy_but_only_a_custom_container() {
    for (strategy, key, policy) in [
        (DOCKER, "dockerStrategy", "IfNotPresent"),
        (SOURCE, "sourceStrategy", "IfNotPresent"),
        (CUSTOM, "customStrategy", "Always"),
    ] {
        let pod = pod(&cluster("{buildOverrides: {forcePull: true}}"), &build(&[strategy]));
        assert_eq!(carried(&pod)["strategy"][key]["forcePull"], true);
        assert_eq!(main(&pod)["imagePullPolicy"], policy);
    }
    let forced = build(&["strategy: {customStrategy: {from: {name: b}, forcePull: true}}"]);
    assert_eq!(main(&pod("", &forced))["imagePullPolicy"], "Always");
    let pod = pod(&older("Overrides", "forcePull: false"), &forced);
    assert_eq!(carried(&pod)["strategy"]["customStrategy"]["forcePull"], false);
    assert_eq!(main(&pod)["imagePullPolicy"], "IfNotPresent");
}

#[test]
fn default_resources_reach_the_build_only_with_a_git_source() {
    let settings = cluster("{buildDefaults: {resources: {limits: {memory: 1Gi}}}}");
    let limits = yaml("{limits: {memory: 1Gi}}");
    let inline = pod(&settings, &build(&[DOCKER, "source: {dockerfile: FROM scratch}"]));
    assert_eq!(
        (&main(&inline)["resources"], &carried(&inline)["resources"]),
        (&limits, &Json::Null)
    );
    assert_eq!(carried(&pod(&settings, &build(&[DOCKER, GIT])))["resources"], limits);
}

#[test]
fn proxies_are_chosen_as_whole_triples() {
    let status = "---\n{apiVersion: config.openshift.io/v1, kind: Proxy, metadata: {name: cluster},
                   status: {httpsProxy: S}}\n";
    let own = cluster("{buildDefaults: {defaultProxy: {httpProxy: P}, gitProxy: {noProxy: 'N'}}}");
    let proxied = pod(&(own + status), &build(&[DOCKER, GIT]));
    let variables =
        ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY"].map(|it| variable(main(&proxied), it));
    assert_eq!(variables, [Some("P"), Some("P"), None]);
    assert_eq!(
        carried(&proxied)["source"]["git"],
        json!({"uri": "https://git.example/web", "noProxy": "N"})
    );

    let inherited = pod(&(cluster("{}") + status), &build(&[DOCKER, GIT]));
    assert_eq!(variable(main(&inherited), "https_proxy"), Some("S"));
    assert_eq!(carried(&inherited)["source"]["git"]["httpsProxy"], "S");
}

#[test]
fn the_older_defaults_fill_only_what_is_unset() {
    let settings = older(
        "Defaults",
        "gitHTTPProxy: a, gitHTTPSProxy: b, sourceStrategyDefaults: {incremental: true}",
    );
    let spec =
        carried(&pod(&settings, &build(&[SOURCE, "source: {git: {uri: u, httpProxy: ''}}"])));
    assert_eq!(spec["source"]["git"], yaml("{uri: u, httpProxy: '', httpsProxy: b}"));
    assert_eq!(spec["strategy"]["sourceStrategy"]["incremental"], true);
}

#[test]
fn override_tolerations_replace_all_but_the_api_servers_own() {
    let policies = Policies::load(&cluster("{buildOverrides: {tolerations: [{key: builds}]}}"));
    let mut pod = pod("", &build(&[DOCKER]));
    pod["spec"]["tolerations"] = yaml("[{key: own}, {key: node.kubernetes.io/not-ready}]");
    assert_eq!(
        policies.review(&create(&pod)).assert_allowed().object["spec"]["tolerations"],
        yaml("[{key: builds}, {key: node.kubernetes.io/not-ready}]")
    );
}

#[test]
fn a_pod_policys_overrides_come_after_the_builds() {
    let settings = cluster("{buildOverrides: {tolerations: [{key: a}], nodeSelector: {pool: a}}}")
        + &pod_policy("p", "{overrides: {tolerations: [{key: b}], nodeSelector: {pool: b}}}");
    let outcome = Policies::load(&settings).review(&create(&pod("", &build(&[DOCKER]))));
    assert_eq!(
        outcome.assert_allowed().object["spec"]["tolerations"],
        yaml("[{key: a}, {key: b}]")
    );
    assert_eq!(outcome.object["spec"]["nodeSelector"]["pool"], "b");
    // On a file, the API server's own tolerations stay out of a second pass too.
    assert_eq!(Policies::load(&settings).check(&outcome.object).object, outcome.object);
}

#[test]
fn overrides_are_confirmed_on_new_build_pods_alone() {
    let policies = Policies::load(&cluster("{buildOverrides: {forcePull: true}}"));
    let mut pod = pod("", &build(&[CUSTOM]));
    let validated = policies.admit(&create(&pod), Phase::Validate, Origin::Webhook);
    validated.assert_denied(r#"spec.containers[0].imagePullPolicy must be "Always""#);
    policies.review(&update(&pod, &pod, "")).assert_allowed().assert_unpatched();
    pod["metadata"]["annotations"] = json!({});
    policies.review(&create(&pod)).assert_allowed().assert_unpatched();
}

#[test]
fn an_unreadable_build_is_passed_over_by_defaults_and_refused_by_overrides() {
    for text in ["", "{", "null", r#"{"kind": "Pod"}"#, r#"{"spec": {"strategy": []}}"#] {
        let mut pod = pod("", &build(&[DOCKER]));
        pod["spec"]["containers"][0]["env"][0]["value"] = json!(text);
        let review = |settings: String| Policies::load(&settings).review(&create(&pod));
        review(older("Defaults", "annotations: {a: b}")).assert_allowed().assert_unpatched();
        review(older("Overrides", "forcePull: true"))
            .assert_denied("unable to get build from pod: ");
    }
}

#[test]
fn a_docker_build_becomes_its_pod() {
    let mut stored = build(&[GIT, DOCKER, "output: {pushSecret: {name: quay.io}}", "future: kept"]);
    stored["metadata"]["uid"] = json!("u-1");
    let pod = pod("", &stored);
    let metadata = "{name: web-1-build, namespace: team,
        labels: {openshift.io/build.name: web-1}, annotations: {openshift.io/build.name: web-1},
        ownerReferences: [{apiVersion: build.openshift.io/v1, kind: Build, name: web-1, uid: u-1, controller: true}]}";
    assert_eq!(pod["metadata"], yaml(metadata));
    let spec = &pod["spec"];
    assert_eq!(names(&spec["initContainers"]), ["git-clone", "manage-dockerfile"]);
    let fields =
        ["serviceAccountName", "restartPolicy", "activeDeadlineSeconds"].map(|it| &spec[it]);
    assert_eq!(json!(fields), json!(["builder", "Never", 604_800]));
    assert_eq!(main(&pod)["args"], json!(["openshift-docker-build", "--v=0"]));
    assert_eq!(main(&pod)["securityContext"]["privileged"], true);
    assert_eq!(
        names(&main(&pod)["env"])[..5],
        ["BUILD", "LANG", "SOURCE_REPOSITORY", "SOURCE_URI", "PUSH_DOCKERCFG_PATH"]
    );
    assert!(names(&spec["volumes"]).contains(&"quay-io-push"));
    assert!(!names(&spec["initContainers"][0]["volumeMounts"]).contains(&"quay-io-push"));
    assert_eq!(carried(&pod)["future"], "kept");
}

#[test]
fn source_and_custom_builds_have_their_own_variables() {
    let unprivileged = "strategy: {sourceStrategy: {env: [{name: BUILD_PRIVILEGED, value: '0'}]}}";
    let source = pod("", &build(&[unprivileged, "source: {binary: {}, images: [{}]}"]));
    assert_eq!(variable(main(&source), "ALLOWED_UIDS"), Some("1-"));
    assert_eq!(main(&source)["securityContext"]["privileged"], false);
    assert_eq!(source["metadata"]["annotations"]["io.openshift.builder"], "");
    let init = &source["spec"]["initContainers"];
    assert_eq!(names(init), ["git-clone", "extract-image-content", "manage-dockerfile"]);
    assert_eq!(init[0]["stdinOnce"], true);

    let custom = pod(
        "",
        &build(&[
            "strategy: {customStrategy: {from: {name: b}, exposeDockerSocket: true}}",
            "output: {to: {kind: DockerImage, name: 'quay.io/team/web:1'}}",
        ]),
    );
    assert_eq!(
        ["OUTPUT_REGISTRY", "OUTPUT_IMAGE", "DOCKER_SOCKET"]
            .map(|it| variable(main(&custom), it).unwrap()),
        ["quay.io", "team/web:1", "/var/run/docker.sock"]
    );
    assert_eq!(custom["spec"].get("initContainers"), None);
}

#[test]
fn a_long_name_is_shortened_to_valid_ones() {
    let name = format!("{}-{}", "a".repeat(62), "b".repeat(190));
    let mut long = build(&[DOCKER]);
    long["metadata"]["name"] = json!(name);
    let metadata = pod("", &long)["metadata"].take();
    assert_eq!(metadata["name"], format!("{}-9fcfce86-build", &name[..238]));
    assert_eq!(metadata["labels"]["openshift.io/build.name"], name[..62]);
    assert_eq!(metadata["annotations"]["openshift.io/build.name"], name);
}

#[test]
fn the_builds_variables_are_resolved_last_but_never_from_a_secret() {
    let secret = "{name: S, valueFrom: {secretKeyRef: {name: s, key: k}}}";
    let settings = older("Defaults", "env: [{name: B, value: '$(A)/$(C)'}]")
        + "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: team}, data: {k: v}}";
    let strategy = format!(
        "strategy: {{dockerStrategy: {{env: [{{name: A, valueFrom: {{fieldRef: {{fieldPath: metadata.name}}}}}},
         {{name: C, valueFrom: {{configMapKeyRef: {{name: m, key: k}}}}}}, {secret}]}}}}"
    );
    assert_eq!(
        carried(&try_pod(&settings, &build(&[&strategy])).unwrap())["strategy"]["dockerStrategy"]["env"],
        yaml(&format!(
            "[{{name: A, value: web-1}}, {{name: C, value: v}}, {secret}, {{name: B, value: web-1/v}}]"
        ))
    );
}

#[test]
fn a_build_without_a_pod_is_a_clear_error() {
    for (fields, error) in [
        (
            "strategy: {jenkinsPipelineStrategy: {}}",
            "no supported build strategy defined for Build team/web-1",
        ),
        (
            "strategy: {customStrategy: {}}",
            "spec.strategy.customStrategy.from.name: a Custom build needs",
        ),
        ("strategy: {dockerStrategy: {forcePull: 'yes'}}", "forcePull: invalid type"),
    ] {
        let message = try_pod("", &build(&[fields])).unwrap_err();
        assert!(message.contains(error), "{message}");
    }
}

#[test]
fn broken_settings_fail_the_load() {
    for (settings, error) in [
        (cluster("{buildOverrides: {forcepull: true}}"), "the nearest known field is `forcePull`"),
        (cluster("{}").replace("cluster", "other"), "the name must be `cluster`"),
        (older("Overrides", "tolerations: [{}]"), "`operator` must be `Exists`"),
    ] {
        let message = Policies::load_error(&settings);
        assert!(message.contains(error), "{message}");
    }
}

#[test]
fn a_build_is_not_multiplied_past_what_a_pod_can_hold() {
    let mut crowded = pod("", &build(&[DOCKER, &format!("note: {}", "x".repeat(100_000))]));
    crowded["spec"]["initContainers"] = (0..40).map(|i| json!({"name": format!("c{i}")})).collect();
    let policies = Policies::load(&cluster("{buildDefaults: {}, buildOverrides: {}}"));
    policies.review(&create(&crowded)).assert_denied("in each container would pass 3 MiB");

    let mut doubling = build(&[DOCKER]);
    let variable = |i| json!({"name": format!("V{}", i + 1), "value": format!("$(V{i})$(V{i})")});
    doubling["spec"]["strategy"]["dockerStrategy"]["env"] = (0..64).map(variable).collect();
    assert!(try_pod("", &doubling).unwrap_err().contains("would pass 3 MiB"));
}

#[test]
fn a_variable_too_large_to_resolve_is_an_error() {
    let mut large = build(&[DOCKER]);
    large["spec"]["strategy"]["dockerStrategy"]["env"] = json!([
        {"name": "A", "value": "x".repeat(10_000)},
        {"name": "B", "value": "$(A)".repeat(400)},
    ]);
    assert!(try_pod("", &large).unwrap_err().contains("once resolved, would pass 3 MiB"));
}
