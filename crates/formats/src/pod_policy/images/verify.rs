//! Judges a final image by one policy's `images.verify`.

use podgate_engine::{Finding, Findings, View};
use podgate_kubernetes::image::{ImageField, Reference};

use super::prefix::covers;
use super::rewrite::destinations;
use super::signers::Entry;
use super::{Section, VERIFY, finding};
use crate::common::image_changes::is_never_pulled;
use crate::common::registry::LookUps;

impl Entry {
    /// Whether `image` is under the prefix, or where the rewrites of `sections` send what is. A
    /// pod's author can write the mirror's name too, so what was written does not matter.
    pub fn covers(&self, image: &Reference<'_>, sections: &[Section<'_>]) -> bool {
        let tables = sections.iter().map(|section| &section.settings.rewrite);
        let tables = tables.filter(|table| !table.targets.is_empty());
        let is_over = |prefix: &str| covers(prefix, image.name());
        is_over(self.prefix.as_str())
            || tables.clone().next().is_some()
                && destinations(tables, &self.prefix).iter().any(|prefix| is_over(prefix))
    }
}

/// `entries` are those that cover the image.
pub(super) fn judge<'a>(
    view: &View<'a>,
    findings: &mut Findings<'a>,
    look_ups: &mut LookUps<'a>,
    field: &ImageField<'a>,
    image: &Reference<'a>,
    entries: &[&Entry],
) {
    let unverified = |why: &str, help| Finding {
        help: Some(help),
        ..finding(view, VERIFY, field, image, format_args!("cannot be verified: {why}"))
    };
    // An exception must hold while the registry is down, so nothing is asked.
    if view.exception(VERIFY, field.container()).is_some() {
        return findings.report(finding(view, VERIFY, field, image, "is not verified"));
    }
    // A node's own pod cannot be pinned, so its tag is taken for what it stands for now.
    if image.digest.is_none() && !view.is_mirror_from_node() {
        let why = match is_never_pulled(view, field) {
            true => {
                "it is never pulled, and without a digest the node may have any image by its name"
            }
            false => "it is not pinned to a digest",
        };
        return findings.report(unverified(why, "add `@sha256:...` to the image"));
    }
    for entry in entries {
        if let Err(miss) = look_ups.verify(view, field.image.path(), image, &entry.requirement) {
            let help = "sign the image with cosign; in a mirror, its signatures must be there too";
            findings.extend(miss.finding(|why| unverified(why, help)));
        }
    }
}
