//! Blocks and attributes in the native syntax.

use std::rc::Rc;

use super::{Parsed, Parser};
use crate::formats::terraform::syntax::{Attribute, Block, Position};

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Parsed<Block> {
        let file = self.body("", Vec::new(), self.position())?;
        match self.peek() {
            None => Ok(file),
            Some(_) => self.expected("an attribute or a block"),
        }
    }

    /// Stops before the first thing that is neither an attribute nor a block.
    fn body(&mut self, kind: &str, labels: Vec<Rc<str>>, position: Position) -> Parsed<Block> {
        let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
        self.skip_line_ends();
        while let Some(name) = self.name() {
            self.count_items(1)?;
            if self.accept("=") {
                attributes.push(Attribute::new(name, self.position()));
                self.attribute_value()?;
            } else {
                blocks.push(self.block(name)?);
            }
            if !matches!(self.peek(), None | Some(b'\n' | b'}')) {
                return self.expected("the end of the line");
            }
            self.skip_line_ends();
        }
        Ok(Block {
            kind: kind.into(),
            labels: labels.into(),
            position,
            attributes: attributes.into(),
            blocks: blocks.into(),
        })
    }

    fn block(&mut self, kind: &str) -> Parsed<Block> {
        let (position, mut labels) = (self.position(), Vec::new());
        while !self.accept("{") {
            self.count_items(usize::from(labels.len() > 2))?;
            self.nodes = 0;
            let label = match self.name() {
                Some(name) => Some(name.into()),
                None if self.accept("\"") => self.quoted()?.text().map(Rc::from),
                None => None,
            };
            labels.push(label.map_or_else(|| self.expected("=, a label or {"), Ok)?);
        }
        let block = self.nested(false, |parser| parser.body(kind, labels, position))?;
        self.expect("}")?;
        Ok(block)
    }
}
