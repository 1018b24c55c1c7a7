//! The `${NAME}` and `${NAME:=default}` that Flux fills in before it applies a manifest.

use foldhash::{HashMap, HashSet};
use podgate_document::{Arena, Draft, Path, Step, Value, plain_scalar};
use podgate_engine::{Finding, Manifest, Verdict};

/// Each is tried at both extremes, so many more would make one object slow.
const MOST_UNKNOWN: usize = 40;

/// A boolean or a number that a variable with no default stands for.
struct Unknown<'a> {
    path: Path<'a>,
    name: &'a str,
    extremes: [Value<'a>; 2],
}

/// The manifest with each variable's default in its place, as text.
pub(crate) fn with_defaults<'a>(arena: &'a Arena, manifest: Manifest<'a>) -> Manifest<'a> {
    if is_in_template(manifest) {
        return manifest;
    }
    Manifest { object: filled(arena, manifest.object), ..manifest }
}

/// An OpenShift Template's parameters look the same, and follow other rules.
pub fn is_in_template(manifest: Manifest<'_>) -> bool {
    manifest.path.steps().contains(&Step::Key("objects"))
}

fn filled<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    match value {
        Value::Str(text) if text.contains("${") => {
            let mut pieces = text.split("${");
            let mut filled = String::from(pieces.next().unwrap_or_default());
            for piece in pieces {
                // `$${NAME}` is how to write a literal `${NAME}`.
                let default = default_in(piece).filter(|_| !filled.ends_with('$'));
                filled.extend(default.unwrap_or(["${", piece]));
            }
            arena.str(&filled).into()
        }
        Value::List(items) => arena.list(items.iter().map(|&item| filled(arena, item))),
        Value::Map(entries) => {
            arena.map(entries.iter().map(|&(key, value)| (key, filled(arena, value))))
        }
        other => other,
    }
}

/// From `NAME:=default}rest`, the default and the rest.
fn default_in(text: &str) -> Option<[&str; 2]> {
    let operator = text.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
    let default = [":=", ":-", "="].iter().find_map(|it| operator.strip_prefix(it))?;
    default.split_once('}').map(Into::into).filter(|_| operator.len() < text.len())
}

/// Judges a manifest in which variables may stand for booleans and numbers. One with a default is
/// that value. One with none is tried at both extremes, and what either brings is reported.
pub(crate) fn judge<'a>(
    arena: &'a Arena,
    mut manifest: Manifest<'a>,
    judge: impl Fn(Manifest<'a>) -> Verdict<'a>,
) -> Verdict<'a> {
    let (mut verdict, mut unknowns) = (judge(manifest), Vec::new());
    // A verdict names only the first few wrongly typed fields.
    while let Some(object) = retyped(arena, &verdict, &mut unknowns) {
        manifest.object = object;
        verdict = judge(manifest);
    }
    if unknowns.is_empty() {
        return verdict;
    }
    let with_highest = |chosen: &[Unknown<'a>]| {
        let raise =
            |object: Value<'a>, it: &Unknown<'a>| object.with(arena, it.path, it.extremes[1]);
        judge(Manifest { object: chosen.iter().fold(manifest.object, raise), ..manifest })
    };
    let mut trials = vec![verdict];
    trials.extend(unknowns.chunks(1).chain([&unknowns[..]]).map(with_highest));
    merged(arena, trials, &unknowns)
}

/// The object with a value of the right type for each variable that was denied for its type.
fn retyped<'a>(
    arena: &'a Arena,
    verdict: &Verdict<'a>,
    unknowns: &mut Vec<Unknown<'a>>,
) -> Option<Value<'a>> {
    let Manifest { written, object, .. } = verdict.manifest;
    let mut draft = None;
    for finding in verdict.decision.findings.iter().filter(|it| it.rule == "request/malformed") {
        let (path, name) = (finding.path, written.at(finding.path).text());
        let extremes = match finding.message {
            _ if !name.contains("${") || is_in_template(verdict.manifest) => continue,
            message if message.contains("expected a boolean") => [false.into(), true.into()],
            message if message.contains("expected an integer") => [0.into(), 65535.into()],
            _ => continue,
        };
        let Value::Str(text) = object.at(path) else { continue };
        let value = match plain_scalar(text) {
            value @ (Value::Bool(_) | Value::Int(_)) => value,
            _ if text.contains("${") && unknowns.len() < MOST_UNKNOWN => {
                unknowns.push(Unknown { path, name, extremes });
                extremes[0]
            }
            _ => continue,
        };
        draft.get_or_insert_with(|| Draft::new(object)).set(path, value);
    }
    draft.map(|draft| draft.finish(arena))
}

/// The trial whose pod meets the lowest level, with the findings of them all.
fn merged<'a>(
    arena: &'a Arena,
    mut trials: Vec<Verdict<'a>>,
    unknowns: &[Unknown<'a>],
) -> Verdict<'a> {
    let identity = |it: &Finding<'a>| (it.rule, it.policy, it.path);
    let (mut findings, mut counts) = (Vec::new(), HashMap::<_, usize>::default());
    for trial in &trials {
        let own = &trial.decision.findings;
        findings.extend(own.iter().filter(|it| !counts.contains_key(&identity(it))));
        let seen: HashSet<_> = own.iter().map(identity).collect();
        seen.into_iter().for_each(|it| *counts.entry(it).or_default() += 1);
    }
    let qualified = |finding: &Finding<'a>| {
        if counts[&identity(finding)] == trials.len() {
            return *finding;
        }
        let own = unknowns.iter().find(|it| it.path == finding.path);
        let name = own.map_or("a variable", |it| it.name);
        let message =
            format_args!("{name} has no default, and some values give: {}", finding.message);
        let help =
            Some("give the variable a default, as in `${NAME:=value}`, or write the value out");
        Finding { message: arena.format(message), help, fix: None, ..*finding }
    };
    let findings = findings.into_iter().map(qualified).collect();
    trials.sort_by_cached_key(|trial| trial.level(arena));
    let mut verdict = trials.swap_remove(0);
    verdict.decision.findings = findings;
    verdict
}

/// `changed`, which was made from `object`, with each variable or parameter back as it is in
/// `written`. What one stands for is not the file's to change.
pub fn restored<'a>(
    arena: &'a Arena,
    written: Value<'a>,
    object: Value<'a>,
    changed: Value<'a>,
) -> Value<'a> {
    match changed {
        _ if written.as_str().is_some() && written != object => written,
        _ if written == object || written == changed => changed,
        Value::Map(entries) => {
            arena.map(entries.iter().map(|&(key, value)| {
                (key, restored(arena, written.get(key), object.get(key), value))
            }))
        }
        Value::List(items) => {
            // Items can have moved, so each is found by its name, or else by its place.
            let origin = |index: usize, item: Value<'a>| match item.find("name") {
                Some(name) if written.items().len() != items.len() => {
                    written.items().iter().position(|own| own.get("name") == name)
                }
                _ => Some(index),
            };
            arena.list(items.iter().enumerate().map(|(index, &item)| {
                let pair = origin(index, item)
                    .and_then(|index| written.items().get(index).zip(object.items().get(index)));
                pair.map_or(item, |(&written, &object)| restored(arena, written, object, item))
            }))
        }
        scalar => scalar,
    }
}
