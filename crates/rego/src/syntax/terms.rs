//! Parses terms and operators.

use super::cursor::{Parsed, Parser};
use super::{Scalar, Shape, Term};

/// Each operator, its builtin and its precedence. Longer symbols come first.
const OPERATORS: [(&str, &str, u8); 13] = [
    ("==", "equal", 1),
    ("!=", "neq", 1),
    ("<=", "lte", 1),
    (">=", "gte", 1),
    ("<", "lt", 1),
    (">", "gt", 1),
    ("|", "or", 2),
    ("&", "and", 3),
    ("+", "plus", 4),
    ("-", "minus", 4),
    ("*", "mul", 5),
    ("/", "div", 5),
    ("%", "rem", 5),
];

impl<'s> Parser<'s> {
    /// An expression outside a list, where a comma means `KEY, VALUE in COLLECTION`.
    pub fn expression(&mut self) -> Parsed<Term<'s>> {
        let first = self.item()?;
        let membership = self.attempt(|parser| {
            parser.expect(",")?;
            let value = parser.comparison()?;
            if parser.eat_keyword("in") { Ok(value) } else { parser.expected("`in`") }
        });
        let Ok(value) = membership else { return Ok(first) };
        Ok(Term::Operator("internal.member_3", vec![first, value, self.comparison()?]))
    }

    /// An expression in a list.
    fn item(&mut self) -> Parsed<Term<'s>> {
        let first = self.term()?;
        self.operators_after(first, 0)
    }

    /// An expression that ends before `in`.
    pub fn comparison(&mut self) -> Parsed<Term<'s>> {
        let first = self.term()?;
        self.operators_after(first, 1)
    }

    /// Reads the operators whose precedence is at least `lowest`. That of `in` is 0.
    fn operators_after(&mut self, mut left: Term<'s>, lowest: u8) -> Parsed<Term<'s>> {
        self.nested(|parser| {
            while let Some((builtin, precedence)) = parser.operator(lowest) {
                parser.descend()?;
                let right = parser.term()?;
                let right = parser.operators_after(right, precedence + 1)?;
                left = Term::Operator(builtin, vec![left, right]);
            }
            Ok(left)
        })
    }

    fn operator(&mut self, lowest: u8) -> Option<(&'static str, u8)> {
        if lowest == 0 && self.eat_keyword("in") {
            return Some(("internal.member_2", 0));
        }
        let ahead = self.ahead();
        let &(symbol, builtin, precedence) = OPERATORS.iter().find(|it| ahead.starts_with(it.0))?;
        (precedence >= lowest && self.eat(symbol)).then_some((builtin, precedence))
    }

    pub fn term(&mut self) -> Parsed<Term<'s>> {
        self.nested(|parser| {
            if let Some(scalar) = parser.scalar()? {
                return Ok(Term::Scalar(scalar));
            }
            let root = parser.root()?;
            let term = parser.keys_after(root)?;
            match term.as_path() {
                Some(path) if parser.eat_adjacent("(") => {
                    let call = Term::Call(path, parser.list(")")?);
                    parser.keys_after(call)
                }
                _ => Ok(term),
            }
        })
    }

    fn root(&mut self) -> Parsed<Term<'s>> {
        if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")").map(|()| inner)
        } else if self.eat("-") {
            Ok(Term::Operator("minus", vec![Term::Scalar(Scalar::Int(0)), self.term()?]))
        } else if self.eat("set(") {
            self.expect(")").map(|()| Term::Collection(Shape::Set, Vec::new()))
        } else if self.eat("[") {
            self.collection(Shape::Array, "]")
        } else if self.eat("{") {
            self.collection(Shape::Object, "}")
        } else if self.ahead().starts_with('$') {
            Err(self.place().refuse("template strings are not supported: use sprintf"))
        } else {
            self.name().map(Term::Var).or_else(|_| self.expected("a value"))
        }
    }

    pub fn keys_after(&mut self, root: Term<'s>) -> Parsed<Term<'s>> {
        let mut keys = Vec::new();
        loop {
            if self.eat_adjacent(".") {
                keys.push(Term::Scalar(self.field()?));
            } else if self.eat_adjacent("[") {
                keys.push(self.expression()?);
                self.expect("]")?;
            } else {
                return Ok(if keys.is_empty() { root } else { Term::Ref(Box::new(root), keys) });
            }
            self.descend()?;
        }
    }

    /// Items with commas between them, up to `close`.
    pub fn list(&mut self, close: &str) -> Parsed<Vec<Term<'s>>> {
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let first = self.item()?;
        self.rest_of(Shape::Array, vec![first], close)
    }

    fn rest_of(
        &mut self,
        shape: Shape,
        mut items: Vec<Term<'s>>,
        close: &str,
    ) -> Parsed<Vec<Term<'s>>> {
        while self.eat(",") && !self.ahead().starts_with(close) {
            items.push(self.item()?);
            if shape == Shape::Object {
                self.expect(":")?;
                items.push(self.item()?);
            }
        }
        self.expect(close).map(|()| items)
    }

    /// What follows `[` or `{`. Braces hold a set unless they are empty or have a colon.
    fn collection(&mut self, mut shape: Shape, close: &str) -> Parsed<Term<'s>> {
        if self.eat(close) {
            return Ok(Term::Collection(shape, Vec::new()));
        }
        let mut head = Vec::new();
        loop {
            let term = self.term()?;
            let is_set = shape == Shape::Object && head.is_empty();
            // `[a | b]` is a comprehension, but `[a | b, c]` holds a union.
            let mut body_error = None;
            if self.ahead().starts_with('|') {
                match self.attempt(|parser| parser.expect("|").and_then(|()| parser.body(close))) {
                    Ok(body) => {
                        head.push(term);
                        let shape = if is_set { Shape::Set } else { shape };
                        return Ok(Term::Comprehension(shape, head, body));
                    }
                    Err(error) => body_error = Some(error),
                }
            }
            let likely_error = |error| body_error.clone().unwrap_or(error);
            head.push(self.operators_after(term, 0).map_err(likely_error)?);
            if is_set && self.eat(":") {
                continue;
            }
            if is_set {
                shape = Shape::Set;
            }
            let items = self.rest_of(shape, head, close).map_err(likely_error)?;
            return Ok(Term::Collection(shape, items));
        }
    }
}
