//! What can go wrong while compiling and while evaluating.

/// Why modules were refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct CompileError {
    /// The index of the module at fault.
    pub module: usize,
    /// The line in that module, from 1.
    pub line: u32,
    /// What is wrong there.
    pub message: String,
}

/// A line of a module.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub module: usize,
    pub line: u32,
}

impl Place {
    pub fn refuse(self, message: impl Into<String>) -> CompileError {
        CompileError { module: self.module, line: self.line, message: message.into() }
    }
}

/// Why an evaluation has no result. The conflicts have OPA's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A rule has two values.
    #[error("complete rules must not produce multiple outputs")]
    RuleConflict,
    /// A function has two results.
    #[error("functions must not produce multiple outputs for same inputs")]
    FunctionConflict,
    /// A key of an object has two values.
    #[error("object keys must be unique")]
    KeyConflict,
    /// The [`Runtime`](crate::Runtime) has used all its steps.
    #[error("the evaluation takes too many steps")]
    OutOfSteps,
    /// The values that were built take too much memory.
    #[error("the evaluation takes too much memory")]
    OutOfMemory,
    /// Values, calls or loops are nested too deeply.
    #[error("the evaluation is nested too deeply")]
    TooDeep,
    /// The [`Data`](crate::Data) source has no answer.
    #[error("the data is not available")]
    DataUnavailable,
}

/// Why an expression has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The statement fails, and the search goes on. A builtin's bad argument is this too.
    Undefined,
    /// The whole evaluation ends.
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(crate) type Result<T, E = Stop> = std::result::Result<T, E>;

/// Turns "nothing" into Rego's undefined.
pub(crate) trait OrUndefined<T> {
    fn or_undefined(self) -> Result<T>;
}

impl<T> OrUndefined<T> for Option<T> {
    #[inline]
    fn or_undefined(self) -> Result<T> {
        self.ok_or(Stop::Undefined)
    }
}

/// Undefined unless `condition` holds.
#[inline]
pub(crate) fn require(condition: bool) -> Result<()> {
    condition.then_some(()).or_undefined()
}

/// Tells undefined from an error.
#[inline]
pub(crate) fn defined<T>(result: Result<T>) -> Result<Option<T>, Error> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Undefined) => Ok(None),
        Err(Stop::Error(error)) => Err(error),
    }
}
