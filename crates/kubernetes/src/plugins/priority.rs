//! The Priority plugin: a pod's priority is its class's.

use podgate_document::{Invalid, Node, Value};

use super::Lookup;
use crate::api::edit::Edit;

const PREEMPTS: &str = "PreemptLowerPriority";

/// The value of a class that every cluster has.
pub(super) fn built_in(name: &str) -> Option<i64> {
    match name {
        "system-node-critical" => Some(2_000_001_000),
        "system-cluster-critical" => Some(2_000_000_000),
        _ => None,
    }
}

/// Of several classes that claim to be the default, the lowest is.
pub(super) fn default_of<'a>(classes: &[Value<'a>]) -> Option<Value<'a>> {
    let defaults = classes.iter().copied().filter(|class| class.get("globalDefault").is_true());
    defaults.min_by_key(|class| class.get("value").as_int())
}

/// The priority and preemption policy that the class gives, if they are known.
fn computed<'a>(spec: Value<'a>, class: Lookup<'a>) -> Option<(i64, &'a str)> {
    match (class, spec.get("priorityClassName").text()) {
        (Lookup::Found(class), _) => {
            Some((class.get("value").as_int()?, class.get("preemptionPolicy").text()))
        }
        (Lookup::Missing, "") => Some((0, PREEMPTS)),
        (_, name) => Some((built_in(name)?, PREEMPTS)),
    }
}

pub(super) fn mutate<'a>(spec: &mut Edit<'a>, class: Lookup<'a>) {
    let (priority, policy) = computed(spec.value, class).unwrap_or((0, PREEMPTS));
    if let Lookup::Found(class) = class {
        spec.fill("priorityClassName", class.get("metadata").get("name"));
    }
    spec.fill("priority", priority);
    spec.fill("preemptionPolicy", policy);
}

pub(super) fn validate<'a>(spec: Node<'a>, class: Lookup<'a>) -> Option<Invalid<'a>> {
    let name = spec.get("priorityClassName");
    if let (Lookup::Missing, Some(missing)) = (class, name.as_str()) {
        return Some(name.invalid(format_args!("no PriorityClass with name {missing} was found")));
    }
    let (priority, policy) = computed(spec.value(), class)?;
    let refuse = |field, what, own: &dyn std::fmt::Display, computed: &dyn std::fmt::Display| {
        Some(spec.get(field).invalid(format_args!(
            "the {what} ({own}) must not be provided in pod spec; priority admission controller \
             computed {computed} from the given PriorityClass name"
        )))
    };
    match (spec.get("priority").as_int()?, spec.get("preemptionPolicy").as_str()?) {
        (own, _) if own != priority => {
            refuse("priority", "integer value of priority", &own, &priority)
        }
        (_, own) if own != policy => {
            refuse("preemptionPolicy", "string value of PreemptionPolicy", &own, &policy)
        }
        _ => None,
    }
}
