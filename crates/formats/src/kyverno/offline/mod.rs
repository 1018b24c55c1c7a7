//! Running policies on raw objects as Kyverno's CLI does, for `podgate test`.
//!
//! Objects get no API defaults, no resource filter applies, and a test's values stand in for
//! look-ups.

mod host;

use podgate_document::{Arena, Invalid, Node, Value};
use podgate_kubernetes::Kind;
use podgate_kyverno::{Host, Reader};

use self::host::Test;
use super::policy::{Exceptions, Outcome, Policy, Rules};
use super::{EXCEPTIONS, POLICIES, Status};

/// The policies of one test, in the order written, each with whether it is unscored.
pub struct Policies(Vec<(Policy, bool)>);

/// What a test says of the world around its objects.
#[derive(Clone, Copy, Debug, Default)]
pub struct World<'a> {
    /// The body of a `Values` file.
    pub values: Value<'a>,
    /// The body of a `UserInfo` file.
    pub requester: Value<'a>,
    /// The objects that look-ups find.
    pub objects: &'a [Value<'a>],
    /// Whether a ClusterPolicy's look-ups are made, rather than left to `values`.
    pub is_cluster: bool,
}

/// One rule's result for one object.
#[derive(Clone, Copy, Debug)]
pub struct RuleResult<'a> {
    /// The policy's name.
    pub policy: &'a str,
    /// None for the kinds that have no rules.
    pub rule: Option<&'a str>,
    /// How it ended.
    pub status: Status,
    /// Whether the policy's annotation has reports call a failure a warning.
    pub is_unscored: bool,
    /// Why it failed, if it did.
    pub message: &'a str,
    /// The object after the policy's changes.
    pub object: Value<'a>,
}

impl Policies {
    /// Compiles policies and exceptions. An error comes with the index of its document.
    pub fn compile<'d>(documents: &[Node<'d>]) -> Result<Self, (usize, Invalid<'d>)> {
        let (mut exceptions, mut policies) = (Exceptions::default(), Vec::new());
        let is_one_of = |kinds: &[podgate_engine::PolicyKind], document: &Node<'_>| {
            kinds.iter().any(|kind| kind.claims(Kind::of(document.value())))
        };
        let (waivers, others): (Vec<_>, Vec<_>) = documents
            .iter()
            .enumerate()
            .partition(|(_, document)| is_one_of(&EXCEPTIONS, document));
        for (index, &document) in waivers {
            exceptions.read(document, "default").map_err(|invalid| (index, invalid))?;
        }
        for (index, &document) in others {
            let kind = Kind::of(document.value());
            if is_one_of(&POLICIES, &document) {
                let policy = Policy::read(document, "default", &exceptions, &mut Reader::default());
                let scored =
                    document.get("metadata").get("annotations").get("policies.kyverno.io/scored");
                policies
                    .push((policy.map_err(|invalid| (index, invalid))?, scored.text() == "false"));
            } else if kind.group.ends_with("kyverno.io")
                || kind.group == "admissionregistration.k8s.io"
            {
                return Err((
                    index,
                    document.get("kind").invalid(format_args!(
                        "podgate cannot run a {} in a Kyverno test",
                        kind.name
                    )),
                ));
            }
        }
        Ok(Self(policies))
    }

    /// Whether one of the policies has this name.
    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|(policy, _)| policy.header.name == name)
    }

    /// Whether the policy of this name has such a rule, or has no rules at all.
    pub fn has_rule(&self, name: &str, rule: &str) -> bool {
        self.0.iter().filter(|(policy, _)| policy.header.name == name).any(|(policy, _)| {
            match &policy.rules {
                Rules::Legacy(rules) => rules.names().any(|name| name.name() == rule),
                Rules::Cel(_) => true,
            }
        })
    }

    /// Each family mutates and then validates: first the legacy kinds, and then the CEL ones.
    pub fn run<'a>(
        &'a self,
        arena: &'a Arena,
        world: World<'a>,
        mut object: Value<'a>,
    ) -> Vec<RuleResult<'a>> {
        let mut results = Vec::new();
        for (is_legacy, mutates) in [(true, true), (true, false), (false, true), (false, false)] {
            let first_of_pass = results.len();
            for (policy, is_unscored) in self
                .0
                .iter()
                .filter(|(policy, _)| matches!(policy.rules, Rules::Legacy(_)) == is_legacy)
            {
                let (test, first) = (
                    Test::new(arena, world, object, is_legacy.then_some(&policy.header.name)),
                    results.len(),
                );
                let mut report = |outcome: Outcome<'a>| {
                    let (policy, rule) =
                        (policy.header.name.as_str(), is_legacy.then(|| outcome.rule.name()));
                    let status =
                        if outcome.exception.is_some() { Status::Skip } else { outcome.status };
                    results.push(RuleResult {
                        policy,
                        rule,
                        status,
                        is_unscored: *is_unscored,
                        message: outcome.message,
                        object,
                    });
                };
                // A test never waits, so each error has been reported as a result.
                if !mutates {
                    _ = policy.validate(&test, &mut report);
                } else if !test.request().object.is_null() {
                    let changed = policy.mutate(&test, &mut report).unwrap_or(object);
                    object = if results.len() > first { changed } else { object };
                    // A MutatingPolicy's result shows the object after all of them.
                    results[if is_legacy { first } else { first_of_pass }..]
                        .iter_mut()
                        .for_each(|result| result.object = object);
                }
            }
        }
        results
    }
}
