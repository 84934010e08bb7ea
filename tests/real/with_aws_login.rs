//! One sign-in serves kubecred and the real AWS CLI, whichever of them made it.

use kubecred_lab::{Cmd, World, aws};

use crate::world;

const GET_TOKEN: &str = "eks get-token --cluster-name lab --region eu-west-1 --profile dev";

fn signer(command: Cmd) -> String {
    let reply = command.line(GET_TOKEN).run().json();
    aws::signer_of(reply["status"]["token"].as_str().unwrap()).lineage
}

/// Makes every token file's access token look expired, so that the next tool must refresh it.
fn expire_tokens(world: &World) {
    for folder in [".aws/sso/cache", ".aws/login/cache", ".aws/cli/cache"] {
        for file in world.path(folder).read_dir().into_iter().flatten() {
            let path = file.unwrap().path();
            let text = std::fs::read_to_string(&path).unwrap_or_default();
            if text.contains("ProviderType") {
                std::fs::remove_file(path).unwrap();
            } else if text.contains("accessToken") {
                let text = text.replace(r#""expiresAt": "#, r#""expiresAt":"#);
                std::fs::write(path, text.replace(r#""expiresAt":"2"#, r#""expiresAt":"1"#))
                    .unwrap();
            }
        }
    }
}

/// Each tool uses the sign-in, and then refreshes it with what the other one stored.
#[track_caller]
fn assert_both_sign_as(world: &World, expected: &str) {
    let tools = || [world.program("aws", ""), world.kubecred("")];
    assert_eq!(tools().map(signer), [expected; 2]);
    for tool in tools() {
        expire_tokens(world);
        let before = world.sso.count();
        assert_eq!(signer(tool), expected);
        let refreshes = world.sso.requests().split_off(before);
        assert!(refreshes.iter().any(|it| it.path.ends_with("/token")));
    }
}

#[test]
#[ignore = "needs the AWS CLI"]
fn an_sso_sign_in_serves_both_tools() {
    let world = world();
    let profile =
        "[profile dev]\nsso_session = corp\nsso_account_id = 111122223333\nsso_role_name = Admin";
    world.write(".aws/config", profile);
    let ours = world.kubecred("eks login --sso-session corp --sso-region eu-west-1 --start-url");
    let ours = ours.arg(aws::SSO_START_URL);
    let theirs = world.program("aws", "sso login --sso-session corp");

    world.sso.approve_as("dana");
    world.in_the_browser(&ours).ok();
    assert_both_sign_as(&world, "sso dana > Admin");
    world.sso.approve_as("eli");
    world.in_the_browser(&theirs).ok();
    assert_eq!(signer(world.kubecred("")), "sso eli > Admin");
    expire_tokens(&world);
    assert_both_sign_as(&world, "sso eli > Admin");

    // The CLI has cached a role session of the earlier person by now.
    signer(world.program("aws", ""));
    world.sso.approve_as("fay");
    ours.line("--device-code").run().ok();
    assert_both_sign_as(&world, "sso fay > Admin");
    world.sso.approve_as("gus");
    theirs.line("--use-device-code --no-browser").run().ok();
    expire_tokens(&world);
    assert_eq!(signer(world.kubecred("")), "sso gus > Admin");

    assert_eq!(signer(world.program("aws", "")), "sso gus > Admin");
    world
        .kubecred("logout --all")
        .run()
        .says(&["revoked it"])
        .ok();
    assert_ne!(world.program("aws", GET_TOKEN).run().code, Some(0));
}

#[test]
#[ignore = "needs the AWS CLI"]
fn the_cli_uses_and_ends_a_sign_in_by_start_url() {
    let world = world();
    world.write(".aws/config", format!(
        "[profile dev]\nsso_start_url = {}\nsso_region = eu-west-1\nsso_account_id = {}\nsso_role_name = Admin",
        aws::SSO_START_URL, aws::ACCOUNT,
    ));
    world.sso.approve_as("dana");
    world.kubecred("eks login --profile dev").run().ok();
    assert_eq!(signer(world.kubecred("")), "sso dana > Admin");
    assert_eq!(signer(world.program("aws", "")), "sso dana > Admin");
    world.program("aws", "sso logout").run().ok();
    assert_eq!(world.sso.live_sign_ins(), 0);
    world.kubecred(GET_TOKEN).run().fails(5, &["not signed in"]);
}

#[test]
#[ignore = "needs the AWS CLI"]
fn a_console_sign_in_serves_both_tools() {
    for is_ours in [true, false] {
        let world = world();
        world.sso.approve_as("fay");
        let login = if is_ours {
            world.kubecred("eks login --console")
        } else {
            world.program("aws", "login")
        };
        world
            .in_the_browser(&login.line("--profile dev --region eu-west-1"))
            .ok();
        assert_both_sign_as(&world, "login fay");
    }
}
