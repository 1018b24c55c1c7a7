//! Checks on names that become part of a URL.

/// A name has at most 253 bytes, to which an ImageStreamImage adds a digest.
const MAX_SEGMENT_BYTES: usize = 512;

/// Parses a flag that names a namespace.
pub fn namespace(text: &str) -> Result<String, &'static str> {
    let is_label = is_lower_case_name(text) && !text.contains('.');
    is_label.then(|| text.into()).ok_or("not the name of a namespace")
}

/// Parses an argument that names a pod, also as kubectl prints it: `pod/NAME`.
pub fn pod(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix("pod/").unwrap_or(text);
    is_lower_case_name(name).then(|| name.into()).ok_or("expected the name of a Kubernetes object")
}

/// Whether `text` could be an object's name, and stays one segment of a path. Kinds such as
/// ImageStreamTag have `:` or `@` in their names.
pub fn is_segment(text: &str) -> bool {
    text.len() <= MAX_SEGMENT_BYTES
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._:@".contains(&b))
        && !text.trim_matches('.').is_empty()
}

fn is_lower_case_name(text: &str) -> bool {
    let is_plain = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit();
    text.bytes().next().is_some_and(is_plain)
        && text.bytes().all(|b| is_plain(b) || b"-.".contains(&b))
}
