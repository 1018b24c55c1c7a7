//! What a build pod mounts, and in which of its containers.

use foldhash::{HashMap, HashSet};
use podgate_document::{Invalid, Node};
use serde_json::{Value as Json, json};

use super::pod::{Layout, Step, suffixed};

pub(super) const DOCKER_SOCKET: &str = "/var/run/docker.sock";
const SECRETS: &str = "/var/run/secrets/openshift.io";
const CONFIGS: &str = "/var/run/configs/openshift.io";

const ALL: &[Step] =
    &[Step::GitClone, Step::ExtractImageContent, Step::ManageDockerfile, Step::Build];
/// The steps that pull or push images.
const PULLING: &[Step] = &[Step::ExtractImageContent, Step::Build];
const MAIN: &[Step] = &[Step::Build];

pub(super) struct Mount {
    name: String,
    source: Json,
    path: String,
    is_read_only: bool,
    pub steps: &'static [Step],
    /// Variables, each with the path below the mount that it names.
    variables: Vec<(&'static str, &'static str)>,
}

impl Mount {
    fn new(name: &str, source: Json, path: &str, steps: &'static [Step]) -> Self {
        let (name, path) = (name.into(), path.into());
        Self { name, source, path, is_read_only: false, steps, variables: Vec::new() }
    }

    fn scratch(name: &str, path: &str, steps: &'static [Step]) -> Self {
        Self::new(name, json!({"emptyDir": {}}), path, steps)
    }

    fn host(name: &str, path: &str, steps: &'static [Step]) -> Self {
        Self::new(name, json!({"hostPath": {"path": path}}), path, steps)
    }

    fn secret(secret: &str, purpose: &str, path: &str, steps: &'static [Step]) -> Self {
        let source = json!({"secret": {"secretName": secret, "defaultMode": 0o600}});
        Self::new(&volume_name(secret, purpose), source, path, steps).read_only()
    }

    fn config_map(name: &str, map: &str, folder: &str, steps: &'static [Step]) -> Self {
        Self::new(name, json!({"configMap": {"name": map}}), &format!("{CONFIGS}/{folder}"), steps)
    }

    fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    fn named_by(mut self, variable: &'static str, below: &'static str) -> Self {
        self.variables.push((variable, below));
        self
    }

    pub fn in_container(&self) -> Json {
        let mut mount = json!({"name": self.name, "mountPath": self.path});
        if self.is_read_only {
            mount["readOnly"] = json!(true);
        }
        mount
    }

    pub fn variables(&self) -> impl Iterator<Item = Json> {
        self.variables
            .iter()
            .map(|(name, below)| json!({"name": name, "value": self.path.clone() + below}))
    }
}

fn volume_name(object: &str, purpose: &str) -> String {
    suffixed(object, purpose, 63).to_lowercase().replace('.', "-")
}

pub(super) fn mounts<'a>(build: &Layout<'a, '_>) -> Result<Vec<Mount>, Invalid<'a>> {
    let mut mounts = Vec::new();
    if !build.is_custom() {
        let mut node_secrets =
            Mount::host("node-pullsecrets", "/var/lib/kubelet/config.json", PULLING);
        node_secrets.source["hostPath"]["type"] = json!("File");
        mounts.extend([
            Mount::scratch("buildworkdir", "/tmp/build", ALL),
            Mount::host("buildcachedir", "/var/lib/containers/cache", PULLING),
            node_secrets.read_only(),
        ]);
    }
    mounts.extend(credentials(build)?);
    mounts.extend(inputs(build)?);

    let map = |suffix| suffixed(build.name, suffix, 253);
    mounts.extend([
        Mount::config_map("build-system-configs", &map("sys-config"), "build-system", ALL)
            .read_only()
            .named_by("BUILD_REGISTRIES_CONF_PATH", "/registries.conf")
            .named_by("BUILD_REGISTRIES_DIR_PATH", "/registries.d")
            .named_by("BUILD_SIGNATURE_POLICY_PATH", "/policy.json")
            .named_by("BUILD_STORAGE_CONF_PATH", "/storage.conf"),
        Mount::config_map("build-ca-bundles", &map("ca"), "certs", ALL),
        Mount::config_map("build-proxy-ca-bundles", &map("global-ca"), "pki", ALL),
        Mount::scratch("container-storage-root", "/var/lib/containers", PULLING),
        Mount::scratch("container-storage-run", "/var/run/containers", PULLING),
    ]);
    if !build.is_custom() {
        let blobs = Mount::scratch("build-blob-cache", "/var/cache/blobs", ALL);
        mounts.push(blobs.named_by("BUILD_BLOBCACHE_DIR", ""));
    }
    if build.exposes_docker_socket() {
        mounts.push(Mount::host("docker-socket", DOCKER_SOCKET, MAIN));
    }
    Ok(told_apart(mounts))
}

/// The name in a reference such as `pushSecret`, if that is set.
fn referenced<'a>(reference: Node<'a>) -> Result<Option<&'a str>, Invalid<'a>> {
    #[derive(serde::Deserialize)]
    struct Reference<'a> {
        name: &'a str,
    }
    Ok(reference.decode::<Option<Reference>>()?.map(|reference| reference.name))
}

fn credentials<'a>(build: &Layout<'a, '_>) -> Result<Vec<Mount>, Invalid<'a>> {
    let fetching = if build.is_custom() { MAIN } else { &[Step::GitClone] };
    let mut mounts = Vec::new();
    for (reference, purpose, variable, steps) in [
        (build.spec.get("output").get("pushSecret"), "push", "PUSH_DOCKERCFG_PATH", PULLING),
        (build.strategy.node.get("pullSecret"), "pull", "PULL_DOCKERCFG_PATH", PULLING),
        (build.source("sourceSecret"), "source", "SOURCE_SECRET_PATH", fetching),
    ] {
        let path = format!("{SECRETS}/{purpose}");
        let mount = referenced(reference)?.map(|name| Mount::secret(name, purpose, &path, steps));
        mounts.extend(mount.map(|mount| mount.named_by(variable, "")));
    }
    Ok(mounts)
}

fn inputs<'a>(build: &Layout<'a, '_>) -> Result<Vec<Mount>, Invalid<'a>> {
    let mut mounts = Vec::new();
    for input in build.source("secrets").items() {
        let mount = |name| Mount::secret(name, "build", &format!("{SECRETS}/build/{name}"), MAIN);
        mounts.extend(referenced(input.get("secret"))?.map(mount));
    }
    for input in build.source("configMaps").items() {
        let mount = |name| {
            let folder = format!("build/{name}");
            Mount::config_map(&volume_name(name, "build"), name, &folder, MAIN).read_only()
        };
        mounts.extend(referenced(input.get("configMap"))?.map(mount));
    }
    for extra in build.strategy.node.get("secrets").items().filter(|_| build.is_custom()) {
        let path: &str = extra.get("mountPath").decode()?;
        let mount = |name| Mount::secret(name, "secret", path, MAIN);
        mounts.extend(referenced(extra.get("secretSource"))?.map(mount));
    }
    Ok(mounts)
}

/// Drops an input that is listed twice, and renames a volume whose name another source has.
fn told_apart(mut mounts: Vec<Mount>) -> Vec<Mount> {
    let mut paths = HashSet::default();
    mounts.retain(|mount| paths.insert(mount.path.clone()));
    let mut sources = HashMap::default();
    for (index, mount) in mounts.iter_mut().enumerate() {
        let first = sources.entry(mount.name.clone()).or_insert_with(|| mount.source.clone());
        if *first != mount.source {
            mount.name = suffixed(&mount.name, &index.to_string(), 63);
        }
    }
    mounts
}

/// The pod's `volumes`.
pub(super) fn declared(mounts: &[Mount]) -> Json {
    let mut seen = HashSet::default();
    let volumes = mounts.iter().filter(|mount| seen.insert(&mount.name)).map(|mount| {
        let mut volume = json!({"name": mount.name});
        for (kind, source) in mount.source.as_object().into_iter().flatten() {
            volume[kind] = source.clone();
        }
        volume
    });
    volumes.collect()
}
