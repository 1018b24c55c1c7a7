//! The two readers of the constraint model, and the fields that they share.

pub(super) mod psp;
pub(super) mod scc;

use std::fmt::Display;
use std::sync::LazyLock;

use podgate_document::{Invalid, Node, Value};
use podgate_kubernetes::profile::Profile;
use regex::Regex;

use super::model::{Capabilities, Escalation, Range, Sysctls, climbs, lists};
use super::system::System;

type Read<'a, T> = Result<T, Invalid<'a>>;

fn require(holds: bool, node: Node<'_>, otherwise: impl Display) -> Read<'_, ()> {
    if holds { Ok(()) } else { Err(node.invalid(otherwise)) }
}

fn name(object: Node<'_>) -> Read<'_, String> {
    let name = object.get("metadata").get("name");
    require(!name.text().is_empty(), name, "a name is required")?;
    Ok(name.text().into())
}

/// A misspelt restriction would silently not apply.
fn only_fields<'a>(node: Node<'a>, known: &'static [&'static str]) -> Read<'a, ()> {
    let is_map = matches!(node.value(), Value::Map(_) | Value::Null);
    require(is_map, node, format_args!("expected a map, found {}", node.type_name()))?;
    match node.entries().find(|(key, _)| !known.contains(key)) {
        Some((key, field)) => {
            Err(field.invalid(<Invalid as serde::de::Error>::unknown_field(key, known)))
        }
        None => Ok(()),
    }
}

fn ranges(node: Node<'_>) -> Read<'_, Vec<Range>> {
    let ranges: Vec<Range> = node.decode_or_default()?;
    for (range, node) in ranges.iter().zip(node.items()) {
        require(range.min >= 0, node.get("min"), "min cannot be negative")?;
        require(range.max >= 0, node.get("max"), "max cannot be negative")?;
        require(range.min <= range.max, node.get("min"), "min cannot be greater than max")?;
    }
    Ok(ranges)
}

/// The one field of each item of a list, such as the `driver` of `allowedFlexVolumes`.
fn drivers<'a>(list: Node<'a>, field: &'static [&'static str; 1]) -> Read<'a, Vec<String>> {
    list.decode_or_default::<Vec<serde::de::IgnoredAny>>()?;
    let driver = |item: Node<'a>| {
        only_fields(item, field)?;
        let driver: String = item.get(field[0]).decode_or_default()?;
        require(!driver.is_empty(), item, format_args!("must specify a {}", field[0]))?;
        Ok(driver)
    };
    list.items().map(driver).collect()
}

fn escalation(fields: Node<'_>) -> Read<'_, Escalation> {
    let allowed = fields.get("allowPrivilegeEscalation").decode::<Option<_>>()?.unwrap_or(true);
    let node = fields.get("defaultAllowPrivilegeEscalation");
    let default = node.decode()?;
    let problem = "cannot be true while `allowPrivilegeEscalation` is false";
    require(allowed || default != Some(true), node, problem)?;
    Ok(Escalation { allowed, default })
}

fn capabilities(fields: Node<'_>) -> Read<'_, Capabilities> {
    let [allowed, default_add, required_drop] =
        ["allowedCapabilities", "defaultAddCapabilities", "requiredDropCapabilities"]
            .map(|key| fields.get(key));
    let read = Capabilities {
        allowed: allowed.decode_or_default()?,
        default_add: default_add.decode_or_default()?,
        required_drop: required_drop.decode_or_default()?,
    };
    for item in allowed.items().chain(default_add.items()) {
        let problem = "this capability is also in `requiredDropCapabilities`";
        require(!lists(&read.required_drop, item.text()), item, problem)?;
    }
    let drops_in_vain = lists(&read.allowed, "*") && !read.required_drop.is_empty();
    let problem = "must be empty when all capabilities are allowed by a wildcard";
    require(!drops_in_vain, required_drop, problem)?;
    Ok(read)
}

fn sysctls(system: System, fields: Node<'_>) -> Read<'_, Sysctls> {
    const MAX_NAME_BYTES: usize = 253;
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*([a-z0-9][-_a-z0-9]*)?[a-z0-9*]$")
            .expect("a valid expression")
    });
    let [allowed, forbidden] = ["allowedUnsafeSysctls", "forbiddenSysctls"].map(|k| fields.get(k));
    let read = Sysctls {
        allowed_unsafe: allowed.decode_or_default()?,
        forbidden: forbidden.decode_or_default()?,
    };
    for list in [allowed, forbidden] {
        for item in list.items() {
            let is_valid = item.text().len() <= MAX_NAME_BYTES
                && PATTERN.is_match(item.text())
                && (system == System::Scc || !item.text().contains('/'));
            require(is_valid, item, "expected a sysctl's name, or a prefix of names and `*`")?;
            require(item.text() != "*" || list.items().len() == 1, item, "`*` must stand alone")?;
        }
    }
    for item in allowed.items() {
        let overlaps = |other: &&String| {
            Sysctls::matches(other, item.text()) || Sysctls::matches(item.text(), other)
        };
        if let Some(other) = read.forbidden.iter().find(overlaps) {
            return Err(item.invalid(format_args!("overlaps with `{other}` in `forbiddenSysctls`")));
        }
    }
    Ok(read)
}

fn check_seccomp_profile<'a>(name: &str, node: Node<'a>) -> Read<'a, ()> {
    let is_valid = match Profile::from_seccomp_annotation(name) {
        Some(Profile::Localhost(path)) => !path.starts_with('/') && !climbs(path),
        profile => profile.is_some(),
    };
    let expected = "`runtime/default`, `unconfined` or `localhost/` and a relative path";
    require(
        is_valid,
        node,
        format_args!("`{name}` is not a valid seccomp profile: expected {expected}"),
    )
}
