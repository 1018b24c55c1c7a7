//! A Binding, with which a scheduler puts a pod on a node.

use podgate_document::{Arena, Node};

use crate::{Operation, Request};

/// A new Binding, at `pods/NAME/binding` or at `bindings`.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    /// The Binding's own `metadata`.
    pub metadata: Node<'a>,
    /// The node that was chosen.
    pub host: &'a str,
    /// The pod to be bound.
    pub pod_name: &'a str,
}

impl<'a> Binding<'a> {
    /// The Binding that a request creates, if it creates one.
    pub fn of(arena: &'a Arena, request: &Request<'a>) -> Option<Self> {
        if !request.kind.is("", "Binding") || request.operation != Operation::Create {
            return None;
        }
        let metadata = Node::root(arena, request.object).get("metadata");
        let own_name = metadata.get("name").text();
        let pod_name = if request.name.is_empty() { own_name } else { request.name };
        Some(Self { metadata, host: request.object.get("target").get("name").text(), pod_name })
    }
}
