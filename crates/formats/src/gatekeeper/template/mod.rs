//! ConstraintTemplates: code in Rego or CEL, and the schema of its parameters.

mod cel;
mod rego;
pub(super) mod schema;

use std::sync::Arc;

use podgate_document::{Invalid, Node, Value};
use podgate_engine::Answer;
use podgate_kubernetes::{Kind, Operation};

use self::cel::Cel;
use self::rego::Rego;
use self::schema::Schema;
use super::inventory::Wanted;
use super::review::{Review, Violation, World};
use crate::common::cel::read::{distinct, each, mentions, name_of, only_fields, required};

const TARGET: &str = "admission.k8s.gatekeeper.sh";
const OPERATIONS: [Operation; 4] =
    [Operation::Create, Operation::Update, Operation::Delete, Operation::Connect];

/// A template while its constraints are being read.
pub(super) struct Template<'a> {
    pub kind: &'a str,
    pub schema: Schema<'a>,
    pub code: Arc<Code>,
}

pub(super) struct Code {
    language: Language,
    /// The operations that the template lists. With none listed, it is `None`.
    pub operations: Option<Vec<Operation>>,
    /// Whether the code has the word `DELETE`, and so is written with deletions in mind.
    pub mentions_delete: bool,
}

enum Language {
    Rego(Rego),
    Cel(Cel),
}

impl<'a> Template<'a> {
    pub fn read(object: Node<'a>) -> Result<Self, Invalid<'a>> {
        let (name, spec) = (name_of(object)?, object.get("spec"));
        only_fields(spec, &["crd", "targets"])?;
        let crd = spec.get("crd").get("spec");
        let kind = required(crd.get("names").get("kind"))?;
        only_fields(crd, &["names", "validation"])?;
        if !name.eq_ignore_ascii_case(kind) {
            let problem =
                format_args!("the name must be `{}`, after its kind", kind.to_lowercase());
            return Err(object.get("metadata").get("name").invalid(problem));
        }
        let schema = Schema::read(crd.get("validation"), Kind::of(object.value()).version)?;
        let known = ["target", "rego", "libs", "code", "operations"];
        let [target] = each(spec.get("targets"), &known, Ok)?[..] else {
            return Err(spec.get("targets").invalid("a template has exactly one target"));
        };
        if target.get("target").text() != TARGET {
            return Err(target.get("target").invalid(format_args!("expected `{TARGET}`")));
        }
        let code = Code::read(target).map_err(|invalid| Invalid {
            message: format!("template `{name}`: {}", invalid.message),
            ..invalid
        })?;
        Ok(Self { kind, schema, code: Arc::new(code) })
    }
}

impl Code {
    fn read(target: Node<'_>) -> Result<Self, Invalid<'_>> {
        let entries = each(target.get("code"), &["engine", "source"], Ok)?;
        distinct(target.get("code"), "engine")?;
        let source_of = |engine| {
            entries.iter().find(|it| it.get("engine").text() == engine).map(|it| it.get("source"))
        };
        let rego = (!target.get("rego").text().is_empty()).then_some(target).or(source_of("Rego"));
        let (source, language) = match (source_of("K8sNativeValidation"), rego) {
            // As in Gatekeeper, CEL wins.
            (Some(cel), _) => (cel, Language::Cel(Cel::read(cel)?)),
            (None, Some(rego)) => (rego, Language::Rego(Rego::read(rego)?)),
            (None, None) => {
                return Err(
                    target.invalid("expected `rego`, or `code` for Rego or K8sNativeValidation")
                );
            }
        };
        let operations = target.get("operations");
        let operations = match operations.decode_or_default::<Vec<&str>>()? {
            names if names.is_empty() => None,
            names if names.contains(&"*") => Some(OPERATIONS.into()),
            _ => Some(operations.decode()?),
        };
        Ok(Self { language, operations, mentions_delete: mentions(source.value(), "DELETE") })
    }

    /// The parts of the inventory that the code may read.
    pub fn inventory(&self) -> Vec<Wanted<'_>> {
        match &self.language {
            Language::Rego(rego) => rego.inventory().collect(),
            Language::Cel(_) => Vec::new(),
        }
    }

    /// Runs the code for one `constraint`. An error in it is a violation too.
    pub fn violations<'a>(
        &'a self,
        constraint: Value<'a>,
        review: &Review<'a>,
        world: &dyn World<'a>,
    ) -> Answer<Vec<Violation<'a>>> {
        match &self.language {
            Language::Rego(rego) => rego.violations(constraint, review, world),
            Language::Cel(cel) => cel.violations(constraint, review, world),
        }
    }
}
