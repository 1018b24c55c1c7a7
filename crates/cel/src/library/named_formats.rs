//! The named formats, such as `format.dns1123Label()`, with the API server's complaints.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use podgate_kubernetes::names::{
    dns_1035_label, dns_label, label_value, qualified_name, subdomain,
};

use super::{Library, Run, time, traversal, url};
use crate::types::Type::{self, *};
use crate::value::Value;

pub(crate) const FORMAT: Type = Opaque("kubernetes.NamedFormat");

#[derive(Debug)]
pub struct Format {
    pub(crate) name: &'static str,
    complaints: fn(&str) -> Vec<String>,
}

/// Makes the table that `format.named` searches, with the function that gives each format.
macro_rules! formats {
    ($($name:literal => $complaints:expr,)*) => {
        const FORMATS: &[(&Format, &str, Run)] = &[$({
            const FORMAT: Format = Format { name: $name, complaints: $complaints };
            (&FORMAT, concat!("format.", $name), |_, _| Ok(Value::Format(&FORMAT)))
        },)*];
    };
}

formats! {
    "dns1123Label" => dns_label,
    "dns1123Subdomain" => subdomain,
    "dns1035Label" => dns_1035_label,
    "dns1123LabelPrefix" => |text| dns_label(&completed(text)),
    "dns1123SubdomainPrefix" => |text| subdomain(&completed(text)),
    "dns1035LabelPrefix" => |text| dns_1035_label(&completed(text)),
    "qualifiedName" => qualified_name,
    "labelValue" => label_value,
    "uri" => |text| url::check_request(text).err().into_iter().collect(),
    "uuid" => |text| unless(is_uuid(text), "does not match the UUID format"),
    "byte" => |text| unless(is_base64(text), "invalid base64"),
    "date" => |text| unless(time::parse_date(text).is_some(), "invalid date"),
    "datetime" => |text| unless(is_date_time(text), "invalid datetime"),
}

pub(super) fn declare(library: &mut Library) {
    for (_, function, run) in FORMATS {
        library.function(function, &[], FORMAT, *run);
    }
    library.function("format.named", &[Str], Optional(&FORMAT), |runtime, args| {
        let name = args[0].str()?;
        let found = FORMATS.iter().find(|(format, ..)| format.name == name);
        runtime.optional(found.map(|(format, ..)| Value::Format(format)))
    });
    library
        .method("validate", &[FORMAT, Str], Optional(&List(&Str)), |runtime, args| {
            let complaints = (args[0].format()?.complaints)(args[1].str()?);
            let texts = complaints
                .iter()
                .map(|text| runtime.string(text))
                .collect::<Result<Vec<_>, _>>()?;
            runtime.optional(if texts.is_empty() { None } else { Some(runtime.list(texts)?) })
        })
        .costs(|args| 8 * traversal(args[1].weight() + 1));
}

/// A prefix may end in a dash. Kubernetes replaces the last two bytes to allow that.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-') {
        Some(stem) if !stem.is_empty() => {
            format!("{}a", String::from_utf8_lossy(&stem.as_bytes()[..stem.len() - 1]))
        }
        _ => prefix.into(),
    }
}

fn unless(valid: bool, complaint: &str) -> Vec<String> {
    if valid { Vec::new() } else { vec![complaint.into()] }
}

/// Each dash is optional.
fn is_uuid(text: &str) -> bool {
    fn after_digits(text: &str, count: usize) -> Option<&str> {
        let (digits, rest) = text.split_at_checked(count)?;
        digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(rest)
    }
    let mut rest = after_digits(text, 8);
    for count in [4, 4, 4, 12] {
        rest = rest.and_then(|rest| after_digits(rest.strip_prefix('-').unwrap_or(rest), count));
    }
    rest == Some("")
}

fn is_base64(text: &str) -> bool {
    let lenient = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    !text.is_empty()
        && GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(text).is_ok()
}

/// Looser than `timestamp()`: any case, any mark before the fraction, and any offset.
fn is_date_time(text: &str) -> bool {
    let check = || {
        let mut parts = text.split(['t', 'T']);
        time::parse_date(parts.next()?)?;
        let (clock, rest) = parts.next()?.split_at_checked(8)?;
        let [hour, minute, second] = time::numbers(clock, "00:00:00")?;
        let fraction = rest.strip_suffix(['z', 'Z']).or_else(|| {
            let (before, offset) = rest.split_at_checked(rest.len().checked_sub(5)?)?;
            time::numbers::<2>(offset, "00:00").and(before.strip_suffix(['+', '-']))
        })?;
        let digits = &fraction[fraction.ceil_char_boundary(1)..];
        let fraction_fits = fraction.is_empty()
            || (!digits.is_empty() && digits.bytes().all(|d| d.is_ascii_digit()));
        Some(fraction_fits && hour < 24 && minute < 60 && second < 60)
    };
    check() == Some(true)
}
