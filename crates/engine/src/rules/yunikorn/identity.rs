//! The annotation that tells the scheduler whose pod this is, and who may write it.

use podgate_document::{Arena, Node, Value, read_json};
use podgate_kubernetes::{Pod, User};

use super::config::Config;
use crate::context::Context;
use crate::{Finding, Origin};

pub(super) const USER_INFO: &str = "yunikorn.apache.org/user.info";

pub(super) fn of<'a>(pod: &Pod<'a>) -> Option<&'a str> {
    pod.metadata.value().get("annotations").find(USER_INFO).map(Value::text)
}

pub(super) fn place<'a>(pod: &Pod<'a>) -> Node<'a> {
    pod.annotations().get(USER_INFO)
}

/// Whether the request is a manifest's, with nobody named to apply it.
fn is_anonymous(cx: &Context<'_>) -> bool {
    cx.origin == Origin::Manifest && cx.owner.unwrap_or(cx.request).user.name.is_empty()
}

/// The annotation for the requester, unless none is to be added.
pub(super) fn for_requester<'a>(cx: &Context<'a>, config: &Config) -> Option<&'a str> {
    (!config.bypass_auth && !is_anonymous(cx)).then(|| encoded(cx.arena, &cx.request.user))
}

/// Byte for byte as YuniKorn writes it.
fn encoded<'a>(arena: &'a Arena, user: &User<'a>) -> &'a str {
    let name = (!user.name.is_empty()).then_some(("user", user.name.into()));
    let groups = arena.list(user.groups.iter().map(|&group| group.into()));
    let groups = (!user.groups.is_empty()).then_some(("groups", groups));
    let mut json = arena.map(name.into_iter().chain(groups)).to_string();
    for c in ['<', '>', '&', '\u{2028}', '\u{2029}'] {
        if json.contains(c) {
            json = json.replace(c, &format!("\\u{:04x}", u32::from(c)));
        }
    }
    arena.str(&json)
}

/// YuniKorn's access check. Where podgate `would_add` the annotation, the requester's own passes:
/// podgate meets it again on validation, and when the API server calls a second time.
pub(super) fn check<'a>(
    cx: &Context<'a>,
    pod: &Pod<'a>,
    config: &Config,
    would_add: bool,
) -> Option<Finding<'a>> {
    let (value, user) = (of(pod).filter(|_| !config.bypass_auth)?, &cx.request.user);
    let may_set = (config.trust_controllers && config.system_users.matches(user.name))
        || config.external_users.matches(user.name)
        || user.groups.iter().any(|group| config.external_groups.matches(group))
        || (would_add && for_requester(cx, config) == Some(value))
        || (is_anonymous(cx) && is_stored(cx));
    if !may_set {
        let (name, groups) = (user.name, user.groups.join(","));
        let message = format_args!(
            "user {name} with groups [{groups}] is not allowed to set user annotation"
        );
        let help = Some("remove the annotation, which podgate writes itself");
        let finding = cx.finding("yunikorn/user-info-forbidden", place(pod).path(), message);
        return Some(Finding { help, ..finding });
    }
    // A template's value has been read where it stands.
    if cx.owner.is_some() {
        return None;
    }
    let error = decoding_error(cx.arena, value)?;
    Some(cx.finding("yunikorn/user-info-invalid", place(pod).path(), error))
}

/// An audited object was admitted for a creator whom nobody knows any more.
fn is_stored(cx: &Context<'_>) -> bool {
    !cx.request.object.get("metadata").get("resourceVersion").is_null()
}

/// Why Go's decoder would refuse `text`. It ignores unknown keys, the case of known ones, and null.
fn decoding_error(arena: &Arena, text: &str) -> Option<String> {
    let value = match (read_json(arena, arena.str(text)), text.trim_start().chars().next()) {
        (Ok(value), _) => value,
        (_, None) => return Some("unexpected end of JSON input".into()),
        (_, Some(first)) if !first.is_ascii_digit() && !"{[\"-tfn".contains(first) => {
            return Some(format!("invalid character {first:?} looking for beginning of value"));
        }
        (Err(error), _) => return Some(format!("annotation {USER_INFO}: {error}")),
    };
    let mismatch = |value: Value, place: &str, wanted: &str| {
        let found = match value {
            Value::Bool(_) => "bool",
            Value::Str(_) => "string",
            Value::List(_) => "array",
            Value::Map(_) => "object",
            _ => "number",
        };
        Some(format!("json: cannot unmarshal {found} into Go {place} of type {wanted}"))
    };
    if !matches!(value, Value::Map(_) | Value::Null) {
        return mismatch(value, "value", "si.UserGroupInformation");
    }
    let is_text = |value: &&Value| matches!(value, Value::Str(_) | Value::Null);
    value.entries().iter().find_map(|(key, value)| {
        let key = key.to_lowercase();
        let field = format!("struct field UserGroupInformation.{key}");
        match (key.as_str(), value) {
            ("user", _) if !is_text(&value) => mismatch(*value, &field, "string"),
            ("groups", Value::List(groups)) => {
                mismatch(*groups.iter().find(|group| !is_text(group))?, &field, "string")
            }
            ("groups", _) if !value.is_null() => mismatch(*value, &field, "[]string"),
            _ => None,
        }
    })
}
