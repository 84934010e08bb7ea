//! Blocks and attributes in the JSON syntax.

use std::rc::Rc;

use super::template::End;
use super::{Parsed, Parser};
use crate::formats::terraform::syntax::{Attribute, Block, Expression};

/// What a JSON object may hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Holds {
    File,
    Settings,
    Attributes,
}

impl Holds {
    /// If `key` is a block here: its number of labels, and what it holds. Only a provider's schema
    /// tells its nested blocks from objects, so the others are read as objects.
    fn block(self, key: &str) -> Option<(usize, Self)> {
        match (self, key) {
            (Self::File, "data" | "ephemeral" | "resource") => Some((2, Self::Settings)),
            (Self::File, "provider") | (Self::Settings, "dynamic") => Some((1, Self::Settings)),
            (Self::File, "module" | "output" | "variable") => Some((1, Self::Attributes)),
            (Self::File, "terraform") | (Self::Settings, "content" | "kubernetes") => {
                Some((0, Self::Settings))
            }
            (Self::File, "locals") | (Self::Settings, "required_providers") => {
                Some((0, Self::Attributes))
            }
            _ => None,
        }
    }
}

impl Parser<'_> {
    pub(super) fn is_in_json(&self) -> bool {
        self.source.is_json && self.string_offset.is_none()
    }

    pub(super) fn json_file(&mut self, has_blocks: bool) -> Parsed<Block> {
        let holds = if has_blocks {
            Holds::File
        } else {
            Holds::Attributes
        };
        let mut file = Block {
            kind: "".into(),
            labels: Box::default(),
            position: self.position(),
            attributes: Box::default(),
            blocks: Box::default(),
        };
        let (mut attributes, mut blocks) = (Vec::new(), Vec::new());
        self.each_object(&mut |parser| parser.json_items(holds, &mut attributes, &mut blocks))?;
        (file.attributes, file.blocks) = (attributes.into(), blocks.into());
        match self.peek() {
            None => Ok(file),
            Some(_) => self.expected("the end of the file"),
        }
    }

    /// Wherever an object stands for blocks, a list of such objects may stand too. Any other value
    /// is passed over: it is a comment, or part of an attribute that is named like a block.
    fn each_object(&mut self, read: &mut dyn FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.accept("[") {
            self.sequence_until("]", &mut |parser| parser.each_object(read))
        } else if self.depth > 0 && self.peek() != Some(b'{') {
            self.attribute_value().map(drop)
        } else {
            self.expect("{")?;
            read(self)
        }
    }

    fn sequence_until(
        &mut self,
        end: &'static str,
        read: &mut dyn FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.nested(true, |parser| {
            while !parser.accept(end) {
                read(parser)?;
                if !parser.accept(",") {
                    return parser.expect(end);
                }
            }
            Ok(())
        })
    }

    fn json_key(&mut self) -> Parsed<String> {
        let key = self.json_string()?;
        self.expect(":").map(|()| key)
    }

    /// The rest of an object that is a body.
    fn json_items(
        &mut self,
        holds: Holds,
        attributes: &mut Vec<Attribute>,
        blocks: &mut Vec<Block>,
    ) -> Parsed<()> {
        self.sequence_until("}", &mut |parser| {
            let key = parser.json_key()?;
            let is_a_collection = matches!(parser.peek(), Some(b'{' | b'['));
            // `content` is also the name of plain attributes, and those may be lists.
            let block = holds
                .block(&key)
                .filter(|_| is_a_collection && !parser.is_a_list_of_values());
            if let Some((label_count, inner)) = block {
                return parser.json_blocks(&key, &[], label_count, inner, blocks);
            }
            parser.count_items(1)?;
            if key != "//" {
                attributes.push(Attribute::new(&key, parser.position()));
            }
            parser.attribute_value().map(drop)
        })
    }

    fn is_a_list_of_values(&self) -> bool {
        let items = self.rest.strip_prefix('[');
        items.is_some_and(|items| !items.trim_start().starts_with(['{', ']']))
    }

    fn json_blocks(
        &mut self,
        kind: &str,
        labels: &[Rc<str>],
        label_count: usize,
        holds: Holds,
        found: &mut Vec<Block>,
    ) -> Parsed<()> {
        self.each_object(&mut |parser| {
            if labels.len() < label_count {
                return parser.sequence_until("}", &mut |parser| {
                    let labels = [labels, &[parser.json_key()?.into()]].concat();
                    parser.json_blocks(kind, &labels, label_count, holds, found)
                });
            }
            // Any number of blocks can share one long label.
            parser.count_items(1 + labels.iter().map(|it| it.len() / 64).sum::<usize>())?;
            let (position, mut attributes, mut blocks) =
                (parser.position(), Vec::new(), Vec::new());
            parser.json_items(holds, &mut attributes, &mut blocks)?;
            found.push(Block {
                kind: kind.into(),
                labels: labels.into(),
                position,
                attributes: attributes.into(),
                blocks: blocks.into(),
            });
            Ok(())
        })
    }

    fn json_string(&mut self) -> Parsed<String> {
        self.peek();
        let mut strings = serde_json::Deserializer::from_str(self.rest).into_iter();
        let Some(Ok(text)) = strings.next() else {
            return self.expected("a JSON string");
        };
        self.take(Some(strings.byte_offset()));
        Ok(text)
    }

    /// Most strings are templates. One that is not, such as a description, need not parse as one.
    pub(super) fn json_template(&mut self) -> Parsed<Expression> {
        let offset = self.position().offset;
        let text = self.json_string()?;
        let mut inner = Parser {
            rest: &text,
            string_offset: Some(offset),
            ..*self
        };
        let template = inner.template(End::Input);
        self.nodes = inner.nodes;
        Ok(template.unwrap_or(Expression::Opaque))
    }
}
