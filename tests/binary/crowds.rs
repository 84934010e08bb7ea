//! Many processes at once, and processes that die.

use std::time::Duration;

use kubecred_lab::server::Fault;
use kubecred_lab::{Run, aws, azure, wait_until};

use crate::{aws_identity, azure_identity, eks_role, spn, world};

const SLOW: Duration = Duration::from_millis(500);

#[test]
fn two_hundred_cold_calls_make_one_request() {
    let world = world();
    world.entra.fail_once(Fault::Delay(SLOW));
    let mut tokens: Vec<_> = spn(&world).crowd(200).iter().map(Run::token).collect();
    tokens.dedup();
    assert_eq!((tokens.len(), world.entra.count()), (1, 1));
}

#[test]
fn two_hundred_calls_from_one_client_make_two_at_most() {
    let world = world();
    for run in eks_role(&world).as_a_client().crowd(200) {
        run.token();
    }
    assert!(world.sts.count() <= 2, "{}", world.sts.count());
}

#[test]
fn parallel_callers_share_a_failure_but_a_later_caller_tries_again() {
    let world = world();
    let refusal = azure::Entra::error("invalid_client", 7_000_222, "Expired.");
    world.entra.fail(Fault::Late(SLOW, refusal));
    for run in spn(&world).crowd(200) {
        run.fails(4, &["AADSTS7000222"]);
    }
    // On a busy machine, the last caller may start long after the first has failed.
    assert!(world.entra.count() <= 10, "{}", world.entra.count());

    world.entra.recover();
    world.advance_clock(10);
    spn(&world).run().token();
}

#[test]
fn a_single_callers_failure_is_not_reused() {
    let world = world();
    world.entra.fail_once(Fault::Reply(azure::Entra::error(
        "invalid_client",
        700_016,
        "Not yet.",
    )));
    spn(&world).run().fails(4, &[]);
    assert_eq!(azure_identity(&spn(&world)), azure::APP);
}

#[test]
fn identities_do_not_wait_for_each_other() {
    let world = world();
    world.entra.fail_once(Fault::Hang);
    let mut stuck = spn(&world).line("--timeout 10m").start();
    wait_until("the first holds its lock", || world.entra.count() == 1);
    let other = spn(&world)
        .envs(azure::app_variables(azure::OTHER_APP))
        .line("--verbose")
        .run();
    assert!(
        !other.ok().is_empty() && !other.stderr.contains("waiting"),
        "{other:#?}"
    );
    assert!(stuck.child.try_wait().unwrap().is_none());
}

#[test]
fn waiting_callers_fetch_without_the_lock_if_its_holder_is_stuck() {
    let world = world();
    world.entra.fail_once(Fault::Hang);
    let _stuck = spn(&world).line("--timeout 10m").start();
    wait_until("the first holds its lock", || world.entra.count() == 1);
    for run in spn(&world).line("--timeout 6s --verbose").crowd(5) {
        run.ok();
    }
    assert_eq!(world.entra.count(), 2);
}

#[test]
fn kills_at_random_moments_leave_no_lock_and_no_partial_entry() {
    let world = world();
    let started = std::time::Instant::now();
    aws_identity(&eks_role(&world));
    let whole_run = started.elapsed();

    let mut random = fastrand::Rng::with_seed(9);
    let mut died_holding_the_lock = 0;
    for _ in 0..300 {
        world
            .cache_entries()
            .iter()
            .for_each(|entry| std::fs::remove_file(entry).unwrap());
        let asked = world.sts.count();
        let victim = eks_role(&world).start();
        std::thread::sleep(whole_run.mul_f64(random.f64()));
        drop(victim);
        died_holding_the_lock +=
            usize::from(world.sts.count() > asked && world.cache_entries().is_empty());

        let next = eks_role(&world).line("--verbose --token-only").run();
        assert!(
            !next.stderr.contains("waiting") && !next.stderr.contains("damaged"),
            "{next:#?}"
        );
        assert_eq!(aws::signer_of(next.ok().trim()).lineage, "alice > deployer");
    }
    assert!(died_holding_the_lock > 0);
}
