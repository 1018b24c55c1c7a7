//! The named formats, such as `format.dns1123Label()`, with the API server's complaints.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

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
    "dns1035Label" => |text| DNS_1035_LABEL.complaints(text),
    "dns1123LabelPrefix" => |text| dns_label(&completed(text)),
    "dns1123SubdomainPrefix" => |text| subdomain(&completed(text)),
    "dns1035LabelPrefix" => |text| DNS_1035_LABEL.complaints(&completed(text)),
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
        runtime.optional(
            FORMATS
                .iter()
                .find(|(format, ..)| format.name == name)
                .map(|found| Value::Format(found.0)),
        )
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

/// A kind of name, and how Kubernetes describes it.
struct Syntax {
    max_length: usize,
    accepts: fn(&str) -> bool,
    rule: &'static str,
    examples: &'static [&'static str],
    regex: &'static str,
}

const DNS_LABEL: Syntax = Syntax {
    max_length: 63,
    accepts: is_dns_label,
    rule: "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', \
           and must start and end with an alphanumeric character",
    examples: &["my-name", "123-abc"],
    regex: "[a-z0-9]([-a-z0-9]*[a-z0-9])?",
};
const SUBDOMAIN: Syntax = Syntax {
    max_length: 253,
    accepts: |text| text.split('.').all(is_dns_label),
    rule: "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', \
           and must start and end with an alphanumeric character",
    examples: &["example.com"],
    regex: r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*",
};
const DNS_1035_LABEL: Syntax = Syntax {
    max_length: 63,
    accepts: |text| is_dns_label(text) && text.starts_with(char::is_alphabetic),
    rule: "a DNS-1035 label must consist of lower case alphanumeric characters or '-', \
           start with an alphabetic character, and end with an alphanumeric character",
    examples: &["my-name", "abc-123"],
    regex: "[a-z]([-a-z0-9]*[a-z0-9])?",
};
const NAME_PART: Syntax = Syntax {
    max_length: 63,
    accepts: |text| is_word(text, "-_."),
    rule: "must consist of alphanumeric characters, '-', '_' or '.', \
           and must start and end with an alphanumeric character",
    examples: &["MyName", "my.name", "123-abc"],
    regex: "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]",
};
const LABEL_VALUE: Syntax = Syntax {
    max_length: 63,
    accepts: |text| text.is_empty() || is_word(text, "-_."),
    rule: "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', \
           and must start and end with an alphanumeric character",
    examples: &["MyValue", "my_value", "12345"],
    regex: "(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?",
};

impl Syntax {
    fn complaints(&self, text: &str) -> Vec<String> {
        let too_long = (text.len() > self.max_length)
            .then(|| format!("must be no more than {} characters", self.max_length));
        too_long.into_iter().chain((!(self.accepts)(text)).then(|| self.description())).collect()
    }

    fn description(&self) -> String {
        let examples: Vec<_> =
            self.examples.iter().map(|example| format!("'{example}', ")).collect();
        format!(
            "{} (e.g. {}regex used for validation is '{}')",
            self.rule,
            examples.join(" or "),
            self.regex
        )
    }
}

/// Letters and digits, with `marks` allowed between them.
fn is_word(text: &str, marks: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || marks.contains(c))
}

fn is_dns_label(text: &str) -> bool {
    is_word(text, "-") && !text.contains(char::is_uppercase)
}

pub fn dns_label(text: &str) -> Vec<String> {
    let mut complaints = DNS_LABEL.complaints(text);
    if text.contains('.') && (SUBDOMAIN.accepts)(text) {
        complaints.pop();
        complaints.push("must not contain dots".into());
    }
    complaints
}

pub fn label_value(text: &str) -> Vec<String> {
    LABEL_VALUE.complaints(text)
}

pub fn subdomain(text: &str) -> Vec<String> {
    SUBDOMAIN.complaints(text)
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

pub fn qualified_name(text: &str) -> Vec<String> {
    const EMPTY: &str = "must be non-empty";
    let (prefix, name) = match text.split_once('/') {
        None => (Vec::new(), text),
        Some((_, name)) if name.contains('/') => {
            let suffix =
                "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            return vec![format!("a qualified name {} {suffix}", NAME_PART.description())];
        }
        Some(("", name)) => (vec![EMPTY.into()], name),
        Some((prefix, name)) => (subdomain(prefix), name),
    };
    let name = unless(!name.is_empty(), EMPTY).into_iter().chain(NAME_PART.complaints(name));
    prefix
        .iter()
        .map(|why| format!("prefix part {why}"))
        .chain(name.map(|why| format!("name part {why}")))
        .collect()
}

fn unless(valid: bool, complaint: &str) -> Vec<String> {
    if valid { Vec::new() } else { vec![complaint.into()] }
}

/// Each dash is optional.
fn is_uuid(text: &str) -> bool {
    let group = |rest: &'_ str, length| {
        let digits = rest.get(..length)?;
        digits.bytes().all(|digit| digit.is_ascii_hexdigit()).then_some(length)
    };
    let end = [4, 4, 4, 12].into_iter().fold(group(text, 8), |end, length| {
        let start = end? + usize::from(text[end?..].starts_with('-'));
        Some(start + group(&text[start..], length)?)
    });
    end == Some(text.len())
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
