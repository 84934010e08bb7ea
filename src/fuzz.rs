//! What `tests/fuzz/run` feeds. The seeds also run as a test, which keeps this working.

#![expect(clippy::unwrap_used, reason = "a panic is how a fault is reported")]

use std::fs;
use std::path::Path;
use std::time::Duration;

use kubecred_core::{Context, Deadline, Env};

use crate::commands::convert;
use crate::kubeconfig::Stanza;
use crate::platforms::{self, Conversion, Plugin, secrets};

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|input: &[u8]| feed(&std::env::var("FUZZ_TARGET").unwrap(), input));

/// None of the targets fetches a token, so none reaches a network or runs a program.
fn feed(target: &str, input: &[u8]) {
    let home = tempfile::tempdir().unwrap();
    let env = Env::from_iter([("HOME", home.path())]);
    let cx = Context {
        data_dir: Some(home.path()),
        deadline: Deadline::new(Some(Duration::from_secs(1))),
        ..Context::new(&env)
    };
    match target {
        "arguments" => arguments(&env, &String::from_utf8_lossy(input)),
        "aws-config" => aws_config(&cx, home.path(), input),
        "kubeconfig" => convert_and_undo(&cx, &home.path().join("config"), input),
        _ => unreachable!("there is no target {target}"),
    }
}

fn arguments(env: &Env, text: &str) {
    let args: Vec<_> = text.split([' ', '\n']).map(str::to_owned).collect();
    if let Some(Err(error)) = platforms::parser_for(&args).map(|parse| parse(env, &args)) {
        assert_ne!(error.kind().exit_code(), 1, "{error}");
    }
    secrets::masked_user(&serde_json::json!({"exec": {"args": args}}));
    if let Some(plugin) = Plugin::of(&Stanza::new(args.clone())) {
        assert_eq!(Stanza::new(plugin.flags().to_args()).expose_args(), args);
    }
}

fn aws_config(cx: &Context, home: &Path, input: &[u8]) {
    fs::create_dir(home.join(".aws")).unwrap();
    fs::write(home.join(".aws/config"), input).unwrap();
    for line in ["eks get-token --cluster-name a", "token -i a"] {
        let plugin = Plugin::of(&Stanza::new(line.split(' '))).unwrap();
        match plugin.identity(cx, cx.env) {
            Ok(identity) => assert!(!identity.to_string().is_empty()),
            Err(error) => assert_ne!(error.kind().exit_code(), 1, "{error}"),
        }
    }
}

/// Whatever `convert` makes of a file, it changes nothing more, and gives the same bytes back.
fn convert_and_undo(cx: &Context, path: &Path, input: &[u8]) {
    let conversion = Conversion {
        kubeconfig: Some(path.to_owned()),
        contexts: Vec::new(),
        login: None,
        dialect: None,
    };
    let run = |undo| {
        let _ = if undo {
            convert::undo(cx, Some(path), false)
        } else {
            convert::convert(cx, &conversion, false)
        };
        fs::read(path).unwrap()
    };
    fs::write(path, input).unwrap();
    let converted = run(false);
    if converted != input {
        assert_eq!(run(false), converted);
        assert_eq!(run(true), input);
    }
}

#[test]
fn every_seed_passes() {
    let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/seeds");
    for target in ["arguments", "aws-config", "kubeconfig"] {
        for seed in fs::read_dir(seeds.join(target)).unwrap() {
            feed(target, &fs::read(seed.unwrap().path()).unwrap());
        }
    }
}
