//! What a `foreach` goes through.

use podgate_document::Value;

use super::{Query, Scope};
use crate::Result;

/// The item that a `foreach` has reached.
#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    pub value: Value<'a>,
    pub index: usize,
    /// How many loops are around its own.
    pub depth: usize,
}

/// The items that a loop visits, and the length of its list. What is no list counts as one item.
pub(crate) fn elements<'a>(
    list: &Query,
    scope: Scope<'_, 'a>,
) -> Result<'a, (Vec<Element<'a>>, usize)> {
    let items = match list.run(scope, None)? {
        Value::List(items) => items,
        other => std::slice::from_ref(scope.arena().alloc(other)),
    };
    scope.spend(items.len())?;
    let depth = scope.depth();
    let elements = items.iter().enumerate().map(|(index, &value)| Element { value, index, depth });
    Ok((elements.filter(|element| !element.value.is_null()).collect(), items.len()))
}
