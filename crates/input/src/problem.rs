use std::fmt::{self, Display};
use std::ops::Range;
use std::sync::Arc;

use podgate_document::{Document, Invalid, Position};

use super::File;

/// Some bytes of a file.
#[derive(Clone, Debug)]
pub struct Place {
    /// The file.
    pub file: Arc<File>,
    /// The bytes.
    pub span: Range<usize>,
}

/// Why an input or a policy cannot be used.
#[derive(Clone, Debug)]
pub struct Problem {
    /// The name of the file or folder.
    pub file: String,
    /// Where in the file, if anywhere.
    pub place: Option<Place>,
    /// What is wrong, and what to do.
    pub message: String,
    /// Whether the line at `place` may be shown.
    pub shows_line: bool,
}

/// Problems that end a command.
#[derive(Debug)]
pub struct Problems(pub Vec<Problem>);

impl Place {
    /// The position of the first character.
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
    /// A problem with a whole file or folder.
    pub fn of_file(file: String, message: impl Display) -> Self {
        Self { file, place: None, message: message.to_string(), shows_line: false }
    }

    /// A problem at one place.
    pub fn at(place: Place, message: impl Display) -> Self {
        let (file, message) = (place.file.name.clone(), message.to_string());
        Self { file, place: Some(place), message, shows_line: true }
    }

    /// A problem with a field of `document`.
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
