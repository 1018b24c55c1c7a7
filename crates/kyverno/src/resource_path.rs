//! A GET of the Kubernetes API: one object, or a list.

use podgate_document::{Arena, Value};

use crate::{Error, Host, Result};

/// What a policy asks the cluster for.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResourcePath<'a> {
    /// With its group.
    pub api_version: &'a str,
    /// The plural name.
    pub resource: &'a str,
    /// Empty for a cluster-scoped resource, or for all namespaces.
    pub namespace: &'a str,
    /// None for a list.
    pub name: Option<&'a str>,
    /// As in a URL's `labelSelector`.
    pub labels: &'a str,
    /// As in a URL's `fieldSelector`.
    pub fields: &'a str,
}

impl<'a> ResourcePath<'a> {
    /// Reads the path and query of a URL. Subresources and discovery are not resources.
    pub(crate) fn parse(arena: &'a Arena, url: &'a str) -> Option<Self> {
        let (path, query) = url.trim().split_once('?').unwrap_or((url.trim(), ""));
        let segments: Vec<_> = path.trim_matches('/').split('/').collect();
        let (api_version, rest) = match segments.as_slice() {
            all if all.iter().any(|segment| matches!(*segment, "" | "." | "..")) => return None,
            ["api", version, rest @ ..] => (*version, rest),
            ["apis", group, version, rest @ ..] => (arena.join(&[group, "/", version]), rest),
            _ => return None,
        };
        let (namespace, resource, name) = match *rest {
            [resource] => ("", resource, None),
            [resource, name] => ("", resource, Some(name)),
            ["namespaces", namespace, resource] => (namespace, resource, None),
            ["namespaces", namespace, resource, name] => (namespace, resource, Some(name)),
            _ => return None,
        };
        let parameter = |wanted| {
            let found = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == wanted);
            found.map_or("", |(_, value)| arena.str(&value))
        };
        let (labels, fields) = (parameter("labelSelector"), parameter("fieldSelector"));
        Some(Self { api_version, resource, namespace, name, labels, fields })
    }

    /// The API server's answer. The policy of a `tenant` namespace reads nothing outside it.
    pub fn get(&self, host: &dyn Host<'a>, tenant: &str) -> Result<'a> {
        let arena = host.arena();
        let is_namespace =
            (self.api_version, self.resource, self.namespace) == ("v1", "namespaces", "");
        let place = if is_namespace { self.name.unwrap_or_default() } else { self.namespace };
        if !tenant.is_empty() && place != tenant {
            let refusal = format_args!("a policy in the namespace {tenant} cannot read outside it");
            return Err(Error::failed(arena, refusal));
        }
        let objects = host.objects(self)?;
        if let Some(name) = self.name {
            let missing =
                || Error::failed(arena, format_args!("{} {name:?} not found", self.resource));
            return objects.first().copied().ok_or_else(missing);
        }
        host.spend(objects.len() * (1 + self.labels.len() + self.fields.len()))?;
        let items = arena.list(objects.into_iter().filter(|object| {
            let labels = object.get("metadata").get("labels");
            let field = |path: &str| Some(path.split('.').fold(*object, Value::get).text());
            selects(self.labels, |key| labels.get(key).as_str()) && selects(self.fields, field)
        }));
        let (version, metadata) = (self.api_version.into(), Value::Map(&[]));
        Ok(arena.map([
            ("apiVersion", version),
            ("items", items),
            ("kind", "List".into()),
            ("metadata", metadata),
        ]))
    }
}

/// Whether each requirement of a selector such as `a=b,c notin (d,e),!f` holds.
fn selects<'a>(selector: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> bool {
    let mut is_in_set = false;
    let requirements = selector.split(|c| {
        is_in_set = c == '(' || is_in_set && c != ')';
        c == ',' && !is_in_set
    });
    requirements.map(str::trim).filter(|requirement| !requirement.is_empty()).all(|requirement| {
        let end = requirement.find([' ', '=', '!']).unwrap_or(requirement.len());
        let (key, test) = (&requirement[..end], requirement[end..].trim_start());
        let is_among = |values: &str| {
            let mut values = values.trim_matches([' ', '(', ')', '=']).split(',');
            value_of(key).is_some_and(|value| values.any(|wanted| wanted.trim() == value))
        };
        match (key, test) {
            (_, "") => value_of(key).is_some(),
            ("", negated) => value_of(negated[1..].trim()).is_none(),
            _ => match test.strip_prefix("notin").or(test.strip_prefix("!=")) {
                Some(values) => !is_among(values),
                None => is_among(test.strip_prefix("in").unwrap_or(test)),
            },
        }
    })
}
