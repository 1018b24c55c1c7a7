use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use podgate_document::{Arena, Document, ReadError, Source, Value};

use crate::intent::{holds_workload, is_manifest};
use crate::secrets::{self, Secrets};
use crate::{Place, Problem, paths};

const RENDER_IT: &str = "this looks like a template; pipe what it renders to `podgate check -`, \
    and leave the file out with --exclude";

/// Text that holds documents.
#[derive(Debug)]
pub struct File {
    /// What to call it in a message: usually its path.
    pub name: String,
    /// Its text.
    pub source: Source,
    /// Whether documents that are not Kubernetes objects are passed over.
    pub is_found: bool,
    secrets: Secrets,
}

impl File {
    /// A file with this text.
    pub fn new(name: String, source: Source, is_found: bool) -> Arc<Self> {
        Arc::new(Self { name, source, is_found, secrets: Secrets::default() })
    }

    /// Text that comes from no file of the user's.
    pub fn embedded(name: &str, text: impl Into<String>) -> Arc<Self> {
        Self::new(name.into(), Source::new(text), false)
    }

    /// The documents in one of the source's parts that are meant for Kubernetes.
    pub fn documents<'a>(
        self: &'a Arc<Self>,
        arena: &'a Arena,
        part: Range<usize>,
    ) -> Result<Vec<Document<'a>>, Problem> {
        match self.documents_where(arena, part, is_manifest) {
            Err(_) if self.is_found && !holds_workload(self.source.text()) => Ok(Vec::new()),
            read => read,
        }
    }

    /// The documents in a part, where `is_intended` tells which of a found file's to keep. Text
    /// that cannot be parsed is a problem, whatever it was meant for.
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
        Ok(documents)
    }

    /// Every document, whatever it is meant for, or the first problem.
    pub fn all_documents<'a>(
        self: &'a Arc<Self>,
        arena: &'a Arena,
    ) -> Result<Vec<Document<'a>>, Problem> {
        let whole = 0..self.source.text().len();
        self.source.documents(arena).map_err(|error| self.unreadable(&error, whole))
    }

    /// The name as a repository knows it: from the current folder, with `/` between its parts.
    pub fn portable_name(&self) -> String {
        paths::portable(Path::new(&self.name))
    }

    /// Some of its bytes.
    pub fn place(self: &Arc<Self>, span: Range<usize>) -> Place {
        Place { file: Arc::clone(self), span }
    }

    /// The text of `span`, which lies within one line, with `***` for each secret in it.
    pub fn shown(&self, span: Range<usize>) -> Cow<'_, str> {
        self.secrets.masked(&self.source, span)
    }

    fn unreadable(self: &Arc<Self>, error: &ReadError, part: Range<usize>) -> Problem {
        let cause = self.template_action(part).map(|span| (span, RENDER_IT));
        let problem = match cause.or_else(|| self.hidden_cause(error.offset)) {
            Some((span, cause)) => Problem::at(self.place(span), format_args!("{cause} ({error})")),
            None => Problem::at(self.place(error.offset..error.offset), error),
        };
        // With the layout broken, there is no telling which line holds a secret.
        Problem { shows_line: !secrets::may_be_in(self.source.text()), ..problem }
    }

    /// The first `{{` or `{%` in a part.
    fn template_action(&self, part: Range<usize>) -> Option<Range<usize>> {
        let text = Some(&self.source.text()[part.clone()]);
        let text = text.filter(|text| !text.trim_start().starts_with("{\""))?;
        // `${{NAME}}` is an OpenShift Template's, or a workflow's.
        let (at, _) = text.match_indices('{').find(|&(at, _)| {
            matches!(text.as_bytes().get(at + 1), Some(b'{' | b'%'))
                && !text[..at].ends_with(['$', '{'])
        })?;
        let is_closed = text[at..].contains("}}") || text[at..].contains("%}");
        is_closed.then(|| part.start + at..part.start + at + 2)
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

    /// Editors' and compilers' settings, such as `tsconfig.json`.
    fn is_commented_json(&self) -> bool {
        let text = self.source.text();
        self.name.ends_with(".json")
            && !text.contains("apiVersion")
            && (text.contains("// ") || text.contains("/*"))
    }
}
