//! Assign, AssignImage, AssignMetadata and ModifySet.

mod effect;
mod location;
mod walk;

use podgate_document::{Arena, Invalid, Node, Value};
use podgate_engine::{Action, Answer, Loader, Policy, PolicyKind};
use serde::Deserialize;

use self::effect::Effect;
use self::location::Step;
use self::walk::Walk;
use super::matching::{ApplyTo, Match, Subject};
use super::review::World;
use super::{ASSIGN, ASSIGN_IMAGE, ASSIGN_METADATA, MODIFY_SET, short_name};
use crate::common::cel::read::{each, only_fields};

const STEPS_PER_MUTATOR: u64 = 200;

/// All mutators, in the order that they run: by kind, then by name.
#[derive(Default)]
pub(super) struct Mutators(Vec<Mutator>);

pub(super) struct Mutator {
    pub name: String,
    /// `gatekeeper/KIND`.
    pub rule: String,
    /// An AssignMetadata has none, and applies to every kind.
    apply_to: Option<ApplyTo>,
    matcher: Match,
    location: Vec<Step>,
    /// The `pathTests`, each with the index of the step that it is about.
    tests: Vec<(usize, Condition)>,
    effect: Effect,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
enum Condition {
    MustExist,
    MustNotExist,
}

/// What a mutator takes a field for.
#[derive(PartialEq, Eq)]
enum Shape<'m> {
    Map,
    KeyedList(&'m str),
    Set,
    Text,
}

/// Why the mutators cannot be applied.
pub(super) struct Fault<'a> {
    pub mutator: &'a Mutator,
    pub message: String,
}

impl Mutators {
    pub fn load(loader: &mut Loader<'_>) -> Self {
        let (mut mutators, mut policies) = (Vec::<Mutator>::new(), Vec::new());
        for kind in [ASSIGN, ASSIGN_IMAGE, ASSIGN_METADATA, MODIFY_SET] {
            policies.extend(loader.take(&kind, |object| {
                let (policy, mutator) = (Policy::of(object)?, Mutator::read(object, kind)?);
                if let Some(other) = mutators.iter().find(|other| other.conflicts_with(&mutator)) {
                    let problem = format_args!(
                        "`{}` and `{}` disagree about the type of a field on this path",
                        mutator.name, other.name
                    );
                    return Err(object.get("spec").get("location").invalid(problem));
                }
                mutators.push(mutator);
                Ok(policy)
            }));
        }
        policies.iter_mut().for_each(|policy| loader.apply_options(policy));
        let enforced =
            mutators.into_iter().zip(policies).filter(|(_, policy)| policy.action == Action::Deny);
        Self(enforced.map(|(mutator, _)| mutator).collect())
    }

    pub fn all(&self) -> &[Mutator] {
        &self.0
    }

    /// Runs the mutators that `is_in_force` accepts, until a pass leaves the object as it was. Each
    /// that changes the object is `record`ed with its result.
    pub fn settle<'a>(
        &'a self,
        arena: &'a Arena,
        mut subject: Subject<'a>,
        world: &dyn World<'a>,
        is_in_force: impl Fn(&'a Mutator) -> bool,
        mut record: impl FnMut(&'a Mutator, Value<'a>),
    ) -> Answer<Result<Value<'a>, Fault<'a>>> {
        let applies =
            |it: &&Mutator| it.apply_to.as_ref().is_none_or(|apply_to| apply_to.has(subject.kind));
        let mutators: Vec<_> = self.0.iter().filter(applies).filter(|it| is_in_force(it)).collect();
        let mut passes_left = self.0.len();
        loop {
            let (before, mut last) = (subject.object, None);
            for &mutator in &mutators {
                world.meter().spend(STEPS_PER_MUTATOR)?;
                if !mutator.matcher.matches(&subject, world)? {
                    continue;
                }
                match (Walk { arena, mutator, subject: &subject }).from(0, subject.object) {
                    Ok(Some(object)) if !object.is_shared_with(subject.object) => {
                        (subject.object, last) = (object, Some(mutator));
                        record(mutator, object);
                    }
                    Ok(_) => {}
                    Err(expected) => {
                        return Ok(Err(mutator.fault(format!(
                            "its location needs {expected} where the object has none"
                        ))));
                    }
                }
            }
            match last.filter(|_| subject.object != before) {
                None => return Ok(Ok(subject.object)),
                Some(last) if passes_left == 0 => {
                    return Ok(Err(last.fault("mutation not converging".into())));
                }
                Some(_) => passes_left -= 1,
            }
        }
    }
}

impl Mutator {
    fn read(object: Node<'_>, kind: PolicyKind) -> Result<Self, Invalid<'_>> {
        let (name, spec) = (short_name(object)?.into(), object.get("spec"));
        let (is_metadata, parameters) = (kind == ASSIGN_METADATA, spec.get("parameters"));
        only_fields(spec, &["match", "location", "parameters", "applyTo"])?;
        let location = location::read(spec.get("location"))?;
        if let Some(problem) = misplaced(kind, &location) {
            return Err(spec.get("location").invalid(problem));
        }
        let effect = match kind {
            ASSIGN_IMAGE => {
                only_fields(parameters, &["assignDomain", "assignPath", "assignTag", "pathTests"])
                    .and(Effect::image(parameters))
            }
            MODIFY_SET => only_fields(parameters, &["operation", "values", "pathTests"])
                .and(Effect::modify_set(parameters)),
            _ => {
                only_fields(parameters, &["assign", "pathTests"][..if is_metadata { 1 } else { 2 }])
                    .and(Effect::assign(parameters.get("assign"), &location))
            }
        }?;
        let mut tests = read_tests(parameters.get("pathTests"), &location)?;
        if is_metadata {
            parameters.get("assign").get("value").decode::<Option<&str>>()?;
            tests.push((location.len() - 1, Condition::MustNotExist));
        }
        let apply_to = (!is_metadata).then(|| ApplyTo::read(spec.get("applyTo"))).transpose()?;
        let (rule, matcher) =
            (format!("gatekeeper/{}", kind.name), spec.get("match").decode_or_default()?);
        Ok(Self { name, rule, apply_to, matcher, location, tests, effect })
    }

    /// Each API group and kind that it may change, either of which may be `*`.
    pub fn kinds(&self) -> Vec<(&str, &str)> {
        match &self.apply_to {
            Some(apply_to) => apply_to.kinds().map(|kind| (kind.group, kind.name)).collect(),
            None => self.matcher.kinds().collect(),
        }
    }

    fn fault(&self, cause: String) -> Fault<'_> {
        Fault { mutator: self, message: format!("mutator `{}` failed: {cause}", self.name) }
    }

    /// What the mutator takes the place at `depth` for, if it says.
    fn shape_at(&self, depth: usize) -> Option<Shape<'_>> {
        match (self.location.get(depth + 1), &self.effect) {
            (Some(Step::Field(_)), _) => Some(Shape::Map),
            (Some(Step::Items { key, .. }), _) => Some(Shape::KeyedList(key)),
            (None, Effect::Merge(_) | Effect::Prune(_)) => Some(Shape::Set),
            (None, Effect::Image { .. }) => Some(Shape::Text),
            (None, _) => None,
        }
    }

    /// Whether both can change one kind, and take one of its fields for different types.
    fn conflicts_with(&self, other: &Self) -> bool {
        let kinds = self.apply_to.as_ref().zip(other.apply_to.as_ref());
        let is_shared = |(a, b): &(&Step, &Step)| {
            a == b || matches!((a, b), (Step::Items { .. }, Step::Items { .. }))
        };
        let shared_steps = self.location.iter().zip(&other.location).take_while(is_shared).count();
        kinds.is_some_and(|(ours, theirs)| ours.kinds().any(|kind| theirs.has(kind)))
            && (0..shared_steps).any(|depth| {
                self.shape_at(depth).zip(other.shape_at(depth)).is_some_and(|(a, b)| a != b)
            })
    }
}

/// Why a mutator of this kind cannot have this location.
fn misplaced(kind: PolicyKind, location: &[Step]) -> Option<&'static str> {
    let is_field = |index: usize, names: &[&str]| matches!(location.get(index), Some(Step::Field(name)) if names.contains(&&**name));
    match location {
        [_, _, Step::Field(_)]
            if kind == ASSIGN_METADATA
                && is_field(0, &["metadata"])
                && is_field(1, &["labels", "annotations"]) =>
        {
            None
        }
        _ if kind == ASSIGN_METADATA => Some(
            "expected `metadata.labels.KEY` or `metadata.annotations.KEY`; quote a key that has dots or slashes",
        ),
        _ if is_field(0, &["metadata"]) => Some("only AssignMetadata can change metadata"),
        [.., Step::Items { .. }] if kind != ASSIGN => {
            Some("only an Assign's location can end in a list's item")
        }
        [.., Step::Items { key, .. }, Step::Field(name)] if key == name => {
            Some("changing the item key is not allowed")
        }
        _ => None,
    }
}

fn read_tests<'a>(
    list: Node<'a>,
    location: &[Step],
) -> Result<Vec<(usize, Condition)>, Invalid<'a>> {
    let tests =
        each(list, &["subPath", "condition"], |test| match location::read(test.get("subPath"))? {
            path if location.starts_with(&path) => {
                Ok((path.len() - 1, test.get("condition").decode()?))
            }
            _ => Err(test.get("subPath").invalid("a subPath must be a prefix of `location`")),
        })?;
    let depths = |wanted| {
        tests.iter().filter(move |test: &&(usize, Condition)| test.1 == wanted).map(|test| test.0)
    };
    match depths(Condition::MustExist).max().zip(depths(Condition::MustNotExist).min()) {
        Some((present, absent)) if present >= absent => {
            Err(list.invalid("the conditions contradict each other"))
        }
        _ => Ok(tests),
    }
}
