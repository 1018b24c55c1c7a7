use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use podgate_document::{Document, Invalid, Position};

use super::File;

/// Some bytes of a file.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<File>,
    pub span: Range<usize>,
}

/// Why an input or a policy cannot be used.
#[derive(Clone, Debug)]
pub struct Problem {
    pub file: String,
    pub place: Option<Place>,
    pub message: String,
}

/// Problems that end a command.
#[derive(Debug)]
pub struct Problems(pub Vec<Problem>);

impl Place {
    pub fn position(&self) -> Position {
        self.file.source.position(self.span.start)
    }

    /// The position just after the last character.
    pub fn end(&self) -> Position {
        // A block scalar's span runs on over the space after it.
        let source = &self.file.source;
        let text = source.text().get(self.span.clone()).unwrap_or_default();
        source.position(self.span.start + text.trim_end().len())
    }
}

impl Problem {
    pub fn of_file(file: String, message: impl Display) -> Self {
        Self { file, place: None, message: message.to_string() }
    }

    pub fn at(place: Place, message: impl Display) -> Self {
        Self { file: place.file.name.clone(), place: Some(place), message: message.to_string() }
    }

    pub fn invalid(file: &Arc<File>, document: &Document<'_>, invalid: &Invalid<'_>) -> Self {
        Self::at(file.place(document.spans.closest(invalid.path).focus()), invalid)
    }
}

/// `file:line:column`.
impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Position { line, column } = self.position();
        write!(f, "{}:{line}:{column}", self.file.name)
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{place}: {}", self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Problem::to_string).collect::<Vec<_>>().join("; "))
    }
}

impl std::error::Error for Problems {}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}
