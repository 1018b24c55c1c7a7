//! The API server's own description of its kinds, and random objects that fit it.

use fastrand::Rng;
use podgate_testbed::Api;
use serde_json::{Map, Value, json};

/// Every kind that podgate's schema has, by API version.
pub const KINDS: [(&str, &str); 11] = [
    (
        "v1",
        "Pod PodTemplate ReplicationController Service Endpoints PersistentVolume PersistentVolumeClaim ConfigMap Secret ServiceAccount Namespace LimitRange ResourceQuota",
    ),
    ("apps/v1", "Deployment ReplicaSet DaemonSet StatefulSet"),
    ("batch/v1", "Job CronJob"),
    ("networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"),
    ("rbac.authorization.k8s.io/v1", "Role ClusterRole RoleBinding ClusterRoleBinding"),
    ("storage.k8s.io/v1", "StorageClass"),
    ("node.k8s.io/v1", "RuntimeClass"),
    ("policy/v1", "PodDisruptionBudget"),
    ("scheduling.k8s.io/v1", "PriorityClass"),
    ("autoscaling/v1", "HorizontalPodAutoscaler"),
    ("autoscaling/v2", "HorizontalPodAutoscaler"),
];

/// The schemas of one API version.
pub struct OpenApi(Map<String, Value>);

/// A place in an [`OpenApi`].
#[derive(Clone, Copy)]
pub struct Place<'a> {
    api: &'a OpenApi,
    /// The type's name, else its format, else its JSON type.
    pub name: &'a str,
    pub schema: &'a Value,
    /// The field that refers to the type, if this is one.
    field: &'a Value,
}

impl OpenApi {
    pub fn fetch(api: &Api, version: &str) -> Self {
        let root = if version == "v1" { "api" } else { "apis" };
        let mut document = api.get(&format!("/openapi/v3/{root}/{version}")).ok();
        Self(serde_json::from_value(document["components"]["schemas"].take()).unwrap())
    }

    pub fn kind(&self, kind: &str) -> Place<'_> {
        let is_kind =
            |schema: &&Value| schema["x-kubernetes-group-version-kind"][0]["kind"] == kind;
        self.place(self.0.values().find(is_kind).expect(kind))
    }

    fn place<'a>(&'a self, schema: &'a Value) -> Place<'a> {
        let field = schema;
        let reference = schema["$ref"].as_str().or(schema["allOf"][0]["$ref"].as_str());
        let (name, schema) = match reference.and_then(|path| path.rsplit('/').next()) {
            Some(name) => (name.rsplit('.').next().unwrap(), &self.0[name]),
            None => (schema["format"].as_str().or(schema["type"].as_str()).unwrap(), schema),
        };
        Place { api: self, name, schema, field }
    }
}

impl<'a> Place<'a> {
    /// A struct's fields, but for the two that podgate does not read.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, Self)> {
        let is_kind = self.schema["properties"].get("metadata").is_some();
        (self.schema["properties"].as_object().into_iter().flatten())
            .filter(move |(name, _)| *name != "managedFields" && !(is_kind && *name == "status"))
            .map(move |(name, schema)| (name.as_str(), self.api.place(schema)))
    }

    /// An `x-kubernetes-` extension. A field's overrides its type's.
    pub fn marker(self, name: &str) -> &'a Value {
        let key = format!("x-kubernetes-{name}");
        self.field.get(&key).unwrap_or(&self.schema[&key])
    }

    /// What a list or map holds.
    pub fn content(self) -> Option<Self> {
        let content = self.schema.get("items").or(self.schema.get("additionalProperties"));
        content.map(|schema| self.api.place(schema))
    }

    /// A value of the right type, often null, zero or empty, and seldom valid.
    pub fn random(self, rng: &mut Rng, key: &str) -> Value {
        if rng.u8(..20) == 0 {
            return Value::Null;
        }
        let count = rng.usize(..3);
        match (self.name, self.content()) {
            // No policies is invalid, and the only empty list that the server tells from a missing one.
            ("array", Some(item)) if key == "policies" => json!([item.random(rng, key)]),
            ("array", Some(item)) => (0..count).map(|_| item.random(rng, key)).collect(),
            (_, Some(value)) => {
                (0..count).map(|_| (word(rng, "resource"), value.random(rng, ""))).collect()
            }
            ("boolean", _) => json!(rng.bool()),
            ("int32" | "int64", _) => json!(rng.i32(-1..3)),
            ("IntOrString", _) => json!([0, 1, "", "25%"])[rng.usize(..4)].take(),
            ("string", _) if matches!(key, "image" | "reference") => json!(image(rng)),
            ("string", _) => json!(word(rng, key)),
            ("byte", _) => json!(["", "YQ==", "YWJj"][count]),
            ("Time", _) => {
                json!(["2020-01-02T03:04:05Z", "2020-01-02T03:04:05.678+02:00"][count % 2])
            }
            ("Quantity", _) => quantity(rng),
            _ => self.random_struct(rng),
        }
    }

    pub fn random_struct(self, rng: &mut Rng) -> Value {
        let chance = [0.1, 0.3, 0.6][rng.usize(..3)];
        let leads_on =
            |name| ["spec", "template", "jobTemplate", "containers", "resources"].contains(&name);
        let field = |(name, field)| {
            (rng.f32() < chance || leads_on(name) && rng.u8(..10) > 0)
                .then(|| (name, Self::random(field, rng, name)))
        };
        self.fields().filter_map(field).collect()
    }
}

fn pick(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(words.split('|').collect::<Vec<_>>()).unwrap()
}

/// For a field that a default depends on, one of the values that matter.
fn word(rng: &mut Rng, key: &str) -> &'static str {
    pick(
        rng,
        match key {
            "type" => {
                "|RollingUpdate|OnDelete|ClusterIP|NodePort|LoadBalancer|ExternalName|Container"
            }
            "kind" => "|User|Group|ServiceAccount",
            "sessionAffinity" => "|None|ClientIP",
            "restartPolicy" => "|Always|Never",
            "resource" => "cpu|cpu|memory|hugepages-2Mi|pod.beta.kubernetes.io/init-containers",
            _ => "|a|b",
        },
    )
}

fn image(rng: &mut Rng) -> String {
    let host = pick(rng, "|||quay.io/|Host/|localhost:5000/|a_b.c/|[::1]:80/|-x.io/|x.io:p/");
    let path = pick(rng, "web|web|a/b|a__b|a___b|a--b|a..b|Web|${X}|a/|");
    let tag = pick(rng, "||:latest|:latest|:1|:");
    let digest = format!("@sha256:{}", "a".repeat(rng.usize(63..=64)));
    format!("{host}{path}{tag}{}", if rng.u8(..5) == 0 { &digest } else { "" })
}

fn quantity(rng: &mut Rng) -> Value {
    let sign = pick(rng, "|||||+|-");
    let whole = pick(rng, "0|0|1|1|01|8|12|1000|1024|1536|9007199254740993|123456789012345678901");
    let fraction = pick(rng, "|||.|.0|.5|.500|.001|.0001|.1234567891");
    let suffix = pick(rng, "|||n|u|m|k|M|G|E|Ki|Mi|Gi|Ti|Ei|e3|E3|e+2|e-1|e-7|e0");
    match rng.u8(..10) {
        0 => json!([0, 2, 1000, 0.5, 1.25, 1e-7, 1e21])[rng.usize(..7)].take(),
        _ => json!(format!("{sign}{whole}{fraction}{suffix}")),
    }
}
