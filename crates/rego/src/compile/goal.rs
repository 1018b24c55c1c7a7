//! Statements after their names are resolved, and before they are put in order.

use crate::builtins::Builtin;
use crate::error::Place;
use crate::program::{RuleId, Slot, Target};
use crate::syntax::{Scalar, Shape};

/// One branch of a rule.
pub(super) struct Resolved<'s> {
    pub place: Place,
    /// The name of each variable.
    pub names: Vec<&'s str>,
    pub arity: usize,
    pub body: Vec<Goal>,
    pub keys: Vec<Item>,
    pub value: Item,
}

pub(super) struct Goal {
    pub place: Place,
    pub kind: GoalKind,
}

pub(super) enum GoalKind {
    Test(Item),
    Equal(Item, Item),
    Unify(Item, Item),
    /// With no result, the call is a test.
    Call(Callee, Vec<Item>, Option<Item>),
    Comprehension(Slot, Shape, Vec<Item>, Closure),
    Not(Box<GoalKind>),
    Every {
        collection: Item,
        key: Slot,
        value: Slot,
        closure: Closure,
    },
    With(Vec<(Target, Item)>, Vec<Goal>),
}

/// A body inside another.
pub(super) struct Closure {
    pub body: Vec<Goal>,
    /// Every variable that it names. Those that an enclosing body names too are bound there.
    pub variables: Vec<Slot>,
}

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Builtin(&'static Builtin),
    Function(RuleId),
    Walk,
}

/// A term with no call or comprehension in it: each of those is a goal of its own.
#[derive(Clone)]
pub(super) enum Item {
    Scalar(Scalar),
    Var(Slot),
    Ref(Root, Vec<Item>),
    /// An object's keys and values alternate.
    Collection(Shape, Vec<Item>),
}

#[derive(Clone, Copy)]
pub(super) enum Root {
    Var(Slot),
    Input,
    Data,
    Rule(RuleId),
}

impl Item {
    pub fn int(int: i64) -> Self {
        Self::Scalar(Scalar::Int(int))
    }

    pub fn is_constant(&self) -> bool {
        match self {
            Self::Scalar(_) => true,
            Self::Collection(_, items) => items.iter().all(Self::is_constant),
            Self::Var(_) | Self::Ref(..) => false,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Scalar(Scalar::Str(text)) = self { Some(text) } else { None }
    }

    pub fn variables(&self, found: &mut Vec<Slot>) {
        if let Self::Var(slot) | Self::Ref(Root::Var(slot), _) = self {
            found.push(*slot);
        }
        if let Self::Ref(_, items) | Self::Collection(_, items) = self {
            items.iter().for_each(|item| item.variables(found));
        }
    }
}

impl GoalKind {
    /// Adds the variables that the goal names outside its closure.
    pub fn variables(&self, found: &mut Vec<Slot>) {
        match self {
            Self::Test(item) | Self::Every { collection: item, .. } => item.variables(found),
            Self::Equal(left, right) | Self::Unify(left, right) => {
                left.variables(found);
                right.variables(found);
            }
            Self::Call(_, arguments, result) => {
                arguments.iter().chain(result).for_each(|item| item.variables(found));
            }
            Self::Comprehension(result, ..) => found.push(*result),
            Self::Not(goal) => goal.variables(found),
            Self::With(replacements, body) => {
                replacements.iter().for_each(|(_, item)| item.variables(found));
                body.iter().for_each(|goal| goal.kind.variables(found));
            }
        }
    }
}
