//! The properties of `cache_keys.rs`, for GKE.

use kubecred_gke::{Dialect, Gke, Mode};
use kubecred_lab::World;
use kubecred_lab::google::service_account;
use serde_json::{Value, json};

use crate::cache_keys::{Variables, check};
use crate::gke_adc::FILE_VARIABLE;

fn text_of(path: &std::path::Path) -> String {
    path.display().to_string()
}

#[test]
fn gcloud_is_keyed_by_all_that_chooses_its_account() {
    check(|world, inputs: [&str; 9], noise| {
        let [
            directory,
            name,
            own,
            installations,
            accounts,
            variable,
            value,
            account,
            target,
        ] = inputs;
        let write = |file: &str, text: String| world.write(&format!("{directory}/{file}"), text);
        write("active_config", name.into());
        write(
            &format!("configurations/config_{name}"),
            format!("[core]\naccount = {own}"),
        );
        write("credentials.db", accounts.into());
        world.write("properties", format!("[core]\nproject = {installations}"));
        if !world.path(".install").exists() {
            world.script("gcloud", "exit 1");
            world.write(".install/core.manifest", "");
        }
        for file in ["access_tokens.db", "configurations/config_inactive", "gce"] {
            write(file, noise.into());
        }
        let variable = match variable {
            "ab" => "CLOUDSDK_CORE_PROJECT",
            "aba" => "CLOUDSDK_CORE_ACCOUNT",
            _ => "CLOUDSDK_NOT_YET_INVENTED",
        };
        let request = Gke {
            account: service_account(account).parse().ok(),
            impersonation: service_account(target).parse().ok(),
            ..Gke::new(Mode::Gcloud)
        };
        let variables = vec![
            ("CLOUDSDK_CONFIG", text_of(&world.path(directory))),
            (variable, value.into()),
            (FILE_VARIABLE, noise.into()),
        ];
        (request, variables)
    });
}

#[test]
fn gcloud_is_keyed_by_the_contents_of_a_token_file_or_a_key() {
    check(|world, [token], _| {
        let path = text_of(&world.write("token", token));
        (
            Gke::new(Mode::Gcloud),
            vec![("CLOUDSDK_AUTH_ACCESS_TOKEN_FILE", path)],
        )
    });
    check(|world, [name], _| {
        let path = text_of(&world.write("key", world.google.key(name).to_string()));
        (
            Gke::new(Mode::Gcloud),
            vec![("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", path)],
        )
    });
}

/// The file's path and gcloud's account are the noise.
fn adc(world: &World, file: &Value, noise: &str, mut variables: Variables) -> (Gke, Variables) {
    variables.push((
        FILE_VARIABLE,
        text_of(&world.write(noise, file.to_string())),
    ));
    variables.push(("CLOUDSDK_CORE_ACCOUNT", noise.into()));
    (Gke::new(Mode::Adc(Dialect::Native)), variables)
}

#[test]
fn a_file_is_keyed_by_its_contents_its_endpoints_and_the_impersonation() {
    check(
        |world, [person, inner, delegate, target, tokens, iam], noise| {
            let file = world
                .google
                .impersonating(inner, world.google.person(person));
            let chain = [delegate, target].map(service_account).join(",");
            let variables = vec![
                ("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", chain),
                (
                    "CLOUDSDK_AUTH_TOKEN_HOST",
                    format!("http://127.0.0.1:9/{tokens}"),
                ),
                (
                    "CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS",
                    format!("http://127.0.0.1:9/{iam}"),
                ),
            ];
            adc(world, &file, noise, variables)
        },
    );
}

#[test]
fn a_federated_identity_is_keyed_by_its_subject_token_or_its_aws_keys() {
    check(|world, [subject, audience], noise| {
        let source = json!({"file": world.write("subject", subject)});
        let mut file = world.google.external_account(source);
        file["audience"] = audience.into();
        adc(world, &file, noise, Vec::new())
    });
    check(|world, [id, secret, session], noise| {
        let file = world
            .google
            .external_account(json!({"environment_id": "aws1"}));
        let variables = vec![
            ("AWS_ACCESS_KEY_ID", id.into()),
            ("AWS_SECRET_ACCESS_KEY", secret.into()),
            ("AWS_SESSION_TOKEN", session.into()),
            ("AWS_REGION", noise.into()),
        ];
        adc(world, &file, noise, variables)
    });
}

#[test]
fn an_impersonation_is_keyed_by_the_token_that_asks_for_it() {
    check(|world, [token, target], noise| {
        let variables = vec![
            ("GOOGLE_OAUTH_ACCESS_TOKEN", format!("ya29.{token}")),
            (
                "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
                service_account(target),
            ),
        ];
        adc(world, &world.google.key(noise), noise, variables)
    });
}
