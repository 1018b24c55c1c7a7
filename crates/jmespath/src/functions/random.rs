//! Random text that matches a regular expression.

use regex_syntax::hir::{Class, Hir, HirKind};

/// How often `*` and `+` repeat at most.
const MAX_REPEATS: u32 = 16;
const MAX_STEPS: usize = 10_000;

/// A text that `pattern` matches. It is not fit for secrets.
pub fn random(pattern: &str) -> Result<String, &'static str> {
    if pattern.is_empty() {
        return Err("no pattern provided");
    }
    let hir = regex_syntax::parse(pattern).map_err(|_| "the pattern is no regular expression")?;
    let (mut text, mut steps) = (String::new(), MAX_STEPS);
    write(&hir, &mut text, &mut steps).map(|()| text).ok_or("the text would be too long")
}

fn write(hir: &Hir, text: &mut String, steps: &mut usize) -> Option<()> {
    *steps = steps.checked_sub(1).filter(|_| text.len() < MAX_STEPS)?;
    match hir.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let printable: Vec<_> = (' '..='~').filter(has).collect();
            text.extend(
                fastrand::choice(printable).or(class.iter().next().map(|range| range.start())),
            );
        }
        HirKind::Repetition(repetition) => {
            let most = repetition.max.unwrap_or(repetition.min.saturating_add(MAX_REPEATS));
            (0..fastrand::u32(repetition.min..=most))
                .try_for_each(|_| write(&repetition.sub, text, steps))?;
        }
        HirKind::Capture(group) => write(&group.sub, text, steps)?,
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| write(part, text, steps))?,
        HirKind::Alternation(choices) => write(fastrand::choice(choices)?, text, steps)?,
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
    }
    Some(())
}
