//! Evaluates expressions as far as that is possible without running Terraform.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::configuration::{Evaluated, Scope};
use super::syntax::{Block, Expression, Member, Position, Step};
use super::value::{Field, Object, Reference, Value};
use super::{functions, write};

/// What lies deeper, as at the end of a long chain of locals, is unknown.
const DEEPEST: usize = 400;
const LONGEST_SPLAT: usize = 16;

/// In a `dynamic` block: the iterator's name and value.
type Iterated<'a> = Option<(&'a str, &'a Value)>;

impl Scope<'_> {
    /// All settings of a block.
    pub(crate) fn settings(&self, block: &Block) -> Object {
        self.body(block, None, &|_| true)
    }

    pub(crate) fn setting(&self, block: &Block, name: &str) -> Option<Field> {
        self.body(block, None, &|key| key == name).remove(name)
    }

    /// A field as a fix in this module can repeat it, in the form that [`write::expression`] takes.
    pub(crate) fn written(&self, field: &Field) -> Option<serde_json::Value> {
        if field.instance != Some(self.instance.id) {
            let text = field.value.text().filter(|_| !field.is_adjustable)?;
            return write::as_json(&Expression::Text(text.into()));
        }
        let written = write::as_json(field.expression.as_ref()?)?;
        let text = written.to_string();
        (!text.contains("each.") && !text.contains("count.index")).then_some(written)
    }

    /// Whether `count` or `for_each` leaves a resource or a module call any instance.
    pub(crate) fn has_instances(&self, block: &Block) -> Option<bool> {
        let is_some = |count: Value| functions::operation(&[count, Value::Number(0.0)], &[">"]);
        match (self.plain(block, "count"), self.plain(block, "for_each")) {
            (Some(count), _) => is_some(count).is_true(),
            (_, Some(each)) => each.is_empty().map(|it| !it),
            _ => Some(true),
        }
    }

    fn body(&self, block: &Block, iterated: Iterated, is_wanted: &dyn Fn(&str) -> bool) -> Object {
        let mut fields = Object::new();
        for attribute in block.attributes.iter().filter(|it| is_wanted(&it.name)) {
            let field = self.field(&attribute.position, attribute.expression(), iterated);
            fields.insert((&*attribute.name).into(), field);
        }
        let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for nested in block.blocks.iter().filter(|it| is_wanted(it.key())) {
            groups
                .entry(nested.key())
                .or_insert_with(Vec::new)
                .push(nested);
        }
        for (key, blocks) in groups {
            let position = blocks.first().map_or(&block.position, |it| &it.position);
            let field = self.field_at(position, None, || {
                let lists: Vec<_> = blocks.iter().map(|it| self.expand(it, iterated)).collect();
                functions::call("concat", &lists)
            });
            fields.insert(key.into(), field);
        }
        fields
    }

    /// A nested block as a list. Every block that `dynamic` makes is taken to be like its first.
    fn expand(&self, block: &Block, iterated: Iterated) -> Value {
        let object = |block, iterated| Value::Object(self.body(block, iterated, &|_| true).into());
        if !block.is_dynamic() {
            return Value::List([object(block, iterated)].into());
        }
        let each =
            (block.expression("for_each")).map_or(Value::Unknown, |it| self.evaluate(it, iterated));
        let (item, count) = match &each {
            Value::List(items) => (items.first(), items.len()),
            Value::Object(members) => (members.values().next().map(|it| &it.value), members.len()),
            _ => (None, 1),
        };
        let name = match block.expression("iterator").map(Rc::as_ref) {
            Some(Expression::Name(name)) => name,
            _ => block.label(),
        };
        let item = Some((name, item.unwrap_or(&Value::Unknown)));
        let content = block.blocks.iter().find(|it| &*it.kind == "content");
        let content = content.map_or(Value::Unknown, |it| object(it, item));
        let blocks = |count: usize| Value::List(vec![content.clone(); count.min(2)].into());
        match each.is_empty() {
            Some(true) => blocks(0),
            Some(false) => blocks(count),
            None => Value::one_of([blocks(1), blocks(0)]),
        }
    }

    fn field(&self, position: &Position, expression: &Rc<Expression>, iterated: Iterated) -> Field {
        let field = self.field_at(position, Some(expression), || {
            self.evaluate(expression, iterated)
        });
        Field {
            instance: field.instance.filter(|_| iterated.is_none()),
            ..field
        }
    }

    pub(super) fn field_at(
        &self,
        position: &Position,
        expression: Option<&Rc<Expression>>,
        evaluate: impl FnOnce() -> Value,
    ) -> Field {
        let (value, is_adjustable) = self.noting_inputs(evaluate);
        Field {
            value,
            is_adjustable,
            expression: expression.cloned(),
            position: position.clone(),
            instance: Some(self.instance.id),
        }
    }

    /// Also says whether the evaluation read a variable of the root module.
    fn noting_inputs(&self, evaluate: impl FnOnce() -> Value) -> (Value, bool) {
        let flag = &self.configuration.has_read_an_input;
        let before = flag.replace(false);
        let result = (evaluate(), flag.get());
        flag.set(before || result.1);
        result
    }

    /// Evaluates something that has a name once. If it refers to itself, it finds itself unknown.
    fn once(&self, name: String, evaluate: impl FnOnce() -> Value) -> Value {
        let (configuration, values) = (self.configuration, &self.instance.values);
        let (depth, greatest) = (configuration.depth.get(), &configuration.greatest_depth);
        if let Some(known) = values.borrow().get(&name) {
            if depth + known.levels > DEEPEST {
                return Value::Unknown;
            }
            greatest.update(|it| it.max(depth + known.levels));
            (configuration.has_read_an_input).update(|it| it || known.is_adjustable);
            return known.value.clone();
        }
        let unknown = Evaluated {
            value: Value::Unknown,
            is_adjustable: false,
            levels: 0,
        };
        values.borrow_mut().insert(name.clone(), unknown);
        let outer = greatest.replace(depth);
        let (value, is_adjustable) = self.noting_inputs(evaluate);
        let known = Evaluated {
            value: value.clone(),
            is_adjustable,
            levels: greatest.get() - depth,
        };
        greatest.update(|it| it.max(outer));
        values.borrow_mut().insert(name, known);
        value
    }

    pub(super) fn evaluate(&self, expression: &Expression, iterated: Iterated) -> Value {
        let depth = &self.configuration.depth;
        if depth.get() == DEEPEST {
            return Value::Unknown;
        }
        depth.update(|it| it + 1);
        (self.configuration.greatest_depth).update(|it| it.max(depth.get()));
        let one = |it: &Expression| self.evaluate(it, iterated);
        let all = |them: &[Expression]| them.iter().map(one).collect::<Vec<_>>();
        let value = match expression {
            Expression::Null => Value::Null,
            Expression::Bool(it) => Value::Bool(*it),
            Expression::Number(it) => Value::Number(*it),
            Expression::Text(it) => Value::Text(Rc::clone(it)),
            Expression::Template(parts) => functions::template(&all(parts)),
            Expression::List(items) => Value::List(all(items).into()),
            Expression::Object(members) => self.object(members, iterated),
            Expression::Traversal(start, steps) => self.traversal(start, steps, iterated),
            Expression::Call(name, arguments) => functions::call(name, &all(arguments)),
            Expression::Parentheses(inner) => one(inner),
            Expression::Not(inner) => one(inner).is_true().map(|it| !it).into(),
            Expression::Operation(operands, operators) => {
                functions::operation(&all(operands), operators)
            }
            Expression::Conditional(parts) => {
                let [condition, yes, no] = &**parts;
                match one(condition).is_true() {
                    Some(true) => one(yes),
                    Some(false) => one(no),
                    None => Value::one_of([one(yes), one(no)]),
                }
            }
            Expression::Name(_) | Expression::Opaque => Value::Unknown,
        };
        depth.update(|it| it - 1);
        value
    }

    fn object(&self, members: &[Member], iterated: Iterated) -> Value {
        let fields = members.iter().map(|member| {
            let key = self.evaluate(&member.key, iterated).to_text()?;
            Some((
                key.into(),
                self.field(&member.position, &member.value, iterated),
            ))
        });
        fields
            .collect::<Option<Object>>()
            .map_or(Value::Unknown, |it| Value::Object(it.into()))
    }

    fn traversal(&self, start: &Expression, steps: &[Step], iterated: Iterated) -> Value {
        let Expression::Name(first) = start else {
            return self.walk(self.evaluate(start, iterated), steps, iterated);
        };
        let (value, rest) = match (first.as_str(), steps, iterated) {
            (_, [Step::Name(part), rest @ ..], Some((name, item)))
                if name == first && part == "value" =>
            {
                (item.clone(), rest)
            }
            ("var", [Step::Name(name), rest @ ..], _) => (
                self.once(format!("var.{name}"), || self.variable(name)),
                rest,
            ),
            ("local", [Step::Name(name), rest @ ..], _) => (
                self.once(format!("local.{name}"), || self.local(name)),
                rest,
            ),
            ("path", [Step::Name(name)], _)
                if name == "module" && self.is_the_root() || name == "root" =>
            {
                (Value::Text(".".into()), &[][..])
            }
            ("module", [Step::Name(name), rest @ ..], _) => (self.reference("module", name), rest),
            ("data", [Step::Name(kind), Step::Name(name), rest @ ..], _) => {
                (self.reference("data", &format!("{kind}.{name}")), rest)
            }
            ("ephemeral", [Step::Name(kind), Step::Name(name), rest @ ..], _) => {
                (self.reference("ephemeral", &format!("{kind}.{name}")), rest)
            }
            (kind, [Step::Name(name), rest @ ..], _) => {
                (self.reference("resource", &format!("{kind}.{name}")), rest)
            }
            _ => return Value::Unknown,
        };
        self.walk(value, rest, iterated)
    }

    fn local(&self, name: &str) -> Value {
        let local = self.module().locals.get(name);
        local.map_or(Value::Unknown, |it| self.evaluate(it.expression(), None))
    }

    fn reference(&self, kind: &'static str, address: &str) -> Value {
        self.module()
            .find(kind, address)
            .map_or(Value::Unknown, |block| {
                Value::Reference(Rc::new(Reference {
                    instance: self.instance.id,
                    block: Rc::clone(block),
                    path: String::new(),
                    needs_a_key: block.attribute("for_each").is_some(),
                    is_decoded: false,
                }))
            })
    }

    fn walk(&self, mut value: Value, steps: &[Step], iterated: Iterated) -> Value {
        let mut steps = steps.iter();
        while let Some(step) = steps.next() {
            let key = match (step, &value) {
                (Step::Name(name), _) => Value::Text(name.as_str().into()),
                (Step::Index(index), _) => self.evaluate(index, iterated),
                (Step::Splat | Step::LegacySplat, Value::Reference(_)) => continue,
                (Step::Splat | Step::LegacySplat, _) => {
                    return self.splat(&value, steps.as_slice());
                }
            };
            value = value.map(|it| self.element(it, &key));
        }
        value
    }

    fn splat(&self, value: &Value, steps: &[Step]) -> Value {
        let is_plain = steps.iter().all(|it| matches!(it, Step::Name(_)));
        match value {
            Value::Null => Value::List([].into()),
            Value::List(items) if items.is_empty() || is_plain && items.len() <= LONGEST_SPLAT => {
                Value::List(
                    items
                        .iter()
                        .map(|it| self.walk(it.clone(), steps, None))
                        .collect(),
                )
            }
            Value::Object(_) if steps.is_empty() => Value::List([value.clone()].into()),
            _ => Value::Unknown,
        }
    }

    fn element(&self, value: &Value, key: &Value) -> Value {
        let found = match (value, key.to_text()) {
            (Value::Reference(reference), _) => return self.attribute(reference, key),
            (Value::Null | Value::Invalid, _) => None,
            (Value::Object(members), Some(key)) => members.get(&*key).map(|it| &it.value),
            (Value::List(items), Some(key)) => key.parse().ok().and_then(|at: usize| items.get(at)),
            _ => Some(&Value::Unknown),
        };
        found.cloned().unwrap_or(Value::Invalid)
    }

    fn attribute(&self, reference: &Reference, key: &Value) -> Value {
        const LONGEST_PATH: usize = 256;
        let path = match (
            key.text().filter(|_| !reference.needs_a_key),
            reference.path.as_str(),
        ) {
            (_, path) if path.len() > LONGEST_PATH => return Value::Unknown,
            (None, path) => path.to_owned(),
            (Some(name), "") => match self.output(reference, name) {
                Some(value) => return value,
                None => name.to_owned(),
            },
            (Some(name), path) => format!("{path}.{name}"),
        };
        Value::Reference(Rc::new(Reference {
            path,
            needs_a_key: false,
            ..reference.clone()
        }))
    }

    /// `None` unless the reference is to a module that can be read.
    fn output(&self, reference: &Reference, name: &str) -> Option<Value> {
        let (caller, call) = self.follow(reference);
        // The outputs of a module with several instances, or none, may be gathered into a list.
        let is_single = || {
            ["count", "for_each"]
                .iter()
                .all(|it| call.attribute(it).is_none())
        };
        let child = (&*call.kind == "module")
            .then(|| caller.child(&call))?
            .ok()?;
        let value = child.once(format!("output.{name}"), || {
            let output = child.module().find("output", name);
            output
                .and_then(|it| child.plain(it, "value"))
                .unwrap_or(Value::Unknown)
        });
        Some(if is_single() || matches!(value, Value::Reference(_)) {
            value
        } else {
            Value::Unknown
        })
    }
}
