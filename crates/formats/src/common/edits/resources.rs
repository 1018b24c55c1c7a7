//! Default requests and limits, which yield to whatever they would contradict.

use std::borrow::Cow;
use std::collections::BTreeMap;

use podgate_document::{Arena, Node, Stored, Value};
use podgate_kubernetes::api::quantity;
use podgate_kubernetes::{Quantity, names};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::Plan;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(try_from = "Requirements")]
#[schemars(with = "Requirements")]
pub(crate) struct Resources(Requirements);

/// Requests and limits, as in a container.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Requirements {
    requests: BTreeMap<String, Amount>,
    limits: BTreeMap<String, Amount>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "Stored", into = "String")]
pub(crate) struct Amount {
    quantity: Quantity,
    /// As the API server spells it.
    pub text: String,
}

impl TryFrom<Stored> for Amount {
    type Error = &'static str;

    fn try_from(written: Stored) -> Result<Self, Self::Error> {
        let quantity = quantity(written.open(&Arena::new()))
            .filter(|quantity| *quantity >= Quantity::default())
            .ok_or("expected a quantity such as 250m, 2 or 512Mi")?
            .rounded_to_milli();
        Ok(Self { text: quantity.to_string(), quantity })
    }
}

impl From<Amount> for String {
    fn from(amount: Amount) -> Self {
        amount.text
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"x-kubernetes-int-or-string": true})
    }
}

/// Whether a container may request less of this than its limit.
fn can_overcommit(resource: &str) -> bool {
    matches!(resource, "cpu" | "memory" | "ephemeral-storage")
}

impl TryFrom<Requirements> for Resources {
    type Error = String;

    fn try_from(written: Requirements) -> Result<Self, String> {
        for name in written.requests.keys().chain(written.limits.keys()) {
            let [request, limit] =
                [&written.requests, &written.limits].map(|side| Some(&side.get(name)?.quantity));
            let is_extended = name.contains('/')
                && !name.contains("kubernetes.io/")
                && !name.starts_with("requests.")
                && names::qualified_name(&format!("requests.{name}")).is_empty();
            let is_whole = |amount: &Amount| amount.text.parse::<u64>().is_ok();
            let fault = match (request, limit) {
                (Some(request), Some(limit)) if request > limit => "has a request above its limit",
                _ if can_overcommit(name) => continue,
                _ if !is_extended => {
                    "is not cpu, memory, ephemeral-storage or an extended resource"
                }
                (Some(_), _) if request != limit => "needs a limit equal to its request",
                _ if !written.limits.get(name).is_some_and(is_whole) => "must be a whole number",
                _ => continue,
            };
            return Err(format!("`{name}` {fault}"));
        }
        Ok(Self(written))
    }
}

/// Tells whether a container may be given an amount of a resource, among its `requests` or `limits`.
type MaySet<'f> = &'f dyn Fn(&str, &str, Quantity) -> bool;

impl Resources {
    pub fn is_empty(&self) -> bool {
        self.0.requests.is_empty() && self.0.limits.is_empty()
    }

    /// Fills in a container's `resources` from several policies, each of which sees the earlier ones'.
    pub fn fill_all<'a>(
        plan: &mut Plan<'a>,
        all: impl Iterator<Item = (&'a str, &'a Self)>,
        resources: Node<'a>,
        pod_level: Value<'a>,
        may_set: MaySet<'_>,
    ) {
        let first = plan.len();
        for (policy, own) in all.filter(|(_, own)| !own.is_empty()) {
            own.fill_after(plan.by(policy), first, resources, pod_level, may_set);
        }
    }

    /// Fills in a container's `resources`. What the pod's own `resources` name is theirs to share
    /// out, and is left alone.
    pub fn fill<'a>(&'a self, plan: &mut Plan<'a>, resources: Node<'a>, pod_level: Value<'a>) {
        self.fill_after(plan, plan.len(), resources, pod_level, &|_, _, _| true);
    }

    /// The same, where the plan's edits from `first` on are to these resources too.
    fn fill_after<'a>(
        &'a self,
        plan: &mut Plan<'a>,
        first: usize,
        resources: Node<'a>,
        pod_level: Value<'a>,
        may_set: MaySet<'_>,
    ) {
        let Requirements { requests, limits } = &self.0;
        let planned: Vec<_> = plan.edits_from(first).collect();
        let own = |side, name| {
            let planned =
                planned.iter().find(|(path, _)| *path == resources.get(side).get(name).path());
            planned.map_or(resources.value().get(side).get(name), |&(_, amount)| amount)
        };
        let is_open = |side, name| {
            own(side, name).is_null()
                && ["requests", "limits"].iter().all(|side| pod_level.get(side).get(name).is_null())
        };
        // An amount that cannot be read, such as a placeholder, may contradict anything.
        let allows = |other: Value, holds: &dyn Fn(Quantity) -> bool| {
            other.is_null() || quantity(other).is_some_and(holds)
        };
        for (name, request) in requests.iter().filter(|(name, _)| is_open("requests", name)) {
            let fits = |limit| can_overcommit(name) && request.quantity <= limit;
            if allows(own("limits", name), &fits) && may_set("requests", name, request.quantity) {
                plan.set(resources.get("requests").get(name), request.text.as_str());
            }
        }
        for (name, limit) in limits.iter().filter(|(name, _)| is_open("limits", name)) {
            if allows(own("requests", name), &|request| request <= limit.quantity)
                && may_set("limits", name, limit.quantity)
            {
                plan.set(resources.get("limits").get(name), limit.text.as_str());
            }
        }
    }
}
