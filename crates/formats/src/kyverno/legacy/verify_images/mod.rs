//! `verifyImages`: pinning images as they are mutated, and verifying them as they are validated.

mod attestors;
mod check;
mod entry;
mod images;

use podgate_document::{Draft, Node};
use podgate_jmespath::functions::Image;
use podgate_kubernetes::image::Reference;
use podgate_kyverno::{Error, Read, Reader, Result, Scope, Verdict, autogen, list};

use self::check::Check;
use self::entry::Entry;
use self::images::Extractors;
use crate::common::registry::Miss;
use crate::kyverno::cluster::Cluster;
use crate::kyverno::registries::Registries;

/// The word that Istio replaces as it injects a pod.
const PLACEHOLDER: &str = "auto";

pub(super) struct VerifyImages {
    entries: Vec<Entry>,
    extractors: Extractors,
    /// Whether the rule, or the one that it is a copy of, sees pods. Workloads then stay unpinned.
    covers_pods: bool,
    /// Whether the policy is left out of admission, and so pins nothing.
    only_scans: bool,
}

impl VerifyImages {
    pub fn read<'d>(
        rule: Node<'d>,
        spec: Node<'d>,
        covers_pods: bool,
        reader: &mut Reader<'d>,
    ) -> Read<'d, Self> {
        Ok(Self {
            entries: list(rule.get("verifyImages"), |entry| Entry::read(entry, reader))?,
            extractors: Extractors::read(rule.get("imageExtractors"))?,
            covers_pods,
            only_scans: spec.get("admission").as_bool() == Some(false),
        })
    }

    /// The object with its digests. What cannot be pinned is left for [`Self::verify`] to report.
    pub fn pin<'a>(&self, scope: Scope<'_, 'a>, cluster: &dyn Cluster<'a>) -> Result<'a> {
        let Some(registries) = cluster.registries().filter(|_| !self.leaves_unpinned(scope)) else {
            return Ok(scope.object);
        };
        let (arena, mut draft, mut is_pending) = (scope.arena(), Draft::new(scope.object), false);
        for field in
            self.extractors.changed(scope).into_iter().filter(|it| it.text() != PLACEHOLDER)
        {
            let Some((image, reference)) = parse(field).filter(|it| it.0.digest.is_none()) else {
                continue;
            };
            let mut pins = false;
            for entry in &self.entries {
                pins |= entry.with_spec(scope, |spec| Ok(spec.pins && spec.covers(&image)))?;
            }
            match pins.then(|| registries.digest(field.path(), &reference)) {
                Some(Ok(digest)) => {
                    draft.set(field.path(), arena.format(format_args!("{image}@{digest}")))
                }
                Some(Err(Miss::Pending)) => is_pending = true,
                _ => {}
            }
        }
        if is_pending { Err(Error::Interrupted) } else { Ok(draft.finish(arena)) }
    }

    /// `is_enforced` tells that [`Self::pin`] has had its turn.
    pub fn verify<'a>(
        &self,
        scope: Scope<'_, 'a>,
        cluster: &dyn Cluster<'a>,
        is_enforced: bool,
    ) -> Result<'a, Option<Verdict<'a>>> {
        let (arena, is_workload) = (scope.arena(), self.leaves_unpinned(scope));
        let (mut verdict, mut is_pending) = (None, false);
        for field in self.extractors.changed(scope) {
            let fail =
                |why: &str| Ok(Some(Verdict::Fail { message: arena.str(why), path: field.path() }));
            if is_workload && field.text() == PLACEHOLDER {
                continue;
            }
            let Some((image, reference)) = parse(field) else {
                return fail(&format!("invalid image '{:.512}'", field.text()));
            };
            for entry in &self.entries {
                let checked = entry.with_spec(scope, |spec| {
                    if !spec.covers(&image) {
                        return Ok(None);
                    }
                    let registries = cluster
                        .registries()
                        .ok_or(Error::Failed("tests do not contact registries"))?;
                    let (scope, path, reference) =
                        (with_image(scope, &image), field.path(), reference.clone());
                    let check = Check { scope, registries, path, image, reference };
                    let is_due =
                        is_enforced && !is_workload && !self.only_scans && registries.may_change();
                    let needs_digest = if spec.pins { is_due } else { spec.needs_digest };
                    Ok(Some(check.run(spec, &entry.conditions)?.and_then(
                        |()| match image.digest {
                            None if needs_digest => Err(unpinned(registries, &check, spec.pins)),
                            _ => Ok(()),
                        },
                    )))
                })?;
                match checked {
                    None => {}
                    Some(Ok(())) => verdict = Some(Verdict::Pass),
                    Some(Err(Miss::Pending)) => is_pending = true,
                    // An earlier image may yet fail too, and the answer must not depend on timing.
                    Some(Err(_)) if is_pending => {}
                    Some(Err(Miss::Refused(why))) => return fail(&why),
                    Some(Err(Miss::Failed(cause))) => return Err(cluster.interrupt(cause)),
                }
            }
        }
        if is_pending { Err(Error::Interrupted) } else { Ok(verdict) }
    }

    fn leaves_unpinned(&self, scope: Scope<'_, '_>) -> bool {
        let object = Node::root(scope.arena(), scope.object);
        self.covers_pods
            && object.get("kind").text() != "Pod"
            && autogen::template(object).is_some()
    }
}

/// As Kyverno reads it, and as a runtime does.
fn parse(field: Node<'_>) -> Option<(Image<'_>, Reference<'_>)> {
    Image::parse(field.text()).ok().zip(Reference::parse(field.text()).ok())
}

/// Why an image has no digest. If it should have been given one, the registry may know why not.
fn unpinned<'a>(registries: &Registries<'_, 'a>, check: &Check<'_, 'a>, was_tried: bool) -> Miss {
    match was_tried.then(|| registries.digest(check.path, &check.reference)) {
        Some(Err(miss)) => miss.map(|why| format!("failed to update digest: {why}")),
        _ => Miss::Refused(format!("missing digest for {}", check.image)),
    }
}

/// `scope` with the variable `image`.
fn with_image<'s, 'a>(scope: Scope<'s, 'a>, image: &Image<'a>) -> Scope<'s, 'a> {
    let arena = scope.arena();
    let fields = [
        ("reference", arena.format(image)),
        ("registry", image.registry),
        ("path", image.path),
        ("name", image.path.rsplit('/').next().unwrap_or_default()),
        ("tag", image.tag.unwrap_or_default()),
        ("digest", image.digest.unwrap_or_default()),
    ];
    scope
        .with_variables(arena.map([("image", arena.map(fields.map(|(key, it)| (key, it.into()))))]))
}
