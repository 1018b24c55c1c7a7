//! `sprintf`, which follows Go's `fmt` down to the way in which it reports a wrong argument.

use num_bigint::BigInt;
use podgate_kubernetes::go::Quoted;

use crate::error::{OrUndefined, Result};
use crate::number::general;
use crate::print::Text;
use crate::runtime::Runtime;
use crate::value::Value;

/// Go's limit on a width or a precision.
const MAX_WIDTH: usize = 1_000_000;
/// Rust's limit on a precision. A double has far fewer digits.
const MAX_PRECISION: usize = u16::MAX as usize - 1;

/// A value as OPA hands it to Go: whatever is no number becomes a string.
enum Argument<'a> {
    Int(BigInt),
    Float(f64),
    Text(&'a str),
}

#[derive(Clone, Copy, Default)]
struct Directive<'f> {
    flags: &'f str,
    width: usize,
    is_left_aligned: bool,
    precision: Option<usize>,
}

struct Formatter<'f, 'r, 'a> {
    rest: &'f str,
    out: Text<'r, 'a>,
    arguments: Vec<Argument<'a>>,
    next: usize,
    /// Whether a directive chose its argument, so that unused ones are no mistake.
    is_indexed: bool,
    has_bad_index: bool,
}

pub(super) fn sprintf<'a>(
    runtime: &Runtime<'a>,
    format: &str,
    values: Value<'a>,
) -> Result<Value<'a>> {
    let arguments = runtime.collect(values.items().map(|value| Argument::of(runtime, value)))?;
    let out = Text::new(runtime);
    let mut formatter = Formatter {
        rest: format,
        out,
        arguments,
        next: 0,
        is_indexed: false,
        has_bad_index: false,
    };
    while let Some((plain, rest)) = formatter.rest.split_once('%') {
        formatter.out.push(plain)?;
        formatter.rest = rest;
        formatter.directive()?;
    }
    let Formatter { rest, mut out, arguments, next, is_indexed, .. } = formatter;
    out.push(rest)?;
    if next < arguments.len() && !is_indexed {
        for (index, extra) in arguments[next..].iter().enumerate() {
            out.push(if index == 0 { "%!(EXTRA " } else { ", " })?;
            out.push(&extra.with_type(Directive::default()))?;
        }
        out.push(")")?;
    }
    out.finish()
}

impl<'f> Formatter<'f, '_, '_> {
    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'f str {
        let taken;
        (taken, self.rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        taken
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    /// Reads `[n]`, if it is there.
    fn index(&mut self) {
        if self.eat('[') {
            let position = self.take(|c| c.is_ascii_digit()).parse::<usize>().ok();
            match position.filter(|it| self.eat(']') && (1..=self.arguments.len()).contains(it)) {
                Some(position) => self.next = position - 1,
                None => self.has_bad_index = true,
            }
            self.is_indexed = true;
        }
    }

    /// A width or a precision: digits, or `*` for the next argument.
    fn size(&mut self, complaint: &str) -> Result<Option<i64>> {
        self.index();
        let fits = |size: &i64| size.unsigned_abs() <= MAX_WIDTH as u64;
        if !self.eat('*') {
            return Ok(self.take(|c| c.is_ascii_digit()).parse().ok().filter(fits));
        }
        self.next += 1;
        match self.arguments.get(self.next - 1) {
            Some(Argument::Int(size)) => Ok(i64::try_from(size).ok().filter(fits)),
            _ => Ok(self.out.push(complaint).map(|()| None)?),
        }
    }

    fn directive(&mut self) -> Result<()> {
        self.has_bad_index = false;
        let flags = self.take(|c| "+-# 0".contains(c));
        let width = self.size("%!(BADWIDTH)")?.unwrap_or(0);
        let precision =
            if self.eat('.') { Some(self.size("%!(BADPREC)")?.unwrap_or(0)) } else { None };
        self.index();
        let directive = Directive {
            flags,
            width: width.unsigned_abs() as usize,
            is_left_aligned: width < 0 || flags.contains('-'),
            precision: precision
                .and_then(|it| usize::try_from(it).ok())
                .map(|it| it.min(MAX_PRECISION)),
        };
        let Some(verb) = self.rest.chars().next() else { return Ok(self.out.push("%!(NOVERB)")?) };
        self.eat(verb);
        let text = match (verb, self.arguments.get(self.next)) {
            ('%', _) => "%".into(),
            _ if self.has_bad_index => format!("%!{verb}(BADINDEX)"),
            (_, None) => format!("%!{verb}(MISSING)"),
            (_, Some(argument)) => {
                self.next += 1;
                let wrong = || format!("%!{verb}({})", argument.with_type(directive));
                argument.format(verb, directive).unwrap_or_else(wrong)
            }
        };
        Ok(self.out.push(&text)?)
    }
}

impl<'a> Argument<'a> {
    fn of(runtime: &Runtime<'a>, value: Value<'a>) -> Result<Self> {
        Ok(match value {
            Value::Str(text) => Self::Text(text),
            Value::Int(int) => Self::Int(int.into()),
            Value::Float(float) => Self::Float(float),
            Value::Decimal(text) => {
                let float = || text.parse().ok().map(Self::Float);
                text.parse().ok().map(Self::Int).or_else(float).or_undefined()?
            }
            other => {
                let mut text = Text::new(runtime);
                text.rego(other)?;
                Self::Text(text.finish()?.str()?)
            }
        })
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Int(int) if int.bits() < 64 => "int",
            Self::Int(_) => "*big.Int",
            Self::Float(_) => "float64",
            Self::Text(_) => "string",
        }
    }

    fn with_type(&self, directive: Directive<'_>) -> String {
        format!("{}={}", self.type_name(), self.format('v', directive).unwrap_or_default())
    }

    /// `None` if the verb is not for this type.
    fn format(&self, verb: char, directive: Directive<'_>) -> Option<String> {
        match self {
            _ if verb == 'T' => Some(directive.padded("", self.type_name())),
            Self::Text(text) => directive.text(verb, text),
            Self::Int(int) => directive.int(verb, int),
            Self::Float(float) => directive.float(verb, *float),
        }
    }
}

impl Directive<'_> {
    /// Zeros go between the `sign` and the `text`, and spaces outside both.
    fn padded(self, sign: &str, text: &str) -> String {
        let room = self.width.saturating_sub(sign.len() + text.chars().count());
        match (self.is_left_aligned, self.flags.contains('0')) {
            (true, _) => [sign, text, &" ".repeat(room)].concat(),
            (false, true) => [sign, &"0".repeat(room), text].concat(),
            (false, false) => [&" ".repeat(room), sign, text].concat(),
        }
    }

    fn sign(self, verb: char, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.flags.contains('+') && verb != 'v' => "+",
            () if self.flags.contains(' ') => " ",
            () => "",
        }
    }

    fn text(self, verb: char, text: &str) -> Option<String> {
        let end = self.precision.and_then(|count| text.char_indices().nth(count));
        let text = &text[..end.map_or(text.len(), |it| it.0)];
        Some(match verb {
            'q' => self.padded("", &Quoted(text).to_string()),
            'v' if self.flags.contains('#') => self.padded("", &Quoted(text).to_string()),
            'v' | 's' => self.padded("", text),
            'x' => self.padded("", &data_encoding::HEXLOWER.encode(text.as_bytes())),
            'X' => self.padded("", &data_encoding::HEXUPPER.encode(text.as_bytes())),
            _ => return None,
        })
    }

    fn int(self, verb: char, int: &BigInt) -> Option<String> {
        let character = || u32::try_from(int).ok().and_then(char::from_u32).unwrap_or('\u{fffd}');
        let (radix, prefix) = match verb {
            'v' | 'd' => (10, ""),
            's' if int.bits() >= 64 => (10, ""),
            'b' => (2, "0b"),
            'o' => (8, "0"),
            'x' | 'X' => (16, "0x"),
            'c' => return Some(self.padded("", &character().to_string())),
            'q' => return Some(self.padded("", &format!("{:?}", character()))),
            'U' => return Some(self.padded("", &format!("U+{int:04X}"))),
            _ => return None,
        };
        let prefix = if self.flags.contains('#') { prefix } else { "" };
        let digits =
            format!("{:0>1$}", int.magnitude().to_str_radix(radix), self.precision.unwrap_or(0));
        let text = self.padded(&[self.sign(verb, *int < BigInt::ZERO), prefix].concat(), &digits);
        Some(if verb == 'X' { text.to_uppercase() } else { text })
    }

    fn float(self, verb: char, float: f64) -> Option<String> {
        let (size, fixed) = (float.abs(), self.precision.unwrap_or(6));
        let split = |text: String| {
            let (digits, exponent) = text.split_once('e')?;
            Some((digits.to_owned(), exponent.parse::<i64>().ok()?))
        };
        let text = match verb.to_ascii_lowercase() {
            'f' => format!("{size:.fixed$}"),
            'e' => split(format!("{size:.fixed$e}"))
                .map(|(digits, power)| format!("{digits}e{power:+03}"))?,
            'g' | 'v' if verb != 'V' => {
                let (digits, exponent) = split(match self.precision {
                    Some(count) => format!("{size:.*e}", count.saturating_sub(1)),
                    None => format!("{size:e}"),
                })?;
                general(
                    digits.replace('.', "").trim_end_matches('0'),
                    exponent,
                    fixed.max(1) as i64,
                )
            }
            _ => return None,
        };
        let text = if verb.is_ascii_uppercase() { text.to_uppercase() } else { text };
        Some(self.padded(self.sign(verb, float < 0.0), &text))
    }
}
