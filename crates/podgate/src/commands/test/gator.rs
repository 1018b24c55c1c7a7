//! Gatekeeper's `Suite` files, which `gator verify` runs.

use std::sync::Arc;

use podgate_cel::go_regex;
use podgate_check::batch::Read;
use podgate_document::{Invalid, Node, Value};
use podgate_formats::gatekeeper::{Gator, GatorError};
use podgate_input::{File, Problem, Problems};
use podgate_kubernetes::Kind;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::runner::{Runner, Written};
use super::{Outcome, Shared, Suite};

const GROUP: &str = "test.gatekeeper.sh";

pub struct GatorSuites;

/// The shape of a suite. Paths and patterns are read from its nodes, which know their place.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    api_version: IgnoredAny,
    kind: IgnoredAny,
    metadata: IgnoredAny,
    tests: Vec<Test>,
    skip: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Test {
    name: String,
    template: IgnoredAny,
    constraint: IgnoredAny,
    expansion: String,
    cases: Vec<Case>,
    /// Whether the constraint must be refused.
    invalid: bool,
    skip: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    name: String,
    object: IgnoredAny,
    inventory: Vec<IgnoredAny>,
    assertions: Vec<Assertion>,
    skip: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Assertion {
    message: Option<String>,
    violations: IgnoredAny,
}

impl Runner for GatorSuites {
    fn may_be_in(&self, file: &File) -> bool {
        file.source.text().contains(GROUP)
    }

    fn claims(&self, _: &File, document: Value<'_>) -> bool {
        Kind::of(document).group == GROUP
    }

    fn run(&self, written: Written<'_>, _: &Shared) -> Result<Suite, Problems> {
        let root = written.root();
        if root.get("kind").text() != "Suite" {
            return Err(written.problem(&root.get("kind").invalid("expected `Suite`")).into());
        }
        let spec: Spec = root.decode().map_err(|invalid| written.problem(&invalid))?;
        if spec.tests.is_empty() {
            return Err(written.problem(&root.invalid("the suite has no tests")).into());
        }
        let mut outcomes = Vec::new();
        for (test, node) in spec.tests.iter().zip(root.get("tests").items()) {
            if !spec.skip && !test.skip {
                outcomes.extend(run_test(written, test, node)?);
            }
        }
        let name = root.get("metadata").get("name").as_str().unwrap_or("Suite").into();
        Ok(Suite { name, outcomes })
    }
}

fn run_test<'a>(
    written: Written<'a>,
    test: &Test,
    node: Node<'a>,
) -> Result<Vec<Outcome>, Problem> {
    let (template, constraint) =
        (written.file(node.get("template"))?, written.file(node.get("constraint"))?);
    let expansions =
        (!test.expansion.is_empty()).then(|| written.file(node.get("expansion"))).transpose()?;
    let (template, constraint) = (only(written, &template)?, only(written, &constraint)?);
    let expansions = expansions.as_ref().map_or(Ok(Vec::new()), |file| all(written, file))?;
    let nodes: Vec<_> = expansions.iter().copied().map(root).collect();
    let outcome =
        |name: String, node, differences| Outcome { name, place: written.place(node), differences };
    let gator = match Gator::load(root(template), root(constraint), &nodes) {
        Err(GatorError::Constraint(_)) if test.invalid => {
            return Ok(vec![outcome(test.name.clone(), node, Vec::new())]);
        }
        Ok(_) if test.invalid => {
            let difference = "expected the constraint to be refused, but it is valid".into();
            return Ok(vec![outcome(test.name.clone(), node, vec![difference])]);
        }
        Err(GatorError::Template(invalid)) => return Err(problem(template, &invalid)),
        Err(GatorError::Constraint(invalid)) => return Err(problem(constraint, &invalid)),
        Err(GatorError::Expansion(index, invalid)) => {
            return Err(problem(expansions[index], &invalid));
        }
        Ok(gator) => gator,
    };
    let cases = test.cases.iter().zip(node.get("cases").items()).filter(|(case, _)| !case.skip);
    let run = |(case, node): (&Case, _)| {
        Ok(outcome(
            format!("{}/{}", test.name, case.name),
            node,
            run_case(written, &gator, case, node)?,
        ))
    };
    cases.map(run).collect()
}

/// Returns the assertions that do not hold.
fn run_case<'a>(
    written: Written<'a>,
    gator: &Gator,
    case: &Case,
    node: Node<'a>,
) -> Result<Vec<String>, Problem> {
    if case.assertions.is_empty() {
        return Err(written.problem(&node.invalid("a case needs at least one assertion")));
    }
    let files = node
        .get("inventory")
        .items()
        .map(|path| written.file(path))
        .collect::<Result<Vec<_>, _>>()?;
    let mut inventory = Vec::with_capacity(case.inventory.len());
    for file in &files {
        inventory.extend(all(written, file)?.iter().map(|read| read.document.value));
    }
    let file = written.file(node.get("object"))?;
    let object = only(written, &file)?;
    let messages =
        gator.messages(root(object), &inventory).map_err(|invalid| problem(object, &invalid))?;
    let assertions = case.assertions.iter().zip(node.get("assertions").items());
    let differences = assertions
        .filter_map(|(assertion, node)| assertion.difference(node, &messages).transpose());
    differences.collect::<Result<_, _>>().map_err(|invalid| written.problem(&invalid))
}

impl Assertion {
    fn difference<'a>(
        &self,
        node: Node<'a>,
        messages: &[&str],
    ) -> Result<Option<String>, Invalid<'a>> {
        let pattern = go_regex(self.message.as_deref().unwrap_or_default())
            .map_err(|why| node.get("message").invalid(why))?;
        let count = messages.iter().filter(|message| pattern.is_match(message)).count();
        let (holds, expected) = match node.get("violations").value() {
            Value::Null | Value::Bool(true) | Value::Str("yes") => {
                (count > 0, "at least one".into())
            }
            Value::Bool(false) | Value::Str("no") => (count == 0, "none".into()),
            Value::Int(exact @ 0..) => (count as i64 == exact, exact.to_string()),
            _ => return Err(node.get("violations").invalid("expected `yes`, `no` or a count")),
        };
        let matching =
            self.message.as_ref().map(|it| format!(" matching `{it}`")).unwrap_or_default();
        Ok((!holds).then(|| format!("violations{matching}: expected {expected}, got {count}; the messages are {messages:?}")))
    }
}

fn all<'f>(written: Written<'f>, file: &'f Arc<File>) -> Result<Vec<Read<'f>>, Problem> {
    let (arena, mut all) = (written.read.arena, Vec::new());
    for part in file.source.parts() {
        all.extend(file.documents(arena, part)?.into_iter().map(|document| Read {
            arena,
            file,
            document,
        }));
    }
    Ok(all)
}

fn only<'f>(written: Written<'f>, file: &'f Arc<File>) -> Result<Read<'f>, Problem> {
    match all(written, file)?[..] {
        [read] => Ok(read),
        ref other => Err(Problem::of_file(
            file.name.clone(),
            format_args!("expected one object, found {}", other.len()),
        )),
    }
}

fn root(read: Read<'_>) -> Node<'_> {
    Node::root(read.arena, read.document.value)
}

fn problem(read: Read<'_>, invalid: &Invalid<'_>) -> Problem {
    Problem::invalid(read.file, &read.document, invalid)
}
