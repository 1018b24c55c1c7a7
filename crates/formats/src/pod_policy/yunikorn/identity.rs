//! The annotation that tells the scheduler whose pod this is, and who may write it.

use podgate_document::{Arena, Node, Value, read_json};
use podgate_engine::{Finding, View};
use podgate_kubernetes::{Pod, User};

use super::config::Config;

pub(super) const USER_INFO: &str = "yunikorn.apache.org/user.info";

pub(super) fn of<'a>(pod: &Pod<'a>) -> Option<&'a str> {
    pod.metadata.value().get("annotations").find(USER_INFO).map(Value::text)
}

pub(super) fn place<'a>(pod: &Pod<'a>) -> Node<'a> {
    pod.annotations().get(USER_INFO)
}

/// Whether the request is a manifest's, with nobody named to apply it.
fn is_anonymous(view: &View<'_>) -> bool {
    view.is_manifest() && view.owner.unwrap_or(view.request).user.name.is_empty()
}

/// The annotation for the requester, unless none is to be added.
pub(super) fn for_requester<'a>(view: &View<'a>, config: &Config) -> Option<&'a str> {
    (!config.bypass_auth && !is_anonymous(view)).then(|| encoded(view.arena, &view.request.user))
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
    view: &View<'a>,
    pod: &Pod<'a>,
    config: &Config,
    would_add: bool,
) -> Option<Finding<'a>> {
    let (value, user) = (of(pod).filter(|_| !config.bypass_auth)?, &view.request.user);
    let may_set = (config.trust_controllers && config.system_users.matches(user.name))
        || config.external_users.matches(user.name)
        || user.groups.iter().any(|group| config.external_groups.matches(group))
        || (would_add && for_requester(view, config) == Some(value))
        || (is_anonymous(view) && is_stored(view));
    if !may_set {
        let (name, groups) = (user.name, user.groups.join(","));
        let message = format_args!(
            "user {name} with groups [{groups}] is not allowed to set user annotation"
        );
        let help = Some("remove the annotation, which podgate writes itself");
        let finding = view.finding("yunikorn/user-info-forbidden", place(pod).path(), message);
        return Some(Finding { help, ..finding });
    }
    // A template's value has been read where it stands.
    if view.owner.is_some() {
        return None;
    }
    let error = decoding_error(view.arena, value)?;
    Some(view.finding("yunikorn/user-info-invalid", place(pod).path(), error))
}

/// An audited object was admitted for a creator whom nobody knows any more.
fn is_stored(view: &View<'_>) -> bool {
    !view.request.object.get("metadata").get("resourceVersion").is_null()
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
