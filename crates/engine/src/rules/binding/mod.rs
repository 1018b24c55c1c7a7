//! Bindings. The API server copies a Binding's annotations onto its pod, past all pod admission.

mod annotate;
mod guard;

use podgate_document::{Node, Value};
use podgate_kubernetes::{Kind, Operation};

pub(crate) use self::annotate::Settings;
use super::{Entry, Stage};
use crate::context::Context;
use crate::facts::Answer;
use crate::policy::{Input, Policy};

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let sections = input.sections(|spec| spec.binding.clone());
    let annotating = sections.map(|(policy, settings)| annotate::entry(policy, settings));
    annotating.chain([Entry::new(Policy::BUILT_IN, Stage::Api, guard::Guard)]).collect()
}

/// A new Binding, at `pods/NAME/binding` or at `bindings`.
#[derive(Clone, Copy)]
struct Binding<'a> {
    metadata: Node<'a>,
    /// The node that was chosen.
    host: &'a str,
    pod_name: &'a str,
}

impl<'a> Binding<'a> {
    fn of(cx: &Context<'a>) -> Option<Self> {
        let request = &cx.request;
        if !request.kind.is("", "Binding") || request.operation != Operation::Create {
            return None;
        }
        let metadata = cx.object().get("metadata");
        let own_name = metadata.get("name").text();
        let pod_name = if request.name.is_empty() { own_name } else { request.name };
        Some(Self { metadata, host: request.object.get("target").get("name").text(), pod_name })
    }

    /// The pod to be bound; null if it is not known.
    fn pod(self, cx: &Context<'a>) -> Answer<Value<'a>> {
        let pod = cx.facts.fetch(Kind::POD, cx.request.namespace, self.pod_name)?;
        Ok(pod.map(|pod| pod.open(cx.arena)).unwrap_or_default())
    }
}
