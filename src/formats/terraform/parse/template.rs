//! Quoted text and heredocs, with their `${...}` and `%{...}`.

use super::{Parsed, Parser};
use crate::formats::terraform::syntax::Expression;

#[derive(Clone, Copy)]
pub(super) enum End<'t> {
    Quote,
    /// A line with nothing but this word.
    Marker(&'t str),
    /// The end of the input.
    Input,
}

#[derive(Default)]
struct Template {
    parts: Vec<Expression>,
    /// The text since the last interpolation.
    text: String,
    is_opaque: bool,
}

impl<'t> Parser<'t> {
    /// What follows the opening quote.
    pub(super) fn quoted(&mut self) -> Parsed<Expression> {
        self.template(End::Quote)
    }

    /// What follows `<<`. The indentation that `<<-` removes is kept, as no check depends on it.
    pub(super) fn heredoc(&mut self) -> Parsed<Expression> {
        self.take_text("-");
        let marker = self.expect_name()?;
        if !self.take_text("\n") && !self.take_text("\r\n") {
            return self.expected("the end of the line");
        }
        self.template(End::Marker(marker))
    }

    pub(super) fn template(&mut self, end: End<'t>) -> Parsed<Expression> {
        let mut template = Template::default();
        let mut starts_a_line = true;
        loop {
            if let End::Marker(marker) = end
                && starts_a_line
                && self.take_marker(marker)
            {
                break;
            }
            template.text += self.take_while(|c| !matches!(c, '$' | '%' | '"' | '\\' | '\n'));
            starts_a_line = self.rest.starts_with('\n');
            match (self.rest.as_bytes(), end) {
                ([], End::Input) => break,
                ([], End::Marker(_)) => return self.expected("the end of the heredoc"),
                ([] | [b'\n', ..], End::Quote) => return self.expected("a closing quote"),
                ([b'"', ..], End::Quote) if self.take_text("\"") => break,
                ([b'\\', ..], End::Quote) => template.text.push(self.escape()?),
                ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => {
                    self.take(Some(1));
                    template.text += self.take(Some(2));
                }
                ([b'$' | b'%', b'{', ..], _) => {
                    self.nested(true, |it| it.sequence(&mut template))?;
                }
                _ => template.text += self.take(Some(1)),
            }
        }
        if template.is_opaque {
            return Ok(Expression::Opaque);
        }
        if template.parts.is_empty() {
            return Ok(Expression::Text(template.text.into()));
        }
        self.end_text(&mut template);
        Ok(Expression::Template(template.parts))
    }

    /// It leaves the line end, which also ends the attribute.
    fn take_marker(&mut self, marker: &str) -> bool {
        let end = self.rest.find('\n');
        let line = end
            .and_then(|end| self.rest.get(..end))
            .unwrap_or(self.rest);
        let is_it = line.trim() == marker;
        if is_it {
            self.take(end);
        }
        is_it
    }

    fn end_text(&mut self, template: &mut Template) {
        if !template.text.is_empty() {
            let text = std::mem::take(&mut template.text);
            self.keep(&mut template.parts, Expression::Text(text.into()));
        }
    }

    /// An interpolation or a directive.
    fn sequence(&mut self, template: &mut Template) -> Parsed<()> {
        let is_directive = self.take(Some(2)) == "%{";
        template.is_opaque |= self.take_text("~") || is_directive;
        if is_directive {
            match self.name() {
                Some("if") => drop(self.expression()?),
                Some("for") => self.loop_head()?,
                Some("else" | "endif" | "endfor") => {}
                _ => return self.expected("if, else, endif, for or endfor"),
            }
        } else {
            self.end_text(template);
            let value = self.expression()?;
            self.keep(&mut template.parts, value);
        }
        template.is_opaque |= self.accept("~");
        self.expect("}")
    }

    fn escape(&mut self) -> Parsed<char> {
        let code_point = |digits: &str| char::from_u32(u32::from_str_radix(digits, 16).ok()?);
        let (escaped, length) = match self.rest.as_bytes().get(1) {
            Some(b'n') => (Some('\n'), 2),
            Some(b'r') => (Some('\r'), 2),
            Some(b't') => (Some('\t'), 2),
            Some(sign @ (b'"' | b'\\')) => (Some(char::from(*sign)), 2),
            Some(b'u') => (self.rest.get(2..6).and_then(code_point), 6),
            Some(b'U') => (self.rest.get(2..10).and_then(code_point), 10),
            _ => (None, 0),
        };
        let escaped = escaped.map_or_else(|| self.expected("a valid escape after \\"), Ok)?;
        self.take(Some(length));
        Ok(escaped)
    }
}
