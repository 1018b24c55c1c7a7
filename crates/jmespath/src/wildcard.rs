//! Patterns in which `*` stands for any text, and `?` for one character.

/// Whether `pattern` holds a wildcard.
pub fn is_in(pattern: &str) -> bool {
    pattern.bytes().any(|byte| matches!(byte, b'*' | b'?'))
}

/// Whether `pattern` covers all of `text`.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    // Where to go on if the last star must cover one more character.
    let mut retry = None;
    loop {
        match pattern.next() {
            Some('*') if pattern.as_str().is_empty() => return true,
            Some('*') => retry = Some((pattern.clone(), text.clone())),
            wanted => match (wanted, text.next()) {
                (None, None) => return true,
                (Some(wanted), Some(found)) if wanted == found || wanted == '?' => {}
                _ => {
                    let Some((after_star, covered)) = &mut retry else { return false };
                    if covered.next().is_none() {
                        return false;
                    }
                    (pattern, text) = (after_star.clone(), covered.clone());
                }
            },
        }
    }
}

/// Whether one of `patterns` covers `text`.
pub fn any_matches(patterns: &[impl AsRef<str>], text: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern.as_ref(), text))
}

/// The most steps that [`matches`] can take, for a pattern that comes from a request.
pub fn cost(pattern: &str, text: &str) -> usize {
    if pattern.contains('*') { pattern.len() * text.len() / 64 } else { pattern.len() / 64 }
}
