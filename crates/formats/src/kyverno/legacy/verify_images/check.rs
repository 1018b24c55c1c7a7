//! Verifying one image by one entry, with Kyverno's words for a failure.

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_document::{Path, Value};
use podgate_jmespath::functions::Image;
use podgate_kubernetes::image::Reference;
use podgate_kyverno::{Conditions, Error, ResourcePath, Result, Scope};
use podgate_signatures::{PublicKey, Requirement, Statements, Wanted};

use super::attestors::{Attestor, Set};
use super::entry::Spec;
use crate::common::registry::Miss;
use crate::kyverno::registries::Registries;

const BYTES_PER_STEP: usize = 16;

/// Passes, or says why not. An error is the policy's own.
type Checked<'a> = Result<'a, std::result::Result<(), Miss>>;

pub(super) struct Check<'c, 'a> {
    pub scope: Scope<'c, 'a>,
    pub registries: &'c Registries<'c, 'a>,
    pub path: Path<'a>,
    pub image: Image<'a>,
    pub reference: Reference<'a>,
}

impl<'a> Check<'_, 'a> {
    /// `conditions` has those of each attestation.
    pub fn run(&self, spec: &Spec, conditions: &[Vec<Conditions>]) -> Checked<'a> {
        let image = &self.image;
        for (index, set) in spec.attestors.iter().enumerate() {
            if let Err(miss) = self.set(set, &format!(".attestors[{index}]"), &|_| Ok(Ok(())))? {
                return Ok(Err(miss.map(|why| format!("failed to verify image {image}: {why}"))));
            }
        }
        for (index, (attestation, conditions)) in
            spec.attestations.iter().zip(conditions).enumerate()
        {
            let judge = |statements: &Statements| {
                let name = &attestation.predicate_type;
                let why = || format!("attestation checks failed for {image} and predicate {name}");
                Ok(if self.hold(conditions, statements)? {
                    Ok(())
                } else {
                    Err(Miss::Refused(why()))
                })
            };
            for (position, set) in attestation.attestors.iter().enumerate() {
                let place = format!(".attestations[{index}].attestors[{position}]");
                if let Err(miss) = self.set(set, &place, &judge)? {
                    return Ok(Err(
                        miss.map(|why| format!("image attestations verification failed: {why}"))
                    ));
                }
            }
        }
        Ok(Ok(()))
    }

    /// `judge` has the last word on what each attestor has attested.
    fn set(
        &self,
        set: &Set,
        place: &str,
        judge: &dyn Fn(&Statements) -> Checked<'a>,
    ) -> Checked<'a> {
        let (mut passed, mut misses) = (0, Vec::new());
        for (index, attestor) in set.entries.iter().enumerate() {
            let place = std::fmt::from_fn(|f| write!(f, "{place}.entries[{index}]"));
            let signed = |requirement: &Requirement| {
                let verified = self.registries.verify(self.path, &self.reference, requirement);
                let checked = verified.map_or_else(|miss| Ok(Err(miss)), |it| judge(&it))?;
                let kind = if requirement.keys.is_empty() { "keyless" } else { "keys" };
                Ok(checked.map_err(|miss| miss.map(|why| format!("{place}.{kind}: {why}"))))
            };
            let checked = match attestor {
                Attestor::Signer(requirement) => signed(requirement),
                Attestor::Secret(wanted, secret) => signed(&self.with_key_of(wanted, secret)?),
                Attestor::Nested(nested) => self.set(nested, &format!("{place}.attestor"), judge),
            };
            match checked? {
                Ok(()) if passed + 1 == set.count => return Ok(Ok(())),
                Ok(()) => passed += 1,
                Err(miss) => misses.push(miss),
            }
        }
        Ok(Err(Miss::of_all(misses)))
    }

    /// Whether the predicate of every statement meets all of the conditions.
    fn hold(&self, conditions: &[Conditions], statements: &Statements) -> Result<'a, bool> {
        let arena = self.scope.arena();
        for statement in statements.iter() {
            self.scope.host.spend(statement.as_json().len() / BYTES_PER_STEP)?;
            let predicate = statement.open(arena).get("predicate");
            if !matches!(predicate, Value::Map(_)) {
                return Ok(false);
            }
            let scope = self.scope.with_variables(predicate);
            for conditions in conditions {
                match conditions.hold(scope) {
                    Ok(true) => {}
                    Err(Error::Interrupted) => return Err(Error::Interrupted),
                    // What a predicate lacks is the image's fault, which no `failurePolicy` forgives.
                    Ok(false) | Err(_) => return Ok(false),
                }
            }
        }
        Ok(true)
    }

    fn with_key_of(
        &self,
        wanted: &Wanted,
        [namespace, name]: &[String; 2],
    ) -> Result<'a, Requirement> {
        let (arena, tenant) = (self.scope.arena(), self.scope.tenant);
        let failed =
            |why: &str| Error::failed(arena, format_args!("Secret {namespace}/{name}: {why}"));
        if !tenant.is_empty() && tenant != namespace {
            return Err(failed("a Policy cannot read outside its namespace"));
        }
        let path = ResourcePath {
            api_version: "v1",
            resource: "secrets",
            namespace: arena.str(namespace),
            name: Some(arena.str(name)),
            ..ResourcePath::default()
        };
        let secret = self.scope.host.objects(&path)?.pop().ok_or_else(|| failed("not found"))?;
        let pem = match secret.get("stringData").get("cosign.pub").as_str() {
            Some(text) => text.into(),
            None => BASE64_STANDARD
                .decode(secret.get("data").get("cosign.pub").text())
                .unwrap_or_default(),
        };
        let keys = PublicKey::all_in(&String::from_utf8_lossy(&pem)).map_err(failed)?;
        Ok(Wanted { keys, ..wanted.clone() }.into())
    }
}
