//! One entry of a policy's `mutations`.

use podgate_cel::{Compiler, Evaluation, Program, Role};
use podgate_document::{Arena, Invalid, Node, Value};
use podgate_engine::View;
use podgate_kubernetes::Kind;
use podgate_kubernetes::patch::{Shape, apply, json_patch};
use serde::Deserialize;

use super::convert::Converter;
use super::read::{each, expression, only_fields};

pub(crate) struct Mutation {
    patch_type: PatchType,
    pub program: Program,
}

#[derive(Clone, Copy, Deserialize)]
enum PatchType {
    ApplyConfiguration,
    #[serde(rename = "JSONPatch")]
    JsonPatch,
}

impl Mutation {
    pub fn read_all<'a>(list: Node<'a>, compiler: &Compiler<'_>) -> Result<Vec<Self>, Invalid<'a>> {
        let known = ["patchType", "applyConfiguration", "jsonPatch"];
        each(list, &known, |node| Self::read(node, compiler))
    }

    fn read<'a>(node: Node<'a>, compiler: &Compiler<'_>) -> Result<Self, Invalid<'a>> {
        let patch_type = node.get("patchType").decode()?;
        let (field, other, role) = match patch_type {
            PatchType::ApplyConfiguration => {
                ("applyConfiguration", "jsonPatch", Role::ApplyConfiguration)
            }
            PatchType::JsonPatch => ("jsonPatch", "applyConfiguration", Role::JsonPatch),
        };
        if let Some(other) = node.get(other).present() {
            return Err(other.invalid(format_args!("this `patchType` takes `{field}`")));
        }
        only_fields(node.get(field), &["expression"])?;
        let program = expression(compiler, node.get(field).get("expression"), role)?;
        Ok(Self { patch_type, program })
    }

    /// `object` with `patch`, the value that `evaluation` gave for the program.
    pub fn apply<'a, 'e>(
        &self,
        arena: &'a Arena,
        evaluation: &Evaluation<'e>,
        patch: podgate_cel::Value<'e>,
        shape: Shape<'a>,
        object: Value<'a>,
    ) -> Result<Value<'a>, String> {
        let converter = Converter { arena, evaluation };
        match self.patch_type {
            PatchType::JsonPatch => json_patch::apply(arena, object, &converter.operations(patch)?),
            PatchType::ApplyConfiguration => {
                apply::apply(arena, shape, object, converter.configuration(patch)?)
            }
        }
    }
}

/// How the lists and maps of the request's kind merge.
pub(crate) fn shape_of<'a>(view: &View<'a>) -> Shape<'a> {
    Shape::of(view.release(), view.request.object, || {
        let definitions = Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        let name = format!("{}.{}", view.request.resource.name, view.request.resource.group);
        view.loaded().get(definitions, "", &name).map_or(Value::Null, |it| it.open(view.arena))
    })
}
