//! Ranges of semantic versions, such as `>=1.2.0 <2.0.0 || 3.x`.

use semver::Version;

/// A version that does not parse counts as 0.0.0, as it does in Kyverno.
pub(super) fn is_within(version: &str, range: &str) -> Result<bool, String> {
    let version = Version::parse(version).unwrap_or(Version::new(0, 0, 0));
    let mut holds_for_any = false;
    for alternative in range.split("||") {
        let (mut words, mut holds) = (alternative.split_whitespace(), None);
        while let Some(word) = words.next() {
            let bound = word.trim_start_matches(['<', '>', '=', '!']);
            let operator = &word[..word.len() - bound.len()];
            let bound = if bound.is_empty() { words.next().unwrap_or_default() } else { bound };
            let meets = meets(&version, operator, bound)
                .ok_or_else(|| format!("could not parse the range {range:?}"))?;
            holds = Some(holds.unwrap_or(true) && meets);
        }
        holds_for_any |= holds.ok_or("a range cannot be empty")?;
    }
    Ok(holds_for_any)
}

fn meets(version: &Version, operator: &str, bound: &str) -> Option<bool> {
    let (is_below, is_above) = match bound.strip_suffix(".x") {
        Some(known) => {
            let known = known.strip_suffix(".x").unwrap_or(known);
            let numbers: Option<Vec<u32>> =
                known.split('.').map(|part| part.parse().ok()).collect();
            let at = |major: u64, minor: u64| Version::new(major, minor, 0);
            let (first, next) = match numbers?.into_iter().map(u64::from).collect::<Vec<_>>()[..] {
                [major] => (at(major, 0), at(major + 1, 0)),
                [major, minor] => (at(major, minor), at(major, minor + 1)),
                _ => return None,
            };
            (version.cmp_precedence(&first).is_lt(), version.cmp_precedence(&next).is_ge())
        }
        None => {
            let order = version.cmp_precedence(&Version::parse(bound).ok()?);
            (order.is_lt(), order.is_gt())
        }
    };
    Some(match operator {
        "" | "=" | "==" => !is_below && !is_above,
        "!" | "!=" => is_below || is_above,
        "<" => is_below,
        "<=" => !is_above,
        ">" => is_above,
        ">=" => !is_below,
        _ => return None,
    })
}
