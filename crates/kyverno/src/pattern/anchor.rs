//! The marks around a pattern's key that change what it asks for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Anchor {
    /// `(key)`: the rest applies only where this matches.
    Condition,
    /// `<(key)`: the whole rule applies only where this matches.
    Global,
    /// `=(key)`: must match if it is there.
    Equality,
    /// `^(key)`: some item of the list must match.
    Existence,
    /// `X(key)`: must not be there.
    Negation,
    /// `+(key)`: in a patch, written only if it is not there.
    Addition,
}

impl Anchor {
    /// A key's anchor, and the key without it.
    pub fn split(key: &str) -> (Option<Self>, &str) {
        let inside = key.trim().strip_suffix(')').and_then(|rest| rest.split_once('('));
        let Some((mark, inner)) = inside.filter(|(_, inner)| !inner.is_empty()) else {
            return (None, key);
        };
        let anchor = match mark {
            "" => Self::Condition,
            "<" => Self::Global,
            "=" => Self::Equality,
            "^" => Self::Existence,
            "X" => Self::Negation,
            "+" => Self::Addition,
            _ => return (None, key),
        };
        (Some(anchor), inner)
    }
}
