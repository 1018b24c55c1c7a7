//! One template and constraint, run on objects as they are written, as `gator verify` runs them.

use podgate_document::{Invalid, Node, Stored, Value};
use podgate_engine::{Answer, Meter, PolicyKind, Unanswered};
use podgate_kubernetes::Kind;

use super::constraint::{Constraint, Point};
use super::expansion::{Expansion, Expansions};
use super::inventory::Wanted;
use super::matching::{Source, Subject};
use super::review::{Review, World};
use super::template::Template;
use super::{CONSTRAINT, EXPANSION, Shared, TEMPLATE};

/// A constraint under test. Objects get no defaults, and there is no cluster.
pub struct Gator {
    constraint: Constraint,
    shared: Shared,
}

/// Which document was refused, and why.
#[derive(Debug)]
pub enum GatorError<'a> {
    /// The ConstraintTemplate.
    Template(Invalid<'a>),
    /// The constraint.
    Constraint(Invalid<'a>),
    /// The ExpansionTemplate at this index.
    Expansion(usize, Invalid<'a>),
}

impl Gator {
    /// Compiles the documents of one test.
    pub fn load<'a>(
        template: Node<'a>,
        constraint: Node<'a>,
        expansions: &[Node<'a>],
    ) -> Result<Self, GatorError<'a>> {
        let template = of_kind(template, TEMPLATE).and_then(Template::read);
        let templates = [template.map_err(GatorError::Template)?];
        let constraint =
            of_kind(constraint, CONSTRAINT).and_then(|it| Constraint::read(it, &templates));
        let expansions = expansions.iter().enumerate().map(|(index, &object)| {
            of_kind(object, EXPANSION)
                .and_then(Expansion::read)
                .map_err(|it| GatorError::Expansion(index, it))
        });
        let shared = Shared {
            expansions: Expansions(expansions.collect::<Result<_, _>>()?),
            ..Shared::default()
        };
        Ok(Self { constraint: constraint.map_err(GatorError::Constraint)?, shared })
    }

    /// The messages of the violations, in order, for an object or an AdmissionReview.
    pub fn messages<'a>(
        &'a self,
        object: Node<'a>,
        inventory: &[Value<'a>],
    ) -> Result<Vec<&'a str>, Invalid<'a>> {
        let arena = object.arena();
        let review = match Kind::of(object.value()).is("admission.k8s.io", "AdmissionReview") {
            true => review_of(object.get("request"))?,
            false => Review::bare(arena, object.value(), Source::Original),
        };
        if review.subject.kind.name.is_empty() {
            return Err(object.invalid("the object has no `kind`"));
        }
        let Some(action) = self.constraint.action_at(Point::Gator) else { return Ok(Vec::new()) };
        let world = Given { subject: review.subject, objects: inventory };
        let mut messages: Vec<_> =
            match self.constraint.judge(&review, action, &self.shared, &world) {
                Ok(violations) => {
                    violations.into_iter().flatten().map(|(it, _)| it.message).collect()
                }
                Err(Unanswered::Failed(cause)) => vec![arena.str(&cause)],
                Err(Unanswered::Pending) => {
                    return Err(object.invalid("the template waits for a cluster"));
                }
            };
        messages.sort_unstable();
        Ok(messages)
    }
}

fn of_kind(object: Node<'_>, kind: PolicyKind) -> Result<Node<'_>, Invalid<'_>> {
    match kind.claims(Kind::of(object.value())) {
        true => Ok(object),
        false => {
            Err(object.get("kind").invalid(format_args!("expected a resource of {}", kind.group)))
        }
    }
}

fn review_of(request: Node<'_>) -> Result<Review<'_>, Invalid<'_>> {
    let (arena, old_object) = (request.arena(), request.get("oldObject").value());
    let is_deletion = request.get("operation").text() == "DELETE";
    let object = if is_deletion { old_object } else { request.get("object").value() };
    if object.is_null() {
        return Err(request.invalid("the request has no object to review"));
    }
    // What the request leaves out is empty, not taken from its object.
    let blank = Review::bare(arena, Value::Null, Source::Original);
    let missing = blank.request.entries().iter().filter(|it| request.find(it.0).is_none());
    let namespace =
        request.get("namespace").as_str().or(object.get("metadata").get("namespace").as_str());
    Ok(Review {
        subject: Subject::new(
            object,
            Kind::of(object),
            namespace.unwrap_or_default(),
            Source::Original,
        ),
        old_object,
        request: arena.map(request.value().entries().iter().chain(missing).copied()),
        ..blank
    })
}

/// A test's inventory.
struct Given<'g, 'a> {
    subject: Subject<'a>,
    objects: &'g [Value<'a>],
}

impl<'a> World<'a> for Given<'_, 'a> {
    fn namespace(&self) -> Answer<Value<'a>> {
        let is_wanted = |object: &&Value<'_>| {
            Kind::of(**object).is("", "Namespace")
                && object.get("metadata").get("name").text() == self.subject.namespace
        };
        self.objects.iter().rfind(is_wanted).copied().ok_or_else(|| {
            Unanswered::Failed(format!(
                "unable to match constraints: error matching the requested object: {} :failed to run Match \
                 criteria: namespace selector for namespace-scoped object but missing Namespace",
                self.subject.metadata("name").text()
            ))
        })
    }

    fn inventory(&self, _: &Wanted<'_>) -> Answer<Vec<(&'a str, Stored)>> {
        // Of two objects with one name, the later counts.
        Ok(self.objects.iter().rev().map(|&object| ("", Stored::new(object))).collect())
    }

    fn is_synced(&self, _: &str) -> bool {
        true
    }

    fn meter(&self) -> Meter<'a> {
        Meter::default()
    }
}
