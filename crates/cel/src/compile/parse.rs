//! The `cel` crate's parser.

use std::thread;

use cel::common::ast::SourceInfo;
use cel::{Env, IdedExpr};

use super::CompileError;

/// The API server's limits: characters, and depth in brackets or in chained operators.
const MAX_LENGTH: usize = 100_000;
const MAX_NESTING: u16 = 250;
/// At that depth the parser needs more stack than a caller's thread may have.
const STACK_SIZE: usize = 64 << 20;

pub fn parse(source: &str) -> Result<(IdedExpr, SourceInfo), CompileError> {
    let error = |message: String, offset| CompileError { message, offset };
    if let Some((offset, _)) = source.char_indices().nth(MAX_LENGTH) {
        return Err(error(
            format!("expression is longer than the limit of {MAX_LENGTH} characters"),
            offset,
        ));
    }
    // An empty environment has no macros, so they reach the checker as the calls they were written as.
    let run =
        || Env::default().parser().max_recursion_depth(MAX_NESTING).parse_with_source_info(source);
    let parsed = thread::scope(|scope| {
        let parser = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, run);
        let parser =
            parser.map_err(|cause| error(format!("cannot start the parser: {cause}"), 0))?;
        parser.join().map_err(|_| error("Syntax error".into(), 0))
    })?;
    parsed.map_err(|errors| match errors.errors.into_iter().next() {
        // The parser words this one as a dump of its own error type.
        Some(first) if first.msg.contains("Recursion limit") => error(
            format!("expression is nested past the limit of {MAX_NESTING} levels"),
            offset_of(source, first.pos),
        ),
        Some(first) => error(first.msg, offset_of(source, first.pos)),
        None => error("Syntax error".into(), 0),
    })
}

/// The byte offset of a line and column, both counted from 1.
fn offset_of(source: &str, (line, column): (isize, isize)) -> usize {
    let before = |position: isize| usize::try_from(position - 1).unwrap_or(0);
    let start: usize = source.split_inclusive('\n').take(before(line)).map(str::len).sum();
    start + source[start..].chars().take(before(column)).map(char::len_utf8).sum::<usize>()
}

#[cfg(test)]
mod tests {
    #[test]
    fn deep_nesting_is_refused_in_plain_words() {
        let source = format!("{}true{}", "(".repeat(300), ")".repeat(300));
        let error = super::parse(&source).err().unwrap();
        assert_eq!(error.message, "expression is nested past the limit of 250 levels");
    }
}
