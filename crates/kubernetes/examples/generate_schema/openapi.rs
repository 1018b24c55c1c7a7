//! Takes the facts from one OpenAPI v2 document, and none of its prose.

use std::collections::BTreeSet;

use podgate_kubernetes::Release;
use serde_json::Value;

use crate::facts::{Facts, Field, Kind, Releases};

/// The kinds whose fields are kept, since podgate knows their defaults.
const DESCRIBED: &[(&str, &str)] = &[
    ("v1", "Pod PodTemplate ReplicationController Service Endpoints Namespace ServiceAccount"),
    ("v1", "PersistentVolume PersistentVolumeClaim ConfigMap Secret LimitRange ResourceQuota"),
    ("apps/v1", "Deployment ReplicaSet DaemonSet StatefulSet"),
    ("autoscaling/v1", "HorizontalPodAutoscaler"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
    ("batch/v1", "Job CronJob"),
    ("networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"),
    ("node.k8s.io/v1", "RuntimeClass"),
    ("policy/v1", "PodDisruptionBudget"),
    ("rbac.authorization.k8s.io/v1", "Role ClusterRole RoleBinding ClusterRoleBinding"),
    ("scheduling.k8s.io/v1", "PriorityClass"),
    ("storage.k8s.io/v1", "StorageClass"),
];
const KIND: &str = "x-kubernetes-group-version-kind";
const MAP_TYPE: &str = "x-kubernetes-map-type";

/// Adds a release to the facts of those before it.
pub fn read(document: &Value, release: Release, facts: &mut Facts) -> Result<(), String> {
    let definitions = &document["definitions"];
    let mut reader = Reader { definitions, release, facts, seen: BTreeSet::new() };
    reader.kinds(&document["paths"]);
    for (api_version, kinds) in DESCRIBED {
        for kind in kinds.split(' ') {
            let id = (kind.to_owned(), api_version.to_string());
            let missing = || format!("{release} does not describe {api_version} {kind}");
            let is_it = |(_, definition): &(_, &Value)| id_of(&definition[KIND][0]) == id;
            let name =
                reader.definition(entries(definitions).find(is_it).ok_or_else(missing)?.0)?;
            reader.facts.kinds.get_mut(&id).ok_or_else(missing)?.described_by = Some(name);
        }
    }
    Ok(())
}

struct Reader<'d> {
    definitions: &'d Value,
    release: Release,
    facts: &'d mut Facts,
    seen: BTreeSet<String>,
}

impl Reader<'_> {
    /// Records every kind that has a collection of its own.
    fn kinds(&mut self, paths: &Value) {
        for (path, operations) in entries(paths) {
            let prefix = if path.starts_with("/api/") { 3 } else { 4 };
            let (plural, namespaced) = match path.split('/').skip(prefix).collect::<Vec<_>>()[..] {
                [plural] => (plural.into(), false),
                ["namespaces", "{namespace}", plural] => (plural.into(), true),
                _ => continue,
            };
            let mut served = ["post", "get"].into_iter().map(|verb| &operations[verb][KIND]);
            let Some(id) = served.find(|id| id.is_object()).map(id_of) else { continue };
            let releases = Releases(self.release, self.release);
            let new = Kind { plural, namespaced, described_by: None, releases };
            let kind = self.facts.kinds.entry(id).or_insert(new);
            // A namespaced kind can be listed across namespaces too.
            kind.namespaced |= namespaced;
            kind.releases.1 = self.release;
        }
    }

    /// Records a definition and those that it refers to, and gives its name in Rust.
    fn definition(&mut self, full_name: &str) -> Result<String, String> {
        let (name, definition) = (short_name(full_name), &self.definitions[full_name]);
        if !self.seen.insert(name.clone()) {
            return Ok(name);
        }
        self.facts.structs.entry(name.clone()).or_default();
        let required = definition["required"].as_array().cloned().unwrap_or_default();
        for (key, property) in entries(&definition["properties"]) {
            // The server writes these two, and no default depends on them.
            let is_opaque =
                key == "managedFields" || key == "status" && property["$ref"].is_string();
            let of = if is_opaque { "Any".into() } else { self.type_of(property)? };
            // Every other list of resources is rounded.
            let of = if key == "podFixed" { of.replace("Amount", "Quantity") } else { of };
            let new = Field {
                of: String::new(),
                required: required.iter().any(|name| name == key),
                releases: Releases(self.release, self.release),
            };
            let fields = self.facts.structs.entry(name.clone()).or_default();
            let field = fields.entry(key.clone()).or_insert(new);
            (field.of, field.releases.1) = (of, self.release);
        }
        Ok(name)
    }

    /// The `Type` of a field or an item, as a Rust expression.
    fn type_of(&mut self, schema: &Value) -> Result<String, String> {
        let reference = text(&schema["$ref"]).trim_start_matches("#/definitions/");
        // A field's word on how a map merges overrides its type's.
        let rule = schema.get(MAP_TYPE).unwrap_or(&self.definitions[reference][MAP_TYPE]);
        let map_merge = if rule == "atomic" { "Atomic" } else { "Granular" };
        let name = reference.rsplit('.').next().unwrap_or_default();
        Ok(match (name, text(&schema["type"]), text(&schema["format"])) {
            ("IntOrString" | "Quantity" | "Time", ..) => name.into(),
            ("", "array", _) => {
                format!("List(&{}, {})", self.type_of(&schema["items"])?, list_merge(schema))
            }
            ("", "object", _) => match self.type_of(&schema["additionalProperties"])?.as_str() {
                "Quantity" => format!("Map(&Amount, {map_merge})"),
                value => format!("Map(&{value}, {map_merge})"),
            },
            ("", "boolean", _) => "Bool".into(),
            ("", "string", "") => "Str".into(),
            ("", "string", "byte") => "Bytes".into(),
            ("", "integer", "int32") => "Int32".into(),
            ("", "integer", "int64") => "Int64".into(),
            ("", ..) => return Err(format!("podgate has no type for {schema}")),
            _ => format!("Object(&{}, {map_merge})", self.definition(reference)?),
        })
    }
}

fn list_merge(list: &Value) -> String {
    match text(&list["x-kubernetes-list-type"]) {
        "map" => format!("Keyed(&{})", list["x-kubernetes-list-map-keys"]),
        "set" => "Set".into(),
        _ => "Atomic".into(),
    }
}

/// `Pod` for a core or shared type, and `apps_v1_Deployment` for any other.
fn short_name(name: &str) -> String {
    match name.strip_prefix("io.k8s.api.").filter(|name| !name.starts_with("core.")) {
        Some(qualified) => qualified.replace('.', "_"),
        None => name.rsplit('.').next().unwrap_or(name).into(),
    }
}

/// A kind and its `apiVersion`.
fn id_of(kind: &Value) -> (String, String) {
    let [group, version, kind] = ["group", "version", "kind"].map(|key| text(&kind[key]));
    (kind.into(), format!("{group}/{version}").trim_start_matches('/').into())
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
