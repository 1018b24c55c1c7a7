//! The variables that a part of a rule can see.

use std::cell::Cell;

use podgate_document::{Arena, Path, Step, Value};
use podgate_jmespath::Variables;
use podgate_kubernetes::Operation;

use super::context::{Entry, Source};
use super::{Context, Element, images};
use crate::{Error, Host, Result};

/// How many context entries may wait for each other. Each takes a piece of the stack.
const MAX_LOADING: usize = 24;

/// The request as a rule sees it, and the loops and contexts around a part of the rule.
#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    /// Who answers look-ups.
    pub host: &'s dyn Host<'a>,
    /// The object, with the changes of earlier rules. Null in a delete.
    pub object: Value<'a>,
    /// Null in a create.
    pub old_object: Value<'a>,
    /// The request's own, but while an update's old object is judged as if it were new.
    pub operation: Operation,
    /// The namespace of a namespaced policy, else empty.
    pub tenant: &'s str,
    stand_ins: Option<Value<'a>>,
    frame: Option<&'s Frame<'s, 'a>>,
    /// How many entries of `frame` can be seen.
    visible: usize,
    loading: usize,
    is_between_braces: bool,
}

/// One context, and perhaps one turn of a loop.
pub struct Frame<'s, 'a> {
    outer: Scope<'s, 'a>,
    entries: &'s [Entry],
    loaded: Vec<Cell<Option<Value<'a>>>>,
    element: Option<Element<'a>>,
    images: Cell<Option<Value<'a>>>,
}

impl<'s, 'a> Frame<'s, 'a> {
    /// The scope inside this frame.
    pub fn scope(&self) -> Scope<'_, 'a> {
        Scope { frame: Some(self), visible: self.entries.len(), ..self.outer }
    }

    fn load(&self, index: usize, loading: usize) -> Result<'a> {
        if let Some(value) = self.loaded[index].get() {
            return Ok(value);
        }
        if loading == MAX_LOADING {
            return Err(Error::Variable("too many context entries depend on each other"));
        }
        let scope = Scope { visible: index, loading: loading + 1, ..self.scope() };
        let value = self.entries[index].load(scope).map_err(|error| match error {
            Error::Interrupted => error,
            _ => Error::Variable(scope.arena().format(error)),
        })?;
        self.loaded[index].set(Some(value));
        Ok(value)
    }
}

impl<'s, 'a> Scope<'s, 'a> {
    /// The scope of a rule, before its context. `tenant` is the policy's namespace.
    pub fn new(host: &'s dyn Host<'a>, tenant: &'s str, stand_ins: Option<Value<'a>>) -> Self {
        let request = host.request();
        Self {
            host,
            object: request.object,
            old_object: request.old_object,
            operation: request.operation,
            tenant,
            stand_ins,
            frame: None,
            visible: 0,
            loading: 0,
            is_between_braces: false,
        }
    }

    /// This scope with `object` as the request's object.
    pub fn with_object(self, object: Value<'a>) -> Self {
        Self { object, ..self }
    }

    /// This scope with each entry of a map as a further variable.
    pub fn with_variables(self, map: Value<'a>) -> Self {
        let all = self.stand_ins.map_or(map, |earlier| merged(self.arena(), earlier, map));
        Self { stand_ins: Some(all), ..self }
    }

    /// This scope as if the old object were being created.
    pub fn of_old_object(self) -> Self {
        Self {
            object: self.old_object,
            old_object: Value::Null,
            operation: Operation::Create,
            ..self
        }
    }

    /// A frame that adds `context` to this scope.
    pub fn enter(self, context: &'s Context) -> Frame<'s, 'a> {
        let loaded = context.0.iter().map(|_| Cell::new(None)).collect();
        Frame { outer: self, entries: &context.0, loaded, element: None, images: Cell::new(None) }
    }

    pub(crate) fn enter_loop(self, context: &'s Context, element: Element<'a>) -> Frame<'s, 'a> {
        Frame { element: Some(element), ..self.enter(context) }
    }

    /// Between braces, the `request.object` of a delete is the old object.
    pub(crate) fn between_braces(self) -> Self {
        Self { is_between_braces: true, ..self }
    }

    /// The object or, in a delete, the old one.
    pub fn subject(self) -> Value<'a> {
        if self.object.is_null() { self.old_object } else { self.object }
    }

    /// Where values are built.
    pub fn arena(self) -> &'a Arena {
        self.host.arena()
    }

    pub(crate) fn spend(self, steps: usize) -> Result<'a, ()> {
        self.host.spend(steps)
    }

    /// How many loops are around this scope.
    pub(crate) fn depth(self) -> usize {
        self.elements().next().map_or(0, |element| element.depth + 1)
    }

    pub(crate) fn is_config_map(self, name: &str) -> bool {
        self.entry(name).is_some_and(|(frame, index)| {
            matches!(frame.entries[index].source, Source::ConfigMap { .. })
        })
    }

    /// The field of the object that a variable's path leads to, if it leads there.
    pub(crate) fn locate(self, path: &[Box<str>]) -> Option<Path<'a>> {
        let (start, rest) = match path {
            [request, object, rest @ ..] if &**request == "request" && &**object == "object" => {
                (Path::ROOT, rest)
            }
            [name, rest @ ..] if name.starts_with("element") => {
                (self.place_of(self.element(name)?)?, rest)
            }
            _ => return None,
        };
        Some(rest.iter().fold(start, |path, key| path.join(self.arena(), self.arena().str(key))))
    }

    /// Where a map, list or string that was taken from the object stands in it.
    pub(crate) fn place_of(self, part: Value<'a>) -> Option<Path<'a>> {
        fn steps_up<'a>(value: Value<'a>, part: Value<'a>) -> Option<Vec<Step<'a>>> {
            let is_same_text =
                value.as_str().zip(part.as_str()).is_some_and(|(a, b)| std::ptr::eq(a, b));
            if is_same_text || value.is_shared_with(part) {
                return Some(Vec::new());
            }
            let items =
                value.items().iter().enumerate().map(|(index, &item)| (Step::Index(index), item));
            let entries = value.entries().iter().map(|&(key, item)| (Step::Key(key), item));
            items
                .chain(entries)
                .find_map(|(step, item)| Some([steps_up(item, part)?, vec![step]].concat()))
        }
        let steps = self.host.explains().then(|| steps_up(self.object, part))??.into_iter().rev();
        Some(steps.fold(Path::ROOT, |path, step| path.join(self.arena(), step)))
    }

    /// From the innermost outwards, each with the count of its entries that can be seen.
    fn frames(self) -> impl Iterator<Item = (&'s Frame<'s, 'a>, usize)> {
        let frame_of = |scope: Self| Some((scope.frame?, scope.visible));
        std::iter::successors(frame_of(self), move |(frame, _)| frame_of(frame.outer))
    }

    fn elements(self) -> impl Iterator<Item = Element<'a>> {
        self.frames().filter_map(|(frame, _)| frame.element)
    }

    fn entry(self, name: &str) -> Option<(&'s Frame<'s, 'a>, usize)> {
        self.frames().find_map(|(frame, visible)| {
            Some((frame, frame.entries[..visible].iter().rposition(|entry| &*entry.name == name)?))
        })
    }

    /// `element` and `elementIndex`, perhaps with the number of their loop.
    fn element(self, name: &str) -> Option<Value<'a>> {
        let rest = name.strip_prefix("element")?;
        let (depth, wants_index) =
            rest.strip_prefix("Index").map_or((rest, false), |depth| (depth, true));
        let element = self
            .elements()
            .find(|element| depth.is_empty() || depth.parse() == Ok(element.depth))?;
        Some(if wants_index { Value::Int(element.index as i64) } else { element.value })
    }

    fn request_field(self, name: &str) -> Result<'a, Option<Value<'a>>> {
        let names = |names: &'a [Value<'a>]| (!names.is_empty()).then_some(Value::List(names));
        Ok(match name {
            "object" if self.is_between_braces && self.operation == Operation::Delete => {
                Some(self.old_object)
            }
            "object" => Some(self.object),
            "oldObject" => Some(self.old_object),
            "operation" => Some(self.operation.as_str().into()),
            "roles" => names(self.host.roles()?.roles),
            "clusterRoles" => names(self.host.roles()?.cluster_roles),
            _ => self.host.request_document().find(name),
        })
    }

    fn built_in(self, name: &str) -> Result<'a, Option<Value<'a>>> {
        let account = || {
            let name = self.host.request().user.name.strip_prefix("system:serviceaccount:");
            name.and_then(|name| name.split_once(':')).unwrap_or_default()
        };
        Ok(Some(match name {
            "request" => {
                let objects =
                    self.arena().map([("object", self.object), ("oldObject", self.old_object)]);
                merged(self.arena(), self.host.request_document(), objects)
            }
            "serviceAccountName" => account().1.into(),
            "serviceAccountNamespace" => account().0.into(),
            "images" => {
                let kept = self.frames().last().map(|(frame, _)| &frame.images);
                let images = kept
                    .and_then(Cell::get)
                    .map_or_else(|| images::of(self.arena(), self.subject()), Ok);
                kept.inspect(|kept| kept.set(images.ok()));
                return if let Err(Error::UnknownKey(_)) = images {
                    Ok(None)
                } else {
                    images.map(Some)
                };
            }
            _ => return Ok(self.element(name)),
        }))
    }

    fn variable(self, name: &str) -> Result<'a, Option<Value<'a>>> {
        self.spend(self.visible / 16)?;
        match self.entry(name) {
            Some((frame, index))
                if self.host.makes_look_ups()
                    || matches!(frame.entries[index].source, Source::Variable(_)) =>
            {
                frame.load(index, self.loading).map(Some)
            }
            _ => self.built_in(name),
        }
    }
}

impl<'a> Variables<'a> for Scope<'_, 'a> {
    fn resolve<'p>(&self, path: &'p [Box<str>]) -> Result<'a, (Value<'a>, &'p [Box<str>])> {
        let (found, (name, rest)) = match path {
            [request, field, ..] if &**request == "request" => {
                (self.request_field(field)?, path.split_at(2))
            }
            [name, ..] => (self.variable(name)?, path.split_at(1)),
            [] => return Ok((Value::Null, path)),
        };
        let stand_in =
            self.stand_ins.and_then(|all| name.iter().try_fold(all, |map, key| map.find(key)));
        let is_own = || self.entry(&name[0]).is_some();
        match (found, stand_in) {
            (Some(value), Some(stand_in)) if !is_own() => {
                Ok((merged(self.arena(), value, stand_in), rest))
            }
            (Some(value), _) | (None, Some(value)) => Ok((value, rest)),
            (None, None) => Err(Error::UnknownKey(self.arena().str(&name[name.len() - 1]))),
        }
    }
}

/// `over` on top of `under`. Maps merge at every depth, and anything else is replaced.
pub fn merged<'a>(arena: &'a Arena, under: Value<'a>, over: Value<'a>) -> Value<'a> {
    let (Value::Map(old), Value::Map(new)) = (under, over) else { return over };
    let kept = old
        .iter()
        .map(|&(key, item)| (key, over.find(key).map_or(item, |new| merged(arena, item, new))));
    arena.map(kept.chain(new.iter().copied().filter(|(key, _)| under.find(key).is_none())))
}
