//! One case: the request that it stands for, and the engine's answer.

use podgate_document::{Arena, Node, Value, rebase};
use podgate_engine::{Manifest, Offline, Origin, Pending, Phase, Submitter};
use podgate_input::Problem;
use podgate_kubernetes::{Kind, Operation, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::Outcome;
use super::expect::{Answer, Expect};
use super::merge::merged;
use super::runner::Written;

// The objects are read from the document itself, where they keep their places.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Case<'a> {
    /// Shown in the results.
    name: &'a str,
    /// A manifest, or the path of a file that holds exactly one.
    #[schemars(with = "Option<serde_json::Value>")]
    object: Option<IgnoredAny>,
    /// Changes to make to `object` before it is submitted or, if there is none, to `oldObject`.
    #[schemars(with = "Option<serde_json::Value>")]
    patch: Option<IgnoredAny>,
    /// The stored object, for an update or a delete. It is written like `object`.
    #[schemars(with = "Option<serde_json::Value>")]
    old_object: Option<IgnoredAny>,
    /// Such as `ephemeralcontainers`, `resize`, `status` or `binding`.
    #[serde(default)]
    subresource: &'a str,
    /// Overrides the object's namespace. If neither names one, it is `default`.
    namespace: Option<&'a str>,
    /// The requester, as for `--as`.
    #[serde(default)]
    user: String,
    /// The requester's groups, as for `--as-group`.
    #[serde(default)]
    groups: Vec<String>,
    expect: Expect,
}

impl<'a> Case<'a> {
    pub fn run(
        &self,
        written: Written<'a>,
        node: Node<'a>,
        facts: &Offline<'_>,
    ) -> Result<Outcome, Problem> {
        let arena = written.read.arena;
        let refuse = |field, cause| written.problem(&node.get(field).invalid(cause));
        let read = |field| node.get(field).present().map(|node| written.object(node)).transpose();
        let (object, old) = (read("object")?, read("oldObject")?);
        let object = match (&self.patch, &self.object, &self.old_object) {
            (_, None, None) => return Err(refuse("object", "a case needs an object")),
            (None, ..) => object,
            _ if node.get("patch").entries().len() == 0 => {
                return Err(refuse("patch", "expected a map of the fields to change"));
            }
            _ => object.or(old).map(|base| merged(arena, base, node.get("patch").value())),
        };
        let submitter = Submitter {
            namespace: self.namespace.unwrap_or("default").into(),
            user: self.user.clone(),
            groups: self.groups.clone(),
        };
        let [object, old] = [object, old].map(|object| Some(self.placed(arena, object?)));
        let answer = self
            .answer(arena, object, old, &submitter, facts)
            .map_err(|pending| written.problem(&node.invalid(pending)))?;
        let changes = node.get("expect").get("changes").value();
        Ok(Outcome {
            name: self.name.into(),
            place: written.place(node),
            differences: self.expect.differences(arena, changes, &answer),
        })
    }

    /// A case's `namespace` overrides the object's, so that one file serves several namespaces.
    fn placed(&self, arena: &'a Arena, object: Value<'a>) -> Value<'a> {
        let own = Node::root(arena, object).get("metadata").get("namespace").present();
        self.namespace.zip(own).map_or(object, |(name, own)| object.with(arena, own.path(), name))
    }

    /// A plain create is judged as `check` judges it, and any other request as `review` does.
    fn answer<'r>(
        &'r self,
        arena: &'r Arena,
        object: Option<Value<'r>>,
        old: Option<Value<'r>>,
        submitter: &'r Submitter,
        facts: &'r Offline<'_>,
    ) -> Result<Answer<'r>, Pending> {
        let judge = |object| facts.policies.judge(arena, Manifest::of(object), submitter, facts);
        let submitted = object.or(old).unwrap_or_default();
        let verdict = judge(submitted)?;
        if old.is_none() && self.subresource.is_empty() {
            let edited = verdict.edited(arena);
            return Ok(Answer { findings: verdict.decision.findings, submitted, edited });
        }
        let created = verdict.request;
        let request = Request {
            operation: match (object, old) {
                (None, _) => Operation::Delete,
                (_, None) => Operation::Create,
                _ => Operation::Update,
            },
            resource: match self.subresource {
                "binding" | "eviction" => Kind::core("pods"),
                _ => created.resource,
            },
            subresource: self.subresource,
            object: object.map_or(Value::Null, |_| created.object),
            old_object: old.map(judge).transpose()?.map_or(Value::Null, |old| old.request.object),
            ..created
        };
        let decision = facts.policies.admit(arena, &request, Phase::Both, Origin::Review, facts)?;
        let edited = rebase(arena, submitted, request.object, decision.object);
        Ok(Answer { findings: decision.findings, submitted, edited })
    }
}
