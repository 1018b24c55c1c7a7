//! One finding or problem on a terminal, with the line that it is about.

use std::fmt::{self, Display};

use anstyle::Style;
use podgate_input::Place;
use unicode_width::UnicodeWidthStr;

use super::excerpt::Excerpt;
use super::{Palette, printable};

/// Whatever it is given is made [`printable`].
pub struct Diagnostic<'a> {
    pub palette: Palette,
    pub accent: Style,
    /// `error`, or `denied[RULE]`.
    pub heading: &'a str,
    pub message: &'a str,
    pub place: Option<&'a Place>,
    /// What to write after the mark. With none, the line is not shown.
    pub label: Option<&'a str>,
    /// Further lines, each after a word such as `help`.
    pub notes: Vec<(&'a str, String)>,
}

impl Display for Diagnostic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Palette { strong, frame, .. }, accent) = (self.palette, self.accent);
        let (heading, message) = (printable(self.heading), printable(self.message));
        writeln!(f, "{accent}{heading}{accent:#}: {strong}{message}{strong:#}")?;
        let Some(place) = self.place else { return Ok(()) };
        let margin = " ".repeat(place.position().line.to_string().len());
        writeln!(f, "{frame}{margin}--> {frame:#}{}", printable(&place.to_string()))?;
        if let Some(label) = self.label {
            let Excerpt { number, parts } = Excerpt::of(place);
            let [before, marked, after] = parts.map(|it| printable(&it).replace('\t', "    "));
            let (indent, mark) = (" ".repeat(before.width()), "^".repeat(marked.width().max(1)));
            writeln!(f, "{frame}{margin} |\n{number} | {frame:#}{before}{marked}{after}")?;
            writeln!(
                f,
                "{frame}{margin} | {frame:#}{indent}{accent}{mark}{}{accent:#}",
                printable(label)
            )?;
        }
        if !self.notes.is_empty() {
            writeln!(f, "{frame}{margin} |{frame:#}")?;
        }
        self.notes.iter().try_for_each(|(word, note)| {
            writeln!(f, "{frame}{margin} = {frame:#}{strong}{word}{strong:#}: {}", printable(note))
        })
    }
}
