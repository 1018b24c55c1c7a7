//! Go's time layouts, which show a format by writing `Mon Jan 2 15:04:05 MST 2006` in it.

use jiff::Zoned;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};

/// `time.RFC3339`.
pub const RFC3339: &str = "2006-01-02T15:04:05Z07:00";
/// `time.RFC3339Nano`.
pub const RFC3339_NANO: &str = "2006-01-02T15:04:05.999999999Z07:00";

/// Each element of a layout, with its `strftime` directive. A longer one precedes its prefixes.
const ELEMENTS: [(&str, &str); 22] = [
    ("January", "%B"),
    ("Jan", "%b"),
    ("Monday", "%A"),
    ("Mon", "%a"),
    ("MST", "%Z"),
    ("2006", "%Y"),
    ("002", "%j"),
    ("01", "%m"),
    ("02", "%d"),
    ("03", "%I"),
    ("04", "%M"),
    ("05", "%S"),
    ("06", "%y"),
    ("15", "%H"),
    ("_2", "%e"),
    ("1", "%-m"),
    ("2", "%-d"),
    ("3", "%-I"),
    ("4", "%-M"),
    ("5", "%-S"),
    ("PM", "%p"),
    ("pm", "%P"),
];
const OFFSETS: [&str; 5] = ["07:00:00", "070000", "07:00", "0700", "07"];

#[derive(Clone, Copy)]
enum Element<'l> {
    Literal(&'l str),
    /// As in the layout, and as a directive.
    Field(&'l str, &'static str),
    /// `-07:00` or `Z07:00`, for example.
    Offset(&'l str),
    /// `.000` or `.999`, for example.
    Fraction(&'l str),
}

fn elements(mut rest: &str) -> impl Iterator<Item = Element<'_>> {
    std::iter::from_fn(move || {
        let (first, after) = rest.split_at(rest.chars().next()?.len_utf8());
        let digits = &after[..leading(after, u8::is_ascii_digit)];
        let is_fraction =
            !digits.is_empty() && ['0', '9'].iter().any(|&it| digits.chars().all(|c| c == it));
        let is_word_start = |name: &str| {
            matches!(name, "Jan" | "Mon") && rest[3..].starts_with(|c: char| c.is_ascii_lowercase())
        };
        let field = ELEMENTS.iter().find(|it| rest.starts_with(it.0) && !is_word_start(it.0));
        let offset = OFFSETS.iter().find(|offset| after.starts_with(**offset));
        let element = match (first, field, offset) {
            ("-" | "Z", _, Some(offset)) => Element::Offset(&rest[..=offset.len()]),
            ("." | ",", ..) if is_fraction => Element::Fraction(&rest[..=digits.len()]),
            (_, Some(&(name, directive)), _) if !rest.starts_with("_2006") => {
                Element::Field(name, directive)
            }
            _ => Element::Literal(first),
        };
        let (Element::Literal(text)
        | Element::Field(text, _)
        | Element::Offset(text)
        | Element::Fraction(text)) = element;
        rest = &rest[text.len()..];
        Some(element)
    })
}

fn leading(text: &str, wanted: impl Fn(&u8) -> bool) -> usize {
    text.bytes().take_while(wanted).count()
}

/// `Time.Format`.
pub fn format(layout: &str, time: &Zoned) -> String {
    let seconds = time.offset().seconds();
    let part = |element| match element {
        Element::Literal(text) => text.to_owned(),
        Element::Field(_, directive) => time.strftime(directive).to_string(),
        Element::Offset(form) if form.starts_with('Z') && seconds == 0 => "Z".into(),
        Element::Offset(form) => {
            let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.abs());
            let full = format!("{sign}{:02}:{:02}:{:02}", size / 3600, size / 60 % 60, size % 60);
            let full = if form.contains(':') { full } else { full.replace(':', "") };
            full[..form.len()].into()
        }
        Element::Fraction(form) => {
            let full = format!("{}{:09}", &form[..1], time.subsec_nanosecond());
            let cut = &full[..form.len().min(full.len())];
            match form.ends_with('9') {
                true => cut.trim_end_matches('0').trim_end_matches(['.', ',']).into(),
                false => cut.into(),
            }
        }
    };
    elements(layout).map(part).collect()
}

/// `time.Parse`. As there, a zone that is given only by its abbreviation counts as UTC.
pub fn parse(layout: &str, text: &str) -> Option<Zoned> {
    let mut reader = Reader { rest: text, month: 1, day: 1, ..Reader::default() };
    let mut elements = elements(layout).peekable();
    while let Some(element) = elements.next() {
        reader.element(element)?;
        // Seconds may have a fraction, though the layout shows none.
        if matches!(element, Element::Field("05" | "5", _))
            && !matches!(elements.peek(), Some(Element::Fraction(_)))
        {
            reader.element(Element::Fraction(".9"))?;
        }
    }
    reader.finish()
}

#[derive(Default)]
struct Reader<'t> {
    rest: &'t str,
    year: i16,
    month: i16,
    day: i16,
    day_of_year: Option<i16>,
    hour: i16,
    is_afternoon: Option<bool>,
    minute: i16,
    second: i16,
    nanosecond: i32,
    offset: i32,
}

impl<'t> Reader<'t> {
    fn take(&mut self, length: usize) -> Option<&'t str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn number(&mut self, fewest: usize, most: usize) -> Option<i16> {
        let length = leading(self.rest, u8::is_ascii_digit).min(most);
        self.take(length).filter(|_| length >= fewest)?.parse().ok()
    }

    /// The number, from 1, of the month or weekday whose name comes next.
    fn name(&mut self, directive: &str) -> Option<i16> {
        // The first days of the months fall on every weekday.
        (1..=12).find(|&number| {
            let name = jiff::civil::date(2000, number as i8, 1).strftime(directive).to_string();
            let start = self.rest.get(..name.len()).unwrap_or_default();
            start.eq_ignore_ascii_case(&name) && self.take(name.len()).is_some()
        })
    }

    fn element(&mut self, element: Element<'_>) -> Option<()> {
        match element {
            Element::Literal(" ") => self.rest = self.rest.trim_start_matches(' '),
            Element::Literal(text) => self.rest = self.rest.strip_prefix(text)?,
            Element::Field(name, directive) => self.field(name, directive)?,
            Element::Offset(form) if form.starts_with('Z') && self.rest.starts_with('Z') => {
                _ = self.take(1)
            }
            Element::Offset(form) => {
                let sign =
                    [("+", 1), ("-", -1)].into_iter().find(|it| self.rest.starts_with(it.0))?.1;
                for unit in [3600, 60, 1].into_iter().take(form.replace(':', "").len() / 2) {
                    match unit {
                        3600 => _ = self.take(1),
                        _ if form.contains(':') => self.rest = self.rest.strip_prefix(':')?,
                        _ => {}
                    }
                    self.offset += sign * unit * i32::from(self.number(2, 2)?);
                }
            }
            Element::Fraction(form) => {
                let after = self.rest.strip_prefix(['.', ',']).unwrap_or_default();
                let (digits, rest) = after.split_at(leading(after, u8::is_ascii_digit));
                if form.ends_with('0') && digits.len() + 1 != form.len() {
                    return None;
                }
                if !digits.is_empty() {
                    (self.nanosecond, self.rest) = (format!("{digits:0<9.9}").parse().ok()?, rest);
                }
            }
        }
        Some(())
    }

    fn field(&mut self, name: &str, directive: &str) -> Option<()> {
        let fewest = if name.starts_with('0') { 2 } else { 1 };
        match name {
            "January" | "Jan" => self.month = self.name(directive)?,
            "Monday" | "Mon" => _ = self.name(directive)?,
            "MST" => {
                _ = self
                    .take(leading(self.rest, u8::is_ascii_uppercase))
                    .filter(|it| (3..=5).contains(&it.len()))?
            }
            "2006" => self.year = self.number(4, 4)?,
            "06" => {
                self.year =
                    self.number(2, 2).map(|year| year + if year < 69 { 2000 } else { 1900 })?
            }
            "002" => self.day_of_year = Some(self.number(3, 3)?),
            "01" | "1" => self.month = self.number(fewest, 2)?,
            "02" | "2" | "_2" => {
                self.rest =
                    self.rest.strip_prefix(' ').filter(|_| name == "_2").unwrap_or(self.rest);
                self.day = self.number(fewest, 2)?;
            }
            "15" => self.hour = self.number(1, 2)?,
            "03" | "3" => self.hour = self.number(fewest, 2).filter(|&hour| hour <= 12)?,
            "04" | "4" => self.minute = self.number(fewest, 2)?,
            "05" | "5" => self.second = self.number(fewest, 2)?,
            _ => {
                let (taken, morning) = (self.take(2)?, if name == "PM" { "AM" } else { "am" });
                self.is_afternoon = Some([morning, name].iter().position(|&it| it == taken)? == 1);
            }
        }
        Some(())
    }

    fn finish(self) -> Option<Zoned> {
        let hour = match self.is_afternoon {
            Some(true) if self.hour < 12 => self.hour + 12,
            Some(false) if self.hour == 12 => 0,
            _ => self.hour,
        };
        let date = Date::new(self.year, self.month as i8, self.day as i8).ok()?;
        let date =
            self.day_of_year.map_or(Ok(date), |day| date.with().day_of_year(day).build()).ok()?;
        let time =
            Time::new(hour as i8, self.minute as i8, self.second as i8, self.nanosecond).ok()?;
        let zone = TimeZone::fixed(Offset::from_seconds(self.offset).ok()?);
        date.to_datetime(time).to_zoned(zone).ok().filter(|_| self.rest.is_empty())
    }
}
