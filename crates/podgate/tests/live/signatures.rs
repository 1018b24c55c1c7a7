//! Images that real cosign has signed in a real registry, judged through a real API server.

use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::{Api, ControlPlane, Cosign, Registry, eventually, json_lines, workload};
use serde_json::{Value, json};

use crate::support::images::*;
use crate::support::registry::Store;
use crate::support::signatures::*;

/// Each image's tag, and for one that must be denied, what podgate finds.
const CASES: [(&str, Option<&str>); 7] = [
    ("signed", None),
    ("both", None),
    ("unsigned", Some("has none")),
    ("wrong-key", Some("by another key")),
    ("copied", Some("a signature of another image")),
    ("altered", Some("by another key, or altered")),
    ("attested", Some("no signatures found|has an attestation of type")),
];

/// A repository that holds the cases, as one release of cosign signs in one layout.
struct Signed<'a> {
    registry: &'a Registry,
    repository: String,
    cosign: Cosign,
    digests: [String; CASES.len()],
}

impl<'a> Signed<'a> {
    fn new(registry: &'a Registry, major: u8, makes_bundles: bool) -> Self {
        let repository =
            format!("cosign-{major}/{}", if makes_bundles { "bundles" } else { "tags" });
        let digests = CASES.map(|(tag, _)| {
            let pushed = registry.push_image(&repository, tag, &json!({"os": tag}));
            pushed["digest"].as_str().unwrap().to_owned()
        });
        let this =
            Self { registry, repository, cosign: Cosign::new(major, makes_bundles), digests };
        this.cosign.sign(&[&this.pinned("signed"), &this.pinned("both")]);
        Cosign::new(major, makes_bundles).sign(&[&this.pinned("wrong-key")]);
        for tag in ["both", "attested"] {
            this.cosign.attest(
                &this.pinned(tag),
                PROVENANCE,
                &json!({"buildDefinition": {"buildType": "test"}}),
            );
        }
        let suffix = if makes_bundles { "" } else { ".sig" };
        let place = |tag| format!("{}{suffix}", this.digest(tag).replace(':', "-"));
        let original = this.read(&format!("manifests/{}", place("signed")));
        registry.put_manifest(&this.repository, &place("copied"), &original);
        registry.put_manifest(&this.repository, &place("altered"), &this.altered(original));
        this
    }

    fn digest(&self, tag: &str) -> &str {
        &self.digests[CASES.iter().position(|case| case.0 == tag).unwrap()]
    }

    fn name(&self) -> String {
        format!("{}/{}", self.registry.address, self.repository)
    }

    fn pinned(&self, tag: &str) -> String {
        format!("{}@{}", self.name(), self.digest(tag))
    }

    fn read(&self, path: &str) -> Value {
        serde_json::from_str(&self.registry.get(&self.repository, path)).unwrap()
    }

    /// The signature in `manifest`, with the digest of another image written into what was signed.
    fn altered(&self, mut manifest: Value) -> Value {
        let digest_of = |descriptor: &Value| descriptor["digest"].as_str().unwrap().to_owned();
        if let Some(entry) = manifest.pointer_mut("/manifests/0") {
            let referrer = self.altered(self.read(&format!("manifests/{}", digest_of(entry))));
            *entry = self.registry.put_manifest(&self.repository, "referrer", &referrer);
            return manifest;
        }
        let layer = &mut manifest["layers"][0];
        let swap =
            |text: &str| text.replace(&self.digest("signed")[7..], &self.digest("altered")[7..]);
        let mut blob = self.read(&format!("blobs/{}", digest_of(layer)));
        if let Some(payload) = blob.pointer_mut("/dsseEnvelope/payload") {
            let statement = BASE64_STANDARD.decode(payload.as_str().unwrap()).unwrap();
            *payload = json!(BASE64_STANDARD.encode(swap(str::from_utf8(&statement).unwrap())));
        }
        json_patch::merge(
            layer,
            &self.registry.put_blob(&self.repository, &swap(&blob.to_string())),
        );
        manifest
    }

    /// A policy in `format` that asks for a signature by the key and, if `attested`, for provenance.
    fn policy(&self, format: &str, attested: bool) -> Value {
        let (name, key) = (self.name(), &self.cosign.key);
        let types = if attested { &[PROVENANCE][..] } else { &[] };
        let mut policy = match format {
            "pod-policy" => pod_policy(
                json!({"verify": [{"prefix": name, "keys": [key], "attestations": types}]}),
            ),
            "sigstore" => {
                let types: Value =
                    types.iter().map(|it| json!({"name": "a", "predicateType": it})).collect();
                let authority = json!({"key": {"data": key}, "attestations": types});
                cluster_image_policy(
                    "",
                    json!({"images": [{"glob": format!("{name}**")}], "authorities": [authority]}),
                )
            }
            _ => {
                let attestors = json!([{"entries": [{"keys": {"publicKeys": key, "rekor": {"ignoreTlog": true}}}]}]);
                let types: Value =
                    types.iter().map(|it| json!({"type": it, "attestors": attestors})).collect();
                kyverno_policy(
                    json!({"imageReferences": [format!("{name}*")], "attestors": attestors, "attestations": types}),
                )
            }
        };
        policy["metadata"]["name"] = json!(self.repository.replace('/', "-"));
        policy
    }
}

fn in_namespace(namespace: &str, image: &str) -> Value {
    let mut pod = running(image);
    pod["metadata"]["namespace"] = json!(namespace);
    pod
}

#[test]
#[ignore = "needs a control plane, docker-registry and cosign"]
fn with_a_real_api_server() {
    let registry = Registry::open();
    let (cluster, all) = thread::scope(|scope| {
        let signing =
            [(2, false), (3, true), (2, true), (3, false)].map(|(major, makes_bundles)| {
                let registry = &registry;
                scope.spawn(move || Signed::new(registry, major, makes_bundles))
            });
        (ControlPlane::start(), signing.map(|thread| thread.join().unwrap()))
    });
    // Each is a namespace too, and Kyverno's policies never see one named `kyverno`.
    for format in ["pod-policy", "sigstore", "verify-images"] {
        each_image_gets_its_verdict(&cluster.api, &all, format);
    }
    pull_secrets_are_read_where_granted(&cluster.api);
}

fn each_image_gets_its_verdict(api: &Api, all: &[Signed<'_>], format: &str) {
    let serve = |namespace: &str, attested| {
        api.namespace(namespace, &[OPT_IN]);
        let policies: Vec<_> = all.iter().map(|signed| signed.policy(format, attested)).collect();
        let podgate = pinning("r.test").file("policy.json", json_lines(&policies)).kubeconfig(api);
        let server = podgate.serve(&[&PIN[..], &["--kubeconfig", "kubeconfig"]].concat());
        let hooks =
            server.webhooks(&["pods", "deployments"]).namespaces(&[namespace]).register(api);
        (podgate, server, hooks)
    };
    let (podgate, _server, hooks) = serve(format, false);
    for (signed, (tag, found)) in all.iter().flat_map(|signed| CASES.map(|case| (signed, case))) {
        let image = format!("{}:{tag}", signed.name());
        let pod = in_namespace(format, &image);
        let [reply, owner] =
            [&pod, &workload("Deployment", &pod)].map(|it| api.dry_run().create(it));
        let Some(found) = found else {
            assert_eq!(
                image_of(&reply.ok()),
                format!("{image}@{}", signed.digest(tag)),
                "{format}"
            );
            assert_eq!(image_of(&owner.ok()["spec"]["template"]), image, "{format}");
            continue;
        };
        for denial in [reply.denial(), owner.denial()] {
            assert!(found.split('|').any(|it| denial.contains(it)), "{format}, {image}: {denial}");
        }
    }
    hooks.remove();

    let elder = in_namespace(format, &all[1].pinned("wrong-key"));
    eventually("the webhook is gone", || api.create(&elder).is_ok());
    let audit = podgate.run(&["audit", "-p", "policy.json", "-n", format, "-o", "json"]).exits(1);
    assert!(audit.stdout.contains("by another key"), "{audit}");

    let namespace = format!("{format}-attested");
    let (_podgate, _server, hooks) = serve(&namespace, true);
    for signed in all {
        let create = |tag| api.dry_run().create(&in_namespace(&namespace, &signed.pinned(tag)));
        create("both").ok();
        assert!(create("signed").denial().contains("no matching attestations"), "{format}");
        // Only in a ClusterImagePolicy do attestations take the place of a signature.
        assert_eq!(create("attested").is_ok(), format == "sigstore", "{format}");
    }
    hooks.remove();
}

fn pull_secrets_are_read_where_granted(api: &Api) {
    let store = Store::new();
    let registry = store.with_passwords();
    for namespace in ["granted", "closed", "bare"] {
        api.namespace(namespace, &[]);
    }
    for namespace in ["granted", "closed"] {
        api.create(
            &json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/dockerconfigjson",
            "metadata": {"name": "pull", "namespace": namespace},
            "stringData": {".dockerconfigjson": docker_config(&registry.address, PASSWORD)}}),
        )
        .ok();
        let account = format!("/api/v1/namespaces/{namespace}/serviceaccounts/default");
        api.patch(&account, &json!({"imagePullSecrets": [{"name": "pull"}]})).ok();
    }
    api.service_account("bare", "podgate");
    let kubectl = |line: &str| api.kubectl().run(&line.split(' ').collect::<Vec<_>>()).ok();
    kubectl(
        "create clusterrolebinding podgate --clusterrole=podgate --serviceaccount=bare:podgate",
    );
    kubectl(
        "create clusterrole podgate --verb=get,list,watch --resource=namespaces,serviceaccounts",
    );
    kubectl("-n granted create role secrets --verb=get --resource=secrets");
    kubectl("-n granted create rolebinding secrets --role=secrets --serviceaccount=bare:podgate");

    let podgate = pinning(&registry.address).file("ca.crt", &store.ca);
    let podgate = podgate.kubeconfig(&api.as_service_account("bare", "podgate"));
    let server = podgate
        .serve(&[&PIN[..], &["--kubeconfig", "kubeconfig", "--registry-ca", "ca.crt"]].concat());
    server
        .webhooks(&["pods", "deployments"])
        .namespaces(&["granted", "closed", "bare"])
        .register(api);
    let pod = |namespace| in_namespace(namespace, &Store::image(&registry, "multi"));
    assert!(image_of(&api.dry_run().create(&pod("granted")).ok()).ends_with(&store.digests[0].1));
    api.dry_run().create(&workload("Deployment", &pod("granted"))).ok();
    assert!(api.dry_run().create(&pod("closed")).denial().contains("\"pull\" is forbidden"));
    assert!(api.dry_run().create(&pod("bare")).denial().contains("401 Unauthorized"));
}
