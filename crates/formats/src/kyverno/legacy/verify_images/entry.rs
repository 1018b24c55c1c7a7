//! One entry of `verifyImages`.

use podgate_document::{Draft, Node};
use podgate_jmespath::functions::Image;
use podgate_jmespath::wildcard;
use podgate_kubernetes::image::unaliased;
use podgate_kyverno::{
    Conditions, Error, Read, Reader, Result, Scope, Substituted, UsedResource, known_fields, list,
};
use podgate_signatures::Wanted;

use super::attestors::{Attestors, Set, refuse};

const FIELDS: &[&str] = &[
    "imageReferences",
    "skipImageReferences",
    "attestors",
    "attestations",
    "annotations",
    "repository",
    "mutateDigest",
    "verifyDigest",
    "required",
    "failureAction",
    "type",
    "validate",
    "useCache",
    "cosignOCI11",
    "imageRegistryCredentials",
    "image",
    "key",
    "roots",
    "subject",
    "issuer",
    "additionalExtensions",
];

pub(super) struct Entry {
    form: Form,
    /// For each attestation, the conditions on its predicate.
    pub conditions: Vec<Vec<Conditions>>,
}

enum Form {
    Constant(Spec),
    /// To be read again once its variables are filled in.
    Variable(Substituted),
}

/// An entry, but for its conditions.
pub(super) struct Spec {
    references: Vec<String>,
    skipped: Vec<String>,
    pub attestors: Vec<Set>,
    pub attestations: Vec<Attestation>,
    pub pins: bool,
    pub needs_digest: bool,
}

pub(super) struct Attestation {
    pub predicate_type: String,
    pub attestors: Vec<Set>,
}

impl Entry {
    pub fn read<'d>(node: Node<'d>, reader: &mut Reader<'d>) -> Read<'d, Self> {
        let spec = Spec::read(node, false)?;
        let sets = spec.attestations.iter().flat_map(|it| &it.attestors).chain(&spec.attestors);
        reader.uses.resources.extend(sets.flat_map(Set::secrets).map(|namespace| UsedResource {
            api_version: "v1".into(),
            resource: "secrets".into(),
            namespace: if namespace.contains("{{") { "*" } else { namespace }.into(),
            is_list: false,
        }));
        let conditions = list(node.get("attestations"), |attestation| {
            list(attestation.get("conditions"), |conditions| reader.conditions(conditions))
        })?;
        // The conditions read the predicate, so their variables wait for it.
        let (arena, own) = (node.arena(), Node::root(node.arena(), node.value()));
        let mut draft = Draft::new(own.value());
        for attestation in
            own.get("attestations").items().filter(|it| !it.get("conditions").is_null())
        {
            draft.set(
                attestation.get("conditions").path(),
                attestation.get("conditions").items().len() > 0,
            );
        }
        let rest = reader.substituted(Node::root(arena, draft.finish(arena)));
        let rest = rest.map_err(|invalid| node.at(invalid.path).invalid(invalid.message))?;
        let form = match rest.is_constant() {
            true => Form::Constant(Spec::read(node, true)?),
            false => Form::Variable(rest),
        };
        Ok(Self { form, conditions })
    }

    /// Runs `then` on the entry with its variables filled in.
    pub fn with_spec<'a, T>(
        &self,
        scope: Scope<'_, 'a>,
        then: impl FnOnce(&Spec) -> Result<'a, T>,
    ) -> Result<'a, T> {
        let arena = scope.arena();
        match &self.form {
            Form::Constant(spec) => then(spec),
            Form::Variable(text) => {
                let filled = text
                    .render(scope)
                    .map_err(|it| it.within(arena, "failed to substitute variables"))?;
                then(
                    &Spec::read(Node::root(arena, filled), true)
                        .map_err(|it| Error::failed(arena, it))?,
                )
            }
        }
    }
}

impl Spec {
    fn read(node: Node<'_>, is_final: bool) -> Read<'_, Self> {
        known_fields(node, FIELDS)?;
        refuse(
            node.get("validate"),
            "`validate` in `verifyImages`: use an attestation's `conditions`",
        )?;
        match node.get("type").decode_or_default()? {
            "" | "Cosign" | "SigstoreBundle" => {}
            "Notary" => refuse(node.get("type"), "Notation signatures (`type: Notary`)")?,
            _ => return Err(node.get("type").invalid("expected `Cosign` or `SigstoreBundle`")),
        }
        let mut references: Vec<String> = node.get("imageReferences").decode_or_default()?;
        references.extend(node.get("image").decode::<Option<String>>()?);
        if references.is_empty() {
            return Err(node.invalid("list the images to verify in `imageReferences`"));
        }
        let signing = Attestors { wanted: Wanted::default(), is_final }.within(node)?;
        let attestations =
            list(node.get("attestations"), |it| Attestation::read(it, node, &signing))?;
        let mut attestors = signing.sets(node.get("attestors"))?;
        attestors.extend(signing.retired(node)?.filter(|_| attestations.is_empty()));
        let switch = |field| Ok(node.get(field).decode::<Option<bool>>()?.unwrap_or(true));
        Ok(Self {
            references,
            skipped: node.get("skipImageReferences").decode_or_default()?,
            attestors,
            attestations,
            pins: switch("mutateDigest")?,
            needs_digest: switch("verifyDigest")?,
        })
    }

    /// Kyverno drops the tag from an image that has a digest, so that a digest escapes `NAME:*`.
    /// Here no spelling escapes a reference, and only Kyverno's own is skipped.
    pub fn covers(&self, image: &Image<'_>) -> bool {
        let is_listed = |registry: &str| {
            let (path, tag) = (image.path, image.tag.unwrap_or_default());
            let tagged = [registry, "/", path, ":", tag].concat();
            let pinned = image
                .digest
                .map(|it| [[registry, "/", path, "@", it].concat(), [&tagged, "@", it].concat()]);
            pinned
                .iter()
                .flatten()
                .chain([&tagged])
                .any(|it| wildcard::any_matches(&self.references, it))
        };
        let usual = unaliased(image.registry);
        (is_listed(image.registry) || usual != image.registry && is_listed(&usual))
            && (self.skipped.is_empty()
                || !wildcard::any_matches(&self.skipped, &image.to_string()))
    }
}

impl Attestation {
    fn read<'d>(node: Node<'d>, entry: Node<'d>, signing: &Attestors) -> Read<'d, Self> {
        known_fields(node, &["type", "predicateType", "name", "attestors", "conditions"])?;
        let predicate_type: String =
            node.get("type").present().unwrap_or(node.get("predicateType")).decode()?;
        let conditions = node.get("conditions");
        let wanted = Wanted {
            attestations: vec![predicate_type.clone()],
            attestations_suffice: true,
            // In an entry with variables, only this flag is left of the conditions.
            reads_statements: conditions.as_bool().unwrap_or(conditions.items().len() > 0),
            ..signing.wanted.clone()
        };
        let attesting = Attestors { wanted, ..*signing };
        let mut attestors = attesting.sets(node.get("attestors"))?;
        attestors.extend(attesting.retired(entry)?);
        if attestors.is_empty() {
            attestors.push(attesting.anybody());
        }
        Ok(Self { predicate_type, attestors })
    }
}
