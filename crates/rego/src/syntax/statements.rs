//! Parses bodies and their statements.

use super::cursor::{Parsed, Parser};
use super::{Body, Iteration, Literal, Statement, Term};

impl<'s> Parser<'s> {
    /// Statements, on lines of their own or with semicolons between them, up to `close`.
    pub fn body(&mut self, close: &str) -> Parsed<Body<'s>> {
        let mut body = vec![self.statement()?];
        while !self.eat(close) {
            if !self.eat(";") && !self.is_at_new_line() {
                return self.expected(&format!("a new line, `;` or `{close}`"));
            }
            body.push(self.statement()?);
        }
        Ok(body)
    }

    pub fn statement(&mut self) -> Parsed<Statement<'s>> {
        let place = self.place();
        let literal = self.nested(Self::literal)?;
        let mut with = Vec::new();
        while self.eat_keyword("with") {
            let target = self.term()?;
            if !self.eat_keyword("as") {
                return self.expected("`as`");
            }
            with.push((target, self.expression()?));
        }
        Ok(Statement { place, literal, with })
    }

    fn literal(&mut self) -> Parsed<Literal<'s>> {
        if self.eat_keyword("some") {
            let terms = self.terms()?;
            match self.eat_keyword("in") {
                true => self.iteration(terms).map(Literal::SomeIn),
                false => Ok(Literal::Declare(terms)),
            }
        } else if self.eat_keyword("every") {
            let terms = self.terms()?;
            if !self.eat_keyword("in") {
                return self.expected("`in`");
            }
            let iteration = self.iteration(terms)?;
            self.expect("{")?;
            Ok(Literal::Every(iteration, self.body("}")?))
        } else if self.eat_keyword("not") {
            Ok(Literal::Not(Box::new(self.relation()?)))
        } else {
            self.relation()
        }
    }

    fn relation(&mut self) -> Parsed<Literal<'s>> {
        let left = self.expression()?;
        if self.eat(":=") {
            Ok(Literal::Assign(left, self.expression()?))
        } else if self.eat("=") {
            Ok(Literal::Unify(left, self.expression()?))
        } else {
            Ok(Literal::Test(left))
        }
    }

    fn terms(&mut self) -> Parsed<Vec<Term<'s>>> {
        let mut terms = vec![self.term()?];
        while self.eat(",") {
            terms.push(self.term()?);
        }
        Ok(terms)
    }

    fn iteration(&mut self, mut terms: Vec<Term<'s>>) -> Parsed<Iteration<'s>> {
        let (Some(value), key, None) = (terms.pop(), terms.pop(), terms.pop()) else {
            return Err(self.place().refuse("`in` binds a value, or a key and a value"));
        };
        Ok(Iteration { key: key.unwrap_or(Term::WILDCARD), value, collection: self.comparison()? })
    }
}
