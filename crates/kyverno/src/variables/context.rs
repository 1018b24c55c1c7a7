//! A rule's `context`: variables that are loaded when they are first read.

use podgate_document::{Node, Path, Value};

use super::text::Text;
use super::{Query, Scope, Template};
use crate::{Error, Read, Reader, ResourcePath, Result, UsedResource, known_fields, list};

/// The entries of one `context`.
#[derive(Debug, Default)]
pub struct Context(pub(super) Vec<Entry>);

#[derive(Debug)]
pub(super) struct Entry {
    pub name: Box<str>,
    pub source: Source,
    /// Picks the entry's value from what the source gives.
    query: Option<Query>,
    default: Option<Template>,
}

#[derive(Debug)]
pub(super) enum Source {
    /// Without a value, the query searches the other variables.
    Variable(Option<Template>),
    ConfigMap {
        name: Template,
        namespace: Template,
    },
    Api(Template),
    Unsupported,
}

impl<'d> Reader<'d> {
    /// Compiles a `context`.
    pub fn context(&mut self, node: Node<'d>) -> Read<'d, Context> {
        list(node, |entry| self.entry(entry)).map(Context)
    }

    fn entry(&mut self, node: Node<'d>) -> Read<'d, Entry> {
        known_fields(
            node,
            &["name", "variable", "configMap", "apiCall", "imageRegistry", "globalReference"],
        )?;
        let mut sources = node.entries().filter(|(key, field)| *key != "name" && !field.is_null());
        let (Some((kind, field)), None) = (sources.next(), sources.next()) else {
            return Err(node.invalid("expected one of `variable`, `configMap` and `apiCall`"));
        };
        let source = match kind {
            "variable" => {
                known_fields(field, &["value", "jmesPath", "default"])?;
                Source::Variable(self.optional_template(field.get("value"))?)
            }
            "configMap" => {
                known_fields(field, &["name", "namespace"])?;
                field.get("name").decode::<&str>()?;
                self.note_use(&ResourcePath {
                    api_version: "v1",
                    resource: "configmaps",
                    name: Some(""),
                    namespace: match field.get("namespace").text() {
                        "" => "default",
                        name if name.contains("{{") => "*",
                        name => name,
                    },
                    ..Default::default()
                });
                Source::ConfigMap {
                    name: self.template(field.get("name"))?,
                    namespace: self.template(field.get("namespace"))?,
                }
            }
            "apiCall" => self.api_call(field)?,
            "imageRegistry" => self.unsupported_source(field, "reading images from a registry"),
            _ => self.unsupported_source(field, "global context"),
        };
        let query = Some(field.get("jmesPath"))
            .filter(|query| !query.is_null() && query.as_str() != Some(""));
        let query = query.map(|query| self.query(query)).transpose()?;
        if let (Source::Variable(None), Some(query)) = (&source, &query) {
            self.note_variables(query);
        }
        let name: Box<str> = node.get("name").decode::<&str>()?.into();
        self.defined_variables.insert(name.clone());
        Ok(Entry { name, source, query, default: self.optional_template(field.get("default"))? })
    }

    fn api_call(&mut self, call: Node<'d>) -> Read<'d, Source> {
        known_fields(call, &["urlPath", "method", "data", "service", "default", "jmesPath"])?;
        if let Some(service) = call.get("service").present() {
            return Ok(self.unsupported_source(service, "calls to services"));
        }
        if call.get("method").as_str().is_some_and(|method| method != "GET") {
            return Ok(self.unsupported_source(call.get("method"), "API calls other than GET"));
        }
        let url = call.get("urlPath");
        let template = self.template(url)?;
        let outline = Text::parse(url.decode()?, Path::ROOT).unwrap_or_default().outline(|_| '*');
        let Some(path) = ResourcePath::parse(url.arena(), &outline) else {
            return Ok(self.unsupported_source(url, "API calls other than for an object or a list"));
        };
        self.note_use(&path);
        Ok(Source::Api(template))
    }

    fn note_use(&mut self, path: &ResourcePath<'_>) {
        let [api_version, resource, namespace] =
            [path.api_version, path.resource, path.namespace].map(String::from);
        self.uses.resources.push(UsedResource {
            api_version,
            resource,
            namespace,
            is_list: path.name.is_none(),
        });
    }

    fn unsupported_source(&mut self, node: Node<'d>, what: &str) -> Source {
        self.refuse(node, what);
        Source::Unsupported
    }
}

impl Entry {
    /// `scope` holds the entries before this one.
    pub fn load<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a> {
        let (arena, name) = (scope.arena(), &self.name);
        let render = |template: &Template| {
            let context = format_args!("failed to substitute variables in context entry {name}");
            template.render(scope).map_err(|error| error.within(arena, context))
        };
        let default =
            self.default.as_ref().map(render).transpose()?.filter(|value| !value.is_null());
        match &self.source {
            Source::Variable(value) => {
                let value = value.as_ref().map(render).transpose()?;
                let found = self
                    .query
                    .as_ref()
                    .map_or(Ok(value.unwrap_or_default()), |query| query.run(scope, value));
                match (found, default) {
                    (Err(Error::Interrupted), _) => found,
                    (Err(_), Some(default)) => Ok(default),
                    (Ok(Value::Null), Some(default)) if value.is_none() => Ok(default),
                    (Err(error), None) => Err(error.within(
                        arena,
                        format_args!("failed to apply jmespath for variable {name}"),
                    )),
                    (Ok(Value::Null), _) => Err(Error::failed(
                        arena,
                        format_args!(
                            "failed to add context entry for variable {name} since it evaluated to nil"
                        ),
                    )),
                    (Ok(_), _) => found,
                }
            }
            Source::ConfigMap { name: map, namespace } => {
                let namespace = Some(render(namespace)?.text())
                    .filter(|name| !name.is_empty())
                    .unwrap_or("default");
                let (api_version, resource, map) = ("v1", "configmaps", Some(render(map)?.text()));
                let path = ResourcePath {
                    api_version,
                    resource,
                    namespace,
                    name: map,
                    ..Default::default()
                };
                let context =
                    format_args!("failed to retrieve config map for context entry {name}");
                let map = path
                    .get(scope.host, scope.tenant)
                    .map_err(|error| error.within(arena, context))?;
                Ok(arena.map(["data", "metadata"].map(|key| (key, map.get(key)))))
            }
            Source::Api(url) => {
                let path = ResourcePath::parse(arena, render(url)?.text())
                    .ok_or(Error::Failed("the path names neither an object nor a list"));
                match (path.and_then(|path| path.get(scope.host, scope.tenant)), default) {
                    (Err(Error::Failed(_)), Some(default)) => Ok(default),
                    (Err(error), _) => Err(error.within(arena, "failed to fetch data for APICall")),
                    (Ok(answer), _) => (self
                        .query
                        .as_ref()
                        .map_or(Ok(answer), |query| query.run(scope, Some(answer))))
                    .map_err(|error| {
                        error.within(
                            arena,
                            format_args!("failed to apply JMESPath for context entry {name}"),
                        )
                    }),
                }
            }
            Source::Unsupported => Err(Error::Failed("podgate does not support this look-up")),
        }
    }
}
