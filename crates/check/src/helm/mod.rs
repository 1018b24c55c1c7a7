//! Helm charts: rendering one, and finding the template behind a rendered object.

mod line;
mod templates;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use podgate_document::Arena;
use podgate_input::{CHART, File, Input, Problem, find_policies, paths};
use podgate_kubernetes::Release;

pub use self::templates::Templates;
use crate::config::FILE_NAME;
use crate::renderer::{Failure, RenderArgs};

/// A chart, and the values to render it with.
#[derive(Debug)]
pub struct Chart {
    /// As the user would spell it.
    pub folder: PathBuf,
    pub values: Vec<PathBuf>,
    pub namespace: String,
}

impl Chart {
    /// `charts/shop`, or `charts/shop with prod.yaml`.
    pub fn name(&self) -> String {
        let values: Vec<_> = self.values.iter().map(|file| paths::portable(file)).collect();
        let with = if values.is_empty() { "" } else { " with " };
        format!("{}{with}{}", paths::folder_name(&self.folder), values.join(", "))
    }

    /// What `helm template` prints for it. A library chart renders nothing.
    pub fn render(&self, args: &RenderArgs, release: Release) -> Result<Arc<File>, Problem> {
        let definition = Input::Named(self.folder.join(CHART)).read()?;
        let has_templates = ["templates", "charts", "requirements.yaml"]
            .iter()
            .any(|it| self.folder.join(it).exists())
            || definition.source.text().contains("dependencies");
        if !has_templates || field(&definition, "type") == "library" {
            return Ok(File::embedded(&self.name(), ""));
        }
        let mut helm = Command::new("helm");
        // In full, a path can be taken for neither a flag nor a repository's chart.
        helm.arg("template").arg(paths::absolute(&self.folder));
        helm.arg(format!("--namespace={}", self.namespace));
        helm.arg(format!("--kube-version={release}.0"));
        // Every cluster serves this, but Helm's own list lacks it, and charts then pick a removed one.
        helm.arg("--api-versions=apiregistration.k8s.io/v1");
        for file in &self.values {
            // Helm splits this flag at commas, unless the path is in quotes.
            let path = paths::absolute(file).display().to_string().replace('"', "\"\"");
            helm.arg(format!("--values=\"{path}\""));
        }
        if !args.allow_network && self.has_remote_schema() {
            helm.arg("--skip-schema-validation");
        }
        let problem = match args.run(&mut helm) {
            Ok(source) => return Ok(File::new(format!("<{}>", self.name()), source, false)),
            Err(Failure::NotInstalled) => {
                "install `helm`, or leave the chart out with --exclude".into()
            }
            Err(Failure::Said(error)) => self.with_remedy(&error),
        };
        let message = format!("cannot render {}: {problem}", self.name());
        Err(Problem::of_file(definition.name.clone(), message))
    }

    fn has_remote_schema(&self) -> bool {
        let files = find_policies(std::slice::from_ref(&self.folder)).into_iter().flatten();
        let is_schema = |path: &Path| path.ends_with("values.schema.json");
        let mut schemas = files.filter(|file| file.path().is_some_and(is_schema));
        let is_remote = |rest: &str| rest.trim_start_matches([' ', ':', '"']).starts_with("http");
        schemas.any(|schema| {
            schema.read().is_ok_and(|it| it.source.text().split("\"$ref\"").skip(1).any(is_remote))
        })
    }

    fn with_remedy(&self, error: &str) -> String {
        if let Some((_, missing)) = error.split_once("missing in charts/ directory: ") {
            let folder = paths::folder_name(&self.folder);
            return format!(
                "it lacks the dependencies {missing}; run `helm dependency build {folder}`"
            );
        }
        let remedy = if error.contains("kubeVersion") {
            "choose a release that it supports with --kubernetes-version".into()
        } else if ["template", "execution error", "schema"].iter().any(|w| error.contains(w)) {
            format!("if it needs values, list their file under `charts` in {FILE_NAME}")
        } else {
            return error.into();
        };
        format!("{error}; {remedy}")
    }
}

/// Whether the file at `path`, seen from a chart's folder, is Helm's to read. Its other files,
/// such as examples, are ordinary manifests.
pub fn is_part_of_chart(path: &Path) -> bool {
    const OWN: [&str; 7] =
        [CHART, "charts", "ci", "crds", "files", "requirements.yaml", "templates"];
    let first = path.iter().next().unwrap_or_default().to_string_lossy();
    OWN.contains(&&*first) || first.contains("values")
}

/// A top-level field of a `Chart.yaml`.
fn field(definition: &Arc<File>, name: &str) -> String {
    let arena = Arena::new();
    let documents = definition.all_documents(&arena).unwrap_or_default();
    documents.first().map_or("", |document| document.value.get(name).text()).into()
}
