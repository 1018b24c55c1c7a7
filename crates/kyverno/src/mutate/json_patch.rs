//! `patchesJson6902`: `add` makes missing parents, and `remove` lets a missing path be.

use podgate_document::{MAX_DEPTH, Value};
use podgate_jmespath::functions::parse_yaml;
use podgate_jmespath::weigh;
use podgate_kubernetes::patch::json_patch::{self, Operation};

use crate::{Error, Result, Scope};

pub(super) fn apply<'a>(scope: Scope<'_, 'a>, object: Value<'a>, patch: Value<'a>) -> Result<'a> {
    let arena = scope.arena();
    let patch = match patch {
        Value::Str(text) => {
            scope.spend(text.len())?;
            let unreadable = |cause| {
                Error::failed(
                    arena,
                    format_args!("failed to convert patchesJSON6902 to JSON: {cause}"),
                )
            };
            weigh(scope.host, parse_yaml(arena, text).map_err(unreadable)?)?
        }
        parsed => parsed,
    };
    let Value::List(operations) = patch else {
        return Err(Error::Failed("failed to decode patches: expected a list"));
    };
    operations.iter().try_fold(object, |object, &written| perform(scope, object, written))
}

fn perform<'a>(scope: Scope<'_, 'a>, object: Value<'a>, written: Value<'a>) -> Result<'a> {
    let arena = scope.arena();
    let [name, mut path, from] = ["op", "path", "from"].map(|key| written.get(key).text());
    let mut value = written.get("value");
    let steps: Vec<_> = path.split('/').skip(1).take(MAX_DEPTH).collect();
    // The values on the way, as far as they exist.
    let mut reached = vec![object];
    while let Some(next) =
        steps.get(reached.len() - 1).and_then(|step| child(reached[reached.len() - 1], step))
    {
        reached.push(next);
    }
    scope
        .spend(reached.iter().map(|value| 1 + value.items().len() + value.entries().len()).sum())?;
    let found = reached.get(steps.len()).copied();
    let refuse = |cause| {
        Err(Error::failed(arena, format_args!("{name} operation does not apply: {cause}: {path}")))
    };
    match (name, found) {
        ("remove", None) => return Ok(object),
        ("replace", None) => return refuse("doc is missing key"),
        ("test", _) if found.unwrap_or_default() != value => return refuse("the value differs"),
        ("add", _) => {
            let existing =
                reached.iter().take_while(|value| !value.is_null()).count().min(steps.len());
            for step in steps[existing..].iter().rev() {
                value = match *step == "-" || step.parse::<isize>().is_ok() {
                    true => arena.list([value]),
                    false => arena.map([(arena.str(&unescaped(step)), value)]),
                };
                path = &path[..path.len() - step.len() - 1];
            }
        }
        _ => {}
    }
    let patched = json_patch::apply(arena, object, &[Operation { name, path, from, value }]);
    let patched = patched.map_err(|cause| Error::failed(arena, cause))?;
    // Copies of copies would double the object again and again.
    if name == "copy" { weigh(scope.host, patched) } else { Ok(patched) }
}

fn child<'a>(parent: Value<'a>, step: &str) -> Option<Value<'a>> {
    let Value::List(items) = parent else { return parent.find(&unescaped(step)) };
    let index: isize = step.parse().ok()?;
    items
        .get(if index < 0 { items.len().checked_add_signed(index)? } else { index.unsigned_abs() })
        .copied()
}

fn unescaped(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}
