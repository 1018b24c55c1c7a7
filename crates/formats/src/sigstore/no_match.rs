//! What becomes of an image that no ClusterImagePolicy matches.

use std::sync::Arc;

use podgate_document::Value;
use podgate_engine::{Action, Answer, Finding, Findings, Loader, Rule, Unanswered, View};
use podgate_kubernetes::Kind;
use podgate_kubernetes::words::clipped;

use super::spec::Spec;
use super::{HOME, NO_MATCH, finding};
use crate::common::image_changes::{self, INVALID};

pub(super) const CONFIG_MAP: &str = "config-policy-controller";
const KIND: Kind<'_> = Kind::core("ConfigMap");
/// A message quotes this much of an image, which holds any real one.
const QUOTED_BYTES: usize = 512;

pub(super) struct NoMatch {
    policies: Vec<Arc<Spec>>,
    /// The setting of a ConfigMap that was loaded beside the policies, in any namespace.
    loaded: Option<String>,
}

impl NoMatch {
    pub fn new(policies: impl Iterator<Item = Arc<Spec>>, loader: &Loader<'_>) -> Self {
        let mut loaded = loader.consult(|kind| kind == KIND).map(|node| node.value());
        let loaded = loaded.find(|it| it.get("metadata").get("name").text() == CONFIG_MAP);
        Self { policies: policies.collect(), loaded: loaded.map(|it| setting(it).into()) }
    }

    /// None to allow. Settings that cannot be read leave the default, which is to deny.
    fn action<'a>(&'a self, view: &View<'a>) -> Answer<Option<Action>> {
        let setting = match &self.loaded {
            Some(loaded) => loaded,
            None => match view.facts.object(KIND, HOME, CONFIG_MAP) {
                Ok(Some(stored)) => setting(stored.open(view.arena)),
                Err(Unanswered::Pending) => return Err(Unanswered::Pending),
                Ok(None) | Err(Unanswered::Failed(_)) => "",
            },
        };
        Ok(match setting {
            "allow" => None,
            "warn" => Some(Action::Warn),
            _ => Some(Action::Deny),
        })
    }
}

fn setting(config_map: Value<'_>) -> &str {
    config_map.get("data").get("no-match-policy").text()
}

impl Rule for NoMatch {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        if view.pod().is_none() {
            return Ok(());
        }
        for field in image_changes::changed(view) {
            let text = clipped(field.image.text(), QUOTED_BYTES);
            let Some(image) = field.reference() else {
                findings.report(finding(view, INVALID, &field, "could not parse reference", text));
                continue;
            };
            if !self.policies.iter().any(|spec| spec.selects(view) && spec.images.matches(&image))
                && let Some(action) = self.action(view)?
            {
                let unmatched = finding(view, NO_MATCH, &field, "no matching policies", text);
                findings.report(Finding { action, ..unmatched });
            }
        }
        Ok(())
    }
}
