//! URLs, read as Go reads them. A WHATWG parser would normalise hosts, ports and paths.

use std::borrow::Cow;
use std::fmt::Write;

use super::{Library, one_pass};
use crate::error::{Parsed, Result};
use crate::go::Quoted;
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::{self, Value};

pub(crate) const URL: Type = Opaque("kubernetes.URL");

/// The parts of a URL as they were written, but for the scheme's case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Url<'a> {
    scheme: &'a str,
    user: Option<&'a str>,
    host: &'a str,
    path: &'a str,
    /// What follows the scheme in `mailto:a@b`.
    opaque: &'a str,
    query: Option<&'a str>,
    fragment: &'a str,
}

pub(super) fn declare(library: &mut Library) {
    library.function("url", &[Str], URL, url).costs(one_pass);
    library.function("isURL", &[Str], Bool, |_, args| {
        Ok(Value::Bool(check_request(args[0].str()?).is_ok()))
    });
    library.method("getScheme", &[URL], Str, |_, args| Ok(Value::Str(args[0].url()?.scheme)));
    library.method("getHost", &[URL], Str, |runtime, args| {
        runtime.string(decode(args[0].url()?.host))
    });
    library.method("getHostname", &[URL], Str, |runtime, args| {
        runtime.string(decode(args[0].url()?.name_and_port().0))
    });
    library
        .method("getPort", &[URL], Str, |_, args| Ok(Value::Str(args[0].url()?.name_and_port().1)));
    library.method("getEscapedPath", &[URL], Str, |runtime, args| {
        runtime.string(args[0].url()?.escaped_path())
    });
    library.method("getQuery", &[URL], Map(&Str, &List(&Str)), query);
}

fn url<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let text = args[0].str()?;
    let (before, fragment) = text.split_once('#').unwrap_or((text, ""));
    let parsed = check_request(text)
        .and_then(|()| parse(before, false).map_err(|why| complaint(before, &why)))
        .and_then(|url| check_escapes(fragment).map(|()| url).map_err(|why| complaint(text, &why)))
        .map_err(|why| {
            runtime.error(format_args!("URL parse error during conversion from string: {why}"))
        })?;
    let scheme = runtime.keep_str(&parsed.scheme.to_ascii_lowercase())?;
    Ok(Value::Url(runtime.keep(Url { scheme, fragment, ..parsed })?))
}

/// Whether the text is an absolute URL or an absolute path.
pub(super) fn check_request(text: &str) -> Parsed<()> {
    parse(text, true).map(drop).map_err(|why| complaint(text, &why))
}

fn complaint(text: &str, why: &str) -> String {
    format!("parse {}: {why}", Quoted(text))
}

fn parse(text: &str, as_request: bool) -> Parsed<Url<'_>> {
    match text {
        "" => return Err("empty url".into()),
        "*" => return Ok(Url { path: text, ..Url::default() }),
        _ if text.starts_with(':') => return Err("missing protocol scheme".into()),
        _ if text.contains(|c: char| c.is_ascii_control()) => {
            return Err("net/url: invalid control character in URL".into());
        }
        _ => {}
    }
    let is_scheme = |scheme: &str| {
        scheme.starts_with(|c: char| c.is_ascii_alphabetic())
            && scheme.bytes().all(|byte| is_plain(byte, b"+-."))
    };
    let (scheme, rest) =
        text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let (rest, query) =
        rest.split_once('?').map_or((rest, None), |(rest, query)| (rest, Some(query)));
    let mut url = Url { scheme, query, path: rest, ..Url::default() };
    if !rest.starts_with('/') {
        return if scheme.is_empty() {
            Err("invalid URI for request".into())
        } else {
            Ok(Url { opaque: rest, path: "", ..url })
        };
    }
    if let Some(after) = rest.strip_prefix("//")
        && (!scheme.is_empty() || !(as_request || after.starts_with('/')))
    {
        let authority;
        (authority, url.path) = after.split_at(after.find('/').unwrap_or(after.len()));
        (url.user, url.host) =
            authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        check_host(url.host)?;
        if let Some(user) = url.user {
            if !user.bytes().all(|byte| is_plain(byte, b"-._:~!$&'()*+,;=%@")) {
                return Err("net/url: invalid userinfo".into());
            }
            check_escapes(user)?;
        }
    }
    check_escapes(url.path)?;
    Ok(url)
}

fn is_plain(byte: u8, marks: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || marks.contains(&byte)
}

fn check_host(host: &str) -> Parsed<()> {
    let (literal, port) = match host.strip_prefix('[') {
        Some(inner) => inner
            .rsplit_once(']')
            .map(|(literal, port)| (Some(literal), port))
            .ok_or("missing ']' in host")?,
        None => (None, host.rfind(':').map_or("", |colon| &host[colon..])),
    };
    if !port.is_empty()
        && !port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|d| d.is_ascii_digit()))
    {
        return Err(format!("invalid port {} after host", Quoted(port)));
    }
    for (offset, c) in host.char_indices() {
        // Only bytes beyond ASCII, and the sign before a zone, may be escaped in a host.
        if c == '%'
            && escaped_byte(&host[offset..]).is_none_or(|byte| byte.is_ascii() && byte != b'%')
        {
            return Err(bad_escape(&host[offset..]));
        }
        if c.is_ascii() && !is_plain(c as u8, b"%-_.~!$&'()*+,;=:[]<>\"") {
            return Err(format!("invalid character {} in host name", Quoted(&c.to_string())));
        }
    }
    match literal.map(|literal| super::net::parse_address(&decode(literal))) {
        Some(Err(why)) => Err(format!("invalid host: {why}")),
        Some(Ok(address)) if address.is_ipv4() => Err("invalid IP-literal".into()),
        _ => Ok(()),
    }
}

/// The byte that a text starting with `%` stands for.
fn escaped_byte(text: &str) -> Option<u8> {
    u8::from_str_radix(text.get(1..3).filter(|digits| !digits.starts_with('+'))?, 16).ok()
}

fn bad_escape(text: &str) -> String {
    format!("invalid URL escape {}", Quoted(&text[..text.floor_char_boundary(3)]))
}

fn check_escapes(text: &str) -> Parsed<()> {
    let mut escapes = text.match_indices('%').map(|(offset, _)| &text[offset..]);
    escapes
        .find(|escape| escaped_byte(escape).is_none())
        .map_or(Ok(()), |escape| Err(bad_escape(escape)))
}

fn decode_bytes(mut text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some(offset) = text.find('%')
        && let Some(byte) = escaped_byte(&text[offset..])
    {
        bytes.extend(text[..offset].bytes().chain([byte]));
        text = &text[offset + 3..];
    }
    bytes.extend(text.bytes());
    bytes
}

fn decode(text: &str) -> String {
    String::from_utf8_lossy(&decode_bytes(text)).into_owned()
}

impl<'a> Url<'a> {
    pub(crate) fn extent(&self) -> usize {
        let Self { scheme, user, host, path, opaque, query, fragment } = *self;
        let parts = [scheme, host, path, opaque, fragment].into_iter().chain(user).chain(query);
        parts.map(str::len).sum()
    }

    fn name_and_port(&self) -> (&'a str, &'a str) {
        let split = self
            .host
            .rsplit_once(':')
            .filter(|(_, port)| port.bytes().all(|digit| digit.is_ascii_digit()));
        let (name, port) = split.unwrap_or((self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// The path as written if that is a valid encoding, and otherwise encoded afresh.
    fn escaped_path(&self) -> Cow<'a, str> {
        if self.path.bytes().all(|byte| is_plain(byte, b"-_.~$&+,/:;=@!'()*[]%")) {
            return self.path.into();
        }
        let mut escaped = String::new();
        for byte in decode_bytes(self.path) {
            // Writing to a string cannot fail.
            let _ = if is_plain(byte, b"-_.~$&+,/:;=@") {
                escaped.write_char(byte.into())
            } else {
                write!(escaped, "%{byte:02X}")
            };
        }
        escaped.into()
    }
}

/// Malformed pairs are dropped.
fn query<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let query = args[0].url()?.query.unwrap_or("");
    runtime.step(query.len())?;
    let field = |text: &str| runtime.string(decode(&text.replace('+', " ")));
    let mut pairs = runtime.buffer();
    for pair in query
        .split('&')
        .filter(|pair| !pair.is_empty() && !pair.contains(';') && check_escapes(pair).is_ok())
    {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        pairs.push((field(key)?, field(value)?))?;
    }
    let pairs = pairs.finish();
    runtime.sort_entries(pairs)?;
    let mut entries = runtime.buffer();
    for same in pairs.chunk_by(|a, b| a.0.key_order(b.0).is_eq()) {
        entries.push((same[0].0, runtime.list(same.iter().map(|(_, value)| *value))?))?;
    }
    Ok(Value::Map(value::Map::Built(entries.finish())))
}
