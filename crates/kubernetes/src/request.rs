//! An admission request, and reading one from an AdmissionReview.

use podgate_document::{Arena, Invalid, Node, Value};
use serde::Deserialize;

/// A kind or a resource, with its API group and version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kind<'a> {
    /// Empty for the core group.
    pub group: &'a str,
    /// Such as `v1`.
    pub version: &'a str,
    /// Such as `Pod` or, for a resource, `pods`.
    pub name: &'a str,
}

impl<'a> Kind<'a> {
    /// `v1` Pod.
    pub const POD: Self = Self::core("Pod");

    /// A kind or resource of the core group.
    pub const fn core(name: &'a str) -> Self {
        Self { group: "", version: "v1", name }
    }

    /// From an `apiVersion`, such as `apps/v1`, and a name.
    pub fn new(api_version: &'a str, name: &'a str) -> Self {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        Self { group, version, name }
    }

    /// The kind that an object says it is.
    pub fn of(object: Value<'a>) -> Self {
        Self::new(object.get("apiVersion").text(), object.get("kind").text())
    }

    /// Whether this is that kind, in any version.
    pub fn is(self, group: &str, name: &str) -> bool {
        self.name == name && self.group == group
    }

    /// The resource that the API's conventions name for the kind.
    pub fn conventional_resource(self) -> String {
        let name = self.name.to_lowercase();
        match name.as_bytes() {
            _ if name == "endpoints" || name == "securitycontextconstraints" => name,
            [.., b's' | b'x' | b'z'] | [.., b'c' | b's', b'h'] => name + "es",
            [.., before, b'y'] if !b"aeiou".contains(before) => {
                format!("{}ies", &name[..name.len() - 1])
            }
            _ => name + "s",
        }
    }
}

/// What a request does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    /// Makes a new object.
    #[default]
    Create,
    /// Changes an object.
    Update,
    /// Removes an object.
    Delete,
    /// Opens a stream, as `exec` does.
    Connect,
}

impl Operation {
    /// Its name in an AdmissionReview.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

/// Who makes a request.
#[derive(Clone, Copy, Debug, Default)]
pub struct User<'a> {
    /// The user name.
    pub name: &'a str,
    /// The user's UID, if the authenticator gives one.
    pub uid: &'a str,
    /// The user's groups.
    pub groups: &'a [&'a str],
    /// Whatever else the authenticator says.
    pub extra: Value<'a>,
}

impl<'a> User<'a> {
    const AUTHENTICATED: &'static str = "system:authenticated";
    const UNAUTHENTICATED: &'static str = "system:unauthenticated";

    /// A service account with its own two groups. Unlike a real token's user, it is not in
    /// `system:authenticated`.
    pub fn service_account(arena: &'a Arena, namespace: &str, name: &str) -> Self {
        let own_group = arena.format(format_args!("system:serviceaccounts:{namespace}"));
        Self {
            name: arena.format(format_args!("system:serviceaccount:{namespace}:{name}")),
            groups: arena.copy(&["system:serviceaccounts", own_group]),
            ..Self::default()
        }
    }

    /// The user that the API server makes of kubectl's `--as` and `--as-group`.
    pub fn impersonated(arena: &'a Arena, name: &'a str, groups: &[&'a str]) -> Self {
        let mut groups = groups.to_vec();
        let account = name.strip_prefix("system:serviceaccount:").and_then(|n| n.split_once(':'));
        if let (Some((namespace, account)), []) = (account, groups.as_slice()) {
            groups.extend(Self::service_account(arena, namespace, account).groups);
        }
        if !groups.iter().any(|&g| g == Self::AUTHENTICATED || g == Self::UNAUTHENTICATED) {
            let anonymous = name == "system:anonymous";
            groups.push(if anonymous { Self::UNAUTHENTICATED } else { Self::AUTHENTICATED });
        }
        Self { name, groups: arena.copy(&groups), ..Self::default() }
    }
}

/// What the API server asks of an admission controller.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The request's own id, which the response repeats.
    pub uid: &'a str,
    /// The kind of its object.
    pub kind: Kind<'a>,
    /// The group, version and plural name of the resource.
    pub resource: Kind<'a>,
    /// Such as `status`; empty for the object itself.
    pub subresource: &'a str,
    /// The object's name, which is empty while it is yet to be generated.
    pub name: &'a str,
    /// Empty for a cluster-scoped object.
    pub namespace: &'a str,
    /// What is being done.
    pub operation: Operation,
    /// Who is asking.
    pub user: User<'a>,
    /// The new object; null for a deletion.
    pub object: Value<'a>,
    /// The stored object; null for a creation.
    pub old_object: Value<'a>,
    /// The options of the call, such as `CreateOptions`.
    pub options: Value<'a>,
    /// Whether nothing will be stored.
    pub dry_run: bool,
}

impl<'a> Request<'a> {
    /// Reads the request of an AdmissionReview. What a hand-written one leaves out is taken from
    /// its object.
    pub fn from_review(review: Node<'a>) -> Result<Self, Invalid<'a>> {
        let arena = review.arena();
        let request = review.get("request");
        if request.entries().len() == 0 {
            return Err(review.invalid("not an AdmissionReview with a request"));
        }
        let operation: Operation = request.get("operation").decode()?;
        let (object, old_object) = (map(request.get("object"))?, map(request.get("oldObject"))?);
        if object.is_null() && matches!(operation, Operation::Create | Operation::Update) {
            return Err(object.invalid("a create or update needs an object"));
        }
        let subject = object.present().unwrap_or(old_object).value();
        let kind = read_kind(request.get("kind"), "kind")?.unwrap_or(Kind::of(subject));
        if kind.name.is_empty() {
            return Err(request.get("kind").invalid("the request names no kind"));
        }
        let resource = read_kind(request.get("resource"), "resource")?
            .unwrap_or_else(|| Kind { name: arena.str(&kind.conventional_resource()), ..kind });
        let identity = |field| match text(request.get(field))? {
            "" => Ok(subject.get("metadata").get(field).text()),
            given => Ok(given),
        };
        let user = map(request.get("userInfo"))?;
        let groups: Option<Vec<&str>> = user.get("groups").decode()?;
        Ok(Self {
            uid: text(request.get("uid"))?,
            kind,
            resource,
            subresource: text(request.get("subResource"))?,
            name: identity("name")?,
            namespace: identity("namespace")?,
            operation,
            user: User {
                name: text(user.get("username"))?,
                uid: text(user.get("uid"))?,
                groups: arena.copy(&groups.unwrap_or_default()),
                extra: user.get("extra").value(),
            },
            object: object.value(),
            old_object: old_object.value(),
            options: request.get("options").value(),
            dry_run: request.get("dryRun").decode_or_default::<bool>()?,
        })
    }

    /// The same requester's request to create a pod or, given an `old_object`, to update it.
    pub fn for_pod(self, object: Value<'a>, old_object: Option<Value<'a>>) -> Self {
        Self {
            kind: Kind::POD,
            resource: Kind::core("pods"),
            subresource: "",
            operation: if old_object.is_some() { Operation::Update } else { Operation::Create },
            object,
            old_object: old_object.unwrap_or_default(),
            ..self
        }
    }

    /// Whether the request stores an object: a create or an update.
    pub fn writes(&self) -> bool {
        matches!(self.operation, Operation::Create | Operation::Update)
    }
}

fn text<'a>(node: Node<'a>) -> Result<&'a str, Invalid<'a>> {
    node.decode_or_default::<&str>()
}

fn map(node: Node<'_>) -> Result<Node<'_>, Invalid<'_>> {
    match node.value() {
        Value::Map(_) | Value::Null => Ok(node),
        other => Err(node.invalid(format_args!("expected a map, found {}", other.type_name()))),
    }
}

fn read_kind<'a>(node: Node<'a>, name_key: &'a str) -> Result<Option<Kind<'a>>, Invalid<'a>> {
    let name = text(map(node)?.get(name_key))?;
    let kind = Kind { group: text(node.get("group"))?, version: text(node.get("version"))?, name };
    Ok((!name.is_empty()).then_some(kind))
}
