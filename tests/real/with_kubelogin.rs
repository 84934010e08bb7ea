//! The real kubelogin as the oracle for what is asked of Entra.

use kubecred_lab::azure::{
    self, AKS_CLIENT, AKS_SERVER, APP, ARM_ID, OTHER_APP, OTHER_TENANT, TENANT, secret_of,
};
use kubecred_lab::{Cmd, World};

use crate::world;

/// Flags, variables, and whether they should give a token. Capitals stand for the lab's values.
#[rustfmt::skip]
const CASES: &[(&str, &str, bool)] = &[
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1", "", true),
    ("-lspn --client-id=APP2 --client-id=APP1 --tenant-id=lab.test --client-secret=SECRET1 stray", "", true),
    ("-l spn --client-id PUBLIC -t TENANT1", "AZURE_CLIENT_ID=APP1 AZURE_CLIENT_SECRET=SECRET1", true),
    ("-l spn --client-id PUBLIC -t TENANT1", "AAD_SERVICE_PRINCIPAL_CLIENT_ID=APP1 AAD_SERVICE_PRINCIPAL_CLIENT_SECRET=SECRET1", true),
    ("-l spn -t TENANT1", "AAD_SERVICE_PRINCIPAL_CLIENT_ID=APP1 AZURE_CLIENT_ID=APP2 AAD_SERVICE_PRINCIPAL_CLIENT_SECRET=SECRET1 AZURE_CLIENT_SECRET=SECRET2", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1", "AZURE_TENANT_ID=TENANT2", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1", "AZURE_CLIENT_ID=", false),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1", "AZURE_CLIENT_SECRET=SECRET2", false),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 --disable-environment-override", "AZURE_CLIENT_ID=APP2 AZURE_TENANT_ID=TENANT2 AAD_LOGIN_METHOD=ropc", true),
    ("-l spn --client-id APP1 -t TENANT1 --disable-environment-override=false", "AZURE_CLIENT_SECRET=SECRET1", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1", "ARM_CLIENT_ID=APP2 ARM_TENANT_ID=TENANT2", true),
    ("-l spn --use-azurerm-env-vars", "ARM_CLIENT_ID=APP2 ARM_TENANT_ID=TENANT2 ARM_CLIENT_SECRET=SECRET2 AZURE_CLIENT_ID=APP1 AZURE_TENANT_ID=TENANT1", true),
    ("-l spn --use-azurerm-env-vars", "AZURE_CLIENT_ID=APP1 AZURE_TENANT_ID=TENANT1 AZURE_CLIENT_SECRET=SECRET1", false),
    ("-l devicecode --client-id APP1 -t TENANT1 --client-secret SECRET1", "AAD_LOGIN_METHOD=spn", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 --server-id api://another-service/", "", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 --server-id api://another-service/.default", "", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 -e AzureChinaCloud", "AZURE_AUTHORITY_HOST=https://127.0.0.1:9/", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 --client-certificate app-pkcs8.pem", "", true),
    ("-l spn --client-id APP1 -t TENANT1", "AZURE_CLIENT_CERTIFICATE_PATH=app-rc2.pfx AZURE_CLIENT_CERTIFICATE_PASSWORD=marker-pfx-password", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 --pop-enabled --pop-claims u=CLUSTER", "", true),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 --pop-claims u=CLUSTER", "", false),
    ("-l spn --client-id APP1 -t TENANT1 --client-secret SECRET1 --legacy", "", true),
    ("-l workloadidentity --client-id APP1 -t TENANT1 --federated-token-file trusted", "", true),
    ("-l workloadidentity --federated-token-file untrusted", "AZURE_CLIENT_ID=APP2 AZURE_TENANT_ID=TENANT2 AZURE_FEDERATED_TOKEN_FILE=trusted", true),
    ("-l workloadidentity --use-azurerm-env-vars --federated-token-file trusted", "ARM_CLIENT_ID=APP1 AZURE_CLIENT_ID=APP2 ARM_TENANT_ID=TENANT1 AZURE_TENANT_ID=TENANT2", true),
    ("-l workloadidentity --client-id APP1 -t TENANT1 --federated-token-file untrusted", "GITHUB=", true),
    ("-l workloadidentity --client-id APP1 -t TENANT1", "GITHUB=&audience=other", true),
    ("-l azurepipelines", "PIPELINES= AZURESUBSCRIPTION_CLIENT_ID=APP1 AZURESUBSCRIPTION_TENANT_ID=TENANT1", true),
    ("-l azurepipelines --client-id APP2 -t TENANT2", "PIPELINES= AZURESUBSCRIPTION_CLIENT_ID=APP1 AZURESUBSCRIPTION_TENANT_ID=TENANT1", true),
    ("-l ropc --client-id PUBLIC -t TENANT1 --username ada@lab.test --password PASSWORD1", "", true),
    ("-l ropc --client-id PUBLIC -t TENANT1 --username bo@lab.test", "AAD_USER_PRINCIPAL_NAME=ada@lab.test AZURE_PASSWORD=PASSWORD1", true),
    ("--client-id PUBLIC -t TENANT1", "", true),
    ("--client-id PUBLIC -t TENANT1", "AZURE_CLIENT_ID=APP1", false),
    ("-l spn --client-id APP1 -t adfs --client-secret SECRET1", "", true),
    ("-l spn --client-id APP1 -t adfs --client-certificate app-pkcs8.pem", "", true),
    ("-l spn --client-id APP1 -t adfs --client-secret SECRET1 --legacy", "", true),
    ("-l workloadidentity --client-id APP1 -t adfs --federated-token-file trusted", "", true),
    ("-l ropc --client-id PUBLIC -t adfs --username ada@lab.test --password PASSWORD1", "", true),
    ("--client-id PUBLIC -t adfs", "", true),
    ("-l msi", "MSI=", true),
    ("-l msi --client-id unknown", "MSI= AZURE_CLIENT_ID=IDENTITY1", true),
];

fn expand(word: &str) -> String {
    let values = [
        ("APP1", APP.to_owned()),
        ("APP2", OTHER_APP.into()),
        ("PUBLIC", AKS_CLIENT.into()),
        ("TENANT1", TENANT.into()),
        ("TENANT2", OTHER_TENANT.into()),
        ("SECRET1", secret_of(APP)),
        ("SECRET2", secret_of(OTHER_APP)),
        ("PASSWORD1", secret_of("ada@lab.test")),
        ("IDENTITY1", azure::USER_IDENTITY.into()),
        ("CLUSTER", ARM_ID.into()),
        ("app-", azure::fixture("app-").display().to_string()),
    ];
    values.iter().fold(word.to_owned(), |word, (name, value)| {
        word.replace(name, value)
    })
}

/// What a tool last asked a token for, and whether it got one. Each tool runs in its own world.
fn ask(tool: impl Fn(&World) -> Cmd, flags: &str, variables: &str) -> (Vec<Option<String>>, bool) {
    let world = world();
    world.entra.approve_as("ada@lab.test");
    for subject in ["trusted", "untrusted"] {
        world.write(subject, azure::federated_token(subject, 600));
    }
    let start = format!(
        "get-token --server-id {AKS_SERVER} --authority-host {}/ --disable-instance-discovery",
        world.entra.url
    );
    let mut command = tool(&world)
        .line(&start)
        .args(flags.split(' ').map(expand))
        .env("KUBECRED_PROMPT", "always");
    for (name, value) in variables
        .split_whitespace()
        .map(|pair| pair.split_once('=').unwrap())
    {
        command = match name {
            "GITHUB" => {
                let [(name, url), token] = world.entra.github_variables();
                command.envs([(name, url + value), token])
            }
            "PIPELINES" => command.envs(world.entra.pipelines_variables()),
            // kubelogin's instance metadata address cannot be changed, so use App Service's
            // endpoint.
            "MSI" => command.envs(world.managed_identity.app_service()),
            _ => command.env(name, expand(value)),
        };
    }
    let succeeded = command.run().code == Some(0);

    let from_entra = world
        .entra
        .token_requests()
        .pop()
        .into_iter()
        .flat_map(|request| {
            let scope = request.field("scope").map(|scope| {
                scope
                    .split(' ')
                    .find(|word| word.contains('/'))
                    .unwrap()
                    .to_owned()
            });
            let grant = request
                .field("grant_type")
                .map(|grant| grant.rsplit(':').next().unwrap().to_owned());
            let fields = [
                "client_id",
                "resource",
                "client_secret",
                "client_assertion_type",
                "username",
                "token_type",
            ];
            let path = request.path.replace("lab.test", TENANT);
            [Some(path), scope, grant]
                .into_iter()
                .chain(fields.map(|name| request.field(name)))
        });
    let from_the_machine = world
        .managed_identity
        .requests()
        .pop()
        .into_iter()
        .flat_map(|it| [it.param("resource"), it.param("client_id")]);
    (from_entra.chain(from_the_machine).collect(), succeeded)
}

#[test]
#[ignore = "needs Azure's kubelogin"]
fn both_ask_for_the_same_tenant_client_scope_and_grant() {
    for (flags, variables, succeeds) in CASES {
        let theirs = ask(|world| world.program("kubelogin", ""), flags, variables);
        assert_eq!(
            theirs.1, *succeeds,
            "kubelogin, with {flags} and {variables}"
        );
        assert_eq!(
            ask(|world| world.kubecred(""), flags, variables),
            theirs,
            "{flags} and {variables}"
        );
    }
}
