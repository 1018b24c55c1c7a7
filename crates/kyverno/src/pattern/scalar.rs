//! What a pattern asks of one value: `?*`, `>=1Gi`, `a | b`, `1-5`.

use std::cmp::Ordering;

use podgate_cel::go_duration;
use podgate_document::Value;
use podgate_jmespath::go::number;
use podgate_jmespath::wildcard;
use podgate_kubernetes::Quantity;

#[derive(Debug)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Number(f64),
    /// Some group of tests must hold in full.
    Text {
        source: Box<str>,
        alternatives: Vec<Vec<Test>>,
    },
}

#[derive(Debug)]
pub(crate) enum Test {
    Compare(Operator, Operand),
    Range { bounds: Box<[Operand; 2]>, inside: bool },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Order(fn(Ordering) -> bool),
}

/// A text, with what else it can be read as.
#[derive(Debug)]
pub(crate) struct Operand {
    text: Box<str>,
    duration: Option<i64>,
    quantity: Option<Box<Quantity>>,
}

const OPERATORS: [(&str, Operator); 5] = [
    (">=", Operator::Order(Ordering::is_ge)),
    ("<=", Operator::Order(Ordering::is_le)),
    (">", Operator::Order(Ordering::is_gt)),
    ("<", Operator::Order(Ordering::is_lt)),
    ("!", Operator::NotEqual),
];

impl Scalar {
    pub fn new(pattern: Value<'_>) -> Self {
        match pattern {
            Value::Bool(wanted) => Self::Bool(wanted),
            Value::Str(source) => {
                let tests = |group: &str| {
                    group.split('&').map(|test| Test::parse(test.trim_matches(' '))).collect()
                };
                Self::Text {
                    source: source.into(),
                    alternatives: source.split('|').map(tests).collect(),
                }
            }
            other => number(other).map_or(Self::Null, Self::Number),
        }
    }

    pub fn matches(&self, value: Value<'_>) -> bool {
        match self {
            Self::Null => {
                matches!(value, Value::Null | Value::Bool(false) | Value::Int(0) | Value::Str(""))
            }
            Self::Bool(wanted) => value.as_bool() == Some(*wanted),
            Self::Number(wanted) => {
                number(value).or_else(|| value.text().parse().ok()) == Some(*wanted)
            }
            Self::Text { source, alternatives } => {
                value.as_str() == Some(source)
                    || alternatives.iter().any(|tests| tests.iter().all(|test| test.holds(value)))
            }
        }
    }

    /// The pattern as it was written.
    pub fn written(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(wanted) => Value::Bool(*wanted),
            Self::Number(wanted) => Value::number(*wanted),
            Self::Text { source, .. } => Value::Str(source),
        }
    }
}

impl Test {
    fn parse(text: &str) -> Self {
        let operator = OPERATORS
            .into_iter()
            .find_map(|(sign, operator)| Some((operator, text.strip_prefix(sign)?)));
        match operator.filter(|_| text.len() > 1) {
            Some((operator, operand)) => Self::Compare(operator, Operand::new(operand)),
            None => Self::range(text)
                .unwrap_or_else(|| Self::Compare(Operator::Equal, Operand::new(text))),
        }
    }

    /// `1-5` or `1!-5`. A bound is a number, perhaps with a sign and a unit.
    pub fn range(text: &str) -> Option<Self> {
        let is_bound = |bound: &str| {
            let number = bound
                .strip_prefix(['-', '+'])
                .unwrap_or(bound)
                .trim_end_matches(|c: char| c.is_ascii_alphabetic());
            number
                .splitn(2, '.')
                .all(|digits| !digits.is_empty() && digits.bytes().all(|b| b.is_ascii_digit()))
        };
        let (low, high) = text.split_at(1 + text.get(1..)?.find('-')?);
        let (low, inside) = low.strip_suffix('!').map_or((low, true), |low| (low, false));
        let bounds = [low, &high[1..]];
        bounds
            .into_iter()
            .all(is_bound)
            .then(|| Self::Range { bounds: Box::new(bounds.map(Operand::new)), inside })
    }

    pub fn holds(&self, value: Value<'_>) -> bool {
        match self {
            Self::Compare(operator, operand) => match (operand.compare(value), operator) {
                (Some(order), Operator::Order(holds)) => holds(order),
                (Some(order), _) => order.is_eq() == matches!(operator, Operator::Equal),
                (None, Operator::Order(_)) => false,
                (None, _) => operand.covers(value) == Some(matches!(operator, Operator::Equal)),
            },
            Self::Range { inside: false, .. } => self.excludes(value),
            Self::Range { bounds, .. } => {
                bounds[0].compare(value).is_some_and(Ordering::is_ge)
                    && bounds[1].compare(value).is_some_and(Ordering::is_le)
            }
        }
    }

    /// Whether `value` lies beyond the bounds of a range. What is no amount does not.
    pub fn excludes(&self, value: Value<'_>) -> bool {
        let Self::Range { bounds, .. } = self else { return false };
        bounds[0].compare(value).is_some_and(Ordering::is_lt)
            || bounds[1].compare(value).is_some_and(Ordering::is_gt)
    }
}

impl Operand {
    fn new(text: &str) -> Self {
        let text = text.trim();
        Self {
            text: text.into(),
            duration: go_duration(text),
            quantity: Quantity::parse(text).ok().map(Box::new),
        }
    }

    /// How `value` stands to this as a duration or, failing that, a quantity. Null is zero.
    fn compare(&self, value: Value<'_>) -> Option<Ordering> {
        if self.duration.is_none() && self.quantity.is_none() {
            return None;
        }
        let text = match value {
            Value::Null => "0",
            Value::Str(text) => text,
            Value::Int(_) | Value::Float(_) => &value.to_string(),
            _ => return None,
        };
        let as_duration = self.duration.and_then(|wanted| Some(go_duration(text)?.cmp(&wanted)));
        as_duration.or_else(|| Some(Quantity::parse(text).ok()?.cmp(self.quantity.as_deref()?)))
    }

    /// None for what has no text, which neither matches nor differs.
    fn covers(&self, value: Value<'_>) -> Option<bool> {
        let text = match value {
            Value::Str(text) => text,
            Value::Bool(true) => "true",
            Value::Bool(false) => "false",
            Value::Int(_) | Value::Float(_) => &value.to_string(),
            _ => return None,
        };
        Some(wildcard::matches(&self.text, text))
    }
}
