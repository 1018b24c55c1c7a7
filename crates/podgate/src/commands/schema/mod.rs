//! `podgate schema`: the schemas of podgate's own kinds, made from the types that read them.

mod structural;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use podgate_check::config::Config;
use podgate_check::report;
use podgate_check::status::Status;
use podgate_cluster::policies::{self, OwnKind};
use podgate_document::{Arena, read_json, to_yaml};
use podgate_engine::policy::{API_VERSION, PolicyExceptionSpec};
use podgate_formats::pod_policy::PodPolicySpec;
use podgate_kubernetes::Kind;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};

use self::structural::{KEEP_ANYTHING, structural};
use super::test::PolicyTest;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// What to print
    #[arg(default_value = "json-schema")]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    /// The JSON Schema of PodPolicy and PolicyException, for editors
    JsonSchema,
    /// The JSON Schema of PolicyTest, for editors
    Test,
    /// The CRDs of PodPolicy and PolicyException, as YAML
    Crds,
    /// The JSON Schema of .podgate.yaml, for editors
    Config,
    /// The resources of each --cluster-format, by API group, for RBAC
    Formats,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let text = match self.format {
            Format::Test => format!("{:#}\n", root_schema::<PolicyTest>()),
            Format::JsonSchema => format!("{:#}\n", editor_schema()),
            Format::Formats => format!("{:#}\n", formats()),
            Format::Config => {
                format!("{:#}\n", root_schema::<Config>())
            }
            Format::Crds => {
                let (arena, crds) = (Arena::new(), OwnKind::ALL.map(|kind| crd(kind).to_string()));
                let documents = crds.iter().map(|crd| read_json(&arena, crd).map(to_yaml));
                documents.collect::<Result<Vec<_>, _>>()?.join("---\n")
            }
        };
        report::print(|out| out.write_all(text.as_bytes()))?;
        Ok(Status::Admitted)
    }
}

fn formats() -> Value {
    let mut formats = BTreeMap::<_, BTreeMap<_, BTreeSet<_>>>::new();
    for format in policies::format_names().filter_map(policies::format_named) {
        for kind in format.kinds() {
            let resource = match kind.name {
                "*" => "*".into(),
                name => kind
                    .plural
                    .map_or_else(|| Kind::core(name).conventional_resource(), String::from),
            };
            formats
                .entry(format.name())
                .or_default()
                .entry(kind.group)
                .or_default()
                .insert(resource);
        }
    }
    json!(formats)
}

/// Writes every type in place, with no references.
fn generator() -> SchemaGenerator {
    SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator()
}

fn schema_of<T: JsonSchema>() -> Value {
    generator().subschema_for::<T>().to_value()
}

fn root_schema<T: JsonSchema>() -> Value {
    generator().into_root_schema_for::<T>().to_value()
}

fn spec_schema(kind: OwnKind) -> Value {
    match kind {
        OwnKind::PodPolicy => schema_of::<PodPolicySpec>(),
        OwnKind::PolicyException => schema_of::<PolicyExceptionSpec>(),
    }
}

/// A PodPolicy needs no `spec`, because every part of that is optional.
fn required(kind: OwnKind) -> &'static [&'static str] {
    match kind {
        OwnKind::PodPolicy => &["metadata"],
        OwnKind::PolicyException => &["metadata", "spec"],
    }
}

/// Documents of other kinds pass, since a policy file may hold them too.
fn editor_schema() -> Value {
    let names = OwnKind::ALL.map(|kind| kind.kind().name);
    let when = |field: &str, value: &str, then: Value| {
        let condition = json!({"properties": {field: {"const": value}}, "required": [field]});
        json!({"if": condition, "then": then})
    };
    let kinds = OwnKind::ALL.map(|kind| {
        let properties = json!({
            "apiVersion": {"const": API_VERSION},
            "kind": {},
            "metadata": {"type": "object", "required": ["name"]},
            "spec": spec_schema(kind),
            "status": {},
        });
        let object = json!({
            "properties": properties, "required": required(kind), "additionalProperties": false,
        });
        when("kind", kind.kind().name, object)
    });
    let own = json!({"properties": {"kind": {"enum": names}}, "allOf": kinds});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "podgate policies",
        "properties": {"apiVersion": {"examples": [API_VERSION]}},
        "allOf": [when("apiVersion", API_VERSION, own)],
    })
}

fn crd(own: OwnKind) -> Value {
    let (kind, spec) = (own.kind(), structural(&spec_schema(own)));
    let plural = kind.conventional_resource();
    let column = |name, path| json!({"name": name, "type": "string", "jsonPath": path});
    let mut columns = match own {
        OwnKind::PodPolicy => vec![column("Action", ".spec.action")],
        OwnKind::PolicyException => {
            vec![column("Expires", ".spec.expires"), column("Reason", ".spec.reason")]
        }
    };
    columns.extend([
        column("Loaded", r#".status.conditions[?(@.type=="Loaded")].status"#),
        column("Problem", r#".status.conditions[?(@.type=="Loaded")].message"#),
        json!({"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"}),
    ]);
    let schema = json!({
        "description": spec["description"],
        "type": "object",
        "required": required(own),
        KEEP_ANYTHING: true,
        "properties": {
            "metadata": {"type": "object"},
            "spec": spec,
            "status": structural(&schema_of::<policies::Status>()),
        },
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{}", kind.group)},
        "spec": {
            "group": kind.group,
            "scope": "Cluster",
            "names": {"kind": kind.name, "plural": plural, "categories": ["podgate"]},
            "versions": [{
                "name": kind.version,
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": columns,
                "schema": {"openAPIV3Schema": schema},
            }],
        },
    })
}
