//! Gatekeeper's public library of templates, from the conformance data.

use std::fs;
use std::path::Path;

use podgate_document::{Arena, Source};
use serde_json::{Value, json};

use crate::{Program, conformance, files_under};

/// A template of the library.
pub struct Template {
    /// The ConstraintTemplate.
    pub object: Value,
    /// The constraint of each of its samples.
    pub constraints: Vec<Value>,
}

/// Unpacks `library` and `mutation` into `gatekeeper`, in the scratch folder of `program`.
pub fn unpack(program: &Program) {
    let tar = Program::new("tar").current_dir(program.path(""));
    tar.arg(conformance("gatekeeper.tar.gz")).run(&["-xzf"]).ok();
}

/// The documents of a file.
pub fn read(path: &Path) -> Vec<Value> {
    let source = Source::new(fs::read_to_string(path).expect("a file of the library"));
    source.documents(&Arena::new()).expect("YAML").iter().map(|it| json!(it.value)).collect()
}

/// The templates whose samples are about pods, and that read no inventory.
pub fn pod_templates() -> Vec<Template> {
    let scratch = Program::new("tar");
    unpack(&scratch);
    let files = files_under(&scratch.path("gatekeeper/library"));
    let template = |path: &Path| {
        let folder = path.parent().expect("a folder");
        let samples =
            files.iter().filter(|it| it.starts_with(folder) && it.ends_with("constraint.yaml"));
        let is_about_pods =
            |it: &Value| it["spec"]["match"]["kinds"].to_string().contains("\"Pod\"");
        let constraints = samples.flat_map(|path| read(path)).filter(is_about_pods).collect();
        Template { object: read(path).remove(0), constraints }
    };
    let templates =
        files.iter().filter(|path| path.ends_with("template.yaml")).map(|path| template(path));
    templates
        .filter(|it| {
            !it.constraints.is_empty() && !it.object["spec"].to_string().contains("data.inventory")
        })
        .collect()
}

/// Takes the CEL out of a template that also has Rego.
pub fn keep_only_rego(template: &mut Value) {
    if let Some(code) = template.pointer_mut("/spec/targets/0/code").and_then(Value::as_array_mut) {
        code.retain(|entry| entry["engine"] == "Rego");
    }
}

/// A template of kind `kind`, in Rego of `version`, that takes any parameters.
pub fn template(kind: &str, version: &str, rego: &str) -> Value {
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    json!({
        "apiVersion": "templates.gatekeeper.sh/v1",
        "kind": "ConstraintTemplate",
        "metadata": {"name": kind.to_lowercase()},
        "spec": {
            "crd": {"spec": {"names": {"kind": kind}, "validation": {"openAPIV3Schema": schema}}},
            "targets": [{
                "target": "admission.k8s.gatekeeper.sh",
                "code": [{"engine": "Rego", "source": {"version": version, "rego": rego}}],
            }],
        },
    })
}

/// A constraint with this `spec`.
pub fn constraint(kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": "constraints.gatekeeper.sh/v1beta1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}
