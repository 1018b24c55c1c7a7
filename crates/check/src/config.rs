//! `.podgate.yaml`: a repository's settings, so that `podgate check` needs no flags there.

use std::path::{Path, PathBuf};

use podgate_document::{Arena, Invalid, Node, Value};
use podgate_input::{Exclusions, Input, Problem, paths};
use podgate_kubernetes::Release;
use podgate_kubernetes::pod_security::Standard;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// The settings' file name.
pub const FILE_NAME: &str = ".podgate.yaml";

/// Settings for podgate in this repository. Paths are relative to this file, and flags win.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = ".podgate.yaml")]
pub struct Config {
    /// Files and folders of policies, as for `--policy`.
    pub policies: Vec<PathBuf>,
    /// Files and folders to leave out, written as the lines of a `.gitignore` are.
    pub exclude: Vec<String>,
    /// A Pod Security level to deny below, such as `restricted` or `baseline:v1.30`.
    #[serde(deserialize_with = "standard")]
    #[schemars(with = "Option<String>")]
    pub level: Option<Standard>,
    /// The namespace of objects that name none.
    pub namespace: Option<String>,
    /// The Kubernetes release to predict, such as `"1.34"`.
    pub kubernetes_version: Option<Release>,
    /// A file that `--write-baseline` wrote. Its findings do not fail a check.
    pub baseline: Option<PathBuf>,
    /// How to render Helm charts. A chart is rendered once for each of its entries.
    pub charts: Vec<ChartConfig>,
    /// The folder that holds the file, as seen from the current one.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// One way to render a Helm chart.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChartConfig {
    /// The chart's folder.
    pub path: PathBuf,
    /// Values files. A later one wins.
    #[serde(default)]
    pub values: Vec<PathBuf>,
    /// The namespace that the chart is installed in.
    pub namespace: Option<String>,
}

fn standard<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Standard>, D::Error> {
    String::deserialize(from)?.parse().map(Some).map_err(D::Error::custom)
}

impl Config {
    /// The settings in the current folder, or in the nearest one above it that has any.
    pub fn find() -> Result<Self, Problem> {
        let holds_settings = |folder: &&Path| folder.join(FILE_NAME).symlink_metadata().is_ok();
        match paths::current().ancestors().find(holds_settings) {
            Some(folder) => Self::read(&paths::relative(paths::current(), folder)),
            None => Ok(Self::default()),
        }
    }

    fn read(folder: &Path) -> Result<Self, Problem> {
        let (file, arena) = (Input::Named(folder.join(FILE_NAME)).read()?, Arena::new());
        let document = match file.all_documents(&arena)?[..] {
            [] => return Ok(Self::default()),
            [document] => document,
            [_, second, ..] => {
                let place = file.place(second.spans.focus());
                return Err(Problem::at(place, "the settings must be one YAML document"));
            }
        };
        // Without quotes, YAML reads 1.30 as the number 1.3.
        let mut settings = document.value;
        let version = Node::root(&arena, settings).get("kubernetesVersion");
        if let Value::Float(_) = version.value() {
            let written = &file.source.text()[document.spans.closest(version.path()).value()];
            settings = settings.with(&arena, version.path(), written);
        }
        Self::decode(Node::root(&arena, settings), folder)
            .map_err(|invalid| Problem::invalid(&file, &document, &invalid))
    }

    fn decode<'a>(settings: Node<'a>, folder: &Path) -> Result<Self, Invalid<'a>> {
        let mut config = Self { folder: folder.into(), ..settings.decode()? };
        let patterns = Exclusions::default().add(folder, &config.exclude);
        patterns.map_err(|error| settings.get("exclude").invalid(error))?;
        // A namespace that cannot exist would be covered by no policy that names one.
        let charts = settings.get("charts").items();
        for node in charts.chain([settings]).filter_map(|it| it.get("namespace").present()) {
            podgate_cluster::names::namespace(node.text()).map_err(|cause| node.invalid(cause))?;
        }
        let files = config.policies.iter_mut().chain(&mut config.baseline);
        files.for_each(|path| *path = folder.join(&path));
        for (chart, node) in config.charts.iter_mut().zip(settings.get("charts").items()) {
            chart.path = folder.join(&chart.path);
            // The chart that was meant would be rendered without its values.
            if !chart.path.join(podgate_input::CHART).is_file() {
                return Err(node.get("path").invalid("this folder has no Chart.yaml"));
            }
            for (path, node) in chart.values.iter_mut().zip(node.get("values").items()) {
                *path = folder.join(&path);
                if !path.is_file() {
                    return Err(node.invalid(format_args!("no such file, seen from {FILE_NAME}")));
                }
            }
        }
        Ok(config)
    }
}
