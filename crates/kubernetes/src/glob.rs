//! Patterns in which each `*` stands for any text.

/// Whether any of the patterns matches.
pub fn any_matches(patterns: &[String], text: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, text))
}

/// Whether `text` fits `pattern`, in which `*` stands for any text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, starred)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = starred.rsplit_once('*').unwrap_or(("", starred));
    let between = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    let after = |rest, piece| str::split_once(rest, piece).map(|(_, after)| after);
    between.and_then(|between| middle.split('*').try_fold(between, after)).is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_text() {
        for (pattern, text) in [("a", "a"), ("*", ""), ("team-*", "team-a"), ("*-a-*x", "b-a-x")] {
            assert!(matches(pattern, text), "{pattern} {text}");
        }
        for (pattern, text) in [("a", "ab"), ("team-*", "my-team-a"), ("a*a", "a"), ("*b*c*", "cb")]
        {
            assert!(!matches(pattern, text), "{pattern} {text}");
        }
    }
}
