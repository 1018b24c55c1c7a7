//! Reads the examples in the manual's pages.

/// Each fence of a language, after the text before it.
pub fn fences<'a>(page: &'a str, language: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let opening = format!("\n```{language}\n");
    let starts: Vec<_> =
        page.match_indices(&opening).map(|(start, found)| (start, start + found.len())).collect();
    starts
        .into_iter()
        .map(|(start, inside)| (&page[..start], page[inside..].split("\n```").next().unwrap()))
}

/// Whether `actual` is the `expected` output, in which a line of `...` stands for any lines.
pub fn shows(expected: &str, actual: &str) -> bool {
    fits(&lines(expected), &lines(actual))
}

fn fits(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skipped| fits(rest, &actual[skipped..])),
        [line, rest @ ..] => actual.first() == Some(line) && fits(rest, &actual[1..]),
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}
