//! What an evaluation gets from its caller.

use podgate_document::Value as Document;

use super::Runtime;
use crate::error::Result;
use crate::value::Value;

/// Gives the values of a caller's variables, and makes the look-ups of its functions.
///
/// [`Error::Unanswered`](crate::Error::Unanswered) ends the evaluation, to be run again later.
pub trait Host {
    /// The value of a variable from [`Compiler::with_global`](crate::Compiler::with_global).
    fn global<'a>(&'a self, runtime: &Runtime<'a>, name: &str) -> Result<'a>;

    /// The answer to [`Runtime::ask`].
    fn ask<'a>(
        &'a self,
        runtime: &Runtime<'a>,
        question: &str,
        arguments: &[Value<'a>],
    ) -> Result<'a>;
}

impl<'a> Runtime<'a> {
    /// Puts a question to the [`Host`].
    pub fn ask(&self, question: &str, arguments: &[Value<'a>]) -> Result<'a> {
        self.host_for(question)?.ask(self, question, arguments)
    }

    pub(crate) fn global(&self, name: &str) -> Result<'a> {
        self.charge(1)?;
        self.host_for(name)?.global(self, name)
    }

    fn host_for(&self, name: &str) -> Result<'a, &'a dyn Host> {
        self.host.ok_or_else(|| self.error(format_args!("no such attribute(s): {name}")))
    }

    /// Copies a document that lives less long than the evaluation. `Value::from` borrows one.
    pub fn document(&self, document: Document<'_>) -> Result<'a> {
        self.copy(document).map(Value::from)
    }

    fn copy(&self, document: Document<'_>) -> Result<'a, Document<'a>> {
        Ok(match document {
            Document::Null => Document::Null,
            Document::Bool(value) => Document::Bool(value),
            Document::Int(value) => Document::Int(value),
            Document::Float(value) => Document::Float(value),
            Document::Str(text) => Document::Str(self.keep_str(text)?),
            Document::List(items) => {
                let mut copy = self.buffer();
                for &item in items {
                    copy.push(self.descend(|| self.copy(item))?)?;
                }
                Document::List(copy.finish())
            }
            Document::Map(entries) => {
                let mut copy = self.buffer();
                for &(key, value) in entries {
                    copy.push((self.keep_str(key)?, self.descend(|| self.copy(value))?))?;
                }
                Document::Map(copy.finish())
            }
        })
    }
}
