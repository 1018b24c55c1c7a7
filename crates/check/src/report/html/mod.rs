//! One page that needs nothing else: the results as JSON, and a script that lays them out.
//!
//! The script writes users' text only through `textContent`, and the page's content security
//! policy lets it load nothing.
//!
//! Rows are lists, and each string is written once, so that a large report stays a small file. The
//! types at the top of `page.js` mirror those here.

use std::io::{self, Write};

use foldhash::HashMap;
use podgate_input::Place;
use podgate_kubernetes::pod_security::Level;
use serde::Serialize;

use super::excerpt::{Excerpt, enclosing_lines};
use super::{Finding, Judged, Report, printable};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// A string's place in the page's table. The empty string is 0.
type Id = usize;

/// An object's namespace, kind, name, file and level, then its findings.
#[derive(Serialize)]
struct ObjectRow(Id, Id, Id, Id, Id, Vec<FindingRow>);

/// A finding's outcome, rule, message, source, field, help and fix, then its lines.
#[derive(Serialize)]
struct FindingRow([Id; 7], Vec<LineRow>);

/// A line's number, and its text before, in and after the mark.
#[derive(Serialize)]
struct LineRow(usize, Id, Id, Id);

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let page = PAGE.replace("/* style */", STYLE).replace("/* script */", SCRIPT);
    let (head, tail) = page.split_once("/* data */").unwrap_or_default();
    let mut strings = Strings::default();
    strings.id("");

    write!(out, r#"{head}{{"version":"{}","objects":["#, env!("CARGO_PKG_VERSION"))?;
    for (index, result) in report.results.iter().enumerate() {
        out.write_all(if index > 0 { b"," } else { b"" })?;
        serde_json::to_writer(&mut *out, &strings.object(result))?;
    }
    let problems: Vec<_> = report.problems.iter().map(|p| strings.id(&p.to_string())).collect();
    let pages = podgate_formats::rules().filter(|page| strings.0.contains_key(page.id));
    let rules: Vec<_> = pages.map(|page| [page.id, page.summary]).collect();
    let [problems, rules, strings] = [inert(&problems)?, inert(&rules)?, inert(&strings.table())?];
    write!(out, r#"],"problems":{problems},"rules":{rules},"strings":{strings}}}{tail}"#)
}

/// JSON that cannot end its `<script>` element, or open a comment in it.
fn inert(value: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c"))
}

#[derive(Default)]
struct Strings(HashMap<Box<str>, Id>);

impl Strings {
    fn id(&mut self, text: &str) -> Id {
        let next = self.0.len();
        self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.into()).or_insert(next))
    }

    fn table(&self) -> Vec<impl Serialize> {
        let mut table = vec![Default::default(); self.0.len()];
        self.0.iter().for_each(|(text, &id)| table[id] = printable(text));
        table
    }

    fn object(&mut self, result: &Judged) -> ObjectRow {
        ObjectRow(
            self.id(&result.namespace),
            self.id(&result.kind),
            self.id(&result.name),
            self.id(result.file().unwrap_or_default()),
            self.id(result.level.map_or("", Level::as_str)),
            result.distinct_findings().into_iter().map(|finding| self.finding(finding)).collect(),
        )
    }

    fn finding(&mut self, finding: &Finding) -> FindingRow {
        let field = match &finding.found {
            Some(value) => &format!("{}: {value}", finding.path),
            None => &*finding.path,
        };
        let provenance = finding.provenance();
        let texts = [
            finding.outcome().as_str(),
            &finding.rule,
            &finding.message,
            provenance.trim_start_matches(", "),
            field,
            finding.help.as_deref().unwrap_or_default(),
            finding.fix.as_deref().unwrap_or_default(),
        ];
        let lines = finding.place.as_ref().map(|place| self.lines(place));
        FindingRow(texts.map(|text| self.id(text)), lines.unwrap_or_default())
    }

    fn lines(&mut self, place: &Place) -> Vec<LineRow> {
        let enclosing = enclosing_lines(place).into_iter();
        let mut lines: Vec<_> =
            enclosing.map(|(number, text)| LineRow(number, self.id(text), 0, 0)).collect();
        let Excerpt { number, before, marked, after, cuts, .. } = Excerpt::of(place);
        let (before, after) = ([cuts[0], before].concat(), [after, cuts[1]].concat());
        lines.push(LineRow(number, self.id(&before), self.id(marked), self.id(&after)));
        lines
    }
}
