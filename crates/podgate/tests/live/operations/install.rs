//! A control plane with podgate installed, and the kubelet's part in running its replicas.

use std::cell::Cell;
use std::fs;
use std::os::unix::fs::symlink;

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_testbed::{
    Answer, Api, ControlPlane, Https, Output, Process, Program, Review, eventually, free_port, pod,
    podgate, workspace,
};
use serde_json::{Value, json};

use super::service::Service;
use super::{MUTATING, VALIDATING, pod_policy};

pub const SECRET: &str = "/api/v1/namespaces/podgate/secrets/podgate-tls";
const DEPLOYMENT: &str = "/apis/apps/v1/namespaces/podgate/deployments/podgate";

pub struct Install {
    pub cluster: ControlPlane,
    pub api: Api,
    pub service: Service,
    /// Its folder stands for a pod's file system.
    program: Program,
    mounts: Cell<usize>,
}

pub struct Replica {
    pub process: Process,
    pub port: u16,
    probes: Https,
}

impl Install {
    /// A cluster with the namespace `team`, and no podgate yet.
    pub fn prepare() -> Self {
        let cluster = ControlPlane::start();
        let (api, service) = (cluster.api.clone(), Service::start());
        api.namespace("team", &[]);
        Self { cluster, api, service, program: podgate!(), mounts: Cell::new(0) }
    }

    /// `deploy/install.yaml`, but for the Service's port, since 443 is not ours to listen on.
    pub fn manifest(&self) -> String {
        let manifest = fs::read_to_string(workspace().join("deploy/install.yaml")).unwrap();
        manifest.replace("port: 443\n", &format!("port: {}\n", self.service.port))
    }

    pub fn kubectl(&self, args: &[&str]) {
        let kubectl = self.api.kubectl().file("deploy/install.yaml", self.manifest());
        for name in ["tenants", "node-exporter"] {
            let path = format!("examples/operations/{name}.yaml");
            kubectl.file(&path, fs::read(workspace().join(&path)).unwrap());
        }
        kubectl.run(args).ok();
    }

    pub fn apply(&self) {
        self.kubectl(&["apply", "-f", "deploy/install.yaml"]);
        self.connect();
    }

    /// Runs `helm install` or `upgrade` from the root of the repository.
    pub fn helm(&self, command: &str) {
        self.try_helm(command).ok();
        self.connect();
    }

    pub fn try_helm(&self, command: &str) -> Output {
        let values = format!("--set=servicePort={},image.repository=podgate", self.service.port);
        let args: Vec<_> = command.split_whitespace().collect();
        self.api.helm().current_dir(workspace()).arg(values).run(&args)
    }

    /// Lets broken policies be stored, as they can be while podgate is down.
    pub fn stop_vetting(&self) {
        let off = ["policy-resources", "policy-files"]
            .map(|name| json!({"name": format!("{name}.podgate.dev"), "rules": []}));
        let patch = json!({"webhooks": off}).to_string();
        self.api
            .send("PATCH", VALIDATING, "application/strategic-merge-patch+json", patch.as_bytes())
            .ok();
        let broken = pod_policy("trial", json!({"podSecurity": {"version": "newest"}}));
        eventually("nothing vets", || self.api.dry_run().create(&broken).is_ok());
    }

    /// Runs a command of podgate's as the cluster's administrator.
    pub fn podgate(&self, args: &[&str]) -> Output {
        podgate!().kubeconfig(&self.api).run(args)
    }

    /// Writes a file that the pods would have mounted under `/etc/podgate`.
    pub fn mount(&self, path: &str, text: &str) {
        self.program.file(path, text);
    }

    /// Points the Service at our stand-in for it, and mounts what the pods would have.
    fn connect(&self) {
        let spec = json!({"type": "ExternalName", "externalName": "localhost"});
        self.api.patch("/api/v1/namespaces/podgate/services/podgate", &json!({"spec": spec})).ok();
        self.program.kubeconfig(&self.api.as_service_account("podgate", "podgate"));
        self.mount_policies();
    }

    /// Mounts the ConfigMap as a kubelet does: by swapping one link to a folder of its files.
    pub fn mount_policies(&self) {
        let map = self.api.get("/api/v1/namespaces/podgate/configmaps/podgate-policies").ok();
        let version = format!("..{}", self.mounts.replace(self.mounts.get() + 1));
        let path = |name: &str| self.program.path(&format!("policies/{name}"));
        let files = map["data"].as_object().unwrap();
        for (name, text) in files {
            self.program.file(&format!("policies/{version}/{name}"), text.as_str().unwrap());
        }
        symlink(&version, path("..new")).unwrap();
        fs::rename(path("..new"), path("..data")).unwrap();
        for entry in
            fs::read_dir(path("")).unwrap().flatten().filter(|entry| !entry.path().exists())
        {
            fs::remove_file(entry.path()).unwrap();
        }
        for name in files.keys().filter(|name| !path(name).exists()) {
            symlink(format!("..data/{name}"), path(name)).unwrap();
        }
    }

    pub fn pod_template(&self) -> Value {
        self.api.get(DEPLOYMENT).ok()["spec"]["template"].take()
    }

    /// A container's arguments, with what they name inside a pod replaced by what is here.
    fn local_args(template: &Value) -> Vec<String> {
        let args = template["spec"]["containers"][0]["args"].as_array().unwrap().iter();
        let local = |arg: &str| {
            arg.replace("/etc/podgate/", "").replace("--in-cluster", "--kubeconfig=kubeconfig")
        };
        args.map(|arg| local(arg.as_str().unwrap())).collect()
    }

    /// Runs a pod's command to its end, as the pod's service account.
    pub fn run_to_end(&self, template: &Value) -> Output {
        let account = template["spec"]["serviceAccountName"].as_str().unwrap();
        self.program.file(account, self.api.as_service_account("podgate", account).kubeconfig());
        let args = Self::local_args(template).into_iter();
        let args: Vec<_> =
            args.map(|arg| arg.replace("=kubeconfig", &format!("={account}"))).collect();
        self.program.run(&args.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn spawn(&self) -> Replica {
        self.spawn_from(&self.pod_template())
    }

    pub fn spawn_from(&self, template: &Value) -> Replica {
        let (port, metrics) = (free_port(), free_port());
        let mut command = self.program.command(&[]);
        command.args(Self::local_args(template).into_iter().map(|arg| match arg.split_once('=') {
            Some(("--listen", _)) => format!("--listen=127.0.0.1:{port}"),
            Some(("--metrics-listen", _)) => format!("--metrics-listen=127.0.0.1:{metrics}"),
            _ => arg,
        }));
        let probes = Https::new(&format!("http://127.0.0.1:{metrics}"), "");
        Replica { process: Process::spawn(&mut command), port, probes }
    }

    /// Starts replicas at the same moment, and puts each behind the Service once it is ready.
    pub fn start<const N: usize>(&self) -> [Replica; N] {
        let replicas = [(); N].map(|()| self.spawn()).map(|replica| self.admit(replica));
        // The API server learns of the CA bundle a moment after the replicas do.
        let probe = pod("team", "probe");
        eventually("the API server calls podgate", || {
            let before: f64 = replicas.iter().map(Replica::validations).sum();
            self.api.dry_run().create(&probe);
            replicas.iter().map(Replica::validations).sum::<f64>() > before
        });
        replicas
    }

    pub fn admit(&self, mut replica: Replica) -> Replica {
        replica.process.wait_until(|| replica.probes.get("/readyz").is_ok());
        self.service.add(replica.port);
        replica
    }

    pub fn kill(&self, replica: Replica) {
        self.service.remove(replica.port);
    }

    /// The `caBundle` of the validating and of the mutating webhook, as PEM.
    pub fn ca_bundles(&self) -> [String; 2] {
        [VALIDATING, MUTATING].map(|path| {
            decoded(&self.api.get(path).ok()["webhooks"][0]["clientConfig"]["caBundle"])
        })
    }
}

impl Replica {
    pub fn probe(&self, path: &str) -> u16 {
        self.probes.get(path).code
    }

    /// The sum of the series that start with `prefix`.
    pub fn metric(&self, prefix: &str) -> f64 {
        let text = self.probes.get("/metrics").text;
        let series = text.lines().filter(|line| line.starts_with(prefix));
        series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }

    pub fn validations(&self) -> f64 {
        self.metric(r#"podgate_decisions_total{phase="validate""#)
    }

    pub fn is_leader(&self) -> bool {
        self.metric("podgate_leader") == 1.0
    }

    /// Asks this replica alone, whatever the Service would choose.
    pub fn denies(&self, pod: &Value, why: &str) -> bool {
        let review = Review::create(pod);
        let https = Https::unverified(&format!("https://127.0.0.1:{}", self.port));
        let reply = https.post_json("/validate", review.to_string().as_bytes()).ok();
        let answer = Answer::new(&review, &reply);
        assert!(answer.allowed || answer.message.contains(why), "{}", answer.message);
        !answer.allowed
    }
}

pub fn decoded(value: &Value) -> String {
    String::from_utf8(BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).unwrap()).unwrap()
}
