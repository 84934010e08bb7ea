//! `convert` on users that share lines, or are written in YAML's rarer forms.

use kubecred_lab::World;

use crate::world;

const CONFIG: &str = ".kube/config";

/// Each user is given as the text after `user:`, and gets a context. They are named a, b, c and so on.
fn config(head: &str, users: &[&str]) -> String {
    let named = || ('a'..='z').zip(users);
    let users: Vec<_> = named()
        .map(|(name, user)| format!("- name: {name}\n  user:{user}\n"))
        .collect();
    let contexts: Vec<_> = named()
        .map(|(name, _)| format!("- {{name: {name}, context: {{user: {name}}}}}\n"))
        .collect();
    format!(
        "{head}users:\n{}contexts:\n{}",
        users.concat(),
        contexts.concat()
    )
    .replace(
        "VERSION",
        "apiVersion: client.authentication.k8s.io/v1beta1",
    )
    .replace("ARGS", "args: [eks, get-token, --cluster-name, lab]")
}

/// Checks the exact text after `convert`, and after `--undo` with and without a later edit.
#[track_caller]
fn converts(flags: &str, before: &str, changes: &[(&str, &str)]) -> World {
    let world = world();
    let after = changes.iter().fold(before.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replacen(from, to, 1)
    });
    for edit in ["", "# a later edit\n"] {
        world.write(CONFIG, before);
        world.kubecred("convert").line(flags).run().ok();
        assert_eq!(world.read(CONFIG), after);
        world.write(CONFIG, format!("{edit}{after}"));
        world.kubecred("convert --undo").run().ok();
        assert_eq!(world.read(CONFIG), format!("{edit}{before}"));
    }
    world
}

const EXEC: &str = "\n    exec: &e\n      VERSION\n      command: aws\n      ARGS";
const MERGING: &str =
    "\n    exec:\n      <<: *e\n      args: [eks, get-token, --cluster-name, other]";

#[test]
fn a_line_that_only_converted_users_share_changes_once() {
    let whole = " &u {exec: {VERSION, command: aws, ARGS}}";
    let command = " {exec: {VERSION, command: &c aws, ARGS, env: &v [{name: A, value: b}]}}";
    let template = "x-eks: &e {VERSION, command: aws, ARGS}\n";
    for before in [
        config("", &[whole, " *u", " {<<: *u, as: me}"]),
        config("", &[EXEC, " {exec: *e}", MERGING]),
        config(
            "",
            &[command, " {exec: {VERSION, command: *c, ARGS, env: *v}}"],
        ),
        config(
            "",
            &[" {exec: {<<: &e {VERSION, command: aws}, ARGS}}", MERGING],
        ),
        config(template, &[" {exec: *e}", MERGING]),
    ] {
        converts("", &before, &[("aws", "kubecred")]);
    }
}

#[test]
fn a_user_that_is_not_converted_keeps_its_meaning() {
    let before = config("", &[EXEC, " {exec: *e}", MERGING]);
    let in_b = |command| format!("exec: {{<<: *e, command: {command}}}");
    let in_c = |command| format!("<<: *e\n      command: {command}\n");
    converts("--context b", &before, &[("exec: *e", &in_b("kubecred"))]);
    converts("--context c", &before, &[("<<: *e\n", &in_c("kubecred"))]);
    converts(
        "--context a",
        &before,
        &[
            ("aws", "kubecred"),
            ("<<: *e\n", &in_c("aws")),
            ("exec: *e", &in_b("aws")),
        ],
    );
    let not_eks = "\n    exec:\n      args: [s3, ls]\n      <<: *e";
    converts(
        "",
        &config("x: &e {VERSION, command: aws}\n", &[not_eks, MERGING]),
        &[(
            "<<: *e\n      args",
            "<<: *e\n      command: kubecred\n      args",
        )],
    );
}

#[test]
fn an_anchor_moves_when_that_spares_its_aliases_and_values_keep_their_types() {
    let exec = " &u {exec: {VERSION, command: aws, ARGS, provideClusterInfo: yes, x: ['1', 2]}}";
    let copy = "user: &u {exec: {apiVersion: client.authentication.k8s.io/v1beta1, args: [eks, \
                get-token, --cluster-name, lab], command: aws, provideClusterInfo: yes, x: [\"1\", 2]}}";
    converts(
        "--context a",
        &config("", &[exec, " *u", " *u", " *u"]),
        &[("aws", "kubecred"), (" &u", ""), ("user: *u", copy)],
    );
}

#[test]
fn block_scalars_and_tags_are_replaced_whole() {
    for command in [
        ">-\n        aws",
        "|- # why\n        aws",
        "!!str aws",
        "!!binary YXdz",
        "!x >-\n        aws",
    ] {
        let before = config("", &[&EXEC.replace("aws", command), MERGING]);
        converts("", &before, &[(command, "kubecred")]);
    }
}

/// Each was run with kubectl 1.34.
#[test]
fn the_last_entry_to_set_a_key_wins_as_in_kubectl() {
    let head = "x: &aws {command: aws}\ny: &other {command: other}\n";
    for (entries, is_aws) in [
        ("command: other, <<: *aws", true),
        ("command: aws, <<: *other", false),
        ("<<: *other, <<: *aws", true),
        ("<<: [*other, *aws]", false),
        ("command: other, command: aws", true),
        ("command: other, '<<': *aws", false),
    ] {
        let world = world();
        world.write(
            CONFIG,
            config(head, &[&format!(" {{exec: {{VERSION, ARGS, {entries}}}}}")]),
        );
        let outcome = if is_aws {
            "converted a"
        } else {
            "left alone a"
        };
        world.kubecred("convert").run().says(&[outcome]);
    }
}

#[test]
fn a_user_that_cannot_be_changed_stops_no_other() {
    let odd = "\n    exec:\n      ? installHint\n      <<: *e";
    let before = config("", &[EXEC, odd]);
    let copy = "<<: {apiVersion: client.authentication.k8s.io/v1beta1, args: [eks, get-token, \
                --cluster-name, lab], command: aws}";
    let world = converts("", &before, &[("aws", "kubecred"), ("<<: *e", copy)]);
    let run = world.kubecred("convert").run();
    run.says(&["converted a", "left alone b: it has YAML that"]);
}

#[test]
fn undo_keeps_later_edits_to_shared_lines_and_a_later_user_keeps_its_meaning() {
    let world = world();
    let before = config("", &[EXEC, MERGING]);
    world.write(CONFIG, &before);
    world.kubecred("convert").run().ok();
    let edit = |text: &str, exec: &str| {
        let user = format!("- {{name: new, user: {{exec: {exec}}}}}\ncontexts:");
        (text.replace("contexts:", &user)).replace("&e\n", "&e\n      installHint: ask me\n")
    };
    world.write(CONFIG, edit(&world.read(CONFIG), "*e"));
    world.kubecred("convert --undo").run().ok();
    assert_eq!(
        world.read(CONFIG),
        edit(&before, "{<<: *e, command: kubecred}")
    );
}
