//! Preconditions, and the conditions of a `deny` or an exception.

mod compare;
mod membership;

use std::cmp::Ordering;

use podgate_document::{Node, Path, Value, nearest};

use self::membership::Membership;
use crate::variables::Template;
use crate::{Read, Reader, Result, Scope, known_fields, list};

/// Some of `any`, and each of `all`. With neither, they hold.
#[derive(Debug, Default)]
pub struct Conditions {
    any: Option<Vec<Condition>>,
    all: Vec<Condition>,
}

#[derive(Debug)]
pub(crate) struct Condition {
    key: Template,
    operator: Operator,
    value: Template,
    pub message: Option<Template>,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Equals(bool),
    Order(fn(Ordering) -> bool),
    DurationOrder(fn(Ordering) -> bool),
    Member(Membership),
}

const OPERATORS: &[(&str, Operator)] = &[
    ("Equals", Operator::Equals(true)),
    ("Equal", Operator::Equals(true)),
    ("NotEquals", Operator::Equals(false)),
    ("NotEqual", Operator::Equals(false)),
    ("AnyIn", Operator::Member(Membership::AnyIn)),
    ("AllIn", Operator::Member(Membership::AllIn)),
    ("AnyNotIn", Operator::Member(Membership::AnyNotIn)),
    ("AllNotIn", Operator::Member(Membership::AllNotIn)),
    ("In", Operator::Member(Membership::In)),
    ("NotIn", Operator::Member(Membership::NotIn)),
    ("GreaterThan", Operator::Order(Ordering::is_gt)),
    ("GreaterThanOrEquals", Operator::Order(Ordering::is_ge)),
    ("LessThan", Operator::Order(Ordering::is_lt)),
    ("LessThanOrEquals", Operator::Order(Ordering::is_le)),
    ("DurationGreaterThan", Operator::DurationOrder(Ordering::is_gt)),
    ("DurationGreaterThanOrEquals", Operator::DurationOrder(Ordering::is_ge)),
    ("DurationLessThan", Operator::DurationOrder(Ordering::is_lt)),
    ("DurationLessThanOrEquals", Operator::DurationOrder(Ordering::is_le)),
];

impl<'d> Reader<'d> {
    /// Compiles `any` and `all`, or a bare list that means `all`.
    pub fn conditions(&mut self, node: Node<'d>) -> Read<'d, Conditions> {
        let mut read = |node| list(node, |condition| self.condition(condition));
        if let Value::List(_) = node.value() {
            return Ok(Conditions { any: None, all: read(node)? });
        }
        known_fields(node, &["any", "all"])?;
        Ok(Conditions {
            any: node.get("any").present().map(&mut read).transpose()?,
            all: read(node.get("all"))?,
        })
    }

    fn condition(&mut self, node: Node<'d>) -> Read<'d, Condition> {
        known_fields(node, &["key", "operator", "value", "message"])?;
        let name = node.get("operator").text();
        let operator = OPERATORS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let nearest =
                    nearest(name, OPERATORS.iter().map(|(known, _)| *known)).unwrap_or_default();
                node.get("operator")
                    .invalid(format_args!("unknown operator `{name}`; the nearest is `{nearest}`"))
            })?;
        Ok(Condition {
            key: self.template(node.get("key"))?,
            operator: operator.1,
            value: self.template(node.get("value"))?,
            message: self.message(node.get("message"))?,
        })
    }
}

impl Conditions {
    /// Whether they hold.
    pub fn hold<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a, bool> {
        Ok(self.reasons(scope)?.is_some())
    }

    /// The conditions that made them hold, if they do.
    pub(crate) fn reasons<'a>(
        &self,
        scope: Scope<'_, 'a>,
    ) -> Result<'a, Option<impl DoubleEndedIterator<Item = &Condition> + Clone + use<'_>>> {
        let mut first = None;
        for condition in self.any.iter().flatten() {
            if condition.holds(scope)? {
                first = Some(condition);
                break;
            }
        }
        // Kyverno tries `all` even where `any` has failed, so an error there counts.
        for condition in &self.all {
            if !condition.holds(scope)? {
                return Ok(None);
            }
        }
        Ok((first.is_some() || self.any.is_none()).then(|| first.into_iter().chain(&self.all)))
    }
}

impl Condition {
    fn holds<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a, bool> {
        let render = |template: &Template, side| {
            let context = format_args!("failed to substitute variables in condition {side}");
            template.render(scope).map_err(|error| error.within(scope.arena(), context))
        };
        let (key, value) = (render(&self.key, "key")?, render(&self.value, "value")?);
        scope.spend(podgate_jmespath::wildcard::cost(value.text(), key.text()))?;
        Ok(match self.operator {
            Operator::Equals(wanted) => compare::equals(key, value) == Some(wanted),
            Operator::Order(holds) => compare::order(key, value).is_some_and(holds),
            Operator::DurationOrder(holds) => {
                compare::duration_order(key, value).is_some_and(holds)
            }
            Operator::Member(membership) => membership.holds(scope, key, value)?,
        })
    }

    /// The field of the object that made this hold: the key itself, or the item of it that decided.
    /// Failing that, the first field that it reads.
    pub fn field<'a>(&self, scope: Scope<'_, 'a>) -> Option<Path<'a>> {
        let decisive = match (self.key.render(scope).ok()?, self.operator) {
            (Value::List(items), Operator::Member(membership)) => {
                let value = self.value.render(scope).ok()?;
                let decides = |item: &&'a Value<'a>| {
                    membership.holds(scope, Value::List(std::slice::from_ref(item)), value)
                        == Ok(true)
                };
                items.iter().find(decides).copied().unwrap_or_default()
            }
            (key, _) => key,
        };
        scope
            .place_of(decisive)
            .or_else(|| self.key.field(scope))
            .or_else(|| self.value.field(scope))
    }
}
