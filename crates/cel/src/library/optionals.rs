//! Optional values.

use cel::common::ast::operators::{INDEX, OPT_INDEX};

use super::{A, B, Library};
use crate::error::{Error, Result};
use crate::go;
use crate::runtime::Runtime;
use crate::types::Type::*;
use crate::value::Value;

pub(super) fn declare(library: &mut Library) {
    library.intrinsic(OPT_INDEX, &[List(&A), Int], Optional(&A));
    library.intrinsic(OPT_INDEX, &[Map(&A, &B), A], Optional(&B));
    for name in [OPT_INDEX, INDEX] {
        library.intrinsic(name, &[Optional(&List(&A)), Int], Optional(&A));
        library.intrinsic(name, &[Optional(&Map(&A, &B)), A], Optional(&B));
    }
    library.intrinsic("or", &[Optional(&A), Optional(&A)], Optional(&A)).method = true;
    library.intrinsic("orValue", &[Optional(&A), A], A).method = true;

    library.function("optional.none", &[], Optional(&A), |_, _| Ok(Value::NONE));
    library.function("optional.of", &[A], Optional(&A), |runtime, args| {
        runtime.optional(Some(args[0]))
    });
    library.function("optional.ofNonZeroValue", &[A], Optional(&A), |runtime, args| {
        runtime.optional((!is_zero(args[0])).then_some(args[0]))
    });
    library.method("hasValue", &[Optional(&A)], Bool, |_, args| {
        Ok(Value::Bool(args[0].optional()?.is_some()))
    });
    library.method("value", &[Optional(&A)], A, |_, args| {
        args[0].optional()?.copied().ok_or(Error::Failed("optional.none() dereference"))
    });
}

/// What cel-go 0.23 added for lists.
pub(super) fn declare_lists(library: &mut Library) {
    library.method("first", &[List(&A)], Optional(&A), |runtime, args| {
        runtime.optional(args[0].list()?.get(0))
    });
    library.method("last", &[List(&A)], Optional(&A), |runtime, args| {
        runtime.optional(args[0].list()?.iter().next_back())
    });
    library.function("optional.unwrap", &[List(&Optional(&A))], List(&A), unwrap_all);
    library.method("unwrapOpt", &[List(&Optional(&A))], List(&A), unwrap_all);
}

fn is_zero(value: Value<'_>) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Int(0) | Value::Uint(0) | Value::Duration(0) => {
            true
        }
        Value::Double(value) => value == 0.0,
        Value::Timestamp(time) => time.is_earliest(),
        Value::Object(object) => object.fields.is_empty(),
        other => other.weight() == 0,
    }
}

fn unwrap_all<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let items = args[0].list()?.iter();
    runtime.step(items.len())?;
    if let Some(other) = items.clone().find(|item| item.optional().is_err()) {
        return Err(runtime.error(format_args!("value {} is not optional", go::Plain(other))));
    }
    runtime.list(items.filter_map(|item| item.optional().ok().flatten().copied()))
}
