//! From the parser's syntax tree to one that is quick to run.

use std::sync::OnceLock;

use jmespath::ErrorReason;
use jmespath::ast::{Ast, Comparator};
use podgate_document::{Arena, nearest, read_json};
use regex::Regex;

use crate::Constant;
use crate::functions::{self, Function};

/// The parser recurses once for each operator, and sets no limit of its own.
const MAX_OPERATORS: usize = 250;
/// Each level of an expression takes a piece of the stack when it runs.
const MAX_DEPTH: usize = 64;
/// Holes are written as characters of a private use plane.
const FIRST_HOLE: u32 = 0xF_0000;

#[derive(Debug)]
pub(crate) enum Node {
    Current,
    Literal(Constant),
    /// Quoted text with holes.
    Text(Box<str>),
    /// A quoted key with holes.
    Key(Box<str>),
    Path(Vec<Box<str>>),
    Index(i32),
    Slice([Option<i32>; 2], i32),
    Dot(Box<[Node; 2]>),
    Pipe(Box<[Node; 2]>),
    /// The second node, on each item of the first.
    Project(Box<[Node; 2]>),
    /// The second node, where the first holds.
    Filter(Box<[Node; 2]>),
    Flatten(Box<Node>),
    Values(Box<Node>),
    /// Null where the node fails.
    Quiet(Box<Node>),
    Not(Box<Node>),
    And(Box<[Node; 2]>),
    Or(Box<[Node; 2]>),
    Compare(Comparator, Box<[Node; 2]>),
    List(Vec<Node>),
    Map(Vec<(Box<str>, Node)>),
    Reference(Box<Node>),
    Call(Box<Call>),
}

#[derive(Debug)]
pub(crate) struct Call {
    pub function: &'static Function,
    pub arguments: Vec<Node>,
    /// A literal first argument as a regular expression, once a function has asked for it.
    pub regex: OnceLock<Result<Regex, String>>,
}

/// What stands for a hole in the source given to [`Expression::parse_with_holes`](crate::Expression).
pub fn hole(index: usize) -> char {
    char::from_u32(FIRST_HOLE + index as u32).unwrap_or_default()
}

pub(crate) fn hole_index(c: char) -> Option<usize> {
    u32::from(c).checked_sub(FIRST_HOLE).map(|index| index as usize)
}

pub(crate) fn parse(source: &str, holes: usize) -> Result<Node, String> {
    if count_operators(source) > MAX_OPERATORS {
        return Err(format!("an expression may have at most {MAX_OPERATORS} operators"));
    }
    let ast = jmespath::parse(source).map_err(|error| match error.reason {
        ErrorReason::Parse(cause) => format!("{cause}, at column {}", error.column + 1),
        other => other.to_string(),
    })?;
    Compiler { source, holes, depth: 0 }.compile(&ast)
}

fn count_operators(source: &str) -> usize {
    let (mut count, mut quote, mut chars) = (0, None, source.chars());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(_), '\\') => _ = chars.next(),
            (Some(open), _) => quote = (c != open).then_some(open),
            (None, '\'' | '"' | '`') => quote = Some(c),
            (None, _) => count += usize::from("([{.|&!*<>=".contains(c)),
        }
    }
    count
}

struct Compiler<'s> {
    source: &'s str,
    holes: usize,
    depth: usize,
}

impl Compiler<'_> {
    fn compile(&self, ast: &Ast) -> Result<Node, String> {
        match self.depth {
            MAX_DEPTH => Err(format!("an expression may nest at most {MAX_DEPTH} levels deep")),
            depth => Self { depth: depth + 1, ..*self }.node(ast),
        }
    }

    fn node(&self, ast: &Ast) -> Result<Node, String> {
        let one = |ast| self.compile(ast).map(Box::new);
        let two = |a, b| Ok::<_, String>(Box::new([self.compile(a)?, self.compile(b)?]));
        Ok(match ast {
            Ast::Identity { .. } => Node::Current,
            Ast::Literal { value, .. } => self.literal(value)?,
            Ast::Field { name, .. } if self.has_hole(name) => Node::Key(name.as_str().into()),
            Ast::Field { name, .. } => Node::Path(vec![name.as_str().into()]),
            Ast::Index { idx, .. } => Node::Index(*idx),
            Ast::Slice { step: 0, .. } => return Err("a slice's step cannot be 0".into()),
            Ast::Slice { start, stop, step, .. } => Node::Slice([*start, *stop], *step),
            // The parser gives `|` and `.` the same node, but only a pipe forgives a missing key.
            Ast::Subexpr { offset, lhs, rhs }
                if self.source.as_bytes().get(*offset) == Some(&b'|') =>
            {
                Node::Pipe(two(lhs, rhs)?)
            }
            Ast::Subexpr { lhs, rhs, .. } => dot(self.compile(lhs)?, self.compile(rhs)?),
            Ast::Projection { lhs, rhs, .. } => match *two(lhs, rhs)? {
                [list, filter @ Node::Filter(_)] => {
                    Node::Project(Box::new([Node::Quiet(Box::new(list)), filter]))
                }
                both => Node::Project(Box::new(both)),
            },
            Ast::Condition { predicate, then, .. } => Node::Filter(two(predicate, then)?),
            Ast::Flatten { node, .. } => Node::Flatten(Box::new(Node::Quiet(one(node)?))),
            Ast::ObjectValues { node, .. } => Node::Values(Box::new(Node::Quiet(one(node)?))),
            Ast::Not { node, .. } => Node::Not(one(node)?),
            Ast::And { lhs, rhs, .. } => Node::And(two(lhs, rhs)?),
            Ast::Or { lhs, rhs, .. } => Node::Or(two(lhs, rhs)?),
            Ast::Comparison { comparator, lhs, rhs, .. } => {
                Node::Compare(comparator.clone(), two(lhs, rhs)?)
            }
            Ast::MultiList { elements, .. } => Node::List(self.all(elements)?),
            Ast::MultiHash { elements, .. } => {
                let mut entries: Vec<(Box<str>, Node)> = Vec::new();
                for pair in elements {
                    self.refuse_holes(&pair.key)?;
                    entries.retain(|(key, _)| **key != pair.key);
                    entries.push((pair.key.as_str().into(), self.compile(&pair.value)?));
                }
                Node::Map(entries)
            }
            Ast::Expref { ast, .. } => Node::Reference(one(ast)?),
            Ast::Function { name, args, .. } => self.call(name, args)?,
        })
    }

    fn all(&self, asts: &[Ast]) -> Result<Vec<Node>, String> {
        asts.iter().map(|ast| self.compile(ast)).collect()
    }

    fn literal(&self, value: &jmespath::Variable) -> Result<Node, String> {
        if let Some(text) = value.as_string().filter(|text| self.has_hole(text)) {
            return Ok(Node::Text(text.as_str().into()));
        }
        let (arena, json) = (Arena::new(), value.to_string());
        self.refuse_holes(&json)?;
        let value = read_json(&arena, &json).map_err(|error| error.to_string())?;
        Ok(Node::Literal(Constant::new(value)))
    }

    fn call(&self, name: &str, arguments: &[Ast]) -> Result<Node, String> {
        let function =
            functions::all().find(|function| function.name == name).ok_or_else(|| {
                let nearest = nearest(name, functions::all().map(|function| function.name));
                format!(
                    "unknown function `{name}`; the nearest is `{}`",
                    nearest.unwrap_or_default()
                )
            })?;
        if !function.takes(arguments.len()) {
            return Err(format!("incorrect number of arguments for `{name}`"));
        }
        let arguments = self.all(arguments)?;
        Ok(Node::Call(Box::new(Call { function, arguments, regex: OnceLock::new() })))
    }

    fn has_hole(&self, text: &str) -> bool {
        text.chars().filter_map(hole_index).any(|index| index < self.holes)
    }

    fn refuse_holes(&self, text: &str) -> Result<(), String> {
        if self.has_hole(text) { Err("a variable is not part of a text".into()) } else { Ok(()) }
    }
}

/// `left.right`, where neighbouring keys become one path.
fn dot(left: Node, right: Node) -> Node {
    match (left, right) {
        (Node::Current, right) => right,
        (Node::Path(mut first), Node::Path(second)) => {
            first.extend(second);
            Node::Path(first)
        }
        (left, Node::Dot(right)) => {
            let [middle, right] = *right;
            Node::Dot(Box::new([dot(left, middle), right]))
        }
        (left, right) => Node::Dot(Box::new([left, right])),
    }
}

impl Node {
    pub(crate) fn collect_paths<'n>(&'n self, paths: &mut Vec<&'n [Box<str>]>) {
        let children: Vec<&Self> = match self {
            Self::Path(path) => return paths.push(path),
            Self::Dot(both) | Self::Pipe(both) | Self::Project(both) => vec![&both[0]],
            Self::Flatten(node) | Self::Values(node) | Self::Quiet(node) | Self::Not(node) => {
                vec![node]
            }
            Self::And(both) | Self::Or(both) | Self::Compare(_, both) => both.iter().collect(),
            Self::List(nodes) => nodes.iter().collect(),
            Self::Map(entries) => entries.iter().map(|entry| &entry.1).collect(),
            Self::Call(call) => call.arguments.iter().collect(),
            _ => return,
        };
        children.into_iter().for_each(|child| child.collect_paths(paths));
    }
}
