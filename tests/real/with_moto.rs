//! moto: an STS that was not written for these tests, and that checks signatures.

use std::io::{Read, Write};
use std::net::TcpStream;

use kubecred_lab::{Running, World, aws, cluster, wait_until};

use crate::world;

/// Returns the server and its port.
pub(crate) fn start_moto(world: &World) -> (Running, u16) {
    let [port, ..] = cluster::free_ports();
    let server = world.program("moto_server", &format!("-H 127.0.0.1 -p {port}"));
    let server = server.start();
    wait_until("moto listens", || {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    (server, port)
}

#[test]
#[ignore = "needs moto and the AWS CLI"]
fn moto_gives_role_sessions_and_its_refusals_are_understood() {
    let world = world();
    let (_server, port) = start_moto(&world);
    let connect = || TcpStream::connect(("127.0.0.1", port));
    let endpoints = ["AWS_ENDPOINT_URL_IAM", "AWS_ENDPOINT_URL_STS"]
        .map(|name| (name, format!("http://127.0.0.1:{port}")));

    let iam = |line: &str| {
        let command = world.program("aws", &format!("--region us-east-1 iam {line}"));
        let command = command.envs(aws::user("admin").variables());
        command.envs(endpoints.clone()).run()
    };
    let policy = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:*","Resource":"*"}]}"#;
    iam("create-user --user-name ada").ok();
    iam(&format!(
        "put-user-policy --user-name ada --policy-name sts --policy-document {policy}"
    ))
    .ok();
    let key = &iam("create-access-key --user-name ada").json()["AccessKey"];
    let key_part = |name: &str| key[name].as_str().unwrap();

    let kubecred = world.kubecred("eks --cluster-name lab --region eu-west-1 --no-cache");
    let kubecred = kubecred.envs(endpoints.clone());
    let role = "arn:aws:iam::123456789012:role/deployer";
    let is_a_session = |token: String| aws::url_of(&token).contains("X-Amz-Credential=ASIA");
    let file = world.write("token", aws::web_identity_token("app", 600));
    let pod = kubecred.clone().env("AWS_WEB_IDENTITY_TOKEN_FILE", file);
    assert!(is_a_session(pod.env("AWS_ROLE_ARN", role).run().token()));

    // From here on, moto checks every signature.
    let mut control = connect().unwrap();
    let request = "POST /moto-api/reset-auth HTTP/1.0\r\ncontent-type: text/plain\r\n\
                   content-length: 1\r\n\r\n0";
    control.write_all(request.as_bytes()).unwrap();
    control.read_to_end(&mut Vec::new()).unwrap();

    let assume = |id, secret| {
        let keys = [("AWS_ACCESS_KEY_ID", id), ("AWS_SECRET_ACCESS_KEY", secret)];
        kubecred.clone().envs(keys).args(["--role-arn", role]).run()
    };
    let (id, secret) = (key_part("AccessKeyId"), key_part("SecretAccessKey"));
    assert!(is_a_session(assume(id, secret).token()));
    assume(id, "marker-wrong").fails(4, &["SignatureDoesNotMatch", "secret key"]);
    assume("AKIAUNKNOWN", secret).fails(4, &["InvalidClientTokenId"]);
}
