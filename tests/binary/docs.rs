//! Every snippet in the README and the manual is checked, and every kubecred command in them is run.
//!
//! Each page gets a world with what its reader would have. Its snippets run there in order, and
//! each must succeed and do what the page says. A new command needs a row in [`OUTPUTS`].

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use kubecred_lab::cluster::kubeconfig;
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::rancher::password_of;
use kubecred_lab::server::Server;
use kubecred_lab::{Cmd, Run, World, aws, azure, google, jwt_with};
use serde_json::{Value, json};

use crate::aks_people::{browser, get, visit_last_tab};
use crate::discover_aks::install_az;
use crate::doctor::{plugin, use_server, welcome};
use crate::eks_sources::configure_sso;
use crate::rancher_sso::signed_in;
use crate::{aws_identity, eks, world};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// What a command prints if it is not a token, by how its arguments start. The first match counts.
const OUTPUTS: &[(&str, &[&str])] = &[
    ("aks list -o json", &[r#""account": "admin@lab.test""#]),
    ("aks list", &["admin@lab.test"]),
    ("aks login", &["signed in admin@lab.test"]),
    ("aks logout", &["signed out admin@lab.test"]),
    ("cache clear", &["removed 1 entry"]),
    ("cache list -o json", &[r#""provider": "aks""#]),
    ("cache list", &[azure::APP]),
    ("cache path", &[".cache/kubecred"]),
    ("convert --dry-run", &["+  command: kubecred"]),
    ("convert --undo", &["restored"]),
    ("convert", &["converted prod"]),
    (
        "discover eks --sso-session corp --account",
        &["payments/prod", "nothing was changed"],
    ),
    ("discover", &[" add\n", "wrote "]),
    (
        "doctor --all -o json",
        &[r#""subject": "edge""#, r#""user": "ada""#],
    ),
    ("doctor --all", &["edge", "prod", "ada"]),
    (
        "doctor --terraform infra --argocd clusters",
        &[r#""terraform""#, r#""argocd""#],
    ),
    (
        "doctor --terraform infra --argocd",
        &["terraform infra", "argocd ", "consul "],
    ),
    ("doctor --terraform . --recursive -o sarif", &["2.1.0"]),
    ("doctor --terraform . --recursive", &["1 root module"]),
    ("doctor --terraform .", &["address from host"]),
    ("doctor --terraform", &["terraform infra"]),
    ("doctor --context deploy", &["context deploy", "ada"]),
    ("doctor", &["context prod", "ada"]),
    ("eks login --console", &["signed in to console/"]),
    ("eks login", &["signed in to sso-session/corp"]),
    ("export argocd", &["execProviderConfig", "role/argocd"]),
    ("export consul", &["k8sAuthMethodHost"]),
    (
        "export terraform --provider",
        &[r#"provider "kubectl""#, "alias"],
    ),
    (
        "export terraform",
        &[r#"provider "kubernetes""#, r#"provider "helm""#],
    ),
    ("keychain status -o json", &[r#""enabled": false"#]),
    ("keychain status", &["is off", "in clear"]),
    ("login --all", &["signed in to eks:sso-session/corp"]),
    ("logout", &["signed out of eks:sso-session/corp"]),
    ("rancher list", &[r#""name": "ci""#]),
    ("rancher login", &["stored the key"]),
    ("rancher logout", &["forgot the key ci"]),
    ("status --context", &["signed in to eks:sso-session/corp"]),
    ("status", &["eks:sso-session/corp", "- prod", "ready"]),
];

fn pages() -> Vec<PathBuf> {
    let manual = fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|file| file.unwrap().path());
    let mut pages: Vec<_> = manual
        .filter(|path| path.extension().is_some_and(|it| it == "md"))
        .collect();
    pages.push(Path::new(ROOT).join("README.md"));
    pages
}

/// Each fenced block's language and text.
fn snippets(page: &Path) -> Vec<(String, String)> {
    let text = fs::read_to_string(page).unwrap();
    let blocks = text.split("```").skip(1).step_by(2);
    blocks
        .map(|block| block.split_once('\n').unwrap())
        .map(|(language, body)| (language.into(), body.into()))
        .collect()
}

/// The computer of someone who follows one page.
struct Reader {
    world: World,
    api_server: Server,
    /// A Rancher API key of the user `ada`.
    rancher_key: String,
    variables: Vec<(&'static str, String)>,
    /// The services that list clusters, for the pages that search.
    clouds: Option<(aws::Organization, azure::ResourceManager)>,
}

impl Reader {
    fn of(page: &str) -> Self {
        let world = world();
        let mut reader = Self {
            api_server: Server::https(welcome),
            rancher_key: world.rancher.key("ada"),
            variables: Vec::new(),
            clouds: None,
            world,
        };
        let Self { world, .. } = &reader;
        let keys = aws::user("alice").ini();
        world.write(
            ".aws/credentials",
            format!("[default]\n{keys}[prod]\n{keys}"),
        );
        world.install_fake_az("ada@lab.test");
        world.write("key.txt", &reader.rancher_key);
        world.write("secrets/rancher", password_of("argo"));
        world.script("kubectl", "cat");

        let eks = "--cluster-name prod --region eu-west-1";
        let kubelogin = format!("get-token -l spn --server-id {}", azure::AKS_SERVER);
        match page {
            "README" => reader.use_plugin("aws", &format!("eks get-token {eks}")),
            "convert" | "ci" => reader.use_plugin("kubelogin", &kubelogin),
            "sign-in" => {
                configure_sso(world);
                reader.use_plugin("kubecred", &format!("eks {eks} --profile admin"));
            }
            "gke" => {
                world.install_fake_gcloud("ada");
                world.write("key.json", world.google.key("ci").to_string());
                reader.use_plugin("gke-gcloud-auth-plugin", "--account=ada@lab.test");
            }
            "discover" | "getting-started" => {}
            _ => reader.use_plugin("kubecred", &format!("eks {eks}")),
        }
        match page {
            "cache" => drop(crate::spn(world).run().token()),
            "doctor" | "troubleshooting" | "ci" => reader.write_files_for_doctor(),
            _ => {}
        }
        if page == "ci" {
            reader.variables = world.entra.github_variables().into();
        } else if page == "oidc" {
            reader.variables = crate::oidc_people::for_the_manual(world);
        }
        if ["README", "ci", "discover", "getting-started"].contains(&page) {
            reader.join_a_company(page == "discover");
        }
        reader
    }

    /// Gives the reader some clusters to discover.
    fn join_a_company(&mut self, is_signed_in: bool) {
        let (aws, arm) = (aws::Organization::start(), azure::ResourceManager::start());
        let (world, server) = (&self.world, &self.api_server.url);
        for (id, name, clusters) in [
            (aws::ACCOUNT, "Lab", &["lab"][..]),
            ("000000000042", "Payments", &["ledger", "prod"]),
            ("000000000043", "Payroll", &["prod"]),
        ] {
            world.sso.set_account(id, name, &["Admin"]);
            for cluster in clusters {
                aws.add_with(id, "eu-west-1", cluster, json!({"endpoint": server}));
            }
        }
        aws.deny("ListClusters 000000000042 us-east-1");
        if is_signed_in {
            configure_sso(world);
            world.aws_sso_login("corp", "dana", 3600);
        }
        arm.add_subscription(azure::TENANT, "s1", "Payments");
        let entra = json!({"managed": true, "tenantID": azure::TENANT});
        arm.add_with(
            "s1",
            "web",
            "shop",
            json!({"aadProfile": entra, "fqdn": server}),
        );
        install_az(world, &arm, "ada@lab.test");
        world.install_fake_gcloud("ada");
        let web = google::cluster("web", "europe-west1");
        world.google.project("shop", |it| it.clusters.push(web));
        self.variables.extend(aws.variables());
        let host = arm.url.trim_start_matches("https://");
        self.variables.push(("ARM_METADATA_HOSTNAME", host.into()));
        self.clouds = Some((aws, arm));
    }

    /// Writes a kubeconfig with the contexts `prod` and `edge`.
    fn use_plugin(&self, command: &str, args: &str) {
        let args: Vec<_> = args.split(' ').collect();
        let mut config = kubeconfig(&self.api_server.url, &LAB_CA, plugin(command, &args));
        let context = |name| json!({"name": name, "context": {"cluster": "lab", "user": "prod"}});
        config["users"][0]["name"] = "prod".into();
        config["contexts"] = json!([context("prod"), context("edge")]);
        config["current-context"] = "prod".into();
        self.world.write(".kube/config", config.to_string());
    }

    fn write_files_for_doctor(&self) {
        for (file, line) in [
            ("infra/main.tf", "export terraform"),
            ("cluster-secret.yaml", "export argocd --pod-identity"),
            ("clusters.yaml", "export argocd --pod-identity"),
        ] {
            self.world.write(file, self.world.kubecred(line).run().ok());
        }
        let reviewer = jwt_with(&json!({"sub": "system:serviceaccount:consul:reviewer"}));
        let method = json!({"Host": self.api_server.url, "CACert": LAB_CA.pem(), "ServiceAccountJWT": reviewer});
        self.world.write("auth-method.json", method.to_string());
    }

    /// Replaces the manual's example hosts, paths and roles with the lab's.
    fn localise(&self, text: &str) -> String {
        text.replace("rancher.example.com", &self.world.rancher.url)
            .replace("https://id.example.com", &self.world.oidc.issuer())
            .replace("example.awsapps.com", "lab.awsapps.com")
            .replace("example.com", "lab.test")
            .replace("/run/secrets", "secrets")
            .replace("/shared", "shared")
            .replace("role/admin", "role/mfa")
            .replace("${{ vars.AZURE_CLIENT_ID }}", azure::APP)
            .replace("${{ vars.AZURE_TENANT_ID }}", azure::TENANT)
    }

    fn check(&mut self, language: &str, text: &str) {
        match language {
            "sh" => self.check_script(text),
            "yaml" => self.check_yaml(&serde_saphyr::from_str(text).unwrap()),
            "json" => self.check_report(&serde_json::from_str(text).unwrap()),
            "ini" => self.check_mfa_profile(text),
            "hcl" => {
                self.world.write("main.tf", text);
                self.world
                    .kubecred("doctor --terraform .")
                    .report()
                    .finds(&[]);
            }
            "text" if text.starts_with("kubecred: --profile") => {
                assert_eq!(eks(&self.world, "--profile prd").run().stderr, text);
            }
            "text" if text.starts_with("CONTEXT        CLUSTER") => {
                let line = "discover eks --sso-session corp --account pay* --region eu-*";
                let command = self.world.kubecred(line).envs(self.variables.clone());
                assert_eq!(command.run().ok(), text);
            }
            // A diagram, or output that differs on each run.
            "text" => {}
            _ => panic!("no check for this {language:?} snippet:\n{text}"),
        }
    }

    fn check_script(&self, script: &str) {
        self.world
            .command("bash")
            .arg("-n")
            .input(script)
            .run()
            .ok();
        for line in script.replace("\\\n", " ").lines() {
            let words = shlex::split(line).unwrap();
            let mut words = words.iter().skip_while(|word| word.contains('='));
            match words.next().map(String::as_str) {
                Some("kubecred") => {
                    let args: Vec<_> = words.map(String::as_str).collect();
                    self.check_command(line, &args.join(" "));
                }
                // These build or download the project, or need a cluster, so they are only parsed.
                Some(
                    "az" | "cargo" | "curl" | "docker" | "gcloud" | "gh" | "kubectl" | "scoop",
                )
                | None => {}
                Some(script) => assert!(Path::new(ROOT).join(script).is_file(), "{line}"),
            }
        }
    }

    fn check_command(&self, line: &str, args: &str) {
        let shell = self.world.command("bash").envs(self.variables.clone());
        let run = self.run_as_a_person(shell.args(["-o", "pipefail", "-c", line]), args);
        let printed = match line.split_once(" > ") {
            Some((_, file)) => run.ok().to_owned() + &self.world.read(file),
            None => run.ok().to_owned(),
        };
        if let Some((_, words)) = OUTPUTS.iter().find(|(start, _)| args.starts_with(start)) {
            for word in *words {
                assert!(printed.contains(word), "no {word:?} in {run:#?}");
            }
        } else if args.starts_with("man ") {
            assert!(self.world.path(".local/share/man/man1/kubecred.1").exists());
        } else if args.contains("--token-only") {
            self.check_token(args, printed.trim_end());
        } else {
            self.check_token(args, &run.token());
        }
    }

    /// Runs a command, and answers the prompt or the sign-in page that its arguments lead to.
    fn run_as_a_person(&self, mut command: Cmd, args: &str) -> Run {
        if args.starts_with("eks login")
            || args.starts_with("login")
            || args.contains("|| kubecred login")
        {
            self.world.sso.approve_as("dana");
            return self.world.in_the_browser(&command);
        }
        if args.starts_with("aks login") {
            self.world.entra.approve_as("admin@lab.test");
            return command.env("CI", "true").in_a_terminal().finish();
        }
        if args.contains("--login interactive") {
            command.vars = browser(&self.world).vars;
            self.world.entra.approve_as("admin@lab.test");
            let running = command.start();
            get(&visit_last_tab(&self.world, 1));
            return running.finish();
        }
        if args.contains("--auth-provider okta") {
            let rancher = &self.world.rancher;
            rancher.set_providers(&["localProvider", "oktaProvider"]);
            return signed_in(&self.world, &command, "ada").finish();
        }
        if !args.starts_with("rancher login") || args.contains("--token-stdin") {
            return command.run();
        }
        let (prompt, answer) = if args.contains("--username ada") {
            ("Password for ada: ", password_of("ada"))
        } else {
            ("Bearer token: ", self.world.rancher.key("ada"))
        };
        let mut terminal = command.in_a_terminal();
        terminal
            .wait_for(prompt)
            .type_in(&format!("{answer}\n"))
            .finish()
    }

    /// Checks that the token is for the identity that the page means.
    fn check_token(&self, args: &str, token: &str) {
        let expected = |named: &[(&str, &'static str)], default| {
            let found = named.iter().find(|(flag, _)| args.contains(flag));
            found.map_or(default, |(_, identity)| *identity)
        };
        match args.split(' ').next().unwrap() {
            "eks" if args.contains("--cluster-name demo") => {
                assert!(aws::url_of(token).contains("AKIDEXAMPLE"));
            }
            "eks" => assert_eq!(
                aws::verify(token, "prod").unwrap().lineage,
                expected(&[("--sso-session", "sso dana > Admin")], "alice")
            ),
            "aks" => {
                let named = [
                    ("--login-hint", "admin@lab.test"),
                    ("--token-only", azure::APP),
                ];
                assert_eq!(
                    azure::verify(token).unwrap(),
                    expected(&named, "ada@lab.test")
                );
            }
            "oidc" | "oidc-login" => {
                let named = [
                    ("--login github", "trusted-github"),
                    ("--token-env", "job"),
                    ("client-credentials", "confidential"),
                ];
                let subject = &kubecred_lab::claims_of(token)["sub"];
                assert_eq!(subject, expected(&named, "ada"));
            }
            "gke" => assert_eq!(google::lineage_of(token), expected(&[("adc", "ci")], "ada")),
            "rancher" | "token" => {
                let user = self.world.rancher.user_of(token).unwrap();
                assert_eq!(user, expected(&[("--username argo", "argo")], "ada"));
            }
            _ => panic!("nothing is expected of `kubecred {args}`"),
        }
    }

    /// Runs each exec stanza, init container and workflow step in a YAML value.
    fn check_yaml(&mut self, value: &Value) {
        let args = || serde_json::from_value::<Vec<String>>(value["args"].clone()).unwrap();
        if value["command"] == "kubecred" {
            self.check_stanza(value, &args());
        }
        if value["image"]
            .as_str()
            .is_some_and(|it| it.ends_with("/kubecred"))
        {
            self.world.kubecred("").args(args()).run().ok();
            assert!(self.world.path("shared/kubecred").exists());
        }
        if let Some(steps) = value["steps"].as_array() {
            for name in ["AZURE_CLIENT_ID", "AZURE_TENANT_ID"] {
                self.variables
                    .push((name, value["env"][name].as_str().unwrap().into()));
            }
            let action = format!("OWNER/kubecred@v{}", env!("CARGO_PKG_VERSION"));
            assert!(steps.iter().any(|step| step["uses"] == action));
            for script in steps.iter().filter_map(|step| step["run"].as_str()) {
                self.check_script(script);
            }
        }
        let items = value.as_array().into_iter().flatten();
        let members = value.as_object().into_iter().flat_map(|map| map.values());
        for inner in items.chain(members) {
            self.check_yaml(inner);
        }
    }

    /// Holds a stanza to client-go's rules, and runs it as client-go would.
    fn check_stanza(&self, stanza: &Value, args: &[String]) {
        let version = stanza["apiVersion"].as_str().unwrap();
        assert!(
            version.ends_with("/v1beta1")
                || version.ends_with("/v1") && stanza["interactiveMode"].is_string()
        );
        let mut info = json!({"apiVersion": version, "spec": {}});
        if stanza["provideClusterInfo"] == true {
            info["spec"]["cluster"] = json!({"server": self.world.rancher.proxy_url()});
        }
        let command = self.world.kubecred("").args(args);
        let run = command.env("KUBERNETES_EXEC_INFO", info.to_string()).run();
        assert_eq!(run.json()["apiVersion"], version);
        self.check_token(&args.join(" "), &run.token());
    }

    fn check_mfa_profile(&self, config: &str) {
        let keys = aws::user("alice").ini();
        self.world
            .write(".aws/credentials", format!("[default]\n{keys}"));
        self.world.write(".aws/config", config);
        let command = eks(&self.world, "--profile prod");
        let mut terminal = command.in_a_terminal();
        terminal
            .wait_for("MFA code")
            .type_in("123456\n")
            .finish()
            .ok();
        assert_eq!(aws_identity(&command), "alice > mfa");
    }

    /// Checks that a sample of JSON has the same keys as a real report of status, discover or doctor.
    fn check_report(&self, sample: &Value) {
        if sample.get("sign_ins").is_some() {
            let status = self.world.kubecred("status --context prod -o json");
            return assert_eq!(*sample, status.run().json());
        }
        if sample.get("failures").is_some() {
            let discover = self
                .world
                .kubecred("discover eks --sso-session corp -o json");
            let report = discover.envs(self.variables.clone()).run().json();
            return assert_eq!(key_paths(sample, ""), key_paths(&report, ""));
        }
        use_server(&self.world, &self.api_server, plugin("absent", &[]));
        self.world.kubecred("rancher").run().fails(3, &[]);
        let report = self.world.kubecred("doctor").report();
        assert_eq!(key_paths(sample, ""), key_paths(&report.0, ""));
    }
}

/// The path to each plain value in JSON, like `.checks.steps.name`.
fn key_paths(value: &Value, prefix: &str) -> BTreeSet<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(|it| key_paths(it, prefix)).collect(),
        Value::Object(members) => (members.iter())
            .flat_map(|(key, inner)| key_paths(inner, &format!("{prefix}.{key}")))
            .collect(),
        _ => [prefix.to_owned()].into(),
    }
}

#[test]
fn every_snippet_does_what_its_page_says() {
    for page in pages() {
        let mut reader = Reader::of(page.file_stem().unwrap().to_str().unwrap());
        for (language, text) in snippets(&page) {
            reader.check(&language, &reader.localise(&text));
        }
    }
}

#[test]
fn the_first_command_of_the_readme_prints_a_credential() {
    let mut snippets = snippets(pages().last().unwrap()).into_iter();
    let (_, script) = snippets
        .find(|(_, text)| text.contains("AKIDEXAMPLE"))
        .unwrap();
    let token = world().command("bash").args(["-c", &script]).run().token();
    assert!(aws::url_of(&token).contains("AKIDEXAMPLE"));
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let targets = text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, section) = target.split_once('#').unwrap_or((target, ""));
            let linked = fs::read_to_string(match file {
                "" => page.clone(),
                file => page.parent().unwrap().join(file),
            });
            let headings = linked.expect(target).to_lowercase().replace(' ', "-");
            let headings = headings.replace([',', '`'], "");
            assert!(
                section.is_empty() || headings.contains(&format!("#-{section}\n")),
                "{target}"
            );
        }
    }
}
