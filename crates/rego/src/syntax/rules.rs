//! Parses a module: its package, imports and rules.

use super::cursor::{FUTURE_KEYWORDS, Parsed, Parser};
use super::{Body, Dialect, Import, Literal, Module, Rule, Shape, Statement, Term};

/// Parses the module numbered `index`.
pub(crate) fn parse(text: &str, index: usize, dialect: Dialect) -> Parsed<Module<'_>> {
    let mut parser = Parser::new(text, index, dialect);
    if !parser.eat_keyword("package") {
        return parser.expected("`package`");
    }
    let package = parser.path()?;
    let (mut imports, mut rules) = (Vec::new(), Vec::new());
    while !parser.ahead().is_empty() {
        if parser.eat_keyword("import") {
            parser.import(&mut imports)?;
        } else {
            parser.rule(&mut rules)?;
        }
    }
    Ok(Module { dialect: parser.dialect, package, imports, rules })
}

impl<'s> Parser<'s> {
    fn reference(&mut self) -> Parsed<Term<'s>> {
        let name = self.name()?;
        self.nested(|parser| parser.keys_after(Term::Var(name)))
    }

    fn path(&mut self) -> Parsed<Vec<String>> {
        let place = self.place();
        self.reference()?.as_path().ok_or_else(|| place.refuse("a path holds only names"))
    }

    fn import(&mut self, imports: &mut Vec<Import>) -> Parsed<()> {
        let place = self.place();
        let path = self.path()?;
        let names: Vec<&str> = path.iter().map(String::as_str).collect();
        match names[..] {
            ["rego", "v1"] => self.dialect = Dialect::V1,
            ["future", "keywords"] => self.imported_keywords.extend(FUTURE_KEYWORDS),
            ["future", "keywords", "every"] => self.imported_keywords.extend(["every", "in"]),
            ["future", "keywords", name] if FUTURE_KEYWORDS.contains(&name) => {
                self.imported_keywords.extend(FUTURE_KEYWORDS.iter().find(|it| **it == name));
            }
            ["data" | "input", ..] => {
                let last = names[names.len() - 1];
                let name = if self.eat_keyword("as") { self.name()? } else { last }.to_string();
                if self.dialect == Dialect::V1 && imports.iter().any(|it| it.name == name) {
                    return Err(place.refuse(format!("{name} is imported twice")));
                }
                imports.push(Import { name, path });
            }
            _ => return Err(place.refuse(format!("cannot import {}", path.join(".")))),
        }
        Ok(())
    }

    /// Reads a rule. Each further body after its first makes one more, with the same head.
    fn rule(&mut self, rules: &mut Vec<Rule<'s>>) -> Parsed<()> {
        let place = self.place();
        let is_default = self.eat_keyword("default");
        let (name, mut keys) = match self.reference()? {
            Term::Ref(name, keys) => (*name, keys),
            name => (name, Vec::new()),
        };
        let is_function = self.eat_adjacent("(");
        let parameters = if is_function { self.list(")")? } else { Vec::new() };
        let mut contains = !is_function && self.eat_keyword("contains");
        let mut value = if contains { Some(self.expression()?) } else { self.value()? };
        let has_if = self.eat_keyword("if");
        let body = self.condition(has_if)?;

        let is_v0 = self.dialect == Dialect::V0;
        if is_v0 && !has_if && !is_function && value.is_none() && keys.len() == 1 {
            (contains, value) = (true, keys.pop());
        }
        if value.is_none() && body.is_empty() && !is_function && (keys.is_empty() || !is_v0) {
            return self.expected("a value or a body");
        }
        let mut path = name.as_path().unwrap_or_default();
        let named = keys.iter().take_while(|key| key.as_str().is_some()).count();
        path.extend(keys.drain(..named).filter_map(|key| key.as_str().map(String::from)));
        let is_partial = contains || !keys.is_empty();
        if is_function && is_partial {
            return Err(place.refuse("a function's name holds only names"));
        }
        if is_default && (is_partial || !body.is_empty()) {
            return Err(place.refuse("a default has one value and no body"));
        }

        let value = value.unwrap_or(Term::TRUE);
        let mut branches = vec![(value.clone(), body)];
        while !is_partial && !is_default && self.eat_keyword("else") {
            let value = self.value()?.unwrap_or(Term::TRUE);
            let has_if = self.eat_keyword("if");
            branches.push((value, self.condition(has_if)?));
        }
        let head = Rule { place, path, keys, parameters, contains, is_default, branches: vec![] };
        rules.push(Rule { branches, ..head.clone() });
        while self.eat("{") {
            rules.push(Rule { branches: vec![(value.clone(), self.body("}")?)], ..head.clone() });
        }
        Ok(())
    }

    fn value(&mut self) -> Parsed<Option<Term<'s>>> {
        (self.eat(":=") || self.eat("=")).then(|| self.expression()).transpose()
    }

    /// A rule's body: empty if there is none.
    fn condition(&mut self, has_if: bool) -> Parsed<Body<'s>> {
        if !self.ahead().starts_with('{') {
            return Ok(if has_if { vec![self.statement()?] } else { Vec::new() });
        }
        if has_if {
            // After `if`, a brace may also open the first term of a single statement.
            let start = self.at;
            match self.statement() {
                Ok(Statement {
                    literal: Literal::Test(Term::Collection(Shape::Set, _)), ..
                })
                | Err(_) => self.at = start,
                Ok(statement) => return Ok(vec![statement]),
            }
        } else if self.dialect == Dialect::V1 {
            return self.expected("`if` before the body, as this is Rego v1");
        }
        self.expect("{")?;
        self.body("}")
    }
}
