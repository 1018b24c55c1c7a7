//! The PolicyException kind: waives rules for some pods, for a reason and for a time.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use podgate_document::{Arena, Invalid, Node, Path, nearest};
use podgate_kubernetes::{Pod, Selector, glob};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pod_policy::own_name;
use super::{Input, Match};
use crate::admission::MALFORMED;
use crate::context::Context;
use crate::rules::catalog;
use crate::{Action, Finding};

/// From this long before its expiry, each use of an exception warns.
const NOTICE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Which rules to waive, for which pods, why, and until when.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PolicyExceptionSpec {
    /// Rule ids, such as `pod-security/host-namespaces`, where `*` stands for any text.
    rules: Vec<String>,
    #[serde(default)]
    r#match: ExceptionMatch,
    /// Why these pods need it.
    reason: String,
    /// When it stops applying: an RFC 3339 time, or a date, which means its first moment in UTC.
    expires: Option<String>,
}

/// The pods and containers to waive the rules for: all, unless narrowed here.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ExceptionMatch {
    /// Names of namespaces, where `*` stands for any text.
    namespaces: Vec<String>,
    /// Namespaces to leave out, written the same way.
    exclude_namespaces: Vec<String>,
    namespace_selector: Selector,
    pod_selector: Selector,
    /// Names of containers, written the same way. If given, findings on the pod itself stand.
    containers: Vec<String>,
}

#[derive(Debug)]
pub struct Exception {
    pub name: String,
    pub expires: Option<Timestamp>,
    rules: Vec<String>,
    pods: Match,
    containers: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Exceptions(Vec<Exception>);

impl Exceptions {
    pub(super) fn load(input: &mut Input<'_>) -> Self {
        // Kyverno has a kind of this name too, which is none of ours.
        Self(input.take(
            |kind| kind.name == "PolicyException" && !kind.group.contains("kyverno"),
            Exception::read,
        ))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Exception> {
        self.0.iter()
    }

    /// Whether finding an exception can need the request's Namespace.
    pub(crate) fn read_namespace(&self) -> bool {
        self.iter().any(|exception| !exception.pods.namespace_selector.is_everything())
    }
}

impl Exception {
    fn read(object: Node<'_>) -> Result<Self, Invalid<'_>> {
        let (name, node) = (own_name(object)?, object.get("spec"));
        let PolicyExceptionSpec { rules, r#match, reason, expires } = node.decode()?;
        if reason.trim().is_empty() {
            return Err(node.get("reason").invalid("an exception needs a reason"));
        }
        if rules.is_empty() {
            return Err(node.get("rules").invalid("an exception needs at least one rule"));
        }
        node.get("rules").items().try_for_each(check_rule)?;
        let not_a_time =
            || node.get("expires").invalid("expected a date or an RFC 3339 time with its offset");
        let expires = expires.map(|text| instant(&text).ok_or_else(not_a_time)).transpose()?;
        let ExceptionMatch {
            namespaces,
            exclude_namespaces,
            namespace_selector,
            pod_selector,
            containers,
        } = r#match;
        let pods = Match { namespaces, exclude_namespaces, namespace_selector, pod_selector };
        Ok(Self { name: name.into(), expires, rules, pods, containers })
    }

    /// Whether it is in force, and about the request's pod.
    pub(crate) fn covers(&self, cx: &Context<'_>) -> bool {
        self.pods.covers_namespace(cx) == Ok(true)
            && self.pods.pod_selector.matches(cx.labels())
            && self.is_in_force(cx)
    }

    /// Whether it waives `rule` for a pod that it covers or, if given, for this container of it.
    pub(crate) fn waives(&self, rule: &str, container: Option<&str>) -> bool {
        let is_listed = match rule {
            // Too risky for a `*` to cover: the field is then read as unset.
            MALFORMED => self.rules.iter().any(|listed| listed == rule),
            _ => !rule.starts_with("request/") && glob::any_matches(&self.rules, rule),
        };
        is_listed
            && (self.containers.is_empty()
                || container.is_some_and(|name| glob::any_matches(&self.containers, name)))
    }

    /// Whether an update's labels take its template out of the exception.
    pub(crate) fn is_left(&self, cx: &Context<'_>) -> bool {
        let selects = |pod: Pod<'_>| self.pods.pod_selector.matches(pod.labels().value());
        cx.previous.is_some_and(selects)
            && !cx.submitted.is_some_and(selects)
            && self.pods.covers_namespace(cx) == Ok(true)
            && self.is_in_force(cx)
    }

    fn is_in_force(&self, cx: &Context<'_>) -> bool {
        self.expires.is_none_or(|expires| cx.facts.now() < expires)
    }

    pub(crate) fn expiry_notice<'a>(
        &'a self,
        arena: &'a Arena,
        now: Timestamp,
    ) -> Option<Finding<'a>> {
        let expires = self.expires.filter(|expires| expires.duration_since(now) <= NOTICE)?;
        let message =
            arena.format(format_args!("PolicyException \"{}\" expires at {expires}", self.name));
        let notice = Finding::new("exception/expiring", Path::ROOT, message);
        Some(Finding { policy: &self.name, action: Action::Warn, ..notice })
    }
}

fn check_rule(rule: Node<'_>) -> Result<(), Invalid<'_>> {
    let ids = || catalog::pages().map(|page| page.id);
    if ids().any(|id| glob::matches(rule.text(), id)) {
        return Ok(());
    }
    let known = nearest(rule.text(), ids()).unwrap_or_default();
    Err(rule.invalid(format_args!("unknown rule `{}`; the nearest is `{known}`", rule.text())))
}

fn instant(text: &str) -> Option<Timestamp> {
    let midnight = || Date::strptime("%Y-%m-%d", text).ok()?.to_zoned(TimeZone::UTC).ok();
    text.parse().ok().or_else(|| Some(midnight()?.timestamp()))
}
