//! Attestors: who must have signed, and how many of them.

use std::collections::BTreeMap;

use podgate_document::{Node, Value};
use podgate_kubernetes::image::Reference;
use podgate_kyverno::{Read, known_fields, list};
use podgate_signatures::{Claim, Identity, Log, Pattern, PublicKey, Requirement, Wanted};

const ENTRY_FIELDS: &[&str] = &[
    "keys",
    "keyless",
    "certificates",
    "attestor",
    "annotations",
    "repository",
    "signatureAlgorithm",
];
const KEYLESS_FIELDS: &[&str] = &[
    "subject",
    "subjectRegExp",
    "issuer",
    "issuerRegExp",
    "additionalExtensions",
    "roots",
    "rekor",
    "ctlog",
];
/// The names and the last digits of the OIDs that `additionalExtensions` can use.
const EXTENSIONS: [(&str, &str, Claim); 6] = [
    ("Issuer", "1", Claim::Issuer),
    ("githubWorkflowTrigger", "2", Claim::WorkflowTrigger),
    ("githubWorkflowSha", "3", Claim::WorkflowSha),
    ("githubWorkflowName", "4", Claim::WorkflowName),
    ("githubWorkflowRepository", "5", Claim::WorkflowRepository),
    ("githubWorkflowRef", "6", Claim::WorkflowRef),
];
const FULCIO_OID: &str = "1.3.6.1.4.1.57264.1.";

/// Attestors, of which `count` must pass.
pub(super) struct Set {
    pub count: usize,
    pub entries: Vec<Attestor>,
}

pub(super) enum Attestor {
    Signer(Requirement),
    /// A signer whose key is in the Secret with this namespace and name.
    Secret(Box<Wanted>, [String; 2]),
    Nested(Set),
}

/// Reads attestors that all have to vouch for the same thing.
#[derive(Clone)]
pub(super) struct Attestors {
    /// All but the signer.
    pub wanted: Wanted,
    /// False while the text may still hold variables, which cannot be checked yet.
    pub is_final: bool,
}

impl Attestors {
    pub fn sets<'d>(&self, node: Node<'d>) -> Read<'d, Vec<Set>> {
        list(node, |set| self.set(set))
    }

    /// The same, with the `repository` and `annotations` of `node` if it has them.
    pub fn within<'d>(&self, node: Node<'d>) -> Read<'d, Self> {
        let mut wanted = self.wanted.clone();
        if let Some(name) = self.text(node.get("repository"))? {
            let repository =
                Reference::parse(name).map_err(|why| node.get("repository").invalid(why))?;
            wanted.repository = Some(repository.key().into());
        }
        if let Some(annotations) = node.get("annotations").present() {
            let pairs: BTreeMap<String, String> = annotations.decode()?;
            wanted.annotations =
                pairs.into_iter().map(|(key, it)| (key, Pattern::Exact(it))).collect();
        }
        Ok(Self { wanted, ..*self })
    }

    /// What an attestation without attestors asks for.
    pub fn anybody(&self) -> Set {
        let identities = vec![Identity::default()];
        Set::of(vec![Attestor::Signer(Wanted { identities, ..self.wanted.clone() }.into())])
    }

    /// From the retired fields `key`, `subject` and `issuer` of a `verifyImages` entry.
    pub fn retired<'d>(&self, entry: Node<'d>) -> Read<'d, Option<Set>> {
        refuse_root(entry.get("roots"))?;
        let logged = Wanted { log: Log::Required, ..self.wanted.clone() };
        Ok(match ["key", "issuer"].map(|field| entry.get(field).text().is_empty()) {
            [false, _] => Some(Set::of(self.public_keys(entry.get("key"), logged)?)),
            [true, false] => Some(Set::of(vec![self.identity(entry, self.wanted.clone())?])),
            [true, true] => None,
        })
    }

    fn set<'d>(&self, node: Node<'d>) -> Read<'d, Set> {
        known_fields(node, &["count", "entries"])?;
        let entries = list(node.get("entries"), |entry| self.within(entry)?.entry(entry))?;
        let set = Set::of(entries.into_iter().flatten().collect());
        match node.get("count").decode_or_default()? {
            _ if node.get("entries").items().len() == 0 => Err(node.invalid("list some `entries`")),
            0 => Ok(set),
            count if count > set.count && self.is_final => {
                Err(node.get("count").invalid("this is more than there are attestors"))
            }
            count => Ok(Set { count, ..set }),
        }
    }

    /// One attestor for each key, as `count` counts keys.
    fn entry<'d>(&self, node: Node<'d>) -> Read<'d, Vec<Attestor>> {
        known_fields(node, ENTRY_FIELDS)?;
        refuse(node.get("certificates"), "`certificates`: give the certificate's public key")?;
        match ["keys", "keyless", "attestor"].map(|field| node.get(field).present()) {
            [Some(keys), None, None] => self.keys(keys),
            [None, Some(keyless), None] => {
                known_fields(keyless, KEYLESS_FIELDS)?;
                refuse_root(keyless.get("roots"))?;
                Ok(vec![self.identity(keyless, self.logged(keyless, Log::IfKeyless)?)?])
            }
            [None, None, Some(nested)] => Ok(vec![Attestor::Nested(self.set(nested)?)]),
            _ => Err(node.invalid("expected exactly one of `keys`, `keyless` and `attestor`")),
        }
    }

    fn keys<'d>(&self, node: Node<'d>) -> Read<'d, Vec<Attestor>> {
        known_fields(
            node,
            &["publicKeys", "secret", "kms", "signatureAlgorithm", "rekor", "ctlog"],
        )?;
        refuse(node.get("kms"), "keys in a KMS: give the public key in `publicKeys`")?;
        let wanted = self.logged(node, Log::Required)?;
        match node.get("secret").present().filter(|_| node.get("publicKeys").text().is_empty()) {
            Some(secret) => {
                let place = [secret.get("namespace").decode()?, secret.get("name").decode()?];
                Ok(vec![Attestor::Secret(wanted.into(), place)])
            }
            None => self.public_keys(node.get("publicKeys"), wanted),
        }
    }

    fn public_keys<'d>(&self, node: Node<'d>, wanted: Wanted) -> Read<'d, Vec<Attestor>> {
        let text: &str = node.decode()?;
        if let Some((namespace, name)) =
            text.trim().strip_prefix("k8s://").and_then(|it| it.split_once('/'))
        {
            return Ok(vec![Attestor::Secret(wanted.into(), [namespace, name].map(Into::into))]);
        }
        if self.is_open(text) {
            return Ok(Vec::new());
        }
        let keys = PublicKey::all_in(text).map_err(|why| node.invalid(why))?;
        let signer = |key| Attestor::Signer(Wanted { keys: vec![key], ..wanted.clone() }.into());
        Ok(keys.into_iter().map(signer).collect())
    }

    /// What the `rekor` and `ctlog` of `node` ask for.
    fn logged<'d>(&self, node: Node<'d>, usual: Log) -> Read<'d, Wanted> {
        let (rekor, ctlog) = (node.get("rekor"), node.get("ctlog"));
        known_fields(rekor, &["url", "pubkey", "ignoreTlog"])?;
        known_fields(ctlog, &["ignoreSCT", "pubkey", "tsaCertChain"])?;
        let log = if rekor.get("ignoreTlog").decode_or_default()? { Log::Ignored } else { usual };
        let ignores_sct = ctlog.get("ignoreSCT").decode_or_default()?;
        refuse_root(ctlog.get("tsaCertChain"))?;
        for (log, is_ignored) in [(rekor, log == Log::Ignored), (ctlog, ignores_sct)] {
            if !is_ignored {
                refuse_root(log.get("pubkey"))?;
            }
        }
        Ok(Wanted { log, ignores_sct, ..self.wanted.clone() })
    }

    fn identity<'d>(&self, node: Node<'d>, wanted: Wanted) -> Read<'d, Attestor> {
        let (wildcard, regex): (Compile, Compile) = (Pattern::wildcard, Pattern::regex);
        let mut fields = vec![
            (Claim::Subject, node.get("subject"), wildcard),
            (Claim::Subject, node.get("subjectRegExp"), regex),
            (Claim::Issuer, node.get("issuer"), wildcard),
            (Claim::Issuer, node.get("issuerRegExp"), regex),
        ];
        node.get("additionalExtensions").decode_or_default::<BTreeMap<&str, &str>>()?;
        for (key, value) in node.get("additionalExtensions").entries() {
            let is_named = |it: &&(&str, &str, Claim)| {
                key == it.0 || key.strip_prefix(FULCIO_OID) == Some(it.1)
            };
            let known = EXTENSIONS.iter().find(is_named);
            fields.push((
                known.ok_or_else(|| value.invalid("unknown certificate extension"))?.2,
                value,
                wildcard,
            ));
        }
        let mut identity = Identity::default();
        for (claim, field, compile) in fields {
            if let Some(text) = self.text(field)? {
                identity.0.push((claim, compile(text).map_err(|why| field.invalid(why))?));
            }
        }
        Ok(Attestor::Signer(Wanted { identities: vec![identity], ..wanted }.into()))
    }

    /// None if the field is unset, or has yet to be filled in.
    fn text<'d>(&self, field: Node<'d>) -> Read<'d, Option<&'d str>> {
        let text: &str = field.decode_or_default()?;
        Ok(Some(text).filter(|text| !text.is_empty() && !self.is_open(text)))
    }

    fn is_open(&self, text: &str) -> bool {
        !self.is_final && text.contains("{{")
    }
}

type Compile = fn(&str) -> Result<Pattern, String>;

impl Set {
    /// All of these must pass.
    fn of(entries: Vec<Attestor>) -> Self {
        Self { count: entries.len(), entries }
    }

    /// The namespace of each Secret that it reads.
    pub fn secrets(&self) -> Vec<&str> {
        let of_entry = |entry| match entry {
            &Attestor::Secret(_, [ref namespace, _]) => vec![namespace.as_str()],
            Attestor::Nested(set) => set.secrets(),
            Attestor::Signer(_) => Vec::new(),
        };
        self.entries.iter().flat_map(of_entry).collect()
    }
}

pub(super) fn refuse<'d>(field: Node<'d>, what: &str) -> Read<'d, ()> {
    match field.value() {
        Value::Null | Value::Str("") | Value::Map([]) => Ok(()),
        _ => Err(field.invalid(format_args!("podgate does not support {what}"))),
    }
}

fn refuse_root(field: Node<'_>) -> Read<'_, ()> {
    refuse(field, "roots of trust in a policy: give a trusted root with --trusted-root")
}
