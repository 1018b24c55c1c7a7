//! The `images` section.

mod checks;
mod mutation;
mod originals;
mod plan;
mod prefix;
mod rewrite;
mod settings;
mod signers;
mod verify;

use std::fmt::Display;
use std::sync::Arc;

use podgate_engine::{Compiled, Finding, Stage, View};
use podgate_kubernetes::image::{Holder, ImageField};
use podgate_kubernetes::words::{clipped, quoted};
pub(crate) use settings::Settings;

use super::{PodPolicy, sections};

const REWRITE: &str = "images/rewrite";
const ALLOW: &str = "images/allow";
const DENY_TAGS: &str = "images/deny-tags";
const REQUIRE_DIGEST: &str = "images/require-digest";
const PIN: &str = "images/pin";
const VERIFY: &str = "images/verify";

/// A message quotes this much of an image, which holds any real one.
const QUOTED_BYTES: usize = 512;

/// One PodPolicy's `images`.
#[derive(Clone, Copy)]
struct Section<'a> {
    policy: &'a str,
    settings: &'a Settings,
}

impl Section<'_> {
    fn is_waived(&self, view: &View<'_>, rule: &str, field: &ImageField<'_>) -> bool {
        let finding = || Finding {
            rule,
            policy: self.policy,
            container: field.container(),
            ..Finding::default()
        };
        view.has_exceptions() && view.exception_for(&finding()).is_some()
    }
}

pub(super) fn compile(policies: &[PodPolicy]) -> Vec<Compiled> {
    let all: Vec<_> = sections(policies, |spec| spec.images.clone().map(Arc::new)).collect();
    let any_changes = all.iter().any(|(_, settings)| settings.changes_images());
    // A policy that changes nothing still says which registries may be asked.
    let mutations = all.iter().filter(|_| any_changes).map(|(policy, settings)| {
        Compiled::new(policy.clone(), Stage::Images, mutation::Mutation(Arc::clone(settings)))
    });
    let checks = all.iter().map(|(policy, settings)| {
        Compiled::new(policy.clone(), Stage::Images, checks::Checks(Arc::clone(settings)))
    });
    mutations.chain(checks).collect()
}

/// A finding that reads `container "web": image "nginx" PREDICATE`.
fn finding<'a>(
    view: &View<'a>,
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
    Finding { container: field.container(), ..view.finding(rule, field.image.path(), message) }
}
