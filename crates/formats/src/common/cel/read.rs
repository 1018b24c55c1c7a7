//! Reading the policy kinds' fields.

use std::collections::BTreeMap;

use foldhash::HashSet;
use podgate_cel::{CompileError, Compiler, Program, Role};
use podgate_document::{Invalid, Node, Value, nearest};
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Default, PartialEq, Eq, Deserialize)]
pub(crate) enum FailurePolicy {
    #[default]
    Fail,
    Ignore,
}

/// An object's name, once its top level is known to be sound.
pub(crate) fn name_of<'a>(object: Node<'a>) -> Result<&'a str, Invalid<'a>> {
    only_fields(object, &["apiVersion", "kind", "metadata", "spec", "status"])?;
    required(object.get("metadata").get("name"))
}

/// The text of a field that must not be blank.
pub(crate) fn required<'a>(field: Node<'a>) -> Result<&'a str, Invalid<'a>> {
    let text = field.decode::<Option<&str>>()?.filter(|text| !text.trim().is_empty());
    text.ok_or_else(|| field.invalid("a value is required"))
}

/// Refuses anything but a map of the known fields.
pub(crate) fn only_fields<'a>(map: Node<'a>, known: &[&str]) -> Result<(), Invalid<'a>> {
    map.decode::<BTreeMap<&str, IgnoredAny>>()?;
    let Some((key, field)) = map.entries().find(|(key, _)| !known.contains(key)) else {
        return Ok(());
    };
    let nearest = nearest(key, known.iter().copied()).unwrap_or_default();
    Err(field.invalid(format_args!("unknown field `{key}`; the nearest is `{nearest}`")))
}

/// Reads each item of a list that may be absent, and whose items have the known fields.
pub(crate) fn each<'a, T>(
    list: Node<'a>,
    known: &[&str],
    mut read: impl FnMut(Node<'a>) -> Result<T, Invalid<'a>>,
) -> Result<Vec<T>, Invalid<'a>> {
    list.decode::<Option<Vec<IgnoredAny>>>()?;
    list.items().map(|item| only_fields(item, known).and_then(|()| read(item))).collect()
}

/// Refuses a list unless each item has a `key` of its own.
pub(crate) fn distinct<'a>(list: Node<'a>, key: &'a str) -> Result<(), Invalid<'a>> {
    let mut seen = HashSet::default();
    list.items().map(|item| item.get(key)).try_for_each(|field| match required(field)? {
        value if seen.insert(value) => Ok(()),
        value => Err(field.invalid(format_args!("`{value}` is used twice"))),
    })
}

/// Compiles the expression in a field.
pub(crate) fn expression<'a>(
    compiler: &Compiler<'_>,
    field: Node<'a>,
    role: Role,
) -> Result<Program, Invalid<'a>> {
    compiler.compile(required(field)?, role).map_err(|error| miscompiled(field, &error))
}

/// Says where in the expression the fault is, and quotes the text around it.
pub(crate) fn miscompiled<'a>(field: Node<'a>, error: &CompileError) -> Invalid<'a> {
    const REACH: usize = 24;
    let (before, after) = field.text().split_at(error.offset);
    let (lead, rest) =
        (before.rsplit('\n').next().unwrap_or(before), after.lines().next().unwrap_or(after));
    let (line, column) = (before.matches('\n').count() + 1, lead.chars().count() + 1);
    let lead = &lead[lead.ceil_char_boundary(lead.len().saturating_sub(REACH))..];
    let excerpt = [lead, &rest[..rest.floor_char_boundary(REACH)]].concat();
    field.invalid(format_args!(
        "{error}, at {line}:{column} of the expression, in `{}`",
        excerpt.trim()
    ))
}

/// Compiles a policy's `variables`, in order.
pub(crate) fn define_variables<'a>(
    compiler: &mut Compiler<'_>,
    list: Node<'a>,
) -> Result<(), Invalid<'a>> {
    each(list, &["name", "expression"], |variable| {
        let (name, source) = (required(variable.get("name"))?, variable.get("expression"));
        if !is_identifier(name) {
            return Err(variable.get("name").invalid("name is not a valid CEL identifier"));
        }
        compiler.define(name, required(source)?).map_err(|error| miscompiled(source, &error))
    })
    .map(drop)
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether any text under `value` holds `word`.
pub(crate) fn mentions(value: Value<'_>, word: &str) -> bool {
    let mut children = value.items().iter().chain(value.entries().iter().map(|(_, child)| child));
    value.text().contains(word) || children.any(|&child| mentions(child, word))
}
