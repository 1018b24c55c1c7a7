//! A string with variables in it.

use podgate_document::{Path, Step, Value};
use podgate_jmespath::go::Json;
use podgate_jmespath::{Expression, Root, hole, weigh};

use podgate_kubernetes::words::clipped;

use super::Scope;
use crate::{Error, Result};

const MAX_NESTING: usize = 8;
/// What compiling an expression is charged for each of its bytes.
const PARSE_STEPS: usize = 4;

/// Literal text and variables, one after another.
#[derive(Debug, Default)]
pub(crate) struct Text(Vec<Part>);

#[derive(Debug)]
enum Part {
    Literal(String),
    Variable {
        query: Query,
        /// `{{- … }}`: braces in the result stay as they are.
        is_shallow: bool,
    },
}

/// JMESPath, whose source may itself hold variables.
#[derive(Debug)]
pub(crate) struct Query {
    source: Text,
    /// None if an inner variable stands outside quotes. Then each use compiles the source anew.
    compiled: Option<Expression>,
}

/// A variable that has been opened, and not yet closed.
#[derive(Default)]
struct Open {
    text: Text,
    /// Whether a single `{` waits for its `}`.
    is_in_braces: bool,
}

impl Text {
    /// `place` is where the string stands in a patch, which `{{ @ }}` refers to.
    pub fn parse(source: &str, place: Path<'_>) -> std::result::Result<Self, String> {
        let (mut whole, mut open, mut rest) = (Self::default(), Vec::<Open>::new(), source);
        while let Some(next) = rest.chars().next() {
            let in_braces = open.last().map(|innermost| innermost.is_in_braces);
            let (length, addition) = match (next, in_braces) {
                _ if rest.starts_with("\\{{") => (3, Self::literal("{{")),
                _ if rest.starts_with("{{") && open.len() < MAX_NESTING => {
                    open.push(Open::default());
                    (2, Self::default())
                }
                ('}', Some(false)) if rest.starts_with("}}") => {
                    (2, open.pop().unwrap_or_default().text.into_variable(place)?)
                }
                ('{', Some(true)) | ('}', Some(false)) => {
                    (0, open.pop().unwrap_or_default().abandon())
                }
                ('{' | '}', Some(was_in_braces)) => {
                    open.last_mut().into_iter().for_each(|last| last.is_in_braces = !was_in_braces);
                    (1, Self::literal(&rest[..1]))
                }
                _ => {
                    let first = next.len_utf8();
                    let length =
                        rest[first..].find(['{', '}', '\\']).map_or(rest.len(), |at| first + at);
                    (length, Self::literal(&rest[..length]))
                }
            };
            open.last_mut().map_or(&mut whole, |innermost| &mut innermost.text).append(addition);
            rest = &rest[length..];
        }
        open.into_iter().for_each(|unclosed| whole.append(unclosed.abandon()));
        Ok(whole)
    }

    fn literal(text: &str) -> Self {
        Self(vec![Part::Literal(text.into())])
    }

    fn append(&mut self, other: Self) {
        for part in other.0 {
            match (self.0.last_mut(), part) {
                (Some(Part::Literal(last)), Part::Literal(more)) => last.push_str(&more),
                (_, part) => self.0.push(part),
            }
        }
    }

    fn into_variable(mut self, place: Path<'_>) -> std::result::Result<Self, String> {
        let mut is_shallow = false;
        if let Some(Part::Literal(first)) = self.0.first_mut()
            && let Some(rest) = first.trim_start().strip_prefix('-')
        {
            (*first, is_shallow) = (rest.into(), true);
        }
        if self.as_literal().map(str::trim) == Some("@") {
            let steps = place.steps().into_iter().map(|step| match step {
                Step::Key(key) => format!(".{}", Value::Str(key)),
                Step::Index(index) => format!("[{index}]"),
            });
            self = Self::literal(&format!("request.object{}", String::from_iter(steps)));
        }
        Ok(Self(vec![Part::Variable { query: Query::new(self)?, is_shallow }]))
    }

    /// The text, if it has no variable.
    pub fn as_literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Literal(text)] => Some(text),
            _ => None,
        }
    }

    pub fn queries(&self) -> impl Iterator<Item = &Query> {
        self.0.iter().filter_map(|part| match part {
            Part::Literal(_) => None,
            Part::Variable { query, .. } => Some(query),
        })
    }

    /// The text, with `placeholder` of its number for each variable.
    pub fn outline(&self, placeholder: impl Fn(usize) -> char) -> String {
        let (mut outline, mut count) = (String::new(), 0);
        for part in &self.0 {
            match part {
                Part::Literal(text) => outline.push_str(text),
                Part::Variable { .. } => {
                    outline.push(placeholder(count));
                    count += 1;
                }
            }
        }
        outline
    }

    /// A string that is one variable takes the variable's type.
    pub fn render<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a> {
        match self.0.as_slice() {
            [Part::Variable { query, .. }] => query.substitute(scope),
            _ => self.render_text(scope, true).map(Value::Str),
        }
    }

    /// A ConfigMap may hold variables of its own. Braces from anywhere else, such as the object,
    /// stay text.
    fn render_text<'a>(&self, scope: Scope<'_, 'a>, expands: bool) -> Result<'a, &'a str> {
        let arena = scope.arena();
        let mut texts = Vec::with_capacity(self.0.len());
        for part in &self.0 {
            texts.push(match part {
                Part::Literal(text) => text.as_str(),
                Part::Variable { query, is_shallow } => match query.substitute_text(scope)? {
                    text if expands
                        && !is_shallow
                        && text.contains("{{")
                        && query.reads_config_map(scope) =>
                    {
                        scope.spend(text.len() * PARSE_STEPS)?;
                        let inner = Self::parse(text, Path::ROOT)
                            .map_err(|cause| Error::failed(arena, cause))?;
                        inner.render_text(scope, false)?
                    }
                    text => text,
                },
            });
        }
        scope.spend(texts.iter().map(|text| text.len()).sum::<usize>() / 16)?;
        Ok(arena.join(&texts))
    }
}

impl Open {
    /// What was read is no variable after all.
    fn abandon(self) -> Text {
        let mut text = Text::literal("{{");
        text.append(self.text);
        text
    }
}

impl Query {
    pub fn new(source: Text) -> std::result::Result<Self, String> {
        let outline = source.outline(hole);
        let compiled = match Expression::parse_with_holes(&outline, source.queries().count()) {
            Err(cause) if source.as_literal().is_some() => {
                return Err(format!(
                    "invalid JMESPath `{}`: {cause}",
                    clipped(outline.trim(), 120)
                ));
            }
            parsed => parsed.ok(),
        };
        Ok(Self { source, compiled })
    }

    /// Each plain path that the query, or a variable inside it, starts with.
    pub fn paths(&self) -> Vec<&[Box<str>]> {
        let own = self.compiled.iter().flat_map(Expression::paths);
        own.chain(self.source.queries().flat_map(Self::paths)).collect()
    }

    /// Searches `data` or, without it, the variables of `scope`.
    pub fn run<'a>(&self, scope: Scope<'_, 'a>, data: Option<Value<'a>>) -> Result<'a> {
        let root = data.map_or(Root::Variables(&scope), Root::Data);
        let Some(expression) = &self.compiled else {
            let source = self.source.render_text(scope, false)?;
            scope.spend(source.len() * PARSE_STEPS)?;
            let invalid = |cause| {
                Error::failed(scope.arena(), format_args!("incorrect query {source}: {cause}"))
            };
            return Expression::parse(source).map_err(invalid)?.run(scope.host, root, &[]);
        };
        let holes = self.source.queries().map(|inner| inner.substitute_text(scope));
        expression.run(scope.host, root, &holes.collect::<Result<'a, Vec<_>>>()?)
    }

    fn substitute<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a> {
        let value = self.run(scope.between_braces(), None).map_err(|error| {
            let source = self.source.outline(|_| '…');
            let step =
                if matches!(error, Error::Variable(_)) { "" } else { ": JMESPath query failed" };
            error.within(
                scope.arena(),
                format_args!("failed to resolve {} at path {step}", source.trim()),
            )
        })?;
        weigh(scope.host, value)
    }

    fn substitute_text<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a, &'a str> {
        let value = self.substitute(scope)?;
        Ok(value.as_str().unwrap_or_else(|| scope.arena().format(Json(value))))
    }

    fn reads_config_map(&self, scope: Scope<'_, '_>) -> bool {
        let paths = self.compiled.iter().flat_map(Expression::paths).collect::<Vec<_>>();
        !paths.is_empty() && paths.iter().all(|path| scope.is_config_map(&path[0]))
    }
}
