//! The bodies of a mutation.

mod anchors;
mod json_patch;
mod merge;

use podgate_document::{Node, Value};
use podgate_jmespath::functions::parse_yaml;
use podgate_jmespath::weigh;
use serde::Deserialize;

use crate::variables::{Query, Template, elements};
use crate::{Conditions, Context, Error, Read, Reader, Result, Scope, known_fields, list};

/// A `patchStrategicMerge`, `patchesJson6902` or `foreach`.
#[derive(Debug)]
pub struct Mutation(Body);

#[derive(Debug)]
enum Body {
    Merge(Template),
    /// A list of operations, or YAML text that holds one once its variables are filled in.
    JsonPatch(Template),
    Loops(Vec<Loop>),
}

#[derive(Debug)]
struct Loop {
    list: Query,
    context: Context,
    preconditions: Conditions,
    order: Order,
    body: Mutation,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
enum Order {
    Ascending,
    Descending,
}

impl<'d> Reader<'d> {
    /// Compiles a `mutate`.
    pub fn mutation(&mut self, node: Node<'d>) -> Read<'d, Mutation> {
        let [loops, merge, patch] = ["foreach", "patchStrategicMerge", "patchesJson6902"]
            .map(|key| node.get(key).present());
        Ok(Mutation(match (loops, merge, patch) {
            (Some(loops), ..) => Body::Loops(list(loops, |each| self.mutation_loop(each))?),
            (_, Some(merge), _) => Body::Merge(self.template(merge)?),
            (.., Some(patch)) => Body::JsonPatch(match self.template(patch)? {
                Template::Constant(_) => {
                    let operations = parse_yaml(patch.arena(), patch.decode()?)
                        .map_err(|cause| patch.invalid(cause))?;
                    Template::Constant(podgate_jmespath::Constant::new(operations))
                }
                text => text,
            }),
            _ => {
                return Err(
                    node.invalid("expected `patchStrategicMerge`, `patchesJson6902` or `foreach`")
                );
            }
        }))
    }

    fn mutation_loop(&mut self, node: Node<'d>) -> Read<'d, Loop> {
        known_fields(
            node,
            &[
                "list",
                "order",
                "context",
                "preconditions",
                "patchStrategicMerge",
                "patchesJson6902",
                "foreach",
            ],
        )?;
        // Each merge puts its item first in a list, so going backwards keeps the list's order.
        let usual = if node.get("patchStrategicMerge").is_null() {
            Order::Ascending
        } else {
            Order::Descending
        };
        Ok(Loop {
            list: self.list_query(node.get("list"))?,
            context: self.context(node.get("context"))?,
            preconditions: self.conditions(node.get("preconditions"))?,
            order: node.get("order").decode::<Option<_>>()?.unwrap_or(usual),
            body: self.mutation(node)?,
        })
    }
}

impl Mutation {
    /// The scope's object, changed.
    pub fn apply<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a> {
        let changed = self.apply_to(scope.object, scope)?;
        if changed.is_shared_with(scope.object) { Ok(changed) } else { weigh(scope.host, changed) }
    }

    /// Within one loop, variables see the object as it was before the loop.
    fn apply_to<'a>(&self, mut object: Value<'a>, mut scope: Scope<'_, 'a>) -> Result<'a> {
        let arena = scope.arena();
        let render = |patch: &Template| {
            patch.render(scope).map_err(|error| error.within(arena, "variable substitution failed"))
        };
        let patched = match &self.0 {
            Body::Merge(patch) => {
                let patch = anchors::resolve(scope, render(patch)?, object)?;
                merge::apply(scope, object, patch)
            }
            Body::JsonPatch(patch) => json_patch::apply(scope, object, render(patch)?),
            Body::Loops(loops) => {
                for each in loops {
                    object = each.apply_to(object, scope)?;
                    scope.object = object;
                }
                return Ok(object);
            }
        };
        patched.map_err(|error: Error<'a>| error.within(arena, "failed to patch resource"))
    }
}

impl Loop {
    fn apply_to<'a>(&self, mut object: Value<'a>, scope: Scope<'_, 'a>) -> Result<'a> {
        let arena = scope.arena();
        let (mut elements, _) = elements(&self.list, scope)
            .map_err(|error| error.within(arena, "failed to evaluate list"))?;
        if self.order == Order::Descending {
            elements.reverse();
        }
        for element in elements {
            let frame = scope.enter_loop(&self.context, element);
            let turn = self.preconditions.hold(frame.scope()).and_then(|applies| match applies {
                true => self.body.apply_to(object, frame.scope()),
                false => Ok(object),
            });
            object = turn.map_err(|error| error.within(arena, "failed to mutate elements"))?;
        }
        Ok(object)
    }
}
