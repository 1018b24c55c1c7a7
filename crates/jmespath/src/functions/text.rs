//! Kyverno's functions on text.

use std::net::IpAddr;

use podgate_document::Value;

use super::{Call, Function, Image, NUMBER, TEXT, TEXT_OR_NUMBER, function, random, versions};
use crate::eval::{BYTES_PER_STEP, MAX_BYTES, TOO_LARGE};
use crate::{Result, go, wildcard};

pub(super) static FUNCTIONS: &[Function] = &[
    function("compare", &[TEXT, TEXT], |call| {
        Ok(Value::Int(call.text(0).cmp(call.text(1)) as i64))
    }),
    function("equal_fold", &[TEXT, TEXT], |call| {
        Ok((call.text(0).to_lowercase() == call.text(1).to_lowercase()).into())
    }),
    function("image_normalize", &[TEXT], |call| {
        call.string(Image::parse(call.text(0)).map_err(|cause| call.refuse(cause))?)
    }),
    function("is_external_url", &[TEXT], is_external_url),
    function("path_canonicalize", &[TEXT], |call| match call.text(0) {
        "" => Ok("".into()),
        path => call.string(go::clean_path(path)),
    }),
    function("pattern_match", &[TEXT, TEXT_OR_NUMBER], |call| {
        call.search.environment.spend(wildcard::cost(call.text(0), call.printed(1)))?;
        Ok(wildcard::matches(call.text(0), call.printed(1)).into())
    }),
    function("random", &[TEXT], |call| {
        call.string(random(call.text(0)).map_err(|cause| call.refuse(cause))?)
    }),
    function("regex_match", &[TEXT, TEXT_OR_NUMBER], |call| {
        Ok(call.regex()?.is_match(call.printed(1)).into())
    }),
    function("regex_replace_all", &[TEXT, TEXT_OR_NUMBER, TEXT_OR_NUMBER], |call| {
        replace_matches(call, call.printed(2))
    }),
    function("regex_replace_all_literal", &[TEXT, TEXT_OR_NUMBER, TEXT_OR_NUMBER], |call| {
        replace_matches(call, &call.printed(2).replace('$', "$$"))
    }),
    // A negative count means all.
    function("replace", &[TEXT, TEXT, TEXT, NUMBER], |call| {
        replace(call, call.number(3) as isize as usize)
    }),
    function("replace_all", &[TEXT, TEXT, TEXT], |call| replace(call, usize::MAX)),
    function("semver_compare", &[TEXT, TEXT], |call| {
        versions::is_within(call.text(0), call.text(1))
            .map(Value::Bool)
            .map_err(|cause| call.refuse(cause))
    }),
    function("split", &[TEXT, TEXT], |call| {
        let (text, separator) = (call.text(0), call.text(1));
        call.search.reserve(text.matches(separator).count() * BYTES_PER_STEP)?;
        let parts = text.split(separator).filter(|part| !(part.is_empty() && separator.is_empty()));
        Ok(call.arena.list(parts.map(Value::Str)))
    }),
    function("to_boolean", &[TEXT], |call| {
        let text = call.text(0);
        text.to_lowercase().parse().map(Value::Bool).map_err(|_| {
            call.refuse(format_args!(
                "lowercase argument must be 'true' or 'false' (provided: '{text}')"
            ))
        })
    }),
    function("to_lower", &[TEXT], |call| call.string(call.text(0).to_lowercase())),
    function("to_upper", &[TEXT], |call| call.string(call.text(0).to_uppercase())),
    function("trim", &[TEXT, TEXT], |call| {
        call.search.environment.spend(call.text(0).len() * call.text(1).len() / 256)?;
        Ok(call.text(0).trim_matches(|c| call.text(1).contains(c)).into())
    }),
    function("trim_prefix", &[TEXT, TEXT], |call| {
        Ok(call.text(0).strip_prefix(call.text(1)).unwrap_or(call.text(0)).into())
    }),
    function("truncate", &[TEXT, NUMBER], |call| {
        let text = call.text(0);
        Ok(text
            .char_indices()
            .nth(call.number(1) as usize)
            .map_or(text, |(end, _)| &text[..end])
            .into())
    }),
];

fn replace<'a>(call: &Call<'_, 'a>, limit: usize) -> Result<'a> {
    let (text, old, new) = (call.text(0), call.text(1), call.text(2));
    call.search.reserve(text.len() + text.matches(old).take(limit).count() * new.len())?;
    Ok(call.arena.str(&text.replacen(old, new, limit)).into())
}

fn replace_matches<'a>(call: &Call<'_, 'a>, replacement: &str) -> Result<'a> {
    let (regex, text) = (call.regex()?, call.printed(1));
    let (mut replaced, mut copied) = (String::new(), 0);
    let groups = replacement.matches('$').count();
    for captures in regex.captures_iter(text) {
        let found = captures.get_match();
        if replaced.len() + groups * found.len() > MAX_BYTES {
            return Err(TOO_LARGE);
        }
        // Each search may read the rest of the text.
        call.search.environment.spend(1 + (text.len() - copied) / 256)?;
        replaced.push_str(&text[copied..found.start()]);
        captures.expand(replacement, &mut replaced);
        copied = found.end();
    }
    call.string(replaced + &text[copied..])
}

/// Kyverno resolves a host's name. A decision here never waits for DNS.
fn is_external_url<'a>(call: &Call<'_, 'a>) -> Result<'a> {
    let after_scheme = call.text(0).split_once("//").unwrap_or_default().1;
    let authority = after_scheme.split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host =
        host.strip_prefix('[').map_or_else(|| host.split(':').next(), |v6| v6.split(']').next());
    let is_internal = match host.unwrap_or_default().parse::<IpAddr>().map(|ip| ip.to_canonical()) {
        Ok(IpAddr::V4(ip)) => ip.is_loopback() || ip.is_private(),
        Ok(IpAddr::V6(ip)) => ip.is_loopback() || ip.is_unique_local(),
        Err(_) if host == Some("localhost") => true,
        Err(_) => return Err(call.refuse("podgate does not resolve host names")),
    };
    Ok((!is_internal).into())
}
