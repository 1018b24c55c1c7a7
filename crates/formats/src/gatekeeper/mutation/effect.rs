//! What each kind of mutator does at its location.

use podgate_document::{Arena, Invalid, Node, Stored, Value};
use podgate_kubernetes::image::Reference;
use serde::Deserialize;

use super::location::Step;
use crate::common::cel::read::only_fields;
use crate::gatekeeper::matching::Subject;

pub(super) enum Effect {
    Assign(Stored),
    FromMetadata(MetadataField),
    Merge(Stored),
    Prune(Stored),
    /// Replaces each part of an image that is not empty here.
    Image {
        domain: String,
        path: String,
        tag: String,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum MetadataField {
    Name,
    Namespace,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SetOperation {
    #[default]
    Merge,
    Prune,
}

impl Effect {
    /// Reads the `assign` of an Assign or an AssignMetadata.
    pub fn assign<'a>(assign: Node<'a>, location: &[Step]) -> Result<Self, Invalid<'a>> {
        let key = match location.last() {
            Some(Step::Items { key, value }) => Some((key, value.value())),
            _ => None,
        };
        match assign.value().entries() {
            _ if assign.find("externalData").is_some() => {
                Err(assign.get("externalData").invalid("external data is not supported"))
            }
            [("value", value)]
                if key
                    .is_some_and(|(key, wanted)| wanted.is_none() || value.find(key) != wanted) =>
            {
                Err(assign
                    .get("value")
                    .invalid("a list's item must be a map with the key that `location` selects"))
            }
            [("value", value)] if !value.is_null() => Ok(Self::Assign(Stored::new(*value))),
            [("fromMetadata", _)] if key.is_none() => {
                only_fields(assign.get("fromMetadata"), &["field"])?;
                assign.get("fromMetadata").get("field").decode().map(Self::FromMetadata)
            }
            _ => Err(assign.invalid("expected either `value` or, for a string, `fromMetadata`")),
        }
    }

    pub fn modify_set(parameters: Node<'_>) -> Result<Self, Invalid<'_>> {
        only_fields(parameters.get("values"), &["fromList"])?;
        let values = parameters.get("values").get("fromList");
        values.decode::<Vec<serde::de::IgnoredAny>>()?;
        Ok(match parameters.get("operation").decode_or_default()? {
            SetOperation::Merge => Self::Merge(Stored::new(values.value())),
            SetOperation::Prune => Self::Prune(Stored::new(values.value())),
        })
    }

    pub fn image(parameters: Node<'_>) -> Result<Self, Invalid<'_>> {
        let [domain, path, tag] = ["assignDomain", "assignPath", "assignTag"]
            .map(|key| parameters.get(key).decode_or_default::<&str>());
        let given = [domain?, path?, tag?];
        // The parts are sound if an image that is made of them comes apart into the same.
        let [domain, _, tag] = given;
        let parts = [domain, if given[1].is_empty() { "image" } else { given[1] }, tag];
        let image = join_image(parts);
        if given == [""; 3] || split_image(&image) != parts || Reference::parse(&image).is_err() {
            let problem = "expected an assignDomain such as `registry.example`, an assignPath such as \
                           `team/app`, or an assignTag that starts with `:` or `@`";
            return Err(parameters.invalid(problem));
        }
        Ok(Self::Image { domain: domain.into(), path: given[1].into(), tag: tag.into() })
    }

    /// What replaces the `old` value, which may be missing. `Err` is the type that it should have.
    pub fn apply<'a>(
        &self,
        arena: &'a Arena,
        old: Option<Value<'a>>,
        subject: &Subject<'a>,
    ) -> Result<Option<Value<'a>>, &'static str> {
        Ok(Some(match (self, old) {
            (Self::Assign(value), _) | (Self::Merge(value), None) => value.open(arena),
            (Self::FromMetadata(MetadataField::Name), _) => subject.metadata("name").text().into(),
            (Self::FromMetadata(MetadataField::Namespace), _) => subject.namespace.into(),
            (Self::Prune(_), None) => return Ok(None),
            (Self::Merge(values), Some(Value::List(items))) => {
                let mut items = items.to_vec();
                for value in values.open(arena).items() {
                    items.extend((!items.contains(value)).then_some(value));
                }
                arena.list(items)
            }
            (Self::Prune(values), Some(Value::List(items))) => {
                let values = values.open(arena).items();
                arena.list(items.iter().copied().filter(|item| !values.contains(item)))
            }
            (Self::Merge(_) | Self::Prune(_), Some(_)) => return Err("a list"),
            (Self::Image { domain, path, tag }, None | Some(Value::Str(_))) => {
                let (old, new) = (split_image(old.unwrap_or_default().text()), [domain, path, tag]);
                let parts = std::array::from_fn(|at| {
                    if new[at].is_empty() { old[at] } else { new[at].as_str() }
                });
                arena.str(&join_image(parts)).into()
            }
            (Self::Image { .. }, Some(_)) => return Err("a string"),
        }))
    }
}

/// The domain, path and tag as they are written: a short name gains no registry. The tag keeps its
/// `:` or `@`, and holds any digest.
fn split_image(image: &str) -> [&str; 3] {
    let is_domain = |name: &str| name.contains(['.', ':']) || name == "localhost";
    let (domain, rest) = image.split_once('/').filter(|it| is_domain(it.0)).unwrap_or(("", image));
    let (path, tag) = rest.split_at(rest.find([':', '@']).unwrap_or(rest.len()));
    [domain, path, tag]
}

fn join_image([domain, path, tag]: [&str; 3]) -> String {
    [domain, if domain.is_empty() { "" } else { "/" }, path, tag].concat()
}
