//! `podgate pod network`: records a pod's network identity, in a cluster or in a manifest.

use std::net::IpAddr;
use std::path::PathBuf;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Pod;
use kube::api::Patch;
use kube::{Api, ResourceExt};
use podgate_check::batch::each_document;
use podgate_check::report::ObjectFormat;
use podgate_check::status::Status;
use podgate_cluster::{ClusterArgs, in_time, names, patch_params, plainly, runtime};
use podgate_document::Node;
use podgate_input::{Problem, Problems};
use podgate_kubernetes::Kind;
use podgate_kubernetes::network::{ANNOTATION, Identity, parse_address};
use serde_json::json;

use super::{each_object, finish};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The name of a pod in the cluster
    #[arg(value_name = "POD", required_unless_present = "file", value_parser = names::pod)]
    pod: Option<String>,
    /// The pod's namespace [default: the context's]
    #[arg(short, long, value_parser = names::namespace)]
    namespace: Option<String>,
    /// Print this manifest with the annotation, and reach no cluster
    #[arg(short, long, value_name = "PATH", conflicts_with = "pod")]
    file: Option<PathBuf>,
    /// The format in which --file prints
    #[arg(short, long, value_enum, default_value_t)]
    output: ObjectFormat,
    /// Take the addresses from a CNI plugin's result, or - for standard input. Flags win over it
    #[arg(long, value_name = "FILE")]
    cni_result: Option<PathBuf>,
    /// The id of the pod's virtual interface
    #[arg(long, value_name = "ID")]
    uuid: Option<String>,
    /// The interface's MAC address
    #[arg(long, value_name = "ADDRESS", value_parser = mac_address)]
    mac: Option<String>,
    /// The pod's IP address
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address, required_unless_present = "cni_result")]
    ip: Option<IpAddr>,
    /// The network's gateway
    #[arg(long, value_name = "ADDRESS", value_parser = parse_address)]
    gateway: Option<IpAddr>,
    #[command(flatten)]
    cluster: ClusterArgs,
}

fn mac_address(text: &str) -> Result<String, &'static str> {
    let is_octet = |part: &str| part.len() == 2 && part.bytes().all(|b| b.is_ascii_hexdigit());
    let is_valid = text.split(':').count() >= 6 && text.split(':').all(is_octet);
    (is_valid || text.is_empty()).then(|| text.into()).ok_or("expected one like 02:42:ac:11:00:02")
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let identity = self.identity()?;
        match &self.pod {
            Some(name) => runtime().block_on(self.record(name, &identity)),
            None => self.print(&identity),
        }
    }

    fn identity(&self) -> Result<Identity> {
        let mut given = Identity::default();
        if self.cni_result.is_some() {
            let (results, problems) = each_document(self.cni_result.as_slice(), |read| {
                Identity::from_cni(Node::root(read.arena, read.document.value))
                    .map_err(|invalid| Problem::invalid(read.file, &read.document, &invalid))
            });
            anyhow::ensure!(problems.is_empty(), Problems(problems));
            [given] = results.try_into().ok().context("--cni-result must hold one result")?;
        }
        Ok(Identity {
            uuid: self.uuid.clone().unwrap_or(given.uuid),
            mac_address: self.mac.clone().unwrap_or(given.mac_address),
            ip_address: self.ip.map_or(given.ip_address, |ip| ip.to_string()),
            gateway: self.gateway.map_or(given.gateway, |ip| ip.to_string()),
        })
    }

    async fn record(&self, name: &str, identity: &Identity) -> Result<Status> {
        let client = self.cluster.connect().await?;
        let namespace = self.namespace.as_deref().unwrap_or(client.default_namespace()).to_owned();
        let pods = Api::<Pod>::namespaced(client, &namespace);
        let shown = format!("{namespace}/{name}");
        let pod = in_time(pods.get_metadata(name)).await?;
        let pod = pod.map_err(plainly).with_context(|| format!("cannot get pod {shown}"))?;
        let Some(value) = identity.replacing(pod.annotations().get(ANNOTATION).map(String::as_str))
        else {
            anstream::println!("{shown}: unchanged");
            return Ok(Status::Admitted);
        };
        // The server merges this into whatever the pod has become, so no concurrent update is lost.
        // The UID keeps it off a new pod of the same name.
        let patch = json!({"metadata": {"uid": pod.uid(), "annotations": {ANNOTATION: value}}});
        let patched =
            in_time(pods.patch_metadata(name, &patch_params(), &Patch::Merge(patch))).await?;
        patched.map_err(plainly).with_context(|| format!("cannot annotate pod {shown}"))?;
        anstream::println!("{shown}: recorded");
        Ok(Status::Admitted)
    }

    fn print(&self, identity: &Identity) -> Result<Status> {
        let (pods, problems) = each_object(self.file.as_slice(), |object| {
            let pod = object.node();
            if Kind::of(pod.value()) != Kind::POD {
                return Err(object.problem(pod.get("kind").invalid("expected a v1 Pod")));
            }
            Ok(self.output.render(identity.recorded_in(pod)))
        });
        let made = pods.len();
        self.output.print(pods)?;
        finish(made, &problems, "Pod")
    }
}
