//! Reading a PolicyException.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use podgate_document::{Invalid, Node, Value, nearest};
use podgate_kubernetes::{Selector, glob};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Exception;
use super::values::Allowed;
use crate::policy::own_name;
use crate::{Format, RULES, Scope};

/// Which rules to waive, for which pods, why, and until when.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyExceptionSpec {
    /// Rule ids, such as `pod-security/host-namespaces`, where `*` stands for any text. An unknown
    /// one fails the load.
    #[serde(default)]
    rules: Vec<String>,
    /// Names of policies of any format, where `*` stands for any text. Give `rules`, `policies` or
    /// both. With both, a finding must match both.
    #[serde(default)]
    policies: Vec<String>,
    #[serde(default)]
    r#match: ExceptionMatch,
    #[serde(default)]
    allow: Allowed,
    /// Why these pods need it.
    reason: String,
    /// When it stops applying: an RFC 3339 time, or a date, which means 00:00 UTC on that day.
    expires: Option<String>,
}

/// The pods and containers to waive the rules for. Without this, or with an empty list of
/// namespaces or images, there are none.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ExceptionMatch {
    /// Names of namespaces, where `*` stands for any text. `["*"]` means everywhere.
    namespaces: Vec<String>,
    /// Namespaces to leave out, where `*` stands for any text.
    exclude_namespaces: Vec<String>,
    /// Selects by the Namespace's labels.
    namespace_selector: Selector,
    /// Selects by the labels of the pod or pod template.
    pod_selector: Selector,
    /// Names of containers, where `*` stands for any text. If given, findings on the pod's own
    /// fields are not waived.
    containers: Vec<String>,
    /// Images, such as `quay.io/team/agent` for any tag, or `quay.io/team/*`. If given, a finding
    /// on the pod's own fields is waived only if every container has one of them.
    images: Vec<String>,
}

/// The exception, and why it waives nothing if it does not.
pub(super) fn read<'a>(
    formats: &[&dyn Format],
    object: Node<'a>,
) -> Result<(Exception, Option<String>), Invalid<'a>> {
    let (name, node) = (own_name(object)?, object.get("spec"));
    let PolicyExceptionSpec { rules, policies, r#match, allow, reason, expires } = node.decode()?;
    if reason.trim().is_empty() {
        return Err(node.get("reason").invalid("an exception needs a reason"));
    }
    if rules.is_empty() && policies.is_empty() {
        return Err(node.get("rules").invalid("an exception needs at least one rule or policy"));
    }
    node.get("rules").items().try_for_each(|rule| check_rule(formats, rule))?;
    let not_a_time =
        || node.get("expires").invalid("expected a date or an RFC 3339 time with its offset");
    let expires = expires.map(|text| instant(&text).ok_or_else(not_a_time)).transpose()?;
    let why_idle =
        empty_list(node).or_else(|| r#match.is_blank().then(|| "it has no `match`".into()));
    let ExceptionMatch {
        namespaces,
        exclude_namespaces,
        namespace_selector,
        pod_selector,
        containers,
        images,
    } = r#match;
    let scope = Scope { namespaces, exclude_namespaces, namespace_selector, pod_selector };
    let is_idle = why_idle.is_some();
    Ok((
        Exception {
            name: name.into(),
            reason,
            expires,
            rules,
            policies,
            scope,
            containers,
            images,
            allow,
            is_idle,
        },
        why_idle,
    ))
}

impl ExceptionMatch {
    fn is_blank(&self) -> bool {
        [&self.namespaces, &self.exclude_namespaces, &self.containers, &self.images]
            .iter()
            .all(|list| list.is_empty())
            && self.namespace_selector.is_everything()
            && self.pod_selector.is_everything()
    }
}

/// A list that is written but empty is most often a template's slip, and must not mean "all".
fn empty_list(spec: Node<'_>) -> Option<String> {
    let lists =
        [(spec.get("match"), &["namespaces", "images"][..]), (spec, &["rules", "policies"])];
    lists.into_iter().find_map(|(map, keys)| {
        let key =
            keys.iter().find(|key| matches!(map.find(key), Some(Value::Null | Value::List([]))))?;
        Some(format!("`{}` is empty", map.get(key).path()))
    })
}

fn check_rule<'a>(formats: &[&dyn Format], rule: Node<'a>) -> Result<(), Invalid<'a>> {
    let known = || RULES.iter().chain(formats.iter().flat_map(|format| format.rules()));
    if known().any(|info| glob::matches(rule.text(), info.id) || info.describes(rule.text())) {
        return Ok(());
    }
    let known = nearest(rule.text(), known().map(|info| info.id)).unwrap_or_default();
    Err(rule.invalid(format_args!("unknown rule `{}`; the nearest is `{known}`", rule.text())))
}

fn instant(text: &str) -> Option<Timestamp> {
    let midnight = || Date::strptime("%Y-%m-%d", text).ok()?.to_zoned(TimeZone::UTC).ok();
    text.parse().ok().or_else(|| Some(midnight()?.timestamp()))
}
