//! Encodings and hashes.

use std::sync::LazyLock;

use aws_lc_rs::{digest, hmac};
use data_encoding::{BASE64, BASE64URL, BASE64URL_NOPAD, Encoding, HEXLOWER, HEXLOWER_PERMISSIVE};
use podgate_document::{Arena, Source, read_json};

use super::{ANY, BOOLEAN, OBJECT, STRING};
use super::{Arguments, Builtin, builtin, strings_of};
use crate::error::{OrUndefined, Result, defined, require};
use crate::print::Text;
use crate::runtime::Runtime;
use crate::value::Value;

static READ_BASE64: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64));
static READ_BASE64URL: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64URL_NOPAD));

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("base64.encode", &[STRING], STRING, |rt, it| encode(rt, it, &BASE64)),
    builtin("base64.decode", &[STRING], STRING, |rt, it| decode(rt, it[0].str()?, &READ_BASE64)),
    builtin("base64.is_valid", &[ANY], BOOLEAN, |rt, &[text, ..]| {
        is_defined(text.str().and_then(|text| decode(rt, text, &READ_BASE64)))
    }),
    builtin("base64url.encode", &[STRING], STRING, |rt, it| encode(rt, it, &BASE64URL)),
    builtin("base64url.encode_no_pad", &[STRING], STRING, |rt, it| {
        encode(rt, it, &BASE64URL_NOPAD)
    }),
    builtin("base64url.decode", &[STRING], STRING, |rt, it| {
        decode(rt, it[0].str()?.trim_end_matches('='), &READ_BASE64URL)
    }),
    builtin("hex.encode", &[STRING], STRING, |rt, it| encode(rt, it, &HEXLOWER)),
    builtin("hex.decode", &[STRING], STRING, |rt, it| {
        decode(rt, it[0].str()?, &HEXLOWER_PERMISSIVE)
    }),
    builtin("urlquery.encode", &[STRING], STRING, |rt, it| rt.string(escaped(it[0].str()?))),
    builtin("urlquery.decode", &[STRING], STRING, |rt, it| unescaped(rt, it[0].str()?)),
    builtin("urlquery.encode_object", &[OBJECT], STRING, |rt, &[object, ..]| {
        let mut query = Text::new(rt);
        for &(key, values) in &*rt.pairs(object)? {
            for value in strings_of(rt, values)? {
                let separator = if query.text.is_empty() { "" } else { "&" };
                query.push(&format!("{separator}{}={}", escaped(key.str()?), escaped(value)))?;
            }
        }
        query.finish()
    }),
    builtin("urlquery.decode_object", &[STRING], OBJECT, |rt, &[query, ..]| {
        require(!query.str()?.contains(';'))?;
        let pairs = query.str()?.split('&').filter(|pair| !pair.is_empty()).map(|pair| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            Ok((unescaped(rt, key)?, rt.array([unescaped(rt, value)?])?))
        });
        rt.object_with(rt.collect(pairs)?, |earlier, later| {
            rt.array(earlier.items().chain(later.items()))
        })
    }),
    builtin("json.marshal", &[ANY], STRING, |rt, &[value, ..]| {
        let mut text = Text::new(rt);
        text.json(value)?;
        text.finish()
    }),
    builtin("json.unmarshal", &[STRING], ANY, from_json),
    builtin("json.is_valid", &[ANY], BOOLEAN, |rt, it| is_defined(from_json(rt, it))),
    builtin("yaml.unmarshal", &[STRING], ANY, from_yaml),
    builtin("yaml.is_valid", &[ANY], BOOLEAN, |rt, it| is_defined(from_yaml(rt, it))),
    builtin("crypto.sha1", &[STRING], STRING, |rt, it| {
        hash(rt, it, &digest::SHA1_FOR_LEGACY_USE_ONLY)
    }),
    builtin("crypto.sha256", &[STRING], STRING, |rt, it| hash(rt, it, &digest::SHA256)),
    builtin("crypto.hmac.sha1", &[STRING; 2], STRING, |rt, it| {
        sign(rt, it, hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY)
    }),
    builtin("crypto.hmac.sha256", &[STRING; 2], STRING, |rt, it| sign(rt, it, hmac::HMAC_SHA256)),
    builtin("crypto.hmac.sha512", &[STRING; 2], STRING, |rt, it| sign(rt, it, hmac::HMAC_SHA512)),
    builtin("crypto.hmac.equal", &[STRING; 2], BOOLEAN, |rt, it| {
        Ok(rt.equal(it[0], it[1])?.into())
    }),
];

/// Go skips line breaks, and ignores the spare bits at the end.
fn lenient(encoding: &Encoding) -> Encoding {
    let mut rules = encoding.specification();
    rules.ignore.push_str("\r\n");
    rules.check_trailing_bits = false;
    rules.encoding().unwrap_or_else(|_| encoding.clone())
}

fn is_defined(result: Result<Value<'_>>) -> Result<Value<'_>> {
    Ok(defined(result)?.is_some().into())
}

fn encode<'a>(
    runtime: &Runtime<'a>,
    arguments: &Arguments<'a>,
    encoding: &Encoding,
) -> Result<Value<'a>> {
    runtime.string(encoding.encode(arguments[0].str()?.as_bytes()))
}

fn decode<'a>(runtime: &Runtime<'a>, text: &str, encoding: &Encoding) -> Result<Value<'a>> {
    runtime.string(String::from_utf8_lossy(&encoding.decode(text.as_bytes()).ok().or_undefined()?))
}

/// Go spares the tilde, and not the asterisk.
fn escaped(text: &str) -> String {
    let escaped: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
    escaped.replace('*', "%2A").replace("%7E", "~")
}

fn unescaped<'a>(runtime: &Runtime<'a>, text: &str) -> Result<Value<'a>> {
    let is_escape =
        |after: &str| after.get(..2).is_some_and(|it| it.bytes().all(|it| it.is_ascii_hexdigit()));
    require(text.split('%').skip(1).all(is_escape))?;
    let text = text.replace('+', " ");
    runtime.string(percent_encoding::percent_decode_str(&text).decode_utf8_lossy())
}

fn from_json<'a>(runtime: &Runtime<'a>, arguments: &Arguments<'a>) -> Result<Value<'a>> {
    let (text, before) = (arguments[0].str()?, runtime.arena.capacity());
    runtime.step(text.len())?;
    let document = read_json(runtime.arena, text);
    runtime.reserve::<u8>(runtime.arena.capacity() - before)?;
    document.ok().map(Value::from).or_undefined()
}

fn from_yaml<'a>(runtime: &Runtime<'a>, arguments: &Arguments<'a>) -> Result<Value<'a>> {
    let (source, scratch) = (Source::new(arguments[0].str()?), Arena::new());
    runtime.step(100 + 4 * source.text().len())?;
    let documents = source.documents(&scratch).ok().or_undefined()?;
    // The document borrows from `source`, and outlives it as JSON.
    let json = documents.first().map(|document| document.value).unwrap_or_default().to_string();
    from_json(runtime, &[runtime.string(json)?; 4])
}

fn hash<'a>(
    runtime: &Runtime<'a>,
    arguments: &Arguments<'a>,
    algorithm: &'static digest::Algorithm,
) -> Result<Value<'a>> {
    let text = arguments[0].str()?;
    runtime.step(20 + text.len() / 4)?;
    runtime.string(HEXLOWER.encode(digest::digest(algorithm, text.as_bytes()).as_ref()))
}

fn sign<'a>(
    runtime: &Runtime<'a>,
    &[text, key, ..]: &Arguments<'a>,
    algorithm: hmac::Algorithm,
) -> Result<Value<'a>> {
    let (text, key) = (text.str()?, key.str()?);
    runtime.step(100 + (text.len() + key.len()) / 4)?;
    let tag = hmac::sign(&hmac::Key::new(algorithm, key.as_bytes()), text.as_bytes());
    runtime.string(HEXLOWER.encode(tag.as_ref()))
}
