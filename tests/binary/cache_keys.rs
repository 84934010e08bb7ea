//! Properties of cache keys: different identities never share a key, and irrelevant changes keep
//! it.

use std::cell::RefCell;
use std::io;
use std::time::Duration;

use kubecred_aks::{Mode, NativeAks, Settings};
use kubecred_core::cache::{Cache, KeyId, Lock, Part, Store};
use kubecred_core::{Context, Deadline, Env, Provider};
use kubecred_eks::{Cluster, Dialect, Eks, Role, SessionName};
use kubecred_lab::{World, aws, sha256_hex};
use kubecred_rancher::{PasswordLogin, PasswordSource, Place, Rancher, Source};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;

use crate::world;

/// Records the key that is asked for. It reports every lock as held, so nothing is ever fetched.
#[derive(Default)]
struct Spy(RefCell<Option<KeyId>>);

impl Store for Spy {
    fn read(&self, key: &KeyId, _: Part) -> io::Result<Option<Vec<u8>>> {
        self.0.borrow_mut().get_or_insert_with(|| key.clone());
        Ok(None)
    }

    fn write(&self, _: &KeyId, _: Part, _: &[u8]) -> io::Result<()> {
        Ok(())
    }

    fn remove(&self, _: &KeyId, _: Part) -> io::Result<()> {
        Ok(())
    }

    fn try_lock(&self, _: &KeyId) -> io::Result<Option<Lock>> {
        Ok(None)
    }

    fn swap_caller(&self, _: &KeyId, _: &[u8]) -> io::Result<Vec<u8>> {
        Ok(Vec::new())
    }
}

pub(crate) type Variables = Vec<(&'static str, String)>;

/// These differ between shells and clients, and must never change a key.
const UNRELATED_VARIABLES: [&str; 7] = [
    "UNRELATED",
    "KUBERNETES_EXEC_INFO",
    "KUBECONFIG",
    "AWS_PAGER",
    "AZURE_CORE_OUTPUT",
    "PWD",
    "TERM",
];

fn key_of(world: &World, provider: &dyn Provider, variables: Variables, noise: &str) -> KeyId {
    let noise = UNRELATED_VARIABLES.map(|name| (name, noise));
    let env: Env = world
        .command("")
        .envs(noise)
        .envs(variables)
        .vars
        .into_iter()
        .collect();
    let data_dir = world.data();
    let store = Spy::default();
    let cx = Context {
        deadline: Deadline::new(Some(Duration::ZERO)),
        data_dir: Some(&data_dir),
        cache: Cache {
            store: Some(&store),
            max_age: Some(Duration::from_mins(1)),
            ..Cache::default()
        },
        ..Context::new(&env)
    };
    // The result does not matter: the provider has asked the cache for its key either way.
    let _ = provider.resolve(&cx).unwrap().token(&cx);
    store.0.take().unwrap()
}

/// With so few values, two requests often differ in one input only, or only in where one input
/// ends and the next begins.
const WORDS: [&str; 3] = ["ab", "aba", "bab"];

/// Checks that two keys are equal exactly when all `N` inputs are. `request` also gets a word of
/// noise, which it puts wherever it must make no difference.
pub(crate) fn check<const N: usize, P: Provider>(
    request: impl Fn(&World, [&str; N], &str) -> (P, Variables),
) {
    let world = world();
    let any = || prop::sample::select(&WORDS[..]);
    let inputs = (
        prop::array::uniform(any()),
        prop::collection::vec((0..N, any()), 0..3),
        any(),
        any(),
    );
    let mut runner = TestRunner::new(ProptestConfig {
        rng_seed: RngSeed::Fixed(3),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let outcome = runner.run(&inputs, |(first, changes, noise, other_noise)| {
        let mut second: [&str; N] = first;
        for (at, other) in changes {
            second[at] = other;
        }
        let [a, b] = [(first, noise), (second, other_noise)].map(|(inputs, noise)| {
            let (provider, variables) = request(&world, inputs, noise);
            key_of(&world, &provider, variables, noise)
        });
        if first == second {
            prop_assert_eq!(a, b, "noise changed the key");
        } else {
            prop_assert_ne!(a, b, "two identities share a key");
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
#[should_panic(expected = "noise changed the key")]
fn the_check_fails_if_noise_changes_the_key() {
    check(|_, [server], noise| {
        let variables = vec![("AZD_CONFIG_DIR", noise.into())];
        (azd(server), variables)
    });
}

#[test]
#[should_panic(expected = "two identities share a key")]
fn the_check_fails_if_an_input_is_not_in_the_key() {
    check(|_, [server, _ignored], _| (azd(server), vec![]));
}

fn eks(cluster: &str) -> Eks {
    Eks {
        dialect: Dialect::Native,
        cluster: Cluster::from_name(cluster).unwrap(),
        region: Some("eu-west-1".parse().unwrap()),
        profile: None,
        sso_role: None,
        role: None,
    }
}

#[test]
fn eks_role_sessions() {
    check(
        |world,
         [
            id,
            secret,
            token,
            first_role,
            mfa,
            role,
            name,
            external_id,
            host,
            length,
        ],
         noise| {
            world.write(".aws/config", format!(
            "[default]\nsource_profile = {noise}\nrole_arn = {}\nmfa_serial = {mfa}\n[profile {noise}]\n\
             aws_access_key_id = {id}\naws_secret_access_key = {secret}\naws_session_token = {token}\n",
            aws::role_arn(first_role)
        ));
            let role = Role {
                arn: aws::role_arn(role),
                session_name: SessionName::Fixed(name.into()),
                external_id: Some(external_id.into()),
                duration: Some(Duration::from_secs(
                    900 + length.bytes().map(u64::from).sum::<u64>(),
                )),
                mfa_serial: None,
            };
            let request = Eks {
                role: Some(role),
                ..eks(noise)
            };
            (
                request,
                vec![(
                    "AWS_ENDPOINT_URL_STS",
                    format!("https://127.0.0.1:9/{host}"),
                )],
            )
        },
    );
}

#[test]
fn eks_web_identities() {
    check(|world, [token, role, name], noise| {
        world.write(noise, token);
        let variables = vec![
            ("AWS_WEB_IDENTITY_TOKEN_FILE", format!("~/{noise}")),
            ("AWS_ROLE_ARN", aws::role_arn(role)),
            ("AWS_ROLE_SESSION_NAME", name.into()),
        ];
        (eks(noise), variables)
    });
}

#[test]
fn eks_sso_sessions() {
    check(|world, [token, account, role, region], noise| {
        let file = world.aws_sso_login(noise, "anyone", 3600);
        world.write(
            &file,
            format!(r#"{{"accessToken":"{token}","expiresAt":"2100-01-01T00:00:00Z"}}"#),
        );
        let profile =
            format!("sso_account_id = {account}\nsso_role_name = {role}\nsso_region = {region}");
        world.write(
            ".aws/config",
            format!("[default]\nsso_start_url = {noise}\n{profile}"),
        );
        (eks(noise), vec![])
    });
}

#[test]
fn eks_finished_tokens() {
    check(|world, [cluster, region, program, argument], _| {
        world.write(
            ".aws/config",
            format!("[default]\ncredential_process = {program} {argument}"),
        );
        (
            Eks {
                region: Some(region.parse().unwrap()),
                ..eks(cluster)
            },
            vec![],
        )
    });
}

#[test]
fn eks_containers() {
    check(|world, [cluster, endpoint, token], noise| {
        let url = format!("{}/{endpoint}", world.aws_metadata.url);
        let token_file = world.write(noise, token).display().to_string();
        let variables = vec![
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI", url),
            ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", token_file),
            // The file takes precedence over this.
            ("AWS_CONTAINER_AUTHORIZATION_TOKEN", noise.into()),
        ];
        (eks(cluster), variables)
    });
}

#[test]
fn eks_instances() {
    check(|world, [cluster, endpoint, role], _| {
        let request = Eks {
            role: Some(Role::from_flag(&aws::role_arn(role), Dialect::Native)),
            ..eks(cluster)
        };
        let url = format!("{}/{endpoint}", world.aws_metadata.url);
        (request, vec![("AWS_EC2_METADATA_SERVICE_ENDPOINT", url)])
    });
}

#[test]
fn eks_aws_logins() {
    check(|world, [id, secret, token, role], noise| {
        let arn = aws::user(noise).arn;
        let sign_in = json!({
            "accessToken": {
                "accessKeyId": id,
                "secretAccessKey": secret,
                "sessionToken": token,
                "expiresAt": "2100-01-01T00:00:00Z",
            },
            "refreshToken": noise,
            "clientId": "client",
            "dpopKey": noise,
        });
        let file = format!(".aws/login/cache/{}.json", sha256_hex(&arn));
        world.write(&file, sign_in.to_string());
        world.write(".aws/config", format!("[default]\nlogin_session = {arn}"));
        let request = Eks {
            role: Some(Role::from_flag(&aws::role_arn(role), Dialect::Native)),
            ..eks(noise)
        };
        (request, vec![])
    });
}

fn aks(mode: Mode, server: &str, client: &str) -> NativeAks {
    let settings = Settings {
        server: server.parse().unwrap(),
        client_id: Some(client.into()),
        ..Settings::default()
    };
    NativeAks {
        mode: Some(mode),
        cloud: None,
        flags: settings,
    }
}

#[test]
fn aks_service_principals() {
    check(|_, [server, client, tenant, secret, host], _| {
        let variables = vec![
            ("AZURE_TENANT_ID", tenant.into()),
            ("AZURE_CLIENT_SECRET", secret.into()),
            ("AZURE_AUTHORITY_HOST", format!("https://{host}.test")),
        ];
        (aks(Mode::ServicePrincipal, server, client), variables)
    });
}

#[test]
fn aks_managed_identities() {
    check(|_, [server, client, endpoint, header], _| {
        let variables = vec![
            (
                "IDENTITY_ENDPOINT",
                format!("http://127.0.0.1:9/{endpoint}"),
            ),
            ("IDENTITY_HEADER", header.into()),
        ];
        (aks(Mode::ManagedIdentity, server, client), variables)
    });
}

#[test]
fn aks_az_accounts() {
    check(|world, [server, tenant, user, directory, cloud], _| {
        let account = format!(
            r#""id":"s","isDefault":true,"tenantId":"t","environmentName":"{cloud}","user":{{"name":"{user}"}}"#
        );
        let profile = world.write(
            &format!("{directory}/azureProfile.json"),
            format!(r#"{{"subscriptions":[{{{account}}}]}}"#),
        );
        let profile = std::fs::File::options().write(true).open(profile).unwrap();
        profile.set_modified(std::time::UNIX_EPOCH).unwrap();
        let variables = vec![
            (
                "AZURE_CONFIG_DIR",
                world.path(directory).display().to_string(),
            ),
            ("AZURE_CLOUD_NAME", cloud.into()),
            ("AZURE_TENANT_ID", tenant.into()),
        ];
        let mut request = aks(Mode::AzureCli, server, "");
        request.flags.client_id = None;
        (request, variables)
    });
}

#[test]
fn aks_certificates_and_federated_tokens() {
    for (mode, variable) in [
        (Mode::ServicePrincipal, "ARM_CLIENT_CERTIFICATE_PATH"),
        (Mode::WorkloadIdentity, "ARM_OIDC_TOKEN_FILE_PATH"),
    ] {
        check(|world, [server, client, tenant, contents], noise| {
            let file = world.write(noise, contents).display().to_string();
            (
                aks(mode, server, client),
                vec![("ARM_TENANT_ID", tenant.into()), (variable, file)],
            )
        });
    }
}

#[test]
fn aks_pipelines() {
    check(|_, [client, url, token, connection], _| {
        let variables = vec![
            ("AZURE_TENANT_ID", "t".into()),
            (
                "SYSTEM_OIDCREQUESTURI",
                format!("https://127.0.0.1:9/{url}"),
            ),
            ("SYSTEM_ACCESSTOKEN", token.into()),
            ("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", connection.into()),
        ];
        (aks(Mode::AzurePipelines, "s", client), variables)
    });
}

#[test]
fn aks_passwords() {
    check(|_, [client, tenant, user, password], noise| {
        let variables = vec![
            ("AZURE_TENANT_ID", tenant.into()),
            ("AZURE_USERNAME", user.into()),
            ("AZURE_PASSWORD", password.into()),
            ("AZURE_CLIENT_SECRET", noise.into()),
        ];
        (aks(Mode::Password, "s", client), variables)
    });
}

fn azd(server: &str) -> NativeAks {
    let mut request = aks(Mode::Azd, server, "");
    request.flags.client_id = None;
    request
}

#[test]
fn aks_azd_accounts() {
    check(|_, [server, tenant, directory, az_directory], _| {
        let mut request = azd(server);
        request.flags.tenant = Some(tenant.parse().unwrap());
        let variables = vec![
            ("AZD_CONFIG_DIR", directory.into()),
            ("AZURE_CONFIG_DIR", az_directory.into()),
        ];
        (request, variables)
    });
}

/// Where sign-ins are stored. The name is a part of the released format: a hash of these fields,
/// each preceded by its length.
fn sign_ins_file(authority: &str, tenant: &str, client: &str) -> String {
    let fields = [
        ["aks", "sign-ins"],
        ["authority", authority],
        ["tenant", tenant],
        ["client", client],
    ];
    let with_length =
        |field: &&str| [&(field.len() as u64).to_be_bytes(), field.as_bytes()].concat();
    let bytes: Vec<_> = fields.iter().flatten().flat_map(with_length).collect();
    format!(".local/share/kubecred/entra/{}.json", sha256_hex(bytes))
}

#[test]
fn aks_people() {
    check(
        |world, [server, client, tenant, host, person, sign_in], noise| {
            let hosts = [&world.entra.url, &world.sts.url, &world.sso.url];
            let authority = format!(
                "{}/",
                hosts[WORDS.iter().position(|it| *it == host).unwrap()]
            );
            // A refresh replaces the refresh token, and only a new sign-in replaces the id.
            let sign_ins = WORDS.map(|account| {
                json!({
                    "id": format!("{account}-{sign_in}"),
                    "account": account,
                    "tenant": tenant,
                    "aliases": [],
                    "refresh_token": noise,
                })
            });
            let file = json!({"version": 1, "default_account": noise, "sign_ins": sign_ins});
            world.write(&sign_ins_file(&authority, tenant, client), file.to_string());

            // Both ways to sign in share the stored sign-in, and so its tokens.
            let mode = if noise == WORDS[0] {
                Mode::DeviceCode
            } else {
                Mode::Interactive
            };
            let mut request = aks(mode, server, client);
            request.flags.tenant = Some(tenant.parse().unwrap());
            request.flags.login_hint = Some(person.into());
            (request, vec![("AZURE_AUTHORITY_HOST", authority)])
        },
    );
}

fn rancher(server: &str, cluster: &str, source: Source) -> Rancher {
    let place = Place {
        address: Some(format!("{server}.test").parse().unwrap()),
        cluster: Some(format!("c-m-{cluster:0>8}")),
        ca_file: None,
    };
    Rancher { place, source }
}

#[test]
fn rancher_checks() {
    check(|_, [server, cluster, name, secret], _| {
        (
            rancher(server, cluster, Source::Unnamed),
            vec![("RANCHER_TOKEN_KEY", format!("{name}:{secret}"))],
        )
    });
}

#[test]
fn rancher_passwords() {
    check(|world, [server, cluster, user, password], noise| {
        let login = PasswordLogin {
            user: user.into(),
            password: PasswordSource::File(world.write(noise, password)),
            provider: None,
        };
        (rancher(server, cluster, Source::Password(login)), vec![])
    });
}
