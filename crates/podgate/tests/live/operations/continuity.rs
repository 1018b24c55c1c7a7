//! No request is lost, and no verdict wrong, while everything about the webhook changes.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use podgate_testbed::{Api, Https, eventually, pod};
use serde_json::{Value, json};

use super::install::{Install, Replica, SECRET, decoded};
use super::{create_resource, is_denied_for, on_host, pod_policy};

/// Each version denies `hostPID`, and labels what it admits.
fn versioned(name: &str, version: &str) -> Value {
    let defaults = json!({"labels": {name: version}});
    pod_policy(name, json!({"podSecurity": {"level": "baseline"}, "defaults": defaults}))
}

#[derive(Default)]
struct Traffic {
    is_over: AtomicBool,
    rounds: AtomicUsize,
}

impl Traffic {
    /// Creates a good and a bad pod again and again, and returns each answer that was wrong.
    fn run(&self, api: &Api) -> Vec<String> {
        let (mut good, mut wrong) = (pod("team", ""), Vec::new());
        good["metadata"]["generateName"] = json!("web-");
        while !self.is_over.load(Relaxed) {
            let reply = api.create(&good);
            let labels = &reply.body["metadata"]["labels"];
            if !(labels["file"].is_string() && labels["resource"].is_string()) {
                wrong.push(format!("a good pod got {reply}"));
            }
            let reply = api.create(&on_host("team"));
            if !is_denied_for(&reply, "hostPID") {
                wrong.push(format!("a bad pod got {reply}"));
            }
            self.rounds.fetch_add(1, Relaxed);
            thread::sleep(Duration::from_millis(20));
        }
        wrong
    }

    fn goes_on(&self) {
        let target = self.rounds.load(Relaxed) + 10;
        eventually("more pods are created", || self.rounds.load(Relaxed) >= target);
    }
}

/// Ends the traffic even when the test fails.
struct Ending<'a>(&'a Traffic);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Relaxed);
    }
}

#[test]
#[ignore = "needs a control plane and helm"]
fn rotation_reloads_and_a_rolling_restart_lose_nothing() {
    let install = Install::prepare();
    let api = &install.api;
    install.helm(&format!(
        "install podgate deploy/chart --namespace podgate --create-namespace --set tls.overlap=3s \
         --set shutdownDelaySeconds=3 --set extraArgs={{--tls-name=localhost}} \
         --set-json policies.file={}",
        versioned("file", "v1")
    ));
    create_resource(api, &versioned("resource", "v1"));
    let replicas = install.start::<2>();
    let labels = || api.dry_run().create(&pod("team", "web")).body["metadata"]["labels"].take();
    eventually("it mutates", || labels() == json!({"file": "v1", "resource": "v1"}));

    let traffic = Traffic::default();
    let (wrong, _replicas) = thread::scope(|scope| {
        let clients = [(); 3].map(|()| scope.spawn(|| traffic.run(api)));
        let ending = Ending(&traffic);
        traffic.goes_on();

        let annotate = ["annotate", "--namespace", "podgate", "secret", "podgate-tls"];
        rotates(&install, &replicas, || {
            install.kubectl(&[&annotate[..], &["podgate.dev/rotate=now"]].concat());
        });
        traffic.goes_on();
        rotates(&install, &replicas, || drop(api.delete(SECRET).ok()));
        traffic.goes_on();

        let data = json!({"data": {"file.yaml": versioned("file", "v2").to_string()}});
        api.patch("/api/v1/namespaces/podgate/configmaps/podgate-policies", &data).ok();
        install.mount_policies();
        api.patch("/apis/podgate.dev/v1/podpolicies/resource", &versioned("resource", "v2")).ok();
        eventually("both reload", || labels() == json!({"file": "v2", "resource": "v2"}));
        traffic.goes_on();

        let replicas = replicas.map(|mut old| {
            let new = install.admit(install.spawn());
            // As in a cluster, the signal comes before the Service has heard of it.
            old.process.signal("TERM");
            eventually("it is unready", || old.probe("/readyz") != 200);
            install.service.remove(old.port);
            assert!(old.process.wait().success());
            traffic.goes_on();
            new
        });
        eventually("a new replica leads", || replicas.iter().any(Replica::is_leader));
        drop(ending);
        (clients.map(|client| client.join().unwrap()).concat(), replicas)
    });
    println!("{} requests, {} wrong", 2 * traffic.rounds.load(Relaxed), wrong.len());
    assert_eq!(wrong, [""; 0]);
}

/// Follows a rotation to its end. The API server reuses its connections, so at each look we make
/// a new one to each replica, trusting only what the API server does.
fn rotates(install: &Install, replicas: &[Replica], start: impl FnOnce()) {
    let [old, _] = install.ca_bundles();
    start();
    eventually("only a new CA is trusted", || {
        let bundles = install.ca_bundles();
        for (replica, bundle) in replicas.iter().zip(&bundles) {
            let reply =
                Https::new(&format!("https://localhost:{}", replica.port), bundle).get("/readyz");
            assert!(reply.is_ok(), "{reply}");
        }
        bundles.iter().all(|bundle| !bundle.contains(&old))
    });
    let secret = install.api.get(SECRET).ok();
    let keys: Vec<_> = secret["data"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["ca.crt", "tls.crt", "tls.key"]);
    assert_eq!(decoded(&secret["data"]["ca.crt"]), install.ca_bundles()[0]);
    assert!(secret["metadata"]["annotations"]["podgate.dev/rotate"].is_null());
}
