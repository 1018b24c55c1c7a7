//! The entries of `images.verify`.

use podgate_signatures::{
    Claim, Identity, Pattern, PublicKey, Requirement, Wanted, predicate_type,
};
use schemars::JsonSchema;
use serde::Deserialize;

use super::prefix::Prefix;

/// Who must have signed the images under a prefix. Any one key or identity will do.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Verify")]
pub(super) struct Written {
    /// A registry, and optionally whole segments of a path, such as `quay.io/team`.
    #[schemars(with = "String")]
    prefix: Prefix,
    /// Public keys, as PEM text.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    keys: Vec<Keys>,
    /// Keyless signers.
    #[serde(default)]
    #[schemars(with = "Vec<WrittenIdentity>")]
    identities: Vec<Keyless>,
    /// Predicate types, such as `https://slsa.dev/provenance/v1`. An attestation of each is needed
    /// too, from one of these signers.
    #[serde(default)]
    attestations: Vec<String>,
    /// The repository that holds the signatures, if they are not beside the image.
    #[schemars(with = "Option<String>")]
    repository: Option<Prefix>,
}

/// A keyless signer, as its certificate names it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Identity")]
struct WrittenIdentity {
    /// The OIDC issuer, such as `https://token.actions.githubusercontent.com`.
    issuer: String,
    /// The exact email address or URI.
    subject: Option<String>,
    /// A regular expression for it. With neither `^` nor `$`, it must match the whole subject.
    subject_regex: Option<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Keys(Vec<PublicKey>);

#[derive(Deserialize)]
#[serde(try_from = "WrittenIdentity")]
struct Keyless(Identity);

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub(super) struct Entry {
    pub prefix: Prefix,
    pub requirement: Requirement,
}

impl TryFrom<String> for Keys {
    type Error = &'static str;

    fn try_from(pem: String) -> Result<Self, Self::Error> {
        PublicKey::all_in(&pem).map(Self)
    }
}

impl TryFrom<WrittenIdentity> for Keyless {
    type Error = String;

    fn try_from(written: WrittenIdentity) -> Result<Self, String> {
        let WrittenIdentity { issuer, subject, subject_regex } = written;
        if [Some(&issuer), subject.as_ref(), subject_regex.as_ref()].contains(&Some(&String::new()))
        {
            return Err("an issuer or subject cannot be empty".into());
        }
        let subject = match (subject, subject_regex) {
            (Some(exact), None) if exact.contains('*') => {
                return Err(
                    "`subject` is compared exactly: for a pattern, use `subjectRegex`".into()
                );
            }
            (Some(exact), None) => Pattern::Exact(exact),
            (None, Some(regex)) if regex.starts_with('^') || regex.ends_with('$') => {
                Pattern::regex(&regex)?
            }
            // Anybody can get a certificate for a subject that merely contains some text.
            (None, Some(regex)) => {
                Pattern::regex(&regex).and(Pattern::regex(&format!("^(?:{regex})$")))?
            }
            _ => return Err("give either `subject` or `subjectRegex`".into()),
        };
        Ok(Self(Identity(vec![(Claim::Subject, subject), (Claim::Issuer, Pattern::Exact(issuer))])))
    }
}

impl TryFrom<Written> for Entry {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        if written.keys.is_empty() && written.identities.is_empty() {
            return Err("name who may sign, in `keys` or `identities`".into());
        }
        if written.repository.as_ref().is_some_and(|it| !it.as_str().contains('/')) {
            return Err("`repository` needs a path after the registry".into());
        }
        let types = written.attestations.iter().map(|name| predicate_type(name).to_owned());
        let wanted = Wanted {
            keys: written.keys.into_iter().flat_map(|keys| keys.0).collect(),
            identities: written.identities.into_iter().map(|keyless| keyless.0).collect(),
            attestations: types.collect(),
            repository: written.repository.map(|repository| repository.key()),
            ..Wanted::default()
        };
        if let Some(name) = wanted.attestations.iter().find(|name| !name.contains(':')) {
            return Err(format!("`{name}` is not a predicate type: give its URI"));
        }
        Ok(Self { prefix: written.prefix, requirement: wanted.into() })
    }
}
