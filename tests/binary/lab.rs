//! The stand-ins must refuse what the real services refuse, because all other tests rely on them.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kubecred_lab::{aws, azure};

use crate::{aws_identity, azure_identity, eks, world};

#[test]
fn the_eks_verifier_enforces_each_rule() {
    let world = world();
    let token = eks(&world, "")
        .envs(aws::user("alice").variables())
        .run()
        .token();
    assert!(aws::verify(&token, "lab").is_ok());
    assert_eq!(
        aws::verify(&token, "other").unwrap_err(),
        "SignatureDoesNotMatch"
    );
    assert_eq!(
        aws::verify(&format!("{token}="), "lab").unwrap_err(),
        "not unpadded base64url"
    );
    assert_eq!(
        aws::verify(&token.replace("v1", "v2"), "lab").unwrap_err(),
        "wrong prefix"
    );

    let url = aws::url_of(&token);
    for (from, to, refusal) in [
        ("https:", "http:", "not https"),
        (".com/", ".com:443/", "unexpected host"),
        (".com/", ".com.cn/", "unexpected host"),
        (".com/", ".com", "path is not /"),
        ("?", "?%zz&", "malformed query"),
        ("?", "?Extra=1&", "unexpected parameter"),
        ("?", "?action=GetCallerIdentity&", "repeated parameter"),
        ("GetCallerIdentity", "AssumeRole", "unexpected action"),
        ("%3Bx-k8s-aws-id", "", "cluster header is not signed"),
        ("Expires=60", "Expires=901", "bad X-Amz-Expires"),
        ("Date=2", "Date=1", "X-Amz-Date is expired"),
        ("sts.eu-west-1", "sts.eu-west-2", "scoped to another region"),
        ("Expires=60", "Expires=61", "SignatureDoesNotMatch"),
        ("AKIAALICE", "AKIAUNKNOWN", "InvalidClientTokenId"),
        ("?", &format!("?{}", "&".repeat(3000)), "too large"),
    ] {
        let changed = format!(
            "k8s-aws-v1.{}",
            URL_SAFE_NO_PAD.encode(url.replacen(from, to, 1))
        );
        assert_eq!(
            aws::verify(&changed, "lab").unwrap_err(),
            refusal,
            "{from} -> {to}"
        );
    }

    let lapsed = eks(&world, "")
        .envs(aws::session("x", "x", "x", -1).variables())
        .run()
        .token();
    assert_eq!(aws::verify(&lapsed, "lab").unwrap_err(), "ExpiredToken");
}

#[test]
fn the_aks_verifier_checks_signature_audience_and_expiry() {
    let token =
        |audience, seconds| azure::access_token("ada@lab.test", azure::TENANT, audience, seconds);
    let good = token(azure::AKS_SERVER, 60);
    assert_eq!(azure::verify(&good).unwrap(), "ada@lab.test");
    assert_eq!(
        azure::verify(&token(azure::OTHER_SERVER, 60)).unwrap_err(),
        "wrong audience"
    );
    assert_eq!(
        azure::verify(&token(azure::AKS_SERVER, -1)).unwrap_err(),
        "expired"
    );
    let other = token(azure::AKS_SERVER, 60);
    let forged = format!(
        "{}.{}",
        good.rsplit_once('.').unwrap().0,
        other.rsplit_once('.').unwrap().1
    );
    assert_eq!(azure::verify(&forged).unwrap_err(), "bad signature");
}

#[test]
fn the_clock_moves_for_kubecred_the_stand_ins_and_the_verifiers() {
    let world = world();
    let with_keys = eks(&world, "").envs(aws::user("alice").variables());
    let msi = world.kubecred("aks --login msi");
    let (presigned, from_entra) = (with_keys.run().token(), msi.run().token());

    world.advance_clock(2 * 86_400);
    assert!(aws::verify(&presigned, "lab").is_err_and(|why| why.contains("expired")));
    assert_eq!(azure::verify(&from_entra).unwrap_err(), "expired");
    assert_eq!(aws_identity(&with_keys), "alice");
    assert_eq!(azure_identity(&msi), azure::SYSTEM_IDENTITY);

    drop(world);
    assert!(azure::verify(&from_entra).is_ok());
}
