//! Image policy: the `images` section of a PodPolicy, and OpenShift's ImagePolicyConfig.

mod checks;
mod mutation;
mod openshift;
mod originals;
mod plan;
mod prefix;
mod requested;
mod rewrite;
mod settings;

use std::fmt::Display;
use std::sync::Arc;

use podgate_kubernetes::image::{Holder, ImageField};
use podgate_kubernetes::words::{clipped, quoted};
pub(crate) use settings::Settings;

use super::{Entry, Stage};
use crate::context::Context;
use crate::policy::{Input, Policy};
use crate::{Action, Finding};

const INVALID: &str = "images/invalid";
const REWRITE: &str = "images/rewrite";
const ALLOW: &str = "images/allow";
const DENY_TAGS: &str = "images/deny-tags";
const REQUIRE_DIGEST: &str = "images/require-digest";
const PIN: &str = "images/pin";

/// A message quotes this much of an image, which holds any real one.
const QUOTED_BYTES: usize = 512;

/// One PodPolicy's `images`.
struct Section {
    policy: Policy,
    settings: Settings,
}

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    // Image streams come first: a local name means a stream, before it can mean Docker Hub.
    let mut entries = openshift::load(input);
    let sections = input.sections(|spec| spec.images.clone());
    let sections: Vec<_> =
        sections.map(|(policy, settings)| Arc::new(Section { policy, settings })).collect();
    let enforced: Arc<[_]> =
        sections.iter().filter(|section| section.policy.action == Action::Deny).cloned().collect();
    // One rule makes every policy's changes, so that none can undo or repeat another's.
    if enforced.iter().any(|s| s.settings.pin || !s.settings.rewrite.targets.is_empty()) {
        let mutation = mutation::Mutation { enforced: enforced.clone() };
        entries.push(Entry::new(Policy::named("images"), Stage::Images, mutation));
    }
    entries.extend(sections.into_iter().map(|section| {
        let policy = section.policy.clone();
        Entry::new(policy, Stage::Images, checks::Checks { section, enforced: enforced.clone() })
    }));
    entries
}

/// A finding that reads `container "web": image "nginx" PREDICATE`.
fn finding<'a>(
    cx: &Context<'a>,
    rule: &'a str,
    field: &ImageField<'a>,
    image: impl Display,
    predicate: impl Display,
) -> Finding<'a> {
    let holder = std::fmt::from_fn(|f| match field.holder {
        Holder::Container(_, name) => write!(f, "container {}", quoted(name)),
        Holder::Volume(name) => write!(f, "volume {}", quoted(name)),
        Holder::BuildSource(index, _) => write!(f, "build source {index}"),
        Holder::BuildStrategy(_) => f.write_str("build strategy"),
    });
    let image = clipped(&image.to_string(), QUOTED_BYTES).to_string();
    let message = format_args!("{holder}: image {} {predicate}", quoted(&image));
    Finding { container: field.container(), ..cx.finding(rule, field.image.path(), message) }
}
