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

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(Position { line, column }) = self.place.as_ref().map(Place::position) {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}", self.message)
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
