//! Wording that Kubernetes' messages share.

use std::fmt::{self, Display};

/// A string as Go's `%q` prints it.
pub fn quoted(text: &str) -> impl Display {
    crate::go::Quoted(text)
}

/// The items with `, ` between them. Past any real pod's count, the rest are only counted, so
/// that a message stays small however large the pod.
pub fn listed<T: Display>(items: impl IntoIterator<Item = T, IntoIter: Clone>) -> impl Display {
    const MOST: usize = 64;
    let items = items.into_iter();
    fmt::from_fn(move |f| {
        let mut items = items.clone();
        for (index, item) in items.by_ref().take(MOST).enumerate() {
            write!(f, "{}{item}", if index > 0 { ", " } else { "" })?;
        }
        match items.count() {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    })
}

/// `text`, cut to about `most` bytes if it is longer.
pub fn clipped(text: &str, most: usize) -> impl Display {
    let kept = &text[..text.floor_char_boundary(most)];
    fmt::from_fn(move |f| write!(f, "{kept}{}", if kept.len() < text.len() { "..." } else { "" }))
}

/// The ending of a regular plural.
pub fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

/// The one of `known` that `written` is a slip for: it differs only in case, or by a few letters.
pub fn slip_for<'k>(written: &str, known: impl IntoIterator<Item = &'k str>) -> Option<&'k str> {
    let (written, most) = (written.to_lowercase(), (written.len() / 4).clamp(1, 3));
    let close = known.into_iter().filter(|name| name.len().abs_diff(written.len()) <= most);
    let distances = close.map(|name| (strsim::osa_distance(&written, &name.to_lowercase()), name));
    distances.min().filter(|&(distance, _)| distance <= most).map(|(_, name)| name)
}
