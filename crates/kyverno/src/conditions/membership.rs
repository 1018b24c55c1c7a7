//! `AnyIn` and its relatives. Everything is compared as text.

use podgate_document::{Value, read_json};
use podgate_jmespath::go::Plain;
use podgate_jmespath::wildcard;

use crate::pattern::Test;
use crate::{Result, Scope};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Membership {
    AnyIn,
    AllIn,
    AnyNotIn,
    AllNotIn,
    /// The older operators, which know no ranges, and no wildcards in a list of keys.
    In,
    NotIn,
}

/// What a condition's value offers.
enum Set<'a> {
    Items(Vec<&'a str>),
    Range(Test),
}

impl Membership {
    /// A key or value of the wrong type makes every operator false.
    pub fn holds<'a>(
        self,
        scope: Scope<'_, 'a>,
        key: Value<'a>,
        value: Value<'a>,
    ) -> Result<'a, bool> {
        let text =
            |value: Value<'a>| value.as_str().unwrap_or_else(|| scope.arena().format(Plain(value)));
        let is_old = matches!(self, Self::In | Self::NotIn);
        let is_negated = matches!(self, Self::AnyNotIn | Self::AllNotIn | Self::NotIn);
        let (keys, is_list) = match key {
            Value::Null | Value::Map(_) => return Ok(false),
            Value::List(items) => (items, true),
            _ => (std::slice::from_ref(&key), false),
        };
        let set = match value {
            Value::List(items) => Set::Items(items.iter().copied().map(text).collect()),
            Value::Str(pattern) if !is_list && wildcard::matches(pattern, text(key)) => {
                return Ok(!is_negated);
            }
            Value::Str(only) if matches!(keys, [key] if text(*key) == only) => {
                return Ok(is_old || !is_negated);
            }
            Value::Str(written) => {
                match (Test::range(written), read_json(scope.arena(), written)) {
                    (Some(range @ Test::Range { inside: true, .. }), _) if !is_old => {
                        Set::Range(range)
                    }
                    (_, Ok(json @ (Value::List(_) | Value::Null)))
                        if json.items().iter().all(|item| item.as_str().is_some()) =>
                    {
                        Set::Items(json.items().iter().copied().map(text).collect())
                    }
                    (_, Err(_)) if !is_old => Set::Items(vec![written]),
                    _ => return Ok(false),
                }
            }
            Value::Bool(_) | Value::Int(_) | Value::Float(_)
                if is_list && matches!(self, Self::AnyIn | Self::AnyNotIn) =>
            {
                Set::Items(vec![text(value)])
            }
            _ => return Ok(false),
        };
        let has_wildcards = if is_list { !is_old } else { value.as_str().is_none() };
        // One key decides: the first that is in the set, or the first that is not.
        let sought = matches!(self, Self::AnyIn | Self::AllNotIn);
        let mut is_found = false;
        for key in keys.iter().copied().map(text) {
            is_found = match &set {
                Set::Range(range) if self == Self::AnyNotIn && is_list => {
                    range.excludes(key.into())
                }
                Set::Range(range) => range.holds(key.into()) == sought,
                Set::Items(items) => {
                    let costs = items
                        .iter()
                        .map(|item| 1 + wildcard::cost(item, key) + wildcard::cost(key, item));
                    scope.spend(costs.sum())?;
                    let covers =
                        |item: &str| wildcard::matches(item, key) || wildcard::matches(key, item);
                    items.iter().any(|&item| item == key || has_wildcards && covers(item)) == sought
                }
            };
            if is_found {
                break;
            }
        }
        Ok(is_found == matches!(self, Self::AnyIn | Self::AnyNotIn | Self::NotIn))
    }
}
