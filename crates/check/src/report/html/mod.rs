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
use serde_json::json;

use super::excerpt::{Excerpt, enclosing_lines};
use super::{Finding, Judged, Report, printable, summary};

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// A string's place in the page's table. The empty string is 0.
type Id = usize;

/// An object's namespace, kind, name, file and level, then its findings.
#[derive(Serialize)]
struct ObjectRow(Id, Id, Id, Id, Id, Vec<FindingRow>);

/// A finding's outcome, rule, message, source, field, help, fix, exception and file, then its lines.
#[derive(Serialize)]
struct FindingRow([Id; 9], Vec<LineRow>);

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
        serde_json::to_writer(&mut *out, &strings.object(report, result))?;
    }
    let problems: Vec<_> = report.problems.iter().map(|p| strings.id(&p.to_string())).collect();
    let unjudged = report.unjudged.iter().map(|it| {
        [&*it.namespace, &it.kind, &it.name, &it.location(), &it.reason]
            .map(|text| strings.id(text))
    });
    let unjudged: Vec<_> = unjudged.collect();
    let levels = summary::levels(report)
        .into_iter()
        .map(|(namespace, level)| (strings.id(namespace), level));
    let levels: Vec<_> = levels.collect();
    let about = report.about.as_ref().map(|about| {
        let policies = Vec::from_iter(about.policies.iter().flatten().map(|name| strings.id(name)));
        let [subject, in_force] = [&about.subject, &about.in_force()].map(|text| strings.id(text));
        let time = about.time.strftime("%Y-%m-%d %H:%M UTC").to_string();
        json!({"subject": subject, "time": time, "inForce": in_force, "policies": policies})
    });
    let pages = podgate_formats::rules().filter(|page| strings.0.contains_key(page.id));
    let rest = json!({
        "about": about,
        "besides": Vec::from_iter(summary::besides(report)),
        "levels": levels,
        "problems": problems,
        "unjudged": unjudged,
        "rules": Vec::from_iter(pages.map(|page| [page.id, page.summary])),
    });
    let [rest, strings] = [inert(&rest)?, inert(&strings.table())?];
    write!(out, r#"],"strings":{strings},{}{tail}"#, &rest[1..])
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

    fn object(&mut self, report: &Report, result: &Judged) -> ObjectRow {
        ObjectRow(
            self.id(&result.namespace),
            self.id(&result.kind),
            self.id(&result.name),
            self.id(result.file().unwrap_or_default()),
            self.id(result.level.map_or("", Level::as_str)),
            result
                .distinct_findings()
                .into_iter()
                .map(|finding| self.finding(report, finding))
                .collect(),
        )
    }

    fn finding(&mut self, report: &Report, finding: &Finding) -> FindingRow {
        let field = match &finding.found {
            Some(value) => &format!("{}: {value}", finding.path),
            None => &*finding.path,
        };
        let provenance = finding.provenance();
        let texts = [
            finding.outcome().as_str(),
            &finding.heading(),
            &finding.message,
            provenance.trim_start_matches(", "),
            field,
            finding.help.as_deref().unwrap_or_default(),
            finding.fix.as_deref().unwrap_or_default(),
            &report.note_on_exception(finding).unwrap_or_default(),
            finding.place.as_ref().map_or("", |place| &place.file.name),
        ];
        let lines = finding.place.as_ref().map(|place| self.lines(place));
        FindingRow(texts.map(|text| self.id(text)), lines.unwrap_or_default())
    }

    fn lines(&mut self, place: &Place) -> Vec<LineRow> {
        let enclosing = enclosing_lines(place).into_iter();
        let mut lines: Vec<_> =
            enclosing.map(|(number, text)| LineRow(number, self.id(&text), 0, 0)).collect();
        let Excerpt { number, parts: [before, marked, after] } = Excerpt::of(place);
        lines.push(LineRow(number, self.id(&before), self.id(&marked), self.id(&after)));
        lines
    }
}
