//! Where an object names images: in its pod, or where the rule's `imageExtractors` say.

use foldhash::HashSet;
use podgate_document::{Node, Value};
use podgate_kubernetes::Pod;
use podgate_kubernetes::image::ImageField;
use podgate_kyverno::{Read, Scope, autogen, known_fields, list};

use super::attestors::refuse;

/// For some kinds, the paths to their images, as steps in which `*` stands for every item.
pub(super) struct Extractors(Vec<(String, Vec<Vec<String>>)>);

impl Extractors {
    pub fn read(node: Node<'_>) -> Read<'_, Self> {
        let kinds =
            node.entries().map(|(kind, extractors)| Ok((kind.into(), list(extractors, steps)?)));
        kinds.collect::<Read<_>>().map(Self)
    }

    /// The fields whose images the request adds or changes.
    pub fn changed<'a>(&self, scope: Scope<'_, 'a>) -> Vec<Node<'a>> {
        let [mut new, old] =
            [scope.object, scope.old_object].map(|it| self.of(Node::root(scope.arena(), it)));
        let old: HashSet<_> = old.iter().map(|field| (field.path(), field.text())).collect();
        new.retain(|field| {
            !field.text().trim().is_empty() && !old.contains(&(field.path(), field.text()))
        });
        new
    }

    fn of<'a>(&self, object: Node<'a>) -> Vec<Node<'a>> {
        let Some((_, paths)) = self.0.iter().find(|(kind, _)| kind == object.get("kind").text())
        else {
            let pod = autogen::template(object).map(Pod::new);
            return pod.iter().flat_map(ImageField::in_pod).map(|field| field.image).collect();
        };
        let step = |nodes: Vec<Node<'a>>, step: &String| {
            let next = |node: Node<'a>| match (step.as_str(), node.value()) {
                ("*", Value::List(_)) => node.items().collect(),
                ("*", _) => node.entries().map(|entry| entry.1).collect(),
                (key, _) => vec![node.get(node.arena().str(key))],
            };
            nodes.into_iter().flat_map(next).collect()
        };
        paths.iter().flat_map(|steps| steps.iter().fold(vec![object], step)).collect()
    }
}

fn steps(extractor: Node<'_>) -> Read<'_, Vec<String>> {
    known_fields(extractor, &["path", "value", "name", "key", "jmesPath"])?;
    refuse(extractor.get("jmesPath"), "`jmesPath` in `imageExtractors`")?;
    let (path, value): (&str, &str) =
        (extractor.get("path").decode()?, extractor.get("value").decode_or_default()?);
    Ok(path
        .split('/')
        .chain([value])
        .map(str::trim)
        .filter(|step| !step.is_empty())
        .map(Into::into)
        .collect())
}
