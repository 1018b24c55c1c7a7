//! Semantic versions.

use std::cmp::Ordering;

use super::{Library, one_pass};
use crate::error::{Parsed, Result};
use crate::go::Quoted;
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

pub(crate) const SEMVER: Type = Opaque("kubernetes.Semver");

/// A version without its build metadata, which nothing reads.
#[derive(Debug)]
pub struct Semver<'a> {
    numbers: [u64; 3],
    prerelease: Option<&'a str>,
}

pub(super) fn declare(library: &mut Library) {
    for parameters in [&[Str][..], &[Str, Bool]] {
        library
            .function("semver", parameters, SEMVER, |runtime, args| {
                Ok(Value::Semver(
                    runtime.keep(read(runtime, args)?.map_err(|why| runtime.error(why))?)?,
                ))
            })
            .costs(one_pass);
        library
            .function("isSemver", parameters, Bool, |runtime, args| {
                Ok(Value::Bool(read(runtime, args)?.is_ok()))
            })
            .costs(one_pass);
    }
    library.comparisons(SEMVER);
    library.method("major", &[SEMVER], Int, |_, args| {
        Ok(Value::Int(args[0].semver()?.numbers[0] as i64))
    });
    library.method("minor", &[SEMVER], Int, |_, args| {
        Ok(Value::Int(args[0].semver()?.numbers[1] as i64))
    });
    library.method("patch", &[SEMVER], Int, |_, args| {
        Ok(Value::Int(args[0].semver()?.numbers[2] as i64))
    });
}

fn read<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a, Parsed<Semver<'a>>> {
    let text = args[0].str()?;
    if !matches!(args.get(1), Some(Value::Bool(true))) {
        return Ok(parse(text));
    }
    Ok(match normalize(text) {
        Ok(normal) => parse(runtime.keep_str(&normal)?),
        Err(why) => Err(why),
    })
}

/// Drops a leading `v` and leading zeros, and supplies a missing minor or patch number.
fn normalize(text: &str) -> Parsed<String> {
    fn without_zeros(mut part: &str) -> &str {
        while part.starts_with('0') && part[1..].starts_with(|c: char| c.is_ascii_digit()) {
            part = &part[1..];
        }
        part
    }
    let numbered = |part: &str| match without_zeros(part) {
        part if part.len() > 1 && !part.starts_with(|c: char| c.is_ascii_digit()) => {
            format!("0{part}")
        }
        part => part.to_owned(),
    };
    let mut parts: Vec<_> =
        text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(numbered).collect();
    if parts.len() < 3 && parts.last().is_some_and(|last| last.contains(['+', '-'])) {
        return Err("short version cannot contain PreRelease/Build meta data".into());
    }
    parts.resize(3, "0".into());
    Ok(parts.join("."))
}

fn parse(text: &str) -> Parsed<Semver<'_>> {
    fn cut(text: &str, mark: char) -> (&str, Option<&str>) {
        text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
    }
    if text.is_empty() {
        return Err("Version string empty".into());
    }
    let parts: Vec<_> = text.splitn(3, '.').collect();
    let [major, minor, rest] = parts[..] else {
        return Err("No Major.Minor.Patch elements found".into());
    };
    let (rest, build) = cut(rest, '+');
    let (patch, prerelease) = cut(rest, '-');
    let numbers = [number(major, "Major")?, number(minor, "Minor")?, number(patch, "Patch")?];
    for identifier in prerelease.iter().flat_map(|all| all.split('.')) {
        check_identifier(identifier, "Prerelease")?;
        if is_numeric(identifier) {
            digits(identifier, "Numeric PreRelease version")?;
        }
    }
    for identifier in build.iter().flat_map(|all| all.split('.')) {
        check_identifier(identifier, "Build meta data")?;
    }
    Ok(Semver { numbers, prerelease })
}

fn is_numeric(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn number(text: &str, name: &str) -> Parsed<u64> {
    if !is_numeric(text) {
        return Err(format!(
            "Invalid character(s) found in {} number {}",
            name.to_lowercase(),
            Quoted(text)
        ));
    }
    digits(text, &format!("{name} number"))
}

fn digits(text: &str, name: &str) -> Parsed<u64> {
    if text.len() > 1 && text.starts_with('0') {
        return Err(format!("{name} must not contain leading zeroes {}", Quoted(text)));
    }
    let why = if text.is_empty() { "invalid syntax" } else { "value out of range" };
    text.parse().map_err(|_| format!("strconv.ParseUint: parsing {}: {why}", Quoted(text)))
}

fn check_identifier(text: &str, name: &str) -> Parsed<()> {
    if text.is_empty() {
        return Err(format!("{name} is empty"));
    }
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(format!(
            "Invalid character(s) found in {} {}",
            name.to_lowercase(),
            Quoted(text)
        ));
    }
    Ok(())
}

impl Semver<'_> {
    pub(crate) fn extent(&self) -> usize {
        self.prerelease.map_or(0, str::len)
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        /// Numbers come before words.
        fn identifiers(all: &str) -> impl Iterator<Item = std::result::Result<u64, &str>> {
            all.split('.').map(|identifier| identifier.parse().map_err(|_| identifier))
        }
        self.numbers.cmp(&other.numbers).then_with(|| match (self.prerelease, other.prerelease) {
            (Some(a), Some(b)) => identifiers(a).cmp(identifiers(b)),
            (a, b) => a.is_none().cmp(&b.is_none()),
        })
    }
}
