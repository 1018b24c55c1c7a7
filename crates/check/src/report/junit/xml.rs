//! JUnit's elements. Text is made [`printable`], since XML cannot hold a control character.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use quick_xml::writer::ElementWriter;

use crate::report::printable;
use podgate_input::Place;

/// A group of cases.
pub struct Suite<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its cases.
    pub cases: Vec<Case<'a>>,
}

/// One object, or one test.
#[derive(Default)]
pub struct Case<'a> {
    /// Its name.
    pub name: String,
    /// Where it is written.
    pub place: Option<&'a Place>,
    /// None if it passed.
    pub fault: Option<Fault<'a>>,
    /// The lines of what else there is to say.
    pub output: Vec<String>,
}

/// Why a case did not pass.
pub struct Fault<'a> {
    /// Which element to write.
    pub kind: FaultKind,
    /// The rule at fault.
    pub rule: Option<&'a str>,
    /// One line on it.
    pub message: &'a str,
    /// The details.
    pub lines: Vec<String>,
}

/// The ways not to pass.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    /// The case ran, and failed.
    Failure,
    /// The case could not run.
    Error,
    /// The case was not run.
    Skipped,
}

/// Writes a whole report called `name`.
pub fn write_suites(out: impl Write, name: &str, suites: &[Suite<'_>]) -> io::Result<()> {
    let mut xml = Writer::new_with_indent(out, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let root = counting(xml.create_element("testsuites"), name, suites);
    root.write_inner_content(|xml| suites.iter().try_for_each(|suite| suite.write(xml)))?;
    xml.into_inner().write_all(b"\n")
}

impl Suite<'_> {
    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        counting(xml.create_element("testsuite"), self.name, std::slice::from_ref(self))
            .write_inner_content(|xml| self.cases.iter().try_for_each(|c| c.write(xml, self.name)))
            .map(drop)
    }
}

impl Case<'_> {
    fn write(&self, xml: &mut Writer<impl Write>, suite: &str) -> io::Result<()> {
        let mut case = xml.create_element("testcase");
        case = with(with(case, "name", &self.name), "classname", suite);
        if let Some(place) = self.place {
            case = with(case, "file", &place.file.portable_name());
            case = with(case, "line", &place.position().line.to_string());
        }
        if self.fault.is_none() && self.output.is_empty() {
            return case.write_empty().map(drop);
        }
        case.write_inner_content(|xml| {
            self.fault.iter().try_for_each(|fault| fault.write(xml))?;
            if self.output.is_empty() {
                return Ok(());
            }
            write_lines(xml.create_element("system-out"), &self.output)
        })
        .map(drop)
    }
}

impl Fault<'_> {
    fn write(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let name = match self.kind {
            FaultKind::Failure => "failure",
            FaultKind::Error => "error",
            FaultKind::Skipped => "skipped",
        };
        let mut fault = with(xml.create_element(name), "message", self.message);
        if let Some(rule) = self.rule {
            fault = with(fault, "type", rule);
        }
        write_lines(fault, &self.lines)
    }
}

/// `element`, with a name and the totals of `suites`.
fn counting<'a, W>(
    element: ElementWriter<'a, W>,
    name: &str,
    suites: &[Suite<'_>],
) -> ElementWriter<'a, W> {
    let cases = || suites.iter().flat_map(|suite| &suite.cases);
    let faults = |kind| cases().flat_map(|case| &case.fault).filter(|f| f.kind == kind).count();
    let totals = [
        ("tests", cases().count()),
        ("failures", faults(FaultKind::Failure)),
        ("errors", faults(FaultKind::Error)),
    ];
    let named = with(element, "name", name);
    totals.iter().fold(named, |element, (key, total)| with(element, key, &total.to_string()))
}

fn with<'a, W>(element: ElementWriter<'a, W>, key: &str, value: &str) -> ElementWriter<'a, W> {
    element.with_attribute((key, &*printable(value)))
}

fn write_lines(element: ElementWriter<'_, impl Write>, lines: &[String]) -> io::Result<()> {
    let text = Vec::from_iter(lines.iter().map(|line| printable(line))).join("\n");
    element.write_text_content(BytesText::new(&text)).map(drop)
}
