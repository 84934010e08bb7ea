//! Expressions. JSON's values are a subset of them, apart from its strings.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::formats::terraform::syntax::{Expression, Member, Step};

/// One that starts with another comes first.
const OPERATORS: [&str; 13] = [
    "||", "&&", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%",
];

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let condition = self.operation()?;
        if !self.accept("?") {
            return Ok(condition);
        }
        self.nodes += 1;
        self.nested(self.ignores_line_ends, |parser| {
            let yes = parser.expression()?;
            parser.expect(":")?;
            let no = parser.expression()?;
            Ok(if parser.is_too_large() {
                Expression::Opaque
            } else {
                Expression::Conditional(Box::new([condition, yes, no]))
            })
        })
    }

    fn operation(&mut self) -> Parsed<Expression> {
        let mut last = self.operand()?;
        let (mut operands, mut operators) = (Vec::new(), Vec::new());
        while let Some(operator) = self.operator() {
            self.keep(&mut operators, operator);
            self.keep(&mut operands, last);
            last = self.operand()?;
        }
        if operators.is_empty() {
            return Ok(last);
        }
        operands.push(last);
        Ok(Expression::Operation(operands, operators))
    }

    fn operator(&mut self) -> Option<&'static str> {
        self.peek().filter(|byte| b"|&=!<>+-*/%".contains(byte))?;
        OPERATORS.into_iter().find(|it| self.take_text(it))
    }

    fn operand(&mut self) -> Parsed<Expression> {
        let sign = self.peek().filter(|byte| matches!(byte, b'!' | b'-'));
        let Some(sign) = sign else {
            let term = self.term()?;
            return self.traversal(term);
        };
        self.take(Some(1));
        Ok(
            match (sign, self.nested(self.ignores_line_ends, Self::operand)?) {
                (b'!', operand) => Expression::Not(operand.into()),
                (_, Expression::Number(number)) => Expression::Number(-number),
                _ => Expression::Opaque,
            },
        )
    }

    fn term(&mut self) -> Parsed<Expression> {
        match self.peek() {
            Some(b'0'..=b'9') => Ok(self.number()),
            Some(b'"') if self.is_in_json() => self.json_template(),
            _ if self.take_text("\"") => self.quoted(),
            _ if self.take_text("[") => self.nested(true, Self::list),
            _ if self.take_text("{") => self.nested(self.is_in_json(), Self::object),
            _ if self.take_text("(") => self.nested(true, |parser| {
                let inner = parser.expression()?;
                parser.expect(")")?;
                Ok(Expression::Parentheses(inner.into()))
            }),
            _ if self.take_text("<<") => self.heredoc(),
            _ => self.name_or_call(),
        }
    }

    fn number(&mut self) -> Expression {
        let mut text = self.take_while(|c| c.is_ascii_digit()).to_owned();
        loop {
            let length = match self.rest.as_bytes() {
                [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 2,
                [b'.' | b'e' | b'E', b'0'..=b'9', ..] | [b'.', b'e' | b'E', ..] => 1,
                _ => return text.parse().map_or(Expression::Opaque, Expression::Number),
            };
            text += self.take(Some(length));
            text += self.take_while(|c| c.is_ascii_digit());
        }
    }

    fn name_or_call(&mut self) -> Parsed<Expression> {
        let Some(mut name) = self.name().map(str::to_owned) else {
            return self.expected("an expression");
        };
        while self.accept("::") {
            name.extend(["::", self.expect_name()?]);
        }
        if self.accept("(") {
            return self.nested(true, |parser| parser.call(name));
        }
        Ok(match name.as_str() {
            "null" => Expression::Null,
            "true" => Expression::Bool(true),
            "false" => Expression::Bool(false),
            _ => Expression::Name(name),
        })
    }

    fn call(&mut self, name: String) -> Parsed<Expression> {
        let mut arguments = Vec::new();
        while !self.accept(")") {
            let argument = self.expression()?;
            self.keep(&mut arguments, argument);
            if self.accept("...") {
                return self.expect(")").map(|()| Expression::Opaque);
            }
            if !self.accept(",") && self.peek() != Some(b')') {
                return self.expected("a comma or )");
            }
        }
        Ok(Expression::Call(name, arguments))
    }

    fn list(&mut self) -> Parsed<Expression> {
        if self.keyword("for") {
            return self.comprehension("]");
        }
        let mut items = Vec::new();
        while !self.accept("]") {
            let item = self.expression()?;
            self.keep(&mut items, item);
            if !self.accept(",") && self.peek() != Some(b']') {
                return self.expected("a comma or ]");
            }
        }
        Ok(Expression::List(items))
    }

    /// A key may be repeated, and the last one counts.
    fn object(&mut self) -> Parsed<Expression> {
        self.skip_line_ends();
        if self.keyword("for") {
            self.ignores_line_ends = true;
            return self.comprehension("}");
        }
        let mut members = Vec::new();
        while !self.accept("}") {
            let position = self.position();
            let key = match self.expression()? {
                Expression::Name(name) => Expression::Text(name.into()),
                key => key,
            };
            if !self.accept("=") && !self.accept(":") {
                return self.expected("= after the key");
            }
            let value = Rc::new(self.expression()?);
            self.keep(
                &mut members,
                Member {
                    key,
                    value,
                    position,
                },
            );
            if !self.accept(",") && !matches!(self.peek(), Some(b'\n' | b'}')) {
                return self.expected("a comma, the end of the line or }");
            }
            self.skip_line_ends();
        }
        Ok(Expression::Object(members))
    }

    /// What follows `for` in a list or an object.
    fn comprehension(&mut self, end: &'static str) -> Parsed<Expression> {
        self.loop_head()?;
        self.expect(":")?;
        self.expression()?;
        if self.accept("=>") {
            self.expression()?;
        }
        self.accept("...");
        if self.keyword("if") {
            self.expression()?;
        }
        self.expect(end).map(|()| Expression::Opaque)
    }

    /// Like `key, value in list`.
    pub(super) fn loop_head(&mut self) -> Parsed<()> {
        self.expect_name()?;
        if self.accept(",") {
            self.expect_name()?;
        }
        if !self.keyword("in") {
            return self.expected("in");
        }
        self.expression().map(drop)
    }

    fn keyword(&mut self, word: &str) -> bool {
        let before = self.rest;
        let is_it = self.name() == Some(word);
        if !is_it {
            self.rest = before;
        }
        is_it
    }

    fn traversal(&mut self, start: Expression) -> Parsed<Expression> {
        let mut steps = Vec::new();
        loop {
            let step = match self.peek() {
                Some(b'.') if !self.rest.starts_with("...") && self.take_text(".") => {
                    self.after_a_dot()?
                }
                Some(b'[') if self.take_text("[") => self.nested(true, Self::index)?,
                _ if steps.is_empty() => return Ok(start),
                _ => return Ok(Expression::Traversal(start.into(), steps)),
            };
            self.keep(&mut steps, step);
        }
    }

    fn after_a_dot(&mut self) -> Parsed<Step> {
        if self.accept("*") {
            return Ok(Step::LegacySplat);
        }
        match self.take_while(|c| c.is_ascii_digit()).parse() {
            Ok(index) => Ok(Step::Index(Expression::Number(index))),
            Err(_) => Ok(Step::Name(self.expect_name()?.to_owned())),
        }
    }

    fn index(&mut self) -> Parsed<Step> {
        let step = if self.accept("*") {
            Step::Splat
        } else {
            Step::Index(self.expression()?)
        };
        self.expect("]").map(|()| step)
    }
}
