//! A template's Rego.

use podgate_document::{Arena, Invalid, Node, Path, Value};
use podgate_engine::Answer;
use podgate_kubernetes::Pod;
use podgate_rego::{Dialect, Error, Program, Runtime};

use crate::common::cel::read::{mentions, only_fields, required};
use crate::gatekeeper::inventory::{Inventory, Wanted};
use crate::gatekeeper::review::{Review, Violation, World};

/// About a second of work, for one constraint on one object.
const MAX_STEPS: u64 = 100_000_000;

pub(super) struct Rego {
    program: Program,
    reads_namespace: bool,
}

impl Rego {
    /// `source` is the target itself, or the source of one of its `code` entries.
    pub fn read(source: Node<'_>) -> Result<Self, Invalid<'_>> {
        if source.find("target").is_none() {
            only_fields(source, &["rego", "libs", "version"])?;
        }
        let dialect = match source.get("version").decode_or_default()? {
            "" | "v0" => Dialect::V0,
            "v1" => Dialect::V1,
            _ => return Err(source.get("version").invalid("expected `v0` or `v1`")),
        };
        source.get("libs").decode_or_default::<Vec<&str>>()?;
        let fields: Vec<_> =
            [source.get("rego")].into_iter().chain(source.get("libs").items()).collect();
        let modules = fields.iter().map(|&field| required(field)).collect::<Result<Vec<_>, _>>()?;
        let program = Program::compile(&modules, dialect, "violation")
            .map_err(|error| fields[error.module].invalid(error))?;
        for (package, field) in program.library_packages().iter().zip(&fields[1..]) {
            if package.len() < 2 || package[0] != "lib" {
                return Err(field.invalid("a library's package must be inside `lib`"));
            }
        }
        let mut roots = program.data_paths().iter().filter_map(|path| path.first()?.as_deref());
        if let Some(root) = roots.find(|&root| root != "inventory") {
            let problem = format_args!(
                "data.{root} is not defined: there are only `libs` and data.inventory"
            );
            return Err(fields[0].invalid(problem));
        }
        Ok(Self { program, reads_namespace: mentions(source.value(), "namespaceObject") })
    }

    pub fn inventory(&self) -> impl Iterator<Item = Wanted<'_>> {
        let paths = self.program.data_paths().iter();
        paths.filter_map(|path| Wanted::at(&Vec::from_iter(path.iter().map(Option::as_deref))))
    }

    pub fn violations<'a>(
        &self,
        constraint: Value<'a>,
        review: &Review<'a>,
        world: &dyn World<'a>,
    ) -> Answer<Vec<Violation<'a>>> {
        let scratch = Arena::new();
        let namespace = if self.reads_namespace { review.namespace(world)? } else { Value::Null };
        let input = input(&scratch, constraint, review, namespace);
        let steps = world.meter().remaining().min(MAX_STEPS);
        let (runtime, inventory) = (Runtime::new(&scratch, steps), Inventory::new(&scratch, world));
        let result = self.program.evaluate(&runtime, input, &inventory);
        world.meter().spend(steps - runtime.steps_left())?;
        inventory.finish()?;

        let said = |message: &str| Violation::new(review.arena.str(message));
        let results = match result {
            Ok(results) => results,
            Err(error @ (Error::RuleConflict | Error::FunctionConflict | Error::KeyConflict)) => {
                return Ok(vec![said(&format!("eval_conflict_error: {error}"))]);
            }
            Err(error) => return Ok(vec![said(&format!("the template was stopped: {error}"))]),
        };
        if results.is_some_and(|all| !all.has_members()) {
            return Ok(vec![said("the template's `violation` is not a set")]);
        }
        // As in Gatekeeper, a result with no `msg` is no violation.
        let messages =
            results.into_iter().flat_map(|all| all.members()).filter_map(|it| it.field("msg"));
        let mut violations: Vec<_> = messages
            .map(|it| said(it.as_str().unwrap_or("the template's `msg` is not a string")))
            .collect();
        if review.locates && !violations.is_empty() && review.subject.kind.is("", "Pod") {
            let pod = Pod::new(Node::root(review.arena, review.subject.object));
            locate(&pod, &mut violations);
        }
        Ok(violations)
    }
}

fn input<'s>(
    scratch: &'s Arena,
    constraint: Value<'s>,
    review: &Review<'s>,
    namespace: Value<'s>,
) -> Value<'s> {
    let objects = [("object", review.subject.object), ("oldObject", review.old_object)];
    let fields = review
        .request
        .entries()
        .iter()
        .copied()
        .filter(|it| !matches!(it.0, "object" | "oldObject"));
    let namespace = (!namespace.is_null()).then_some(("namespaceObject", namespace));
    let parameters = constraint.get("spec").find("parameters").unwrap_or(Value::Map(&[]));
    scratch.map([
        ("review", scratch.map(objects.into_iter().chain(fields).chain(namespace))),
        ("parameters", parameters),
    ])
}

/// Rego does not say which field is at fault, but most messages name a container.
fn locate<'a>(pod: &Pod<'a>, violations: &mut [Violation<'a>]) {
    let paths: foldhash::HashMap<&str, Path<'a>> =
        pod.containers.iter().map(|it| (it.name, it.node.path())).collect();
    for violation in
        violations.iter_mut().filter(|it| it.message.to_lowercase().contains("container"))
    {
        let mut words = violation.message.split(|c: char| !c.is_alphanumeric() && c != '-');
        violation.path = words.find_map(|word| paths.get(word).copied()).unwrap_or(Path::ROOT);
    }
}
