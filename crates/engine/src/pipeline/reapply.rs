//! Lets a bare pod that podgate has changed be applied again.
//!
//! The second `kubectl apply` sends the author's own values for fields that podgate set, and the
//! API server refuses to change most of a pod's spec. So those fields get their old values back.

use podgate_document::{Arena, Value, bulk};

use super::Pipeline;
use crate::{Event, Pending};

/// The fields that an update may change, and that a policy may have set on the new pod.
const MUTABLE: &[&str] =
    &["activeDeadlineSeconds", "schedulingGates", "terminationGracePeriodSeconds"];

impl Pipeline<'_> {
    pub(super) fn keep_earlier_changes(&mut self) -> Result<(), Pending> {
        let (Some((pod, Event::Update)), Some(previous)) = (self.view.pod(), self.view.previous)
        else {
            return Ok(());
        };
        let (arena, object) = (self.view.arena, self.edits.object);
        if pod.spec.value() == previous.spec.value() {
            return Ok(());
        }
        let mut mutable = MUTABLE.to_vec();
        // An update may add tolerations, and is then judged for them.
        let [new, old] = [pod, previous].map(|pod| pod.spec.value().get("tolerations").items());
        if new.starts_with(old) {
            mutable.push("tolerations");
        }
        let [new, old] = [pod, previous].map(|pod| pod.spec.without(arena, &mutable));
        if new == old {
            return Ok(());
        }
        let mut anew = Self::new(self.view.creating(object))?;
        anew.mutate()?;
        let created = anew.edits.object.get("spec");
        let kept = restored(arena, new, old, created);
        if kept != new {
            let others = pod.spec.value().entries().iter().filter(|(key, _)| mutable.contains(key));
            let spec = arena.map(kept.entries().iter().chain(others).copied());
            self.edits.replace_as_all(
                &anew.finish().changed_by(),
                object.with(arena, pod.spec.path(), spec),
            );
            self.view.set_object(self.edits.object);
        }
        Ok(())
    }
}

/// `new`, with the old value wherever creating the pod anew would give that value.
fn restored<'a>(arena: &'a Arena, new: Value<'a>, old: Value<'a>, created: Value<'a>) -> Value<'a> {
    match (new, old, created) {
        _ if new == old || new.is_shared_with(created) => new,
        _ if created == old => old,
        (Value::Map(_) | Value::Null, Value::Map(old_entries), Value::Map(_)) => {
            let [in_new, in_old, in_created] = [new, old, created].map(bulk::key_finder);
            let dropped = old_entries.iter().filter(|(key, _)| in_new(key).is_none());
            let own =
                new.entries().iter().copied().chain(dropped.map(|&(key, _)| (key, Value::Null)));
            let entries = own.map(|(key, value)| {
                (
                    key,
                    restored(
                        arena,
                        value,
                        in_old(key).unwrap_or_default(),
                        in_created(key).unwrap_or_default(),
                    ),
                )
            });
            match arena.map(entries.filter(|(_, value)| !value.is_null())) {
                Value::Map([]) => new,
                map => map,
            }
        }
        (Value::List(new), Value::List(old), Value::List(created))
            if new.len() == old.len() && new.len() == created.len() =>
        {
            arena.list((0..new.len()).map(|at| restored(arena, new[at], old[at], created[at])))
        }
        _ => new,
    }
}
