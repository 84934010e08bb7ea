//! What `tests/fuzz/run` feeds. The seeds also run as a test, which keeps this working.

#![expect(clippy::unwrap_used, reason = "a panic is how a fault is reported")]

use std::fs;
use std::path::Path;
use std::time::Duration;

use kubecred_core::{Context, Deadline, Env};

use crate::commands::convert::Convert;
use crate::kubeconfig::{self, Stanza};
use crate::platforms::{self, Invocation};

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
    if let Err(error) = platforms::parse(env, &args) {
        assert_ne!(error.kind().exit_code(), 1, "{error}");
    }
    kubeconfig::masked(&serde_json::json!({"args": args}));
    let stanza = Stanza {
        args,
        env: Vec::new(),
    };
    let words: Vec<_> = stanza
        .flags()
        .into_iter()
        .flat_map(|flag| flag.words)
        .collect();
    assert_eq!(words, stanza.args);
}

fn aws_config(cx: &Context, home: &Path, input: &[u8]) {
    fs::create_dir(home.join(".aws")).unwrap();
    fs::write(home.join(".aws/config"), input).unwrap();
    for line in ["eks get-token --cluster-name a", "token -i a"] {
        let args: Vec<_> = line.split(' ').map(str::to_owned).collect();
        let Ok(Invocation::Token(request)) = platforms::parse(cx.env, &args) else {
            unreachable!("{line} asks for a token");
        };
        match request.provider.resolve(cx) {
            Ok(identity) => assert!(!identity.to_string().is_empty()),
            Err(error) => assert_ne!(error.kind().exit_code(), 1, "{error}"),
        }
    }
}

/// Whatever `convert` makes of a file, it changes nothing more, and gives the same bytes back.
fn convert_and_undo(cx: &Context, path: &Path, input: &[u8]) {
    let run = |undo| {
        let convert = Convert {
            kubeconfig: Some(path.to_owned()),
            contexts: Vec::new(),
            change: None,
            only_aks: false,
            dry_run: false,
            undo,
        };
        let _ = convert.report(cx);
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
