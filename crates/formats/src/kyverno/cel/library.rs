//! The functions that Kyverno adds to Kubernetes' CEL.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD};
use podgate_cel::Type::{Bool, Bytes, Duration, Dyn, List, Map, Str};
use podgate_cel::{Compiler, Error, Library, Result, Runtime, Scratch, Timestamp, Type, Value};
use podgate_document::{Arena, Value as Document, read_json};
use podgate_jmespath::functions::{self, Hash};
use podgate_kubernetes::image::{DOCKER_HUB, Reference};

use super::{math, resources};
use crate::kyverno::policy::Header;

/// Its parts are the registry, the repository, the tag and the digest.
const IMAGE: Type<'static> = Type::Opaque("kyverno.image");
const SERVICE_ACCOUNT: Type<'static> =
    Type::Struct("user.ServiceAccount", &[("Name", Str), ("Namespace", Str)]);

static FOR_CLUSTER: LazyLock<Library> = LazyLock::new(|| library(false));
static FOR_TENANT: LazyLock<Library> = LazyLock::new(|| library(true));

pub(super) fn compiler<'t>(scratch: &'t Scratch, policy: &Header) -> Compiler<'t> {
    let library = if policy.tenant.is_empty() { &FOR_CLUSTER } else { &FOR_TENANT };
    let compiler = Compiler::new(scratch, false).without_global("authorizer").with_library(library);
    resources::GLOBALS
        .into_iter()
        .fold(compiler, |compiler, (name, of)| compiler.with_global(name, of))
}

fn library(is_tenant: bool) -> Library {
    let mut library = Library::default();
    library.enable_bind();
    resources::declare(&mut library, is_tenant);
    math::declare(&mut library);
    declare_encodings(&mut library);
    declare_images(&mut library);
    declare_time(&mut library);
    library.function("parseServiceAccount", &[Str], SERVICE_ACCOUNT, |runtime, args| {
        let account = args[0].str()?.strip_prefix("system:serviceaccount:");
        let (namespace, name) =
            account.and_then(|account| account.split_once(':')).unwrap_or_default();
        runtime.map(
            [("Name", name), ("Namespace", namespace)]
                .map(|(key, text)| (Value::Str(key), Value::Str(text))),
        )
    });
    library.function("random", &[], Str, |runtime, _| random(runtime, "[0-9a-z]{8}"));
    library.function("random", &[Str], Str, |runtime, args| random(runtime, args[0].str()?));
    library.function(
        "listObjToMap",
        &[List(&Dyn), List(&Dyn), Str, Str],
        Map(&Dyn, &Dyn),
        list_to_map,
    );
    library
}

fn declare_encodings(library: &mut Library) {
    library.function("md5", &[Str], Str, |runtime, args| hash(runtime, Hash::Md5, args));
    library.function("sha1", &[Str], Str, |runtime, args| hash(runtime, Hash::Sha1, args));
    library.function("sha256", &[Str], Str, |runtime, args| hash(runtime, Hash::Sha256, args));
    library.function("base64.encode", &[Bytes], Str, |runtime, args| {
        runtime.string(BASE64_STANDARD.encode(args[0].bytes()?))
    });
    library.function("base64.decode", &[Str], Bytes, |runtime, args| {
        let text = args[0].str()?.replace(['\r', '\n'], "");
        let bytes = BASE64_STANDARD.decode(&text).or_else(|_| BASE64_STANDARD_NO_PAD.decode(&text));
        Ok(Value::Bytes(runtime.collect(bytes.map_err(|_| Error::Failed("illegal base64 data"))?)?))
    });
    library.function("json.unmarshal", &[Dyn], Dyn, |runtime, args| {
        parsed(runtime, args, |arena, text| {
            read_json(arena, text).map_err(|cause| cause.to_string())
        })
    });
    library.function("yaml.parse", &[Str], Dyn, |runtime, args| {
        parsed(runtime, args, |arena, text| {
            functions::parse_yaml(arena, text).map_err(|cause| cause.to_string())
        })
    });
    library.function("x509.decode", &[Str], Dyn, |runtime, args| {
        parsed(runtime, args, |arena, text| {
            functions::decode_x509(arena, text).map_err(String::from)
        })
    });
}

fn declare_images(library: &mut Library) {
    library.function("image", &[Str], IMAGE, image);
    library.function("parseImageReference", &[Str], IMAGE, image);
    library.function("isImage", &[Str], Bool, |_, args| {
        Ok(Value::Bool(Reference::parse(args[0].str()?).is_ok()))
    });
    library.method("registry", &[IMAGE], Str, |_, args| Ok(args[0].opaque()?[0]));
    library.method("repository", &[IMAGE], Str, |_, args| Ok(args[0].opaque()?[1]));
    library.method("tag", &[IMAGE], Str, |_, args| Ok(args[0].opaque()?[2]));
    library.method("digest", &[IMAGE], Str, |_, args| Ok(args[0].opaque()?[3]));
    library.method("containsDigest", &[IMAGE], Bool, |_, args| {
        Ok(Value::Bool(!args[0].opaque()?[3].str()?.is_empty()))
    });
    library.method("identifier", &[IMAGE], Str, |_, args| {
        let parts = args[0].opaque()?;
        Ok(if parts[3].str()?.is_empty() { parts[2] } else { parts[3] })
    });
}

fn declare_time(library: &mut Library) {
    library.function("time.now", &[], Type::Timestamp, |runtime, args| runtime.ask("now", args));
    library.function("time.toCron", &[Type::Timestamp], Str, |runtime, args| {
        let time = jiff::Timestamp::from_nanosecond(args[0].timestamp()?.nanoseconds())
            .map_err(|cause| runtime.error(cause))?;
        runtime.string(functions::to_cron(jiff::tz::Offset::UTC.to_datetime(time)))
    });
    library.function("time.truncate", &[Type::Timestamp, Duration], Type::Timestamp, |_, args| {
        let Value::Duration(unit) = args[1] else { return Err(Error::NO_OVERLOAD) };
        Timestamp::from_nanoseconds(functions::truncated(args[0].timestamp()?.nanoseconds(), unit))
    });
}

fn hash<'r>(runtime: &Runtime<'r>, hash: Hash, args: &[Value<'r>]) -> Result<'r> {
    runtime.scan(args[0].str()?.len())?;
    runtime.string(hash.of(args[0].str()?))
}

fn random<'r>(runtime: &Runtime<'r>, pattern: &str) -> Result<'r> {
    runtime.step(100 + pattern.len())?;
    runtime.string(functions::random(pattern).map_err(Error::Failed)?)
}

fn parsed<'r>(
    runtime: &Runtime<'r>,
    args: &[Value<'r>],
    parse: for<'a> fn(&'a Arena, &'a str) -> std::result::Result<Document<'a>, String>,
) -> Result<'r> {
    let (arena, text) = (Arena::new(), args[0].str()?);
    runtime.step(text.len())?;
    runtime.document(parse(&arena, text).map_err(|cause| runtime.error(cause))?)
}

/// As go-containerregistry reads it: Docker Hub is `index.docker.io`, and a digest hides the tag.
fn image<'r>(runtime: &Runtime<'r>, args: &[Value<'r>]) -> Result<'r> {
    let text = args[0].str()?;
    let image = Reference::parse(text)
        .map_err(|_| runtime.error(format_args!("could not parse reference: {text}")))?;
    let registry =
        if image.registry() == DOCKER_HUB { "index.docker.io" } else { image.registry() };
    let tag = image.effective_tag().filter(|_| image.digest.is_none());
    let [tag, digest] = [tag, image.digest].map(|part| Value::Str(part.unwrap_or_default()));
    runtime.opaque(IMAGE, [runtime.string(registry)?, runtime.string(image.path())?, tag, digest])
}

/// A map from one field of each item of the first list to another of its partner in the second.
fn list_to_map<'r>(runtime: &Runtime<'r>, args: &[Value<'r>]) -> Result<'r> {
    let (keys, values) = (args[0].list()?, args[1].list()?);
    if keys.len() != values.len() {
        return Err(Error::Failed("listObjToMap must take lists of equal length"));
    }
    let field = |item: Value<'r>, name| {
        Ok::<_, Error<'r>>(runtime.lookup(item.map()?, name)?.unwrap_or(Value::Null))
    };
    let entries = keys
        .iter()
        .zip(values.iter())
        .map(|(key, value)| Ok((Value::Str(field(key, args[2])?.str()?), field(value, args[3])?)));
    runtime.map(entries.collect::<Result<'r, Vec<_>>>()?)
}
