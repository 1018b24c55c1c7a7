//! Has the scheduler check a change to its configuration.

use std::sync::Arc;

use podgate_document::Value;
use podgate_engine::{Answer, Findings, Rule, View};

use super::config::{LiveConfig, NAMES};
use super::merged::{MAX_UNPACKED_BYTES, Merged};

pub(super) struct ConfigMaps(pub Arc<LiveConfig>);

impl Rule for ConfigMaps {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let request = view.request;
        let name = request.object.get("metadata").get("name").text();
        let Some(index) = NAMES.iter().position(|&known| known == name) else {
            return Ok(());
        };
        findings.mark_judged();
        // The address is the one in force, not one that this change brings.
        let config = self.0.current(view.facts)?;
        let is_kept = |map| request.old_object.get(map) == request.object.get(map);
        if !request.old_object.is_null() && is_kept("data") && is_kept("binaryData") {
            return Ok(());
        }
        let stored = self.0.sources(view.facts)?;
        let mut maps = stored.map(|map| map.map_or(Value::Null, |map| map.open(view.arena)));
        maps[index] = request.object;
        let merged = Merged::of(maps);
        let objection = match merged.is_too_large {
            true => Some(format!("binaryData unpacks to {} MiB or more", MAX_UNPACKED_BYTES >> 20)),
            false => view.facts.objection(&config.scheduler_address, merged.queues())?,
        };
        if let Some(reason) = objection {
            findings.report(view.finding(
                "yunikorn/configuration",
                view.object().get("data").path(),
                reason,
            ));
        }
        Ok(())
    }
}
