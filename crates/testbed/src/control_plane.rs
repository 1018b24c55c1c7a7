//! etcd, kube-apiserver and optionally the controllers and the scheduler, on loopback.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::installed::cached_tool;
use crate::{Api, Https, Identity, Process, free_port, tool};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Version {
    #[default]
    V1_34,
    V1_32,
    V1_29,
    /// The last with PodSecurityPolicy, whose admission plugin is turned on.
    V1_24,
}

impl Version {
    /// As `--kubernetes-version` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::V1_34 => "1.34",
            Self::V1_32 => "1.32",
            Self::V1_29 => "1.29",
            Self::V1_24 => "1.24",
        }
    }
}

#[derive(Default)]
#[must_use]
pub struct ControlPlaneBuilder {
    version: Version,
    plugins: Vec<String>,
    flags: Vec<String>,
    controllers: Vec<String>,
    scheduler: bool,
}

impl ControlPlaneBuilder {
    pub fn version(mut self, version: Version) -> Self {
        self.version = version;
        match version {
            Version::V1_24 => self.admission_plugin("PodSecurityPolicy"),
            _ => self,
        }
    }

    /// Turns on an admission plugin, beside the default ones.
    pub fn admission_plugin(mut self, name: &str) -> Self {
        self.plugins.push(name.into());
        self
    }

    /// Passes a flag, written `--name=value`, to kube-apiserver.
    pub fn flag(mut self, flag: &str) -> Self {
        self.flags.push(flag.into());
        self
    }

    pub fn mutating_admission_policy(self) -> Self {
        self.flag("--feature-gates=MutatingAdmissionPolicy=true")
            .flag("--runtime-config=admissionregistration.k8s.io/v1beta1=true")
    }

    /// Runs controllers such as `deployment` and `replicaset`. As in a real cluster, each acts as
    /// its own service account in `kube-system`.
    pub fn controllers(mut self, names: &[&str]) -> Self {
        self.controllers.extend(names.iter().map(|&name| name.into()));
        self
    }

    /// Runs kube-scheduler. A test's Node needs `status.allocatable.pods`, and has the
    /// `node.kubernetes.io/not-ready` taint until the test removes it.
    pub fn scheduler(mut self) -> Self {
        self.scheduler = true;
        self
    }

    /// Starts everything, and returns once pods can be created in `default` and `kube-system`.
    pub fn start(self) -> ControlPlane {
        let (port, etcd_url) = (free_port(), format!("http://127.0.0.1:{}", free_port()));
        let identity = Identity::generate();
        let token: String = std::iter::repeat_with(fastrand::alphanumeric).take(32).collect();
        let https = Https::new(&format!("https://127.0.0.1:{port}"), &identity.ca);
        let api = Api::new(https, &token);

        let etcd = start_etcd(&etcd_url);
        let folder = etcd.scratch().to_owned();
        let signing_key = rcgen::KeyPair::generate().expect("a key");
        for (name, text) in [
            ("tls.crt", identity.certificate),
            ("tls.key", identity.key),
            ("accounts.key", signing_key.serialize_pem()),
            ("accounts.pub", signing_key.public_key_pem()),
            ("tokens.csv", format!("{token},admin,admin,system:masters\n")),
            ("kubeconfig", api.kubeconfig()),
        ] {
            fs::write(folder.join(name), text).expect("a scratch file");
        }

        let components = vec![etcd];
        let mut plane = ControlPlane {
            api,
            api_server: None,
            components,
            options: self,
            port,
            etcd_url,
            folder,
        };
        plane.start_api_server();
        for namespace in ["default", "kube-system"] {
            plane.api.service_account(namespace, "default");
        }
        plane.start_clients();
        plane
    }
}

fn start_etcd(url: &str) -> Process {
    let peer = format!("--listen-peer-urls=http://127.0.0.1:{}", free_port());
    let mut etcd =
        Process::spawn(
            Command::new(tool("etcd"))
                .args(["--data-dir=data", "--unsafe-no-fsync", &peer])
                .args(["--listen-client-urls", url, "--advertise-client-urls", url]),
        );
    let client = Https::new(url, "");
    etcd.wait_until(|| client.get("/health").is_ok());
    etcd
}

/// A real control plane with RBAC and no nodes. Dropping it stops it.
pub struct ControlPlane {
    /// A client for the user `admin`, of the group `system:masters`.
    pub api: Api,
    api_server: Option<Process>,
    components: Vec<Process>,
    options: ControlPlaneBuilder,
    port: u16,
    etcd_url: String,
    /// etcd's scratch folder, where every component finds its files.
    folder: PathBuf,
}

impl ControlPlane {
    /// etcd and kube-apiserver 1.34, with its default admission plugins.
    pub fn start() -> Self {
        Self::builder().start()
    }

    pub fn builder() -> ControlPlaneBuilder {
        ControlPlaneBuilder::default()
    }

    /// The running kube-apiserver, for its log and process id.
    pub fn api_server(&self) -> &Process {
        self.api_server.as_ref().expect("a running API server")
    }

    /// etcd's address, for storing what the API server runs but will not yet accept.
    pub fn etcd_url(&self) -> &str {
        &self.etcd_url
    }

    /// Kills the API server. etcd keeps the data.
    pub fn stop_api_server(&mut self) {
        self.api_server = None;
    }

    /// Starts or restarts the API server, always on the same port, and waits until it is ready.
    pub fn start_api_server(&mut self) {
        self.stop_api_server();
        let mut command = self.component("kube-apiserver");
        command
            .args(["--etcd-servers", &self.etcd_url, "--secure-port", &self.port.to_string()])
            .args([
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.0.0.0/24",
                "--tls-cert-file=tls.crt",
                "--tls-private-key-file=tls.key",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--allow-privileged",
                "--service-account-key-file=accounts.pub",
                "--service-account-signing-key-file=accounts.key",
                "--service-account-issuer=https://localhost",
            ])
            .arg(format!("--enable-admission-plugins={}", self.options.plugins.join(",")))
            .args(&self.options.flags);
        let mut process = Process::spawn(&mut command);
        process.wait_until(|| self.api.get("/readyz").is_ok());
        self.api_server = Some(process);
    }

    fn start_clients(&mut self) {
        const FLAGS: [&str; 3] =
            ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"];
        if !self.options.controllers.is_empty() {
            let mut command = self.component("kube-controller-manager");
            command
                .args(FLAGS)
                .args([
                    "--use-service-account-credentials",
                    "--kube-api-qps=1000",
                    "--kube-api-burst=1000",
                ])
                .arg(format!("--controllers={}", self.options.controllers.join(",")));
            self.components.push(Process::spawn(&mut command));
        }
        if self.options.scheduler {
            let scheduler = Process::spawn(self.component("kube-scheduler").args(FLAGS));
            self.components.push(scheduler);
        }
    }

    fn component(&self, name: &str) -> Command {
        let program: PathBuf = match self.options.version {
            Version::V1_34 => tool(name),
            older => cached_tool(&format!("k8s-{}", older.name()), name),
        };
        let mut command = Command::new(program);
        command.current_dir(&self.folder);
        command
    }
}
