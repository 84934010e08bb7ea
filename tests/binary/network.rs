//! TLS, proxies, retries and deadlines, which every provider gets from core.

use std::time::{Duration, Instant};

use kubecred_lab::azure;
use kubecred_lab::pki::Ca;
use kubecred_lab::server::{Fault, Response, Server};
#[cfg(unix)]
use kubecred_lab::wait_until;

use crate::{aws_identity, azure_identity, eks_role, spn, world};

#[test]
fn an_unknown_authority_gets_no_credential() {
    let world = world();
    let strange = world.write("strange.pem", Ca::new("strange").pem());
    spn(&world)
        .env("SSL_CERT_FILE", &strange)
        .run()
        .fails(6, &["no trusted connection", "SSL_CERT_FILE"]);
    eks_role(&world)
        .env("AWS_CA_BUNDLE", &strange)
        .run()
        .fails(6, &["no trusted connection"]);
    assert_eq!(world.entra.count() + world.sts.count(), 0);

    let empty = world.write("empty.pem", "");
    spn(&world)
        .env("SSL_CERT_FILE", empty)
        .run()
        .fails(3, &["empty.pem holds no certificate"]);
    let command = eks_role(&world)
        .env("SSL_CERT_FILE", &strange)
        .env("AWS_CA_BUNDLE", "~/lab-ca.pem");
    assert_eq!(aws_identity(&command), "alice > deployer");
}

#[test]
fn a_servers_own_certificate_can_be_given_as_the_authority() {
    let world = world();
    let ca = Ca::new("unlisted");
    let (own, other) = (ca.issue("server"), ca.issue("server"));
    let server = Server::https_as(&own, |_| Response::text(200, ""));
    for (listed, words, requests) in [
        (other, "no trusted connection", 0),
        (own, "makes no sense", 1),
    ] {
        spn(&world)
            .env("AZURE_AUTHORITY_HOST", &server.url)
            .env("SSL_CERT_FILE", world.write("ca.pem", listed.certificate))
            .run()
            .fails(6, &[words]);
        assert_eq!(server.count(), requests);
    }
}

#[test]
fn plain_http_is_refused_beyond_loopback() {
    let world = world();
    eks_role(&world)
        .env("AWS_ENDPOINT_URL_STS", "http://lab.test")
        .run()
        .fails(3, &["without TLS"]);
}

#[test]
fn a_redirect_is_not_followed() {
    let world = world();
    let elsewhere = Server::https(|_| Response::text(200, ""));
    world.entra.fail(Fault::Reply(
        Response::text(307, "").with("location", &elsewhere.url),
    ));
    spn(&world).run().fails(6, &["redirect"]);
    assert_eq!((world.entra.count(), elsewhere.count()), (1, 0));
}

#[test]
fn remote_hosts_go_through_the_proxy_and_local_endpoints_never_do() {
    let world = world();
    let proxy = Server::http(|_| Response::text(403, ""));
    let address = proxy.url.replace("://", "://user:marker-password@");
    let proxied = |command: kubecred_lab::Cmd| {
        command
            .envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, &address)))
            .without("NO_PROXY")
            .without("no_proxy")
    };
    assert_eq!(
        azure_identity(&proxied(world.kubecred("aks --login msi"))),
        azure::SYSTEM_IDENTITY
    );
    assert_eq!(proxy.count(), 0);

    proxied(spn(&world))
        .env("AZURE_AUTHORITY_HOST", "https://lab.test")
        .run()
        .fails(6, &["lab.test"]);
    assert_eq!(
        (proxy.last().method.as_str(), proxy.last().path.as_str()),
        ("CONNECT", "lab.test:443")
    );
}

#[test]
fn only_transient_faults_are_retried() {
    let world = world();
    world.entra.fail_once(Fault::status(503));
    world.entra.fail_once(Fault::Disconnect);
    assert_eq!(azure_identity(&spn(&world)), azure::APP);
    assert_eq!(world.entra.count(), 3);

    spn(&world)
        .env("AZURE_CLIENT_SECRET", "marker-wrong")
        .run()
        .fails(4, &[]);
    assert_eq!(world.entra.count(), 4);

    world.entra.fail(Fault::status(500));
    let run = spn(&world).line("--no-cache --timeout 2s").run();
    run.fails(6, &["500"]);
    assert!((6..=9).contains(&world.entra.count()));
}

#[test]
fn an_outage_is_waited_out_unless_a_cached_token_is_valid() {
    let world = world();
    // Five pauses add up to more than three seconds.
    (0..5).for_each(|_| world.entra.fail_once(Fault::status(503)));
    let token = spn(&world).run().token();
    assert_eq!(world.entra.count(), 6);

    world.advance_clock(50 * 60);
    world.entra.fail(Fault::status(503));
    assert_eq!(spn(&world).run().token(), token);
    assert!((7..=10).contains(&world.entra.count()));
}

#[test]
fn retry_after_is_honoured_inside_the_deadline() {
    let world = world();
    let throttled = |seconds| Fault::Reply(Response::text(429, "").with("retry-after", seconds));
    world.entra.fail_once(throttled("1"));
    let started = Instant::now();
    spn(&world).line("--no-cache").run().token();
    assert!(started.elapsed() >= Duration::from_secs(1));

    world.entra.fail_once(throttled("3600"));
    spn(&world).line("--no-cache").run().fails(6, &["429"]);
    assert_eq!(world.entra.count(), 3);
}

#[test]
fn a_service_that_never_ends_is_cut_off() {
    let world = world();
    let commands = [
        spn(&world),
        eks_role(&world),
        world.kubecred("aks --login msi"),
    ];
    for (fault, timeout, words) in [
        (Fault::Hang, "500ms", "time ran out"),
        (Fault::Drip, "500ms", "time ran out"),
        (Fault::Flood, "60s", "8 MiB"),
    ] {
        for server in [&*world.entra, &*world.sts, &*world.managed_identity] {
            server.fail(fault.clone());
        }
        for command in &commands {
            command
                .clone()
                .args(["--timeout", timeout])
                .run()
                .fails(6, &[words]);
        }
    }
}

#[test]
fn an_invalid_reply_is_neither_a_token_nor_a_refusal() {
    let world = world();
    for (status, body) in [
        (200, "<html>marker-portal"),
        (200, "{}"),
        (200, r#"{"access_token":"","expires_in":3599}"#),
        (200, r#"{"access_token":"marker-a\nb","expires_in":3599}"#),
        (200, r#"{"access_token":"marker-a"}"#),
        (200, r#"{"access_token":"marker-a","expires_in":-5}"#),
        (403, "<html>blocked by policy"),
    ] {
        let fault = Fault::Reply(Response::text(status, body));
        world.entra.fail(fault.clone());
        world.sts.fail(fault);
        spn(&world).run().fails(6, &["makes no sense"]);
        eks_role(&world).run().fails(6, &["makes no sense"]);
    }
    world.entra.fail(Fault::Reply(Response::text(
        200,
        format!(r#"{{"access_token":"a","expires_in":{}}}"#, i64::MAX),
    )));
    assert!(spn(&world).run().seconds_left() <= 48 * 3600);
}

#[cfg(unix)]
#[test]
fn a_child_that_never_ends_is_killed_with_all_that_it_started() {
    let world = world();
    let record = r#"sh -c 'echo $$ >> "$HOME/pids"; exec sleep 600'"#;
    // Only Linux lets a process find a grandchild whose parent has exited.
    let orphan = if cfg!(target_os = "linux") {
        format!("({record} &)")
    } else {
        String::new()
    };
    world.script("az", &format!("trap '' TERM\n{orphan}\n{record} &\nwait"));
    world
        .kubecred("aks --login azurecli --timeout 2s")
        .run()
        .fails(6, &["time ran out waiting for az"]);

    let timed_out = world.read("pids").lines().count();
    assert!(timed_out > 0);

    let terminated = world.kubecred("aks --login azurecli").start();
    wait_until("az has started again", || {
        world.read("pids").lines().count() == 2 * timed_out
    });
    world
        .command("kill")
        .arg(terminated.child.id().to_string())
        .run()
        .ok();
    assert_eq!(terminated.finish().code, None);
    let pids = world.read("pids");
    for pid in pids.lines() {
        wait_until("the process is gone", || {
            let state = world
                .command("ps")
                .args(["-o", "stat=", "-p", pid])
                .run()
                .stdout;
            state.trim().is_empty() || state.contains('Z')
        });
    }

    world.script("az", "exec yes");
    world
        .kubecred("aks --login azurecli")
        .run()
        .fails(6, &["8 MiB"]);
}

#[cfg(unix)]
#[test]
fn a_file_that_never_ends_is_cut_off() {
    let world = world();
    world.command("mkfifo").arg("pipe").run().ok();
    world
        .kubecred("rancher --token-file pipe --timeout 300ms")
        .run()
        .fails(6, &["time ran out", "pipe"]);
    world
        .kubecred("rancher --token-file /dev/zero")
        .run()
        .fails(3, &["4 MiB"]);
}

#[test]
fn the_calls_after_one_that_gave_up_try_only_once() {
    let world = world();
    let task = kubecred_lab::aws::session("task", "task", "t", 3600);
    let container = crate::eks(&world, "").envs(world.aws_metadata.set_container(task));
    for (command, server) in [
        (spn(&world), &*world.entra),
        (eks_role(&world), &*world.sts),
        (world.kubecred("aks --login msi"), &*world.managed_identity),
        (container, &*world.aws_metadata),
    ] {
        let attempts = |flags| {
            let before = server.count();
            command.clone().line(flags).run().fails(6, &["503"]);
            server.count() - before
        };
        server.fail(Fault::status(503));
        assert!(attempts("--timeout 1500ms") > 1);
        assert_eq!([attempts(""), attempts("")], [1, 1]);

        world.advance_clock(10);
        server.recover();
        server.fail_once(Fault::status(503));
        command.run().token();
    }
}
