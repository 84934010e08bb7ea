//! The expected values are those that `terraform console` prints.

use std::fs;

use kubecred_core::{Context, Env};

use super::{Configuration, Modules, Value, expression};

const DECLARATIONS: &str = r#"
variable "open" {}
variable "off" { default = false }
variable "shape" {
  type    = object({ given = string, none = optional(string), filled = optional(number, 7) })
  default = { given = 1 }
}
locals {
  circle = local.circle
  map    = { a = 1, a = 2, "b" : [3], (true) = 4 }
}
"#;

fn shown(value: &Value) -> String {
    let all = |values: &[Value]| values.iter().map(shown).collect::<Vec<_>>();
    match value {
        Value::Null => "null".to_owned(),
        Value::Text(text) => format!("{text:?}"),
        Value::TextFrom(text) => format!("{text:?}…"),
        Value::List(items) => format!("[{}]", all(items).join(", ")),
        Value::OneOf(values) => all(values).join(" or "),
        _ => value.to_text().unwrap_or("?".to_owned()),
    }
}

/// The value of `it` in the file's provider block, and that setting as a fix would write it.
fn read(name: &str, text: impl AsRef<[u8]>) -> Result<(String, Option<String>), String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("declarations.tf"), DECLARATIONS).unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    let env = Env::default();
    let cx = Context::new(&env);
    let modules = Modules::new(&cx);
    let module = modules.get(folder.path()).unwrap();
    if let Some(file) = module.unreadable.first() {
        return Err(file.error.message());
    }
    let configuration = Configuration::new(&modules, &module);
    let scope = configuration.root();
    let field = scope
        .setting(module.find("provider", "p").unwrap(), "it")
        .unwrap();
    Ok((
        shown(&field.value),
        scope.written(&field).as_ref().map(expression),
    ))
}

fn evaluate(code: &str) -> Result<(String, Option<String>), String> {
    read("main.tf", format!("provider p {{\nit = {code}\n}}"))
}

#[test]
#[rustfmt::skip]
fn expressions_have_their_values_also_when_written_again() {
    for (code, expected) in [
        ("[local.map.a, local.map[\"b\"].0, local.map.true]", "[2, 3, 4]"),
        ("[1.e3, 007, -1.5E-1, 1 /* a\n b */ < 2, ]", "[1000, 7, -0.15, true]"),
        (r#""\u00e9\"\\$${a}%%{b}$ %""#, r#""é\"\\${a}%{b}$ %""#),
        (r#""$${a}""#, r#""${a}""#),
        (r#""\u0024${1}${"-${true}"}""#, r#""$1-true""#),
        ("<<E-1\r\n\"\\${1}E-1\n  E-1 ", r#""\"\\1E-1\n""#),
        ("\"${\nvar.off # why\n}\"", "false"),
        (r#""https://${var.open}/""#, r#""https://"…"#),
        ("var.off ? 1 : !var.off ? 2 : 3", "2"),
        ("var.open ? null : \"a\"", r#"null or "a""#),
        ("true || var.open && false", "true"),
        ("(true || var.open) && false", "false"),
        ("var.open == 1 && var.off", "false"),
        ("1 + 1 == 2", "?"),
        ("[var.shape.given, var.shape.none, var.shape.filled]", r#"["1", null, 7]"#),
        ("try(var.shape.none.deeper, local.map.c, 5, 6)", "5"),
        ("coalesce(null, \"\", \"a\", var.open)", r#""a""#),
        ("concat([1], var.open ? [2] : [])", "[1, 2] or [1]"),
        ("compact([\"\", null, \"a\"])", r#"["a"]"#),
        ("lookup(merge(local.map, { a = 9 }), \"a\", 0)", "9"),
        ("[length([]) == 0, contains([1], 1), one([]), [{ a = 1 }][*].a]", "[true, true, null, [1]]"),
        ("[local.circle, local.absent, provider::a::b(1)]", "[?, ?, ?]"),
        ("{ for k, v in local.map : k => v... if v != 1 }", "?"),
        ("[\nfor it in [] :\nit\n]", "?"),
        ("max([1]...)", "?"),
        (r#""%{ if true ~} a %{~ else }${~ 1 ~}%{ endif }%{ for a in [] }%{ endfor }""#, "?"),
    ] {
        let (value, written) = evaluate(code).unwrap();
        assert_eq!(value, expected, "{code}");
        if let Some(written) = written {
            assert_eq!(evaluate(&written).unwrap().0, expected, "{written}");
        }
    }
}

#[test]
fn a_value_stays_shallow_in_whatever_order_its_locals_are_read() {
    let wrap = |at: usize| format!("l{} = [[[[local.l{at}]]]]\n", at + 1);
    let locals: String = (0..500).map(wrap).collect();
    let each: Vec<_> = (0..=500).map(|at| format!("local.l{at}")).collect();
    let text = format!(
        "locals {{\nl0 = 1\n{locals}}}\nprovider p {{ it = [{}][500] }}",
        each.join(", ")
    );
    let (value, _) = read("main.tf", text).unwrap();
    assert!(value.matches('[').count() <= 400, "{value}");
}

#[test]
fn a_comment_may_hold_any_bytes() {
    let text = b"# caf\xe9 \r {\nprovider \"p\" { it = 1 } // \"\n/* \n */";
    assert_eq!(read("main.tf", text).unwrap().0, "1");
}

#[test]
fn json_has_the_same_blocks_and_expressions() {
    let text = r#"{"//": "a", "variable": {"//": "b", "v": {"description": "${"}},
        "resource": {"a_b": {"c": {"dynamic": {"d": 1}, "content": [{}, "e"]}, "f": null}},
        "provider": [{"p"
        : {"it": ["${local.map[\"a\"]}", "\ud83d\ude00\/", -1, null, {"for": 1}]}}]}"#;
    assert_eq!(
        read("main.tf.json", text).unwrap().0,
        r#"[2, "😀/", -1, null, ?]"#
    );
}

#[test]
fn a_syntax_error_has_its_line_and_quotes_nothing() {
    for code in [
        "\"secret",
        "secret secret",
        "[secret\n1]",
        "\"\\secret\"",
        "{ secret }",
        "secret ? 1",
        "secret.",
    ] {
        let error = evaluate(code).unwrap_err();
        assert!(
            error.contains("does not parse") && !error.contains("secret"),
            "{error}"
        );
        assert!(
            error.ends_with(if code.contains('\n') {
                "(line 3)"
            } else {
                "(line 2)"
            }),
            "{error}"
        );
    }
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    })]

    #[test]
    fn no_text_causes_a_panic_or_a_hang(code in r#"([\[\](){}"$%~.,:?=<!*/#\\é1a \n-]|for |in |if |<<E\n|E\n|\$\{|var\.){0,24}"#) {
        let _ = evaluate(&code);
    }
}
