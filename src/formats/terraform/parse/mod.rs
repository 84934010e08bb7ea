//! A parser for Terraform's two syntaxes. It accepts whatever Terraform does, and leaves some of
//! what Terraform refuses to `terraform validate`. Its errors quote nothing, since these files may
//! hold secrets.

mod body;
mod expression;
mod json;
mod template;

use std::fmt;
use std::rc::Rc;

use super::syntax::{Block, Expression, Position, Source};

const DEEPEST: usize = 1000;
/// Blocks and attributes in one file.
const MOST_ITEMS: usize = 3_000_000;
/// Of a larger expression only the syntax is checked.
const MOST_NODES: usize = 50_000;
/// Past this many in one file, only small expressions are kept, such as addresses.
const MOST_KEPT_NODES: usize = 500_000;
const FEW_NODES: usize = 4;

pub(super) struct ParseError {
    pub(super) position: Position,
    pub(super) problem: Problem,
}

#[derive(Clone, Copy)]
pub(super) enum Problem {
    Expected(&'static str),
    TooDeep,
    TooManyItems,
}

type Parsed<T> = Result<T, ParseError>;

/// A whole file, as a block without a kind. In JSON, `has_blocks` tells a `.tf.json` file from a
/// `.tfvars.json` file.
pub(super) fn file(source: &Rc<Source>, has_blocks: bool) -> Parsed<Block> {
    let mut parser = Parser::new(source, 0);
    if source.is_json {
        parser.json_file(has_blocks)
    } else {
        parser.file()
    }
}

/// An expression that [`file`] has accepted.
pub(super) fn expression_at(Position { source, offset }: &Position) -> Expression {
    let mut parser = Parser::new(source, *offset);
    let parsed = parser.attribute_value().ok();
    if parser.nodes > FEW_NODES && !parser.is_too_large() {
        source.kept_nodes.update(|it| it + parser.nodes);
    }
    let is_kept = parser.nodes <= FEW_NODES || source.kept_nodes.get() <= MOST_KEPT_NODES;
    parsed.filter(|_| is_kept).unwrap_or(Expression::Opaque)
}

struct Parser<'t> {
    source: &'t Rc<Source>,
    /// What is still to be read.
    rest: &'t str,
    /// Inside a JSON string, where `rest` is no part of the file: that string's offset.
    string_offset: Option<usize>,
    /// Between brackets, a line end is like any other space.
    ignores_line_ends: bool,
    depth: usize,
    items: usize,
    nodes: usize,
}

impl<'t> Parser<'t> {
    fn new(source: &'t Rc<Source>, offset: usize) -> Self {
        Self {
            source,
            rest: source.text.get(offset..).unwrap_or_default(),
            string_offset: None,
            ignores_line_ends: source.is_json,
            depth: 0,
            items: 0,
            nodes: 0,
        }
    }

    fn position(&self) -> Position {
        let here = || self.source.text.len() - self.rest.len();
        Position {
            source: Rc::clone(self.source),
            offset: self.string_offset.unwrap_or_else(here),
        }
    }

    fn fail<T>(&self, problem: Problem) -> Parsed<T> {
        let position = self.position();
        Err(ParseError { position, problem })
    }

    fn expected<T>(&self, what: &'static str) -> Parsed<T> {
        self.fail(Problem::Expected(what))
    }

    /// Takes the next `length` bytes, or else all that is left.
    fn take(&mut self, length: Option<usize>) -> &'t str {
        let parts = length.and_then(|length| self.rest.split_at_checked(length));
        let (taken, rest) = parts.unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|c| !is_wanted(c)))
    }

    /// Takes `text` if it comes next, with no space before it.
    fn take_text(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Skips spaces and comments, and returns the next byte.
    fn peek(&mut self) -> Option<u8> {
        loop {
            let length = match self.rest.as_bytes() {
                [b' ' | b'\t' | b'\r', ..] => Some(1),
                [b'\n', ..] if self.ignores_line_ends => Some(1),
                [b'#', ..] | [b'/', b'/', ..] => self.rest.find('\n'),
                [b'/', b'*', ..] => self.rest.get(2..)?.find("*/").map(|end| end + 4),
                bytes => return bytes.first().copied(),
            };
            self.take(length);
        }
    }

    /// Takes `token` if it comes next.
    fn accept(&mut self, token: &str) -> bool {
        self.peek();
        self.take_text(token)
    }

    fn expect(&mut self, token: &'static str) -> Parsed<()> {
        if self.accept(token) {
            Ok(())
        } else {
            self.expected(token)
        }
    }

    fn skip_line_ends(&mut self) {
        while self.accept("\n") {}
    }

    /// A name, if one comes next.
    fn name(&mut self) -> Option<&'t str> {
        let starts_a_name =
            |byte: u8| byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii();
        let is_in_a_name =
            |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-') || !c.is_ascii();
        self.peek().filter(|byte| starts_a_name(*byte))?;
        Some(self.take_while(is_in_a_name))
    }

    fn expect_name(&mut self) -> Parsed<&'t str> {
        self.name().map_or_else(|| self.expected("a name"), Ok)
    }

    /// Parses something one level deeper.
    fn nested<T>(
        &mut self,
        ignores_line_ends: bool,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth == DEEPEST {
            return self.fail(Problem::TooDeep);
        }
        let outer = std::mem::replace(&mut self.ignores_line_ends, ignores_line_ends);
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        self.ignores_line_ends = outer;
        parsed
    }

    fn count_items(&mut self, count: usize) -> Parsed<()> {
        self.items += count;
        if self.items > MOST_ITEMS {
            return self.fail(Problem::TooManyItems);
        }
        Ok(())
    }

    /// Adds a part to an expression, unless that has grown too large to be kept.
    fn keep<T>(&mut self, parts: &mut Vec<T>, part: T) {
        self.nodes += 1;
        if !self.is_too_large() {
            parts.push(part);
        }
    }

    fn is_too_large(&self) -> bool {
        self.nodes > MOST_NODES
    }

    fn attribute_value(&mut self) -> Parsed<Expression> {
        self.nodes = 0;
        let expression = self.expression()?;
        Ok(if self.is_too_large() {
            Expression::Opaque
        } else {
            expression
        })
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Expected(what) => write!(f, "does not parse: expected {what}"),
            Self::TooDeep => f.write_str("is nested deeper than the limit of 1,000 levels"),
            Self::TooManyItems => {
                f.write_str("has more blocks and attributes than the limit of 3 million")
            }
        }
    }
}
