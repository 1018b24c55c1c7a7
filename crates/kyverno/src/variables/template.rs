//! A part of a policy in which variables are substituted.

use podgate_document::{Node, Path, Value};
use podgate_jmespath::{Constant, weigh};

use super::text::Text;
use super::{Query, Scope, references};
use crate::{Error, Read, Reader, Result};

#[derive(Debug)]
pub(crate) enum Template {
    Constant(Constant),
    Text(Text),
    List(Vec<Template>),
    Map(Vec<(Text, Template)>),
    /// A message that Kyverno accepts, and cannot fill in.
    Broken(Box<str>),
}

/// A part of a policy that its caller reads, once the variables in it are filled in.
#[derive(Debug)]
pub struct Substituted(Template);

impl Substituted {
    /// Whether it has no variables.
    pub fn is_constant(&self) -> bool {
        matches!(self.0, Template::Constant(_))
    }

    /// The part, with its variables filled in.
    pub fn render<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a> {
        self.0.render(scope)
    }
}

impl<'d> Reader<'d> {
    /// Compiles the variables in `node`.
    pub fn substituted(&mut self, node: Node<'d>) -> Read<'d, Substituted> {
        self.template(node).map(Substituted)
    }

    pub(crate) fn template(&mut self, node: Node<'d>) -> Read<'d, Template> {
        self.compile(node, Node::root(node.arena(), node.value()))
    }

    /// None where the field is left out.
    pub(crate) fn optional_template(&mut self, node: Node<'d>) -> Read<'d, Option<Template>> {
        node.present().map(|node| self.template(node)).transpose()
    }

    /// A mistake in a message changes no verdict, so the policy still loads.
    pub(crate) fn message(&mut self, node: Node<'d>) -> Read<'d, Option<Template>> {
        let is_given = !node.decode_or_default::<&str>()?.is_empty();
        Ok(is_given.then(|| {
            self.template(node).unwrap_or_else(|invalid| Template::Broken(invalid.message.into()))
        }))
    }

    /// JMESPath without braces around it.
    pub(crate) fn query(&mut self, node: Node<'d>) -> Read<'d, Query> {
        let query = Text::parse(node.decode()?, Path::ROOT).and_then(Query::new);
        query.map_err(|cause| node.invalid(cause))
    }

    /// The `list` of a loop. An error there would only end the loop, in silence.
    pub(crate) fn list_query(&mut self, node: Node<'d>) -> Read<'d, Query> {
        if node.text().trim_start().starts_with("{{") {
            return Err(node.invalid("a `list` is written without braces"));
        }
        self.query(node).inspect(|query| self.note_variables(query))
    }

    /// `part` has its path from `whole`.
    fn compile(&mut self, whole: Node<'d>, part: Node<'d>) -> Read<'d, Template> {
        if !may_have_variables(part.value()) {
            return Ok(Template::Constant(Constant::new(part.value())));
        }
        Ok(match part.value() {
            Value::List(_) => Template::List(
                part.items().map(|item| self.compile(whole, item)).collect::<Read<_>>()?,
            ),
            Value::Map(_) => {
                let entries = (part.entries()).map(|(key, item)| {
                    Ok((self.text(key, whole, part.path())?, self.compile(whole, item)?))
                });
                Template::Map(entries.collect::<Read<_>>()?)
            }
            other => Template::Text(self.text(other.text(), whole, part.path())?),
        })
    }

    fn text(&mut self, text: &str, whole: Node<'d>, place: Path<'d>) -> Read<'d, Text> {
        let text = references::resolve(text, whole.value(), place)
            .and_then(|text| Text::parse(&text, place));
        let text = text.map_err(|cause| whole.at(place).invalid(cause))?;
        text.queries().for_each(|query| self.note_variables(query));
        Ok(text)
    }

    /// Notes what a search of the variables reads.
    pub(super) fn note_variables(&mut self, query: &Query) {
        for path in query.paths() {
            let field = path.get(1).filter(|_| &*path[0] == "request");
            self.uses.roles |=
                field.is_some_and(|field| matches!(&**field, "roles" | "clusterRoles"));
            self.read_variables.insert(path[0].clone());
        }
    }
}

fn may_have_variables(value: Value<'_>) -> bool {
    let is_special = |text: &str| text.contains("{{") || text.contains("$(");
    is_special(value.text())
        || value.items().iter().copied().any(may_have_variables)
        || value.entries().iter().any(|&(key, item)| is_special(key) || may_have_variables(item))
}

impl Template {
    pub fn render<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a> {
        let arena = scope.arena();
        match self {
            Self::Constant(constant) => weigh(scope.host, constant.open(arena)),
            Self::Text(text) => text.render(scope),
            Self::Broken(cause) => Err(Error::failed(arena, cause)),
            Self::List(items) => {
                let items: Result<'a, Vec<_>> =
                    items.iter().map(|item| item.render(scope)).collect();
                Ok(arena.list(items?))
            }
            Self::Map(written) => {
                let mut entries: Vec<(&str, _)> = Vec::with_capacity(written.len());
                scope.spend(written.len() * written.len() / 16)?;
                for (key, item) in written {
                    let key = (key.render(scope)?.as_str()).ok_or(Error::Failed(
                        "expected string after substituting variables in key",
                    ))?;
                    entries.retain(|earlier| earlier.0 != key);
                    entries.push((key, item.render(scope)?));
                }
                Ok(arena.map(entries))
            }
        }
    }

    /// The first field of the object that this reads, for a finding to point at.
    pub fn field<'a>(&self, scope: Scope<'_, 'a>) -> Option<Path<'a>> {
        let Self::Text(text) = self else { return None };
        text.queries().flat_map(Query::paths).find_map(|path| scope.locate(path))
    }
}
