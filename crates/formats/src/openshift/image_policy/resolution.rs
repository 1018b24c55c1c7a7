//! Finding the Image that a reference stands for, through image streams.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use podgate_document::Value;
use podgate_engine::{Answer, Loader, View};
use podgate_kubernetes::Kind;
use podgate_kubernetes::image::{DOCKER_IMAGE, Reference, STREAM_IMAGE, STREAM_TAG, Target, split};
use podgate_kubernetes::words::quoted;

const IMAGE: Kind<'_> = Kind { group: "image.openshift.io", version: "v1", name: "Image" };
const STREAM: Kind<'_> = Kind { name: "ImageStream", ..IMAGE };
const USUAL_REGISTRY: &str = "image-registry.openshift-image-registry.svc:5000";

/// What the given objects tell of the cluster's own registry.
#[derive(Clone, Debug)]
pub(super) struct Catalog {
    /// Its host names, in lowercase.
    integrated: HashSet<String>,
    /// The digests in given streams. A cluster has an Image for each, which need not be given too.
    digests: HashSet<String>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Resolved<'a> {
    /// A valid plain reference.
    pub name: &'a str,
    pub image: Option<Value<'a>>,
    pub through_stream: bool,
    /// Whether a short name, or `resolve-names`, led to a stream in the object's namespace.
    pub is_local: bool,
}

/// The image, or why the reference leads to none. A look-up that fails is neither: it denies.
pub(super) type Resolution<'a> = Result<Resolved<'a>, String>;

pub(super) struct Resolver<'c, 'a> {
    view: &'c View<'a>,
    catalog: &'a Catalog,
    /// Whether the object has the `resolve-names` annotation.
    all_names_are_local: bool,
    /// The objects read so far, by kind, namespace and name. Many references can lead to one.
    opened: RefCell<HashMap<[String; 3], Option<Value<'a>>>>,
}

impl Catalog {
    pub fn new(loader: &Loader<'_>) -> Self {
        let status = |group, name| {
            loader
                .consult(move |kind| kind.is(group, name))
                .map(|object| object.value().get("status"))
        };
        let configured = status("config.openshift.io", "Image");
        let configured =
            configured.filter_map(|status| status.get("internalRegistryHostname").as_str());
        let streams = || status(STREAM.group, STREAM.name);
        let repositories = streams().map(|status| status.get("dockerImageRepository").text());
        let seen = repositories.filter_map(|repository| Some(repository.split_once('/')?.0));
        let mut hosts: Vec<_> = configured.collect();
        if hosts.is_empty() {
            hosts.extend(seen.chain([USUAL_REGISTRY]));
        }
        Self {
            integrated: hosts.into_iter().map(str::to_ascii_lowercase).collect(),
            digests: streams()
                .flat_map(history)
                .map(|event| event.get("image").text().into())
                .collect(),
        }
    }

    pub fn is_integrated(&self, registry: &str) -> bool {
        self.integrated.contains(&registry.to_ascii_lowercase())
    }
}

impl<'c, 'a> Resolver<'c, 'a> {
    pub fn new(view: &'c View<'a>, catalog: &'a Catalog, all_names_are_local: bool) -> Self {
        Self { view, catalog, all_names_are_local, opened: RefCell::default() }
    }

    pub fn resolve(&self, target: Target<'a>) -> Answer<Resolution<'a>> {
        let own = self.view.request.namespace;
        let namespace = if target.namespace.is_empty() { own } else { target.namespace };
        let misshapen = |form| {
            Ok(Err(format!("references of kind {} must be of the form {form}", target.kind)))
        };
        match target.kind {
            DOCKER_IMAGE => match Reference::parse(target.name) {
                Ok(reference) => self.plain(target.name, &reference),
                Err(error) => Ok(Err(error.to_string())),
            },
            STREAM_TAG => match target.name.split_once(':') {
                Some((name, tag)) => self.stream_tag(namespace, name, tag, false),
                None => misshapen("NAME:TAG"),
            },
            STREAM_IMAGE => match target.name.split_once('@') {
                Some((name, digest)) => self.stream_image(namespace, name, digest),
                None => misshapen("NAME@DIGEST"),
            },
            other => Ok(Err(format!(
                "image policy does not allow image references of kind {}",
                quoted(other)
            ))),
        }
    }

    fn plain(&self, text: &'a str, reference: &Reference<'a>) -> Answer<Resolution<'a>> {
        if let Some(digest) = reference.digest {
            let image = self.fetch(IMAGE, "", digest)?;
            return Ok(match image.is_some() || self.catalog.digests.contains(digest) {
                true => Ok(Resolved { name: text, image, through_stream: false, is_local: false }),
                false => Err(not_found("images", digest)),
            });
        }
        let own = self.view.request.namespace;
        let tag = reference.effective_tag().unwrap_or_default();
        let (namespace, name) = reference.path().split_once('/').unwrap_or((own, reference.path()));
        if self.all_names_are_local || !text.contains('/') {
            self.stream_tag(own, name, tag, true)
        } else if self.catalog.is_integrated(reference.registry()) {
            self.stream_tag(namespace, name, tag, false)
        } else {
            Ok(Err(format!("({text}) could not be resolved to an exact image reference")))
        }
    }

    fn stream_tag(
        &self,
        namespace: &str,
        name: &str,
        tag: &str,
        is_local: bool,
    ) -> Answer<Resolution<'a>> {
        let missing = || Ok(Err(not_found("imagestreamtags", &format!("{name}:{tag}"))));
        let Some(stream) = self.fetch(STREAM, namespace, name)? else { return missing() };
        let (spec, status) = (stream.get("spec"), stream.get("status"));
        let takes_local_names =
            self.all_names_are_local || spec.get("lookupPolicy").get("local").is_true();
        let repository = status.get("dockerImageRepository").text();
        let Some(&event) = entry(status.get("tags"), "tag", tag).get("items").items().first()
        else {
            // The name belongs to the stream, so it must not fall through to a public registry.
            if takes_local_names && !repository.is_empty() {
                let name = self.view.arena.format(format_args!("{repository}:{tag}"));
                return Ok(from_stream(name, None, true));
            }
            return missing();
        };
        if is_local && !takes_local_names {
            return Ok(Err("ImageStreamTag does not allow local references and the resource did \
                           not request image stream resolution"
                .into()));
        }
        let policy = entry(spec.get("tags"), "name", tag).get("referencePolicy").get("type");
        let pulls_through = policy.text() == "Local" && !repository.is_empty();
        self.tagged(event, pulls_through.then_some(repository), is_local)
    }

    fn stream_image(&self, namespace: &str, name: &str, digest: &str) -> Answer<Resolution<'a>> {
        let stream = self.fetch(STREAM, namespace, name)?.unwrap_or_default();
        let mut events = history(stream.get("status"));
        match events.find(|event| event.get("image").text() == digest) {
            Some(event) => self.tagged(event, None, false),
            None => Ok(Err(not_found("imagestreamimages", &format!("{name}@{digest}")))),
        }
    }

    /// The image of one entry in a tag's history, from where it was imported or from `repository`.
    fn tagged(
        &self,
        event: Value<'a>,
        repository: Option<&str>,
        is_local: bool,
    ) -> Answer<Resolution<'a>> {
        let (source, _, source_digest) = split(event.get("dockerImageReference").text());
        let digest = event.get("image").as_str().or(source_digest).unwrap_or_default();
        let image = self.fetch(IMAGE, "", digest)?;
        let imported = image.unwrap_or_default().get("dockerImageReference").text();
        let source = if source.is_empty() { split(imported).0 } else { source };
        let name =
            self.view.arena.format(format_args!("{}@{digest}", repository.unwrap_or(source)));
        Ok(from_stream(name, image, is_local))
    }

    fn fetch(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Value<'a>>> {
        let key = [kind.name, namespace, name].map(String::from);
        if let Some(&object) = self.opened.borrow().get(&key) {
            return Ok(object);
        }
        let stored = self.view.facts.fetch(kind, namespace, name)?;
        let object = stored.map(|stored| stored.open(self.view.arena));
        self.opened.borrow_mut().insert(key, object);
        Ok(object)
    }
}

fn from_stream<'a>(name: &'a str, image: Option<Value<'a>>, is_local: bool) -> Resolution<'a> {
    match Reference::parse(name) {
        Ok(_) => Ok(Resolved { name, image, through_stream: true, is_local }),
        Err(error) => Err(format!("image reference {} could not be parsed: {error}", quoted(name))),
    }
}

/// Every image that the tags in a stream's `status` have pointed at.
fn history(status: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    status.get("tags").items().iter().flat_map(|tag| tag.get("items").items()).copied()
}

fn entry<'a>(list: Value<'a>, key: &str, value: &str) -> Value<'a> {
    list.items().iter().copied().find(|item| item.get(key).text() == value).unwrap_or_default()
}

fn not_found(resource: &str, name: &str) -> String {
    format!("{resource}.{} {} not found", IMAGE.group, quoted(name))
}
