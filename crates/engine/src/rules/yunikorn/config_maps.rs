//! Has the scheduler check a change to its configuration.

use std::sync::Arc;

use podgate_document::Value;

use super::config::{LiveConfig, NAMES};
use super::merged::{MAX_UNPACKED_BYTES, Merged};
use crate::context::Context;
use crate::facts::Answer;
use crate::rules::Rule;

pub(super) struct ConfigMaps(pub Arc<LiveConfig>);

impl Rule for ConfigMaps {
    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let request = cx.request;
        let is_ours = request.kind.is("", "ConfigMap")
            && request.writes()
            && request.namespace == self.0.namespace;
        let name = request.object.get("metadata").get("name").text();
        let Some(index) = NAMES.iter().position(|&known| is_ours && known == name) else {
            return Ok(());
        };
        cx.decision.judged = true;
        // The address is the one in force, not one that this change brings.
        let config = self.0.current(cx.facts)?;
        let is_kept = |map| request.old_object.get(map) == request.object.get(map);
        if !request.old_object.is_null() && is_kept("data") && is_kept("binaryData") {
            return Ok(());
        }
        let stored = self.0.sources(cx.facts)?;
        let mut maps = stored.map(|map| map.map_or(Value::Null, |map| map.open(cx.arena)));
        maps[index] = request.object;
        let merged = Merged::of(maps);
        let objection = match merged.is_too_large {
            true => Some(format!("binaryData unpacks to {} MiB or more", MAX_UNPACKED_BYTES >> 20)),
            false => cx.facts.objection(&config.scheduler_address, merged.queues())?,
        };
        if let Some(reason) = objection {
            cx.report(cx.finding("yunikorn/configuration", cx.object().get("data").path(), reason));
        }
        Ok(())
    }
}
