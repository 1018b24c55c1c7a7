//! `podgate pod build`: the pod that runs an OpenShift Build.

use std::path::PathBuf;

use podgate_check::report::ObjectFormat;
use podgate_check::status::Status;
use podgate_formats::openshift::builds;
use podgate_formats::openshift::builds::{BUILDER_IMAGE, Options};
use podgate_input::PolicyArgs;

use super::{each_object, finish};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders of Builds, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Load build defaults and overrides from a file or folder (repeatable)
    #[arg(short = 'p', long = "policy", value_name = "PATH")]
    policies: Vec<PathBuf>,
    /// The namespace of Builds that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,
    /// The image that runs Docker and Source builds
    #[arg(long, value_name = "IMAGE", default_value = BUILDER_IMAGE)]
    builder_image: String,
    /// Let a Source build's image run as root, as when its service account may
    #[arg(long)]
    allow_root: bool,
    /// The output format; json prints one object a line
    #[arg(short, long, value_enum, default_value_t)]
    output: ObjectFormat,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let flags = PolicyArgs { paths: self.policies, ..PolicyArgs::default() };
        let policies = flags.load(&self.namespace)?;
        let options = Options {
            namespace: self.namespace,
            builder_image: self.builder_image,
            allows_root: self.allow_root,
        };
        let (pods, problems) = each_object(&self.paths, |build| {
            let pod = builds::pod_for(build.node(), &policies, &options);
            pod.map(|pod| self.output.render(pod)).map_err(|invalid| build.problem(invalid))
        });
        let made = pods.len();
        self.output.print(pods)?;
        finish(made, &problems, "Build")
    }
}
