//! The API server's complaints about a name: none, if it is valid.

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
        let mut complaints = Vec::new();
        if text.len() > self.max_length {
            complaints.push(format!("must be no more than {} characters", self.max_length));
        }
        if !(self.accepts)(text) {
            complaints.push(self.description());
        }
        complaints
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

/// An RFC 1123 label, as names a namespace or a container.
pub fn dns_label(text: &str) -> Vec<String> {
    let mut complaints = DNS_LABEL.complaints(text);
    if text.contains('.') && (SUBDOMAIN.accepts)(text) {
        complaints.pop();
        complaints.push("must not contain dots".into());
    }
    complaints
}

/// A label that starts with a letter, as names a Service.
pub fn dns_1035_label(text: &str) -> Vec<String> {
    DNS_1035_LABEL.complaints(text)
}

/// The value of a label.
pub fn label_value(text: &str) -> Vec<String> {
    LABEL_VALUE.complaints(text)
}

/// Labels with dots between, as name most objects.
pub fn subdomain(text: &str) -> Vec<String> {
    SUBDOMAIN.complaints(text)
}

/// A label's or annotation's key, such as `example.com/name`.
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
    let name = name.is_empty().then(|| EMPTY.into()).into_iter().chain(NAME_PART.complaints(name));
    prefix
        .iter()
        .map(|why| format!("prefix part {why}"))
        .chain(name.map(|why| format!("name part {why}")))
        .collect()
}
