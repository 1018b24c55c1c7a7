//! One of a policy's authorities, any of which may vouch for an image.

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_document::{Invalid, Node, Value};
use podgate_engine::{Answer, Unanswered, View};
use podgate_kubernetes::Kind;
use podgate_kubernetes::image::Reference;
use podgate_signatures::{
    Claim, Identity, Log, Pattern, PublicKey, Requirement, Wanted, predicate_type,
};
use serde::Deserialize;

use super::HOME;
use super::spec::{known_fields, refuse, refuse_policy};

const OWN_ROOT: &str = "is not supported: give podgate the trusted root with --trusted-root";

pub(super) struct Authority {
    pub name: String,
    pub test: Test,
    pub pull_secrets: Vec<String>,
}

pub(super) enum Test {
    Pass,
    /// With the policy's message.
    Fail(String),
    Signed(Requirement),
    /// The same, by the keys in this Secret.
    SignedBySecret(Box<Wanted>, String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Static {
    action: StaticAction,
    #[serde(default)]
    message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum StaticAction {
    Pass,
    Fail,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Source {
    oci: String,
    signature_pull_secrets: Vec<Named>,
    tag_prefix: String,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Authority {
    pub fn read((index, node): (usize, Node<'_>)) -> Result<Self, Invalid<'_>> {
        let fields = [
            "key",
            "keyless",
            "static",
            "name",
            "source",
            "ctlog",
            "attestations",
            "rfc3161timestamp",
            "signatureFormat",
        ];
        known_fields(node, &fields)?;
        refuse(node.get("rfc3161timestamp"), format_args!("a TrustRoot {OWN_ROOT}"))?;
        let mut sources: Vec<Source> = node.get("source").decode_or_default()?;
        let source = sources.pop().unwrap_or_default();
        if !sources.is_empty() {
            return Err(node.get("source").invalid("only single source is supported"));
        }
        let wanted = wanted(node, &source)?;
        let test = match ["key", "keyless", "static"].map(|field| node.get(field).present()) {
            [Some(key), None, None] => by_key(key, wanted)?,
            [None, Some(keyless), None] => by_identity(keyless, wanted)?,
            [None, None, Some(_)] if !wanted.attestations.is_empty() => {
                return Err(node.invalid("a `static` authority cannot check `attestations`"));
            }
            [None, None, Some(fixed)] => match fixed.decode()? {
                Static { action: StaticAction::Pass, .. } => Test::Pass,
                Static { action: StaticAction::Fail, message } => Test::Fail(message),
            },
            _ => return Err(node.invalid("expected exactly one of `key`, `keyless` and `static`")),
        };
        let name = match node.get("name").decode_or_default()? {
            "" => format!("authority-{index}"),
            name => name.to_owned(),
        };
        let pull_secrets = source.signature_pull_secrets.into_iter().map(|it| it.name).collect();
        Ok(Self { name, test, pull_secrets })
    }

    /// The name of the Secret that holds its keys, if one does.
    pub fn secret(&self) -> Option<&str> {
        if let Test::SignedBySecret(_, name) = &self.test { Some(name) } else { None }
    }
}

/// `wanted`, from the keys that the Secret `name` now holds.
pub(super) fn with_keys_of(view: &View<'_>, wanted: &Wanted, name: &str) -> Answer<Requirement> {
    let failed = |why: &str| Unanswered::Failed(format!("Secret {HOME}/{name}: {why}"));
    let secret = view.facts.object(Kind::core("Secret"), HOME, name)?;
    let secret = secret.ok_or_else(|| failed("not found"))?;
    let secret = secret.open(view.arena);
    let pem = match (secret.get("data").entries(), secret.get("stringData").entries()) {
        ([(_, encoded)], []) => BASE64_STANDARD.decode(encoded.text()).unwrap_or_default(),
        ([], [(_, text)]) => text.text().into(),
        _ => return Err(failed("it must have exactly one entry")),
    };
    let keys = PublicKey::all_in(&String::from_utf8_lossy(&pem)).map_err(failed)?;
    Ok(Wanted { keys, ..wanted.clone() }.into())
}

/// All that the authority asks, but for who signs. `signatureFormat` is left aside, since both
/// formats are always looked for.
fn wanted<'a>(node: Node<'a>, source: &Source) -> Result<Wanted, Invalid<'a>> {
    let log = known_fields(node.get("ctlog"), &["url", "trustRootRef"])?;
    refuse(log.get("trustRootRef"), format_args!("a TrustRoot {OWN_ROOT}"))?;
    let list = node.get("attestations");
    if !matches!(list.value(), Value::Null | Value::List(_)) {
        return Err(list.invalid("expected a list"));
    }
    let attestations = list.items().map(|attestation| {
        refuse_policy(
            known_fields(attestation, &["name", "predicateType", "policy"])?.get("policy"),
        )?;
        Ok(predicate_type(attestation.get("predicateType").decode()?).to_owned())
    });
    let repository = (!source.oci.is_empty()).then(|| Reference::parse(&source.oci)).transpose();
    Ok(Wanted {
        attestations: attestations.collect::<Result<_, _>>()?,
        attestations_suffice: true,
        log: if log.present().is_some() { Log::Required } else { Log::IfKeyless },
        repository: (repository.map_err(|error| node.get("source").invalid(error))?)
            .map(|repository| repository.key().into()),
        tag_prefix: source.tag_prefix.clone(),
        ..Wanted::default()
    })
}

fn by_key(key: Node<'_>, wanted: Wanted) -> Result<Test, Invalid<'_>> {
    known_fields(key, &["data", "secretRef", "kms", "hashAlgorithm"])?;
    refuse(key.get("kms"), "keys in a KMS are not supported: give the public key in `data`")?;
    match ["data", "secretRef"].map(|field| key.get(field).present()) {
        [Some(data), None] => {
            let keys = PublicKey::all_in(data.decode()?).map_err(|why| data.invalid(why))?;
            Ok(Test::Signed(Wanted { keys, ..wanted }.into()))
        }
        [None, Some(secret)] if !["", HOME].contains(&secret.get("namespace").text()) => {
            Err(secret.get("namespace").invalid(format_args!("the Secret must be in {HOME}")))
        }
        [None, Some(secret)] => {
            Ok(Test::SignedBySecret(wanted.into(), secret.decode::<Named>()?.name))
        }
        _ => Err(key.invalid("expected exactly one of `data` and `secretRef`")),
    }
}

fn by_identity(keyless: Node<'_>, wanted: Wanted) -> Result<Test, Invalid<'_>> {
    known_fields(keyless, &["url", "identities", "ca-cert", "trustRootRef", "insecureIgnoreSCT"])?;
    refuse(keyless.get("trustRootRef"), format_args!("a TrustRoot {OWN_ROOT}"))?;
    refuse(keyless.get("ca-cert"), format_args!("`ca-cert` {OWN_ROOT}"))?;
    let list = keyless.get("identities");
    let identities: Vec<_> = list.items().map(identity).collect::<Result<_, _>>()?;
    if identities.is_empty() {
        return Err(list.invalid("list at least one identity"));
    }
    let ignores_sct = keyless.get("insecureIgnoreSCT").decode_or_default()?;
    Ok(Test::Signed(Wanted { identities, ignores_sct, ..wanted }.into()))
}

fn identity(node: Node<'_>) -> Result<Identity, Invalid<'_>> {
    known_fields(node, &["subject", "subjectRegExp", "issuer", "issuerRegExp"])?;
    let condition = |claim, exact, regex| {
        let pattern =
            match (node.get(exact).decode_or_default()?, node.get(regex).decode_or_default()?) {
                ("", "") => None,
                (text, "") => Some(Pattern::Exact(String::from(text))),
                ("", text) => {
                    Some(Pattern::regex(text).map_err(|why| node.get(regex).invalid(why))?)
                }
                _ => None,
            };
        let expected =
            || node.invalid(format_args!("expected exactly one of `{exact}` and `{regex}`"));
        Ok((claim, pattern.ok_or_else(expected)?))
    };
    Ok(Identity(vec![
        condition(Claim::Subject, "subject", "subjectRegExp")?,
        condition(Claim::Issuer, "issuer", "issuerRegExp")?,
    ]))
}
