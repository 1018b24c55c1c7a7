//! `podgate pod static`: what a kubelet makes of a manifest.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use podgate_check::report::{ObjectFormat, print_problems};
use podgate_check::status::Status;
use podgate_document::{Node, Stored};
use podgate_engine::Timestamp;
use podgate_input::{Problem, Problems};
use podgate_kubernetes::Release;
use podgate_kubernetes::static_pod::{Kubelet, Rejection, Source};

use super::{Object, each_object, finish};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders of Pods, or - for standard input
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The name of the kubelet's node
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    node: String,
    /// The path or URL where the kubelet finds the manifest, which is not read [default: PATH]
    #[arg(long, value_name = "PATH|URL", visible_alias = "url")]
    source: Option<String>,
    /// Print the mirror pod, which the kubelet creates in the API server
    #[arg(long)]
    mirror: bool,
    /// The UID of the Node, which then owns the mirror pod
    #[arg(long, value_name = "UID", requires = "mirror")]
    node_uid: Option<String>,
    /// Keep the kubelet's own annotations from this earlier version, and say whether the pod changed
    #[arg(long, value_name = "PATH")]
    previous: Option<PathBuf>,
    /// When the kubelet first saw the manifest, such as 2027-01-31T09:00:00Z
    #[arg(long, value_name = "TIME")]
    seen: Option<Timestamp>,
    /// The kubelet's release
    #[arg(long = "kubernetes-version", value_name = "1.NN", default_value_t)]
    release: Release,
    /// The output format; json prints one object a line
    #[arg(short, long, value_enum, default_value_t)]
    output: ObjectFormat,
}

/// What becomes of one manifest.
enum Outcome {
    Runs {
        name: String,
        printed: String,
        has_changed: Option<bool>,
    },
    Refused(Problem),
    /// A kubelet passes over the dot-files in its folder.
    Hidden,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        self.release.caveat().iter().for_each(|note| anstream::eprintln!("note: {note}"));
        let previous = self.previous_versions()?;
        let (outcomes, problems) = each_object(&self.paths, |it| self.outcome(it, &previous));
        let (mut names, mut pods, mut refusals) = (HashSet::default(), Vec::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                Outcome::Runs { name, .. } if !names.insert(name.clone()) => {
                    anstream::eprintln!("{name}: a second pod of this name is dropped");
                }
                Outcome::Runs { name, printed, has_changed } => {
                    pods.push(printed);
                    match has_changed {
                        Some(true) => anstream::eprintln!("{name}: changed"),
                        Some(false) => anstream::eprintln!("{name}: unchanged"),
                        None if self.previous.is_some() => anstream::eprintln!("{name}: new"),
                        None => {}
                    }
                }
                Outcome::Refused(problem) => refusals.push(problem),
                Outcome::Hidden => {}
            }
        }
        let read = pods.len() + refusals.len();
        self.output.print(pods)?;
        print_problems(&refusals);
        let verdict = if refusals.is_empty() { Status::Admitted } else { Status::Denied };
        Ok(finish(read, &problems, "Pod")?.max(verdict))
    }

    fn kubelet<'a>(&'a self, path: &'a str) -> Kubelet<'a> {
        let source = self.source.as_deref().unwrap_or(path);
        let is_url = ["http://", "https://"].iter().any(|scheme| source.starts_with(scheme));
        let source = if is_url { Source::Url(source) } else { Source::File(source) };
        Kubelet { release: self.release, node: &self.node, source, seen: self.seen }
    }

    /// By the name of the static pod. Each is kept as written, since it is to be read as if from
    /// the place of its successor.
    fn previous_versions(&self) -> Result<HashMap<String, Stored>, Problems> {
        let Some(path) = &self.previous else { return Ok(HashMap::default()) };
        let (versions, problems) = each_object(std::slice::from_ref(path), |object| {
            let pod = self.kubelet("").recall(object.node()).map_err(|it| object.problem(it))?;
            Ok((pod.full_name(), Stored::new(object.manifest.object)))
        });
        if problems.is_empty() {
            Ok(versions.into_iter().collect())
        } else {
            Err(Problems(problems))
        }
    }

    fn outcome(
        &self,
        object: Object<'_>,
        previous: &HashMap<String, Stored>,
    ) -> Result<Outcome, Problem> {
        let (arena, file) = (object.read.arena, object.read.file);
        let file_name = Path::new(&file.name).file_name().unwrap_or_default();
        if file.is_found && file_name.as_encoded_bytes().starts_with(b".") {
            return Ok(Outcome::Hidden);
        }
        let kubelet = self.kubelet(&file.name);
        let mut pod = match kubelet.read(object.node()) {
            Ok(pod) => pod,
            Err(Rejection::Refers(invalid)) => {
                return Ok(Outcome::Refused(object.problem(invalid)));
            }
            Err(Rejection::Invalid(invalid)) => return Err(object.problem(invalid)),
        };
        let (name, mut has_changed) = (pod.full_name(), None);
        if let Some(previous) = previous.get(&name) {
            let previous = kubelet.recall(Node::root(arena, previous.open(arena)));
            let previous = previous.map_err(|invalid| object.problem(invalid))?;
            (pod, has_changed) = (pod.succeeding(previous), Some(pod.differs_from(previous)));
        }
        let shown = if self.mirror { pod.mirror(self.node_uid.as_deref()) } else { pod.object() };
        Ok(Outcome::Runs { name, printed: self.output.render(shown), has_changed })
    }
}
