//! The cluster that `scripts/with-node` has started.

use std::path::PathBuf;
use std::{env, fs};

use podgate_testbed::{Output, Program, podgate, tool, workspace};
use serde_json::Value;

pub const IMAGE: &str = "localhost/podgate:test";
/// Sleeps, as a user other than root.
pub const BUSYBOX: &str = "localhost/busybox:test";
/// Selects the webhook's pods, for kubectl.
pub const REPLICAS: &str = "--namespace podgate --selector app.kubernetes.io/component=webhook";

pub struct Node {
    pub folder: PathBuf,
    kubectl: Program,
    helm: Program,
    podgate: Program,
}

impl Node {
    /// Builds the image with the Containerfile's last stage, and loads it into the node.
    pub fn with_image() -> Self {
        let variable =
            |name| env::var(name).unwrap_or_else(|_| panic!("no ${name}: run scripts/test-node"));
        let folder = PathBuf::from(variable("NODE"));
        let connected = |program: Program| {
            program
                .env("HOME", &folder)
                .env("KUBECONFIG", folder.join("kubeconfig"))
                .current_dir(workspace())
        };
        let [kubectl, helm] = ["kubectl", "helm"].map(|name| connected(Program::new(tool(name))));
        let node = Self { kubectl, helm, podgate: connected(podgate!()), folder };
        let (files, archive) =
            (variable("IMAGE_FILES"), node.folder.join("podgate.tar").display().to_string());
        run(
            &Program::new("buildah").current_dir(workspace()),
            &format!(
                "--storage-driver vfs build --pull-never --file Containerfile --build-context files={files} \
                 --tag docker-archive:{archive}:{IMAGE} {files}"
            ),
        )
        .ok();
        node.ctr(&format!("images import {archive}")).ok();
        node
    }

    pub fn kubectl(&self, command: &str) -> Output {
        run(&self.kubectl, command)
    }

    pub fn helm(&self, command: &str) -> Output {
        run(&self.helm, command)
    }

    /// Runs outside the cluster, as its administrator would.
    pub fn podgate(&self, command: &str) -> Output {
        run(&self.podgate, command)
    }

    pub fn ctr(&self, command: &str) -> Output {
        run(&Program::new("ctr"), &format!("--namespace k8s.io {command}"))
    }

    /// `kubectl create` with more flags.
    pub fn create(&self, object: &Value, flags: &str) -> Output {
        run(&self.kubectl.stdin(object.to_string()), &format!("create --filename - {flags}"))
    }

    #[track_caller]
    pub fn get(&self, what: &str) -> Value {
        self.kubectl(&format!("get {what} --output json")).ok().json()
    }

    /// Writes a file into the node's folder, and returns its path.
    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> String {
        let path = self.folder.join(name);
        fs::write(&path, text).unwrap();
        path.display().to_string()
    }
}

fn run(program: &Program, command: &str) -> Output {
    program.run(&command.split_whitespace().collect::<Vec<_>>())
}
