//! The flags that choose policies, and loading what they name.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use foldhash::HashSet;
use podgate_document::{Arena, Document};
use podgate_engine::{Action, LoadOptions, PolicySet, policy};
use podgate_formats::is_intended_as_policy;
use podgate_formats::psp_scc::OPENSHIFT;
use podgate_kubernetes::Release;
use podgate_kubernetes::pod_security::Standard;

use crate::{File, Problem, Problems};

// clap would show a doc comment in `--help`.
#[allow(missing_docs)]
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Policies")]
pub struct PolicyArgs {
    /// Load policies, and the objects that they consult, from a file or folder (repeatable)
    #[arg(id = "policy", short = 'p', long = "policy", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Deny pods below a Pod Security level: baseline or restricted, optionally with :v1.NN
    #[arg(long, value_name = "LEVEL[:VERSION]")]
    pub level: Option<Standard>,
    /// Judge as a stock OpenShift cluster judges an ordinary user in a fresh project
    #[arg(long)]
    pub openshift: bool,
    /// With warn or audit, report what would be denied, and change nothing
    #[arg(long, default_value = "deny", value_parser = actions())]
    pub action: Action,
    /// Only warn for the policies of this name, while the others enforce; * is any text (repeatable)
    #[arg(long, value_name = "NAME")]
    pub warn: Vec<String>,
    /// The Kubernetes release to predict [default: the cluster's, else the newest]
    #[arg(long = "kubernetes-version", value_name = "1.NN")]
    pub release: Option<Release>,
    /// What a connected command has learnt from its cluster.
    #[arg(skip)]
    pub cluster_release: ClusterRelease,
}

/// A cluster's release. Every copy of the flags shares it, as it can change while a server runs.
#[derive(Clone, Debug, Default)]
pub struct ClusterRelease(Arc<AtomicU16>);

impl ClusterRelease {
    /// Records the cluster's answer.
    pub fn set(&self, release: Release) {
        self.0.store(release.minor(), Ordering::Relaxed);
    }

    fn get(&self) -> Option<Release> {
        Some(self.0.load(Ordering::Relaxed)).filter(|&minor| minor > 0).map(Release::v1)
    }
}

/// A policy set, and the file of each document that went into it.
pub struct Loaded {
    /// The set.
    pub set: PolicySet,
    /// By the index that the set gives a policy's document.
    pub sources: Vec<Arc<File>>,
}

fn actions() -> impl TypedValueParser<Value = Action> {
    const ALL: [Action; 3] = [Action::Deny, Action::Warn, Action::Audit];
    PossibleValuesParser::new(ALL.map(Action::as_str))
        .map(|name| ALL.into_iter().find(|action| action.as_str() == name).unwrap_or_default())
}

impl PolicyArgs {
    /// The release that the flag names, or else the cluster's.
    pub fn known_release(&self) -> Option<Release> {
        self.release.or_else(|| self.cluster_release.get())
    }

    /// Loads the policies, and prints what their author should know. Given objects that name no
    /// namespace are put in `namespace`.
    pub fn load(&self, namespace: &str) -> Result<PolicySet, Problems> {
        let policies = self.compile(&self.files()?, namespace)?;
        policies.notes().iter().for_each(|note| anstream::eprintln!("note: {note}"));
        Ok(policies)
    }

    /// The text of every policy that the flags stand for.
    pub fn files(&self) -> Result<Vec<Arc<File>>, Problems> {
        let mut files = crate::policy_files::read(&self.paths)?;
        files.extend(self.level.map(|standard| File::embedded("--level", level_policy(standard))));
        Ok(files)
    }

    /// Compiles `files`, with given objects that name no namespace in `namespace`.
    pub fn compile(&self, files: &[Arc<File>], namespace: &str) -> Result<PolicySet, Problems> {
        Ok(self.compile_with_sources(files, namespace)?.set)
    }

    /// The same, telling where each policy came from.
    pub fn compile_with_sources(
        &self,
        files: &[Arc<File>],
        namespace: &str,
    ) -> Result<Loaded, Problems> {
        let arena = Arena::new();
        let stock = self.openshift.then(|| File::embedded("--openshift", OPENSHIFT));
        let (mut documents, mut problems) = (Vec::new(), Vec::new());
        for file in files {
            let before = (documents.len(), problems.len());
            for part in file.source.parts() {
                match file.documents_where(&arena, part, is_intended_as_policy) {
                    Ok(read) => documents.extend(read.into_iter().map(|document| (file, document))),
                    Err(problem) => problems.push(problem),
                }
            }
            // A failed export leaves an empty file, and the policies that it should hold would not apply.
            if !file.is_found && before == (documents.len(), problems.len()) {
                problems.push(Problem::of_file(file.name.clone(), "holds no policy or object"));
            }
        }
        if let Some(file) = &stock {
            // As on a real cluster, a stock object can be replaced by one of its name.
            let given: HashSet<_> = documents.iter().map(|(_, given)| identity(given)).collect();
            let mut stock = file.documents(&arena, 0..OPENSHIFT.len())?;
            stock.retain(|document| !given.contains(&identity(document)));
            documents.extend(stock.into_iter().map(|document| (file, document)));
        }
        let values: Vec<_> = documents.iter().map(|(_, document)| document.value).collect();
        let options = LoadOptions {
            namespace: namespace.into(),
            action: self.action,
            warn: self.warn.clone(),
            release: self.known_release().unwrap_or_default(),
            ..LoadOptions::default()
        };
        match podgate_formats::load(&arena, &values, &options) {
            Ok(set) if problems.is_empty() => {
                let sources = documents.iter().map(|(file, _)| Arc::clone(file)).collect();
                return Ok(Loaded { set, sources });
            }
            Ok(_) => {}
            Err(errors) => problems.extend(errors.iter().map(|error| {
                let (file, document) = &documents[error.document];
                Problem::invalid(file, document, &error.invalid)
            })),
        }
        Err(Problems(problems))
    }
}

fn identity<'a>(document: &Document<'a>) -> [&'a str; 2] {
    [document.value.get("kind").text(), document.value.get("metadata").get("name").text()]
}

fn level_policy(Standard { level, version }: Standard) -> String {
    let (api_version, level) = (policy::API_VERSION, level.as_str());
    format!(
        "{{apiVersion: {api_version}, kind: PodPolicy, metadata: {{name: level-{level}}},
          spec: {{podSecurity: {{level: {level}, version: {version}}}}}}}"
    )
}
