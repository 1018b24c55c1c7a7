//! Which default resources a namespace's LimitRanges leave room for.
//!
//! The API server fills in a LimitRange's defaults before the webhooks and again after them, and
//! then checks the result. A container that a webhook has added may get podgate's defaults first.

use podgate_document::Value;
use podgate_engine::{Answer, View};
use podgate_kubernetes::api::quantity;
use podgate_kubernetes::plugins::{LIMIT_RANGE, LIMIT_RANGER_ANNOTATION};
use podgate_kubernetes::{Pod, Quantity};

pub(super) struct LimitRanges<'a> {
    limits: Vec<Value<'a>>,
    /// The resources that the API server says it has filled in. This needs no access to the cluster.
    noted: Vec<&'a str>,
}

impl<'a> LimitRanges<'a> {
    pub fn of(view: &View<'a>, pod: &Pod<'a>) -> Answer<Self> {
        let ranges = view.facts.objects(LIMIT_RANGE, view.request.namespace)?;
        let limits = ranges
            .iter()
            .flat_map(|range| range.open(view.arena).get("spec").get("limits").items());
        let note = pod.annotations().value().get(LIMIT_RANGER_ANNOTATION).text();
        let parts = note
            .strip_prefix("LimitRanger plugin set: ")
            .into_iter()
            .flat_map(|all| all.split("; "));
        let lists = parts.filter_map(|part| Some(part.split_once(" limit for ")?.0));
        let mut noted: Vec<_> = lists.flat_map(|names| names.split(", ")).collect();
        noted.sort_unstable();
        noted.dedup();
        // The pod's author can write this annotation too, so it counts only where no range is known.
        if !ranges.is_empty() {
            noted.clear();
        }
        Ok(Self { limits: limits.copied().collect(), noted })
    }

    /// Whether a container may be given `amount` of a resource, among its `requests` or `limits`.
    pub fn allow(&self, side: &str, resource: &str, amount: Quantity) -> bool {
        let allows = |limit: &Value<'_>| {
            let bound = |key| limit.get(key).find(resource);
            let is_below = |key| {
                bound(key).is_none_or(|least| quantity(least).is_some_and(|least| least <= amount))
            };
            match limit.get("type").text() {
                // A maximum is also the default limit, and that the default request.
                "Container" if bound("default").or(bound("max")).is_some() => false,
                "Container" if side == "requests" => {
                    bound("defaultRequest").or(bound("min")).is_none()
                }
                "Container" => is_below("defaultRequest") && is_below("min"),
                // A later webhook can add containers, so the pod's total is not known.
                "Pod" => ["min", "max", "maxLimitRequestRatio"]
                    .into_iter()
                    .all(|key| bound(key).is_none()),
                _ => true,
            }
        };
        self.noted.binary_search(&resource).is_err() && self.limits.iter().all(allows)
    }
}
