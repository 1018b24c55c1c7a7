//! Files, folders and standard input, read as kubectl reads them, and the policies that they hold.

mod find;
pub mod pem;
mod policies;
mod policy_files;
mod problem;
mod progress;
mod text;

use std::io::Read;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub use find::{find, find_policies, or_default};
use memchr::memmem;
use podgate_document::{Arena, Document, ReadError, Source, Value};
use podgate_engine::Manifest;
pub use policies::{ClusterRelease, Loaded, PolicyArgs};
pub use policy_files::check_mounted_key;
pub use problem::{Place, Problem, Problems};
pub use progress::Progress;
pub use text::{Text, counted, printable};

/// No manifest comes near this, and a file of it still fits in memory.
pub const MAX_FILE_BYTES: u64 = 256 << 20;

/// The name that standard input goes by.
pub const STDIN: &str = "<stdin>";

const RENDER_IT: &str = "this is an unrendered Helm template; render it first: \
    helm template CHART | podgate check -";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Stdin,
    /// A file that the user named.
    Named(PathBuf),
    /// A file in a folder, which may be meant for some other program.
    Found(PathBuf),
}

#[derive(Debug)]
pub struct File {
    pub name: String,
    pub source: Source,
    /// Whether documents that are not Kubernetes objects are passed over.
    pub is_found: bool,
}

impl Input {
    pub fn name(&self) -> String {
        match self {
            Self::Stdin => STDIN.into(),
            Self::Named(path) | Self::Found(path) => path.display().to_string(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Stdin => None,
            Self::Named(path) | Self::Found(path) => Some(path),
        }
    }

    /// The same input, as if it had been found in a folder.
    pub fn into_found(self) -> Self {
        if let Self::Named(path) = self { Self::Found(path) } else { self }
    }

    pub fn reader(&self) -> std::io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Stdin => Box::new(std::io::stdin()),
            Self::Named(path) | Self::Found(path) => Box::new(std::fs::File::open(path)?),
        })
    }

    pub fn read(&self) -> Result<Arc<File>, Problem> {
        let mut bytes = Vec::with_capacity(8 << 10);
        let read = self
            .reader()
            .and_then(|reader| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
        match read {
            Err(error) => Err(Problem::of_file(self.name(), error)),
            Ok(size) if size as u64 > MAX_FILE_BYTES => Err(Problem::of_file(
                self.name(),
                format_args!("larger than {} MiB", MAX_FILE_BYTES >> 20),
            )),
            Ok(_) => {
                let is_found = matches!(self, Self::Found(_));
                Ok(Arc::new(File { name: self.name(), source: Source::decode(&bytes), is_found }))
            }
        }
    }
}

impl File {
    /// Text that comes from no file of the user's.
    pub fn embedded(name: &str, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), source: Source::new(text), is_found: false })
    }

    /// The documents in one of the source's parts that are meant for Kubernetes.
    pub fn documents<'a>(
        self: &'a Arc<Self>,
        arena: &'a Arena,
        part: Range<usize>,
    ) -> Result<Vec<Document<'a>>, Problem> {
        self.documents_where(arena, part, Manifest::is_intended)
    }

    /// The same, where `is_intended` tells which documents of a found file are.
    pub fn documents_where<'a>(
        self: &'a Arc<Self>,
        arena: &'a Arena,
        part: Range<usize>,
        is_intended: fn(Value<'_>) -> bool,
    ) -> Result<Vec<Document<'a>>, Problem> {
        let mut documents = match self.source.read(arena, part.clone()) {
            Ok(documents) => documents,
            Err(_) if self.is_found && self.is_commented_json() => Vec::new(),
            Err(error) => return Err(self.unreadable(&error, part)),
        };
        documents.retain(|document| !self.is_found || is_intended(document.value));
        // A template whose every action is quoted parses, but its pod is not the one that will run.
        let holds_pod = || self.source.text()[part.clone()].contains("containers");
        let is_config = |document: &Document| document.value.get("kind").text() == "ConfigMap";
        match self.helm_action(part.clone()) {
            Some(action) if holds_pod() && !documents.iter().all(is_config) => {
                Err(Problem::at(self.place(action), RENDER_IT))
            }
            _ => Ok(documents),
        }
    }

    /// The name as a repository knows it: from the current folder, with `/` between its parts.
    pub fn portable_name(&self) -> String {
        static CURRENT: LazyLock<PathBuf> =
            LazyLock::new(|| std::env::current_dir().unwrap_or_default());
        let path = Path::new(&self.name);
        let relative =
            path.strip_prefix(".").or_else(|_| path.strip_prefix(&*CURRENT)).unwrap_or(path);
        relative.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    pub fn place(self: &Arc<Self>, span: Range<usize>) -> Place {
        Place { file: Arc::clone(self), span }
    }

    fn unreadable(self: &Arc<Self>, error: &ReadError, part: Range<usize>) -> Problem {
        let text = self.source.text();
        // `${{NAME}}` is an OpenShift Template's, or a workflow's.
        let mut actions =
            text[part.clone()].match_indices("{{").map(|(offset, _)| part.start + offset);
        match actions
            .find(|&offset| !text[..offset].ends_with(['$', '{']) && text[offset..].contains("}}"))
        {
            Some(offset) if !text[part].trim_start().starts_with("{\"") => {
                Problem::at(self.place(offset..offset + 2), format_args!("{RENDER_IT} ({error})"))
            }
            _ => match self.hidden_cause(error.offset) {
                Some((span, cause)) => {
                    Problem::at(self.place(span), format_args!("{cause} ({error})"))
                }
                None => Problem::at(self.place(error.offset..error.offset), error),
            },
        }
    }

    /// What a parser only trips over a line or two later, and cannot name.
    fn hidden_cause(&self, offset: usize) -> Option<(Range<usize>, &'static str)> {
        let own = self.source.position(offset).line;
        (own.saturating_sub(2)..=own).filter_map(|line| self.source.line(line)).find_map(|line| {
            let text = &self.source.text()[line.clone()];
            let indent = text.len() - text.trim_start().len();
            let space = text[..indent].find('\u{a0}').or(text.find(":\u{a0}").map(|at| at + 1));
            let (at, cause) = match space {
                Some(at) => (at, "a no-break space (U+00A0), where YAML needs a plain one"),
                None if text[indent..].starts_with("//") => {
                    (indent, "a // comment, which neither JSON nor YAML has")
                }
                None => return None,
            };
            Some((line.start + at..line.start + at + 2, cause))
        })
    }

    /// The first `{{ }}` that reads one of Helm's own objects.
    fn helm_action(&self, part: Range<usize>) -> Option<Range<usize>> {
        let text = &self.source.text()[part.clone()];
        memmem::find_iter(text.as_bytes(), "{{").find_map(|start| {
            let action = text[start + 2..].split(['}', '{', '\n']).next()?;
            let is_helm =
                [".Values.", ".Release.", ".Chart."].iter().any(|object| action.contains(object));
            is_helm.then(|| part.start + start..part.start + start + 2)
        })
    }

    /// Editors' and compilers' settings, such as `tsconfig.json`.
    fn is_commented_json(&self) -> bool {
        let text = self.source.text();
        self.name.ends_with(".json")
            && !text.contains("apiVersion")
            && (text.contains("// ") || text.contains("/*"))
    }
}
