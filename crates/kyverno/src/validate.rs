//! The bodies of a validation that are written in Kyverno's own language.

use std::fmt::Display;

use podgate_document::{Node, Path, Value};
use podgate_kubernetes::Operation;

use crate::pattern::{Mismatch, Pattern, Severity};
use crate::variables::{Query, Template, elements};
use crate::{Conditions, Context, Error, Read, Reader, Result, Scope, known_fields, list};

/// A `pattern`, `anyPattern`, `deny` or `foreach`, with its message.
#[derive(Debug)]
pub struct Validation {
    message: Option<Template>,
    body: Body,
}

/// How a rule ended, if not in an error.
#[derive(Clone, Copy, Debug)]
pub enum Verdict<'a> {
    /// The object is as it should be.
    Pass,
    /// The rule does not apply.
    Skip,
    /// The object breaks the rule.
    Fail {
        /// In Kyverno's words.
        message: &'a str,
        /// The field at fault, as far as it can be told.
        path: Path<'a>,
    },
}

#[derive(Debug)]
enum Body {
    Patterns { patterns: Patterns, is_any: bool },
    Deny(Conditions),
    Loops(Vec<Loop>),
}

#[derive(Debug)]
enum Patterns {
    Compiled(Vec<Pattern>),
    /// Variables can change a pattern's operators and shape, so it is compiled at each use.
    Variable(Template),
}

#[derive(Debug)]
struct Loop {
    list: Query,
    context: Context,
    preconditions: Conditions,
    /// Whether patterns apply to the item. By default, they do if it is a map.
    element_scope: Option<bool>,
    body: Option<Body>,
}

/// One run of a validation.
#[derive(Clone, Copy)]
struct Run<'r> {
    rule: &'r str,
    message: Option<&'r Template>,
}

impl<'d> Reader<'d> {
    /// Compiles a `validate`, if it has one of these bodies.
    pub fn validation(&mut self, node: Node<'d>) -> Read<'d, Option<Validation>> {
        let message = self.message(node.get("message"))?;
        Ok(self.body(node)?.map(|body| Validation { message, body }))
    }

    fn body(&mut self, node: Node<'d>) -> Read<'d, Option<Body>> {
        let [deny, pattern, any, loops] =
            ["deny", "pattern", "anyPattern", "foreach"].map(|key| node.get(key).present());
        if let Some(deny) = deny {
            known_fields(deny, &["conditions"])?;
            return Ok(Some(Body::Deny(self.conditions(deny.get("conditions"))?)));
        }
        if let Some(written) = pattern.or(any) {
            let is_any = pattern.is_none();
            if is_any && written.items().len() == 0 {
                return Err(written.invalid("expected a list of patterns"));
            }
            let patterns = match self.template(written)? {
                Template::Constant(_) => Patterns::Compiled(compile(written.value(), is_any)),
                template => Patterns::Variable(template),
            };
            return Ok(Some(Body::Patterns { patterns, is_any }));
        }
        loops
            .map(|loops| list(loops, |each| self.validation_loop(each)).map(Body::Loops))
            .transpose()
    }

    fn validation_loop(&mut self, node: Node<'d>) -> Read<'d, Loop> {
        known_fields(
            node,
            &[
                "list",
                "elementScope",
                "context",
                "preconditions",
                "pattern",
                "anyPattern",
                "deny",
                "foreach",
            ],
        )?;
        Ok(Loop {
            list: self.list_query(node.get("list"))?,
            context: self.context(node.get("context"))?,
            preconditions: self.conditions(node.get("preconditions"))?,
            element_scope: node.get("elementScope").decode()?,
            body: self.body(node)?,
        })
    }
}

fn compile(written: Value<'_>, is_any: bool) -> Vec<Pattern> {
    let patterns = if is_any { written.items() } else { std::slice::from_ref(&written) };
    patterns.iter().copied().map(Pattern::new).collect()
}

impl Validation {
    /// Whether it is a `pattern` or an `anyPattern`, which a delete never fails.
    pub fn is_pattern(&self) -> bool {
        matches!(self.body, Body::Patterns { .. })
    }

    /// None where nothing was judged, as in a loop over no items.
    pub fn run<'a>(&self, rule: &str, scope: Scope<'_, 'a>) -> Result<'a, Option<Verdict<'a>>> {
        Run { rule, message: self.message.as_ref() }.body(&self.body, scope, None)
    }
}

impl Run<'_> {
    /// Patterns apply to `item`, if there is one, and else to the object.
    fn body<'a>(
        self,
        body: &Body,
        scope: Scope<'_, 'a>,
        item: Option<Value<'a>>,
    ) -> Result<'a, Option<Verdict<'a>>> {
        match body {
            Body::Deny(conditions) => self.deny(conditions, scope).map(Some),
            Body::Loops(loops) => self.loops(loops, scope, item),
            Body::Patterns { patterns, is_any } => {
                let patterns = match patterns {
                    Patterns::Compiled(patterns) => patterns,
                    Patterns::Variable(template) => {
                        let rendered = template.render(scope);
                        &compile(
                            rendered.map_err(|error| {
                                error.within(scope.arena(), "variable substitution failed")
                            })?,
                            *is_any,
                        )
                    }
                };
                if item.is_none() && scope.operation == Operation::Delete {
                    return Ok(None);
                }
                self.patterns(patterns, *is_any, scope, item).map(Some)
            }
        }
    }

    fn patterns<'a>(
        self,
        patterns: &[Pattern],
        is_any: bool,
        scope: Scope<'_, 'a>,
        item: Option<Value<'a>>,
    ) -> Result<'a, Verdict<'a>> {
        let (arena, rule) = (scope.arena(), self.rule);
        let mut failures = Vec::new();
        for (index, pattern) in patterns.iter().enumerate() {
            match pattern.check(scope.host, item.unwrap_or(scope.object))? {
                None => return Ok(Verdict::Pass),
                Some(mismatch) if mismatch.severity == Severity::Skip => {}
                Some(mismatch) => failures.push((index, mismatch)),
            }
        }
        let Some(&(_, first)) = failures.first() else { return Ok(Verdict::Skip) };
        let clause = |&(index, mismatch): &(usize, Mismatch<'_>)| match (mismatch.severity, is_any)
        {
            (Severity::Error, true) => format!("rule {rule}[{index}] failed: {mismatch}"),
            (Severity::Error, false) => format!("rule {rule} execution error: {mismatch}"),
            (_, true) => {
                format!("rule {rule}[{index}] failed at path {}", mismatch.reported_path())
            }
            (_, false) => format!("rule {rule} failed at path {}", mismatch.reported_path()),
        };
        let clauses = failures.iter().map(clause).collect::<Vec<_>>().join(" ");
        let message = match self.message.map(|message| message.render(scope)).transpose() {
            Ok(None) => arena.join(&["validation error: ", &clauses]),
            Ok(Some(message)) => {
                let gap = if message.text().ends_with('.') { " " } else { ". " };
                arena.join(&["validation error: ", message.text(), gap, &clauses])
            }
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(_) => {
                let cause: &dyn Display = if is_any { &clauses } else { &first };
                arena.format(format_args!("validation error: variables substitution error in rule {rule} execution error: {cause}"))
            }
        };
        if first.severity == Severity::Error && !is_any {
            return Err(Error::Failed(message));
        }
        let base = item.map_or(Some(Path::ROOT), |item| scope.place_of(item));
        Ok(Verdict::Fail {
            message,
            path: base.map_or(Path::ROOT, |base| first.path_from(arena, base)),
        })
    }

    fn deny<'a>(self, conditions: &Conditions, scope: Scope<'_, 'a>) -> Result<'a, Verdict<'a>> {
        let arena = scope.arena();
        let reasons = conditions
            .reasons(scope)
            .map_err(|error| error.within(arena, "failed to check deny conditions"))?;
        let Some(reasons) = reasons else { return Ok(Verdict::Pass) };
        let messages = self
            .message
            .into_iter()
            .chain(reasons.clone().filter_map(|reason| reason.message.as_ref()));
        let texts: Result<'a, Vec<_>> =
            messages.map(|message| Ok(message.render(scope)?.text())).collect();
        let message = match texts {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Ok(texts) if !texts.is_empty() => arena.str(&texts.join("; ")),
            _ => arena.join(&["validation error: rule ", self.rule, " failed"]),
        };
        let path = reasons
            .rev()
            .filter(|_| scope.host.explains())
            .find_map(|reason| reason.field(scope))
            .unwrap_or_default();
        Ok(Verdict::Fail { message, path })
    }

    /// Kyverno 1.17 passes over an error in a loop's list, and in each item but the last.
    fn loops<'a>(
        self,
        loops: &[Loop],
        scope: Scope<'_, 'a>,
        item: Option<Value<'a>>,
    ) -> Result<'a, Option<Verdict<'a>>> {
        let (arena, mut outcome) = (scope.arena(), None);
        for each in loops {
            let (elements, length) = match elements(&each.list, scope) {
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                listed => listed.unwrap_or_default(),
            };
            for element in elements {
                let is_map = matches!(element.value, Value::Map(_));
                if each.element_scope == Some(true) && !is_map {
                    return Err(Error::Failed(
                        "cannot use elementScope=true foreach rules for elements that are not maps",
                    ));
                }
                let item = each.element_scope.unwrap_or(is_map).then_some(element.value).or(item);
                match self.turn(each, scope.enter_loop(&each.context, element).scope(), item) {
                    Ok(None | Some(Verdict::Skip)) => {}
                    Ok(Some(Verdict::Pass)) => outcome = Some(Verdict::Pass),
                    Ok(Some(Verdict::Fail { message, path })) => {
                        let path = if path.is_root() {
                            scope.place_of(element.value).unwrap_or(path)
                        } else {
                            path
                        };
                        return Ok(Some(Verdict::Fail {
                            message: arena.join(&["validation failure: ", message]),
                            path,
                        }));
                    }
                    Err(error) if error == Error::Interrupted || element.index + 1 == length => {
                        return Err(error.within(arena, "validation failure"));
                    }
                    Err(_) => {}
                }
            }
        }
        Ok(outcome)
    }

    fn turn<'a>(
        self,
        each: &Loop,
        scope: Scope<'_, 'a>,
        item: Option<Value<'a>>,
    ) -> Result<'a, Option<Verdict<'a>>> {
        let applies = each.preconditions.hold(scope);
        match (
            applies
                .map_err(|error| error.within(scope.arena(), "failed to evaluate preconditions"))?,
            &each.body,
        ) {
            (true, Some(body)) => self.body(body, scope, item),
            _ => Ok(None),
        }
    }
}
