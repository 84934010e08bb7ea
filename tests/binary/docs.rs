//! Every snippet in the README and the manual is run or parsed.

use std::fs;
use std::path::{Path, PathBuf};

use kubecred_lab::{World, aws};
use serde_json::Value;

use crate::{eks, world};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let manual = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|file| file.unwrap().path());
    let mut pages: Vec<_> = manual
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .collect();
    pages.push(root.join("README.md"));
    pages
}

/// Each fenced block's language and text.
fn snippets(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks
        .map(|block| block.split_once('\n').unwrap())
        .map(|(language, body)| (language.into(), body.into()))
        .collect()
}

/// Without credentials most commands fail, but never for their arguments.
#[track_caller]
fn assert_arguments_fit(world: &World, args: &[String]) {
    let run = world
        .kubecred("")
        .args(args)
        .env("KUBECRED_TIMEOUT", "1s")
        .run();
    assert!(
        run.code != Some(2) && !run.stderr.contains("internal fault"),
        "{run:#?}"
    );
}

fn check_shell(world: &World, script: &str) {
    world.command("bash").arg("-n").input(script).run().ok();
    for line in script.replace("\\\n", " ").lines() {
        let words = shlex::split(line).unwrap();
        let is_setting = |word: &&String| word.contains('=') && !word.starts_with('-');
        for command in words.split(|word| ["|", ">", "<", "&&"].contains(&word.as_str())) {
            let command: Vec<_> = command.iter().skip_while(is_setting).cloned().collect();
            if let Some(("kubecred", args)) = command
                .split_first()
                .map(|(name, args)| (name.as_str(), args))
            {
                assert_arguments_fit(world, args);
            }
        }
    }
}

/// Finds each exec stanza in a YAML value, and holds it to client-go's rules.
fn check_stanzas(world: &World, value: &Value) {
    if value["command"] == "kubecred" {
        let version = value["apiVersion"].as_str().unwrap();
        assert!(
            version.ends_with("/v1beta1")
                || version.ends_with("/v1") && value["interactiveMode"].is_string()
        );
        assert_arguments_fit(
            world,
            &serde_json::from_value::<Vec<String>>(value["args"].clone()).unwrap(),
        );
    }
    let inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|map| map.values()));
    inner.for_each(|value| check_stanzas(world, value));
}

#[test]
fn every_snippet_is_run_or_parsed() {
    for (language, text) in pages().iter().flat_map(|page| snippets(page)) {
        let world = world();
        match language.as_str() {
            "sh" => check_shell(&world, &text),
            "yaml" | "json" => check_stanzas(&world, &serde_saphyr::from_str(&text).unwrap()),
            "ini" => {
                world.write(".aws/config", &text);
                eks(&world, "")
                    .envs(aws::user("alice").variables())
                    .run()
                    .token();
            }
            "hcl" => {
                world.write("main.tf", &text);
                world.kubecred("doctor --terraform .").report().finds(&[]);
            }
            // What a command prints, or a diagram.
            "text" => {}
            _ => panic!("no check for this {language:?} snippet:\n{text}"),
        }
    }
}

#[test]
fn the_first_command_of_the_readme_prints_a_credential() {
    let mut snippets = snippets(pages().last().unwrap()).into_iter();
    let (_, script) = snippets
        .find(|(_, text)| text.contains("AKIDEXAMPLE"))
        .unwrap();
    let token = world().command("bash").args(["-c", &script]).run().token();
    assert!(aws::url_of(&token).contains("AKIDEXAMPLE"));
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, section) = target.split_once('#').unwrap_or((target, ""));
            let linked = fs::read_to_string(page.parent().unwrap().join(file));
            let headings = linked.expect(target).to_lowercase().replace(' ', "-");
            assert!(
                section.is_empty() || headings.contains(&format!("#-{section}\n")),
                "{target}"
            );
        }
    }
}
