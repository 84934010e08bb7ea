//! What is timed, and against what. A peer and kubecred get the very same arguments.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use kubecred_lab::azure::{AKS_SERVER, APP, SYSTEM_IDENTITY, TENANT};
use kubecred_lab::cluster::{ADMIN_TOKEN, Cluster, kubeconfig};
use kubecred_lab::pki::LAB_CA;
use kubecred_lab::{Cmd, World, aws, azure, google};
use serde_json::{Value, json};

use crate::gke;
use crate::measure::{Figures, Subject, Upstream};

const SYSTEM_BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";
const AWS_ARGS: &str = "--region eu-west-1 eks get-token --cluster-name lab --output json";

pub struct Case {
    pub title: &'static str,
    pub ours: Subject,
    pub other: Option<Subject>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy)]
pub enum Target {
    TimesFaster(f64),
    /// As a multiple of `/bin/true`.
    TimesTrue(f64),
    MiB(f64),
    PercentSlower(f64),
    MillisecondsMore(f64),
    Milliseconds(f64),
}

pub const WARM: [Target; 2] = [Target::TimesTrue(1.3), Target::MiB(4.0)];

/// Sets a world up, and returns the kubecred command and the identity that it must give.
pub type Scene = fn(&World) -> (Cmd, &'static str);

pub fn all(shipped: &Path, installed: &Path) -> Vec<Case> {
    use Upstream::{Each, Warm};
    let ours = |scene: Scene, upstream| subject("kubecred", shipped, scene, upstream);
    let aws_cli = |scene, upstream| peer("AWS CLI", "aws", subject("", shipped, scene, upstream));
    let kubelogin = |scene, upstream| {
        peer(
            "kubelogin",
            "kubelogin",
            subject("", shipped, scene, upstream),
        )
    };
    let is_dynamic = fs::read(installed)
        .unwrap()
        .windows(8)
        .take(4096)
        .any(|it| it == b"ld-linux");
    assert!(
        is_dynamic,
        "{} is not what `cargo install` makes",
        installed.display()
    );
    let warm = |title, scene, other, times: f64| Case {
        title,
        ours: ours(scene, Warm),
        other: Some(other),
        targets: [&[Target::TimesFaster(times)], &WARM[..]].concat(),
    };
    let alone = |title, ours, targets: &[Target]| Case {
        title,
        ours,
        other: None,
        targets: targets.into(),
    };
    let against = |title, ours, other, target| Case {
        title,
        ours,
        other: Some(other),
        targets: vec![target],
    };
    let itself = || subject("itself with one", shipped, eks_role, Warm);
    vec![
        warm("EKS from keys", eks_keys, aws_cli(eks_keys, Warm), 300.0),
        warm(
            "EKS with a role, warm",
            eks_role,
            aws_cli(eks_role, Warm),
            300.0,
        ),
        warm(
            "AKS azurecli, warm",
            azurecli,
            kubelogin(azurecli, Each(1)),
            300.0,
        ),
        warm("AKS spn, warm", spn, kubelogin(spn, Warm), 12.0),
        warm("AKS msi, warm", msi, kubelogin(msi, Each(1)), 12.0),
        alone(
            "`kubecred aks` with no flags, warm",
            ours(aks_auto, Warm),
            &WARM,
        ),
        alone(
            "OIDC, a person, warm",
            ours(crate::oidc::person, Warm),
            &WARM,
        ),
        gke::gcloud_case(shipped),
        gke::key_case(shipped),
        alone("Rancher, a stored key", ours(rancher, Warm), &WARM),
        alone(
            "Rancher, a key under the keychain",
            ours(crate::keychain::rancher, Warm),
            &[Target::Milliseconds(15.0)],
        ),
        against(
            "EKS with a role, cold",
            ours(eks_cold, Each(1)),
            aws_cli(eks_cold, Each(1)),
            Target::TimesFaster(30.0),
        ),
        against(
            "AKS spn, cold",
            ours(spn_cold, Each(1)),
            kubelogin(spn_cold, Each(2)),
            Target::TimesFaster(3.0),
        ),
        against(
            "AKS spn, cold, CA folder",
            ours(spn_cold_folder, Each(1)),
            kubelogin(spn_cold_folder, Each(2)),
            Target::TimesFaster(3.0),
        ),
        against(
            "`kubectl get ns`",
            kubectl(shipped, true),
            kubectl(shipped, false),
            Target::PercentSlower(5.0),
        ),
        against(
            "10,000 cache entries",
            ours(crowded_cache, Warm),
            itself(),
            Target::PercentSlower(10.0),
        ),
        against(
            "1,000 AWS profiles",
            ours(many_profiles, Warm),
            itself(),
            Target::MillisecondsMore(1.0),
        ),
        against(
            "1,000 AWS profiles, read as Go does",
            ours(many_profiles_for_argo, Warm),
            subject("itself with one", shipped, argo_role, Warm),
            Target::MillisecondsMore(1.0),
        ),
        alone(
            "`kubecred status`, 1,000 contexts",
            crate::fleet::status(shipped),
            &[Target::Milliseconds(100.0)],
        ),
        alone(
            "`doctor --recursive`, 500 Terraform files",
            crate::terraform::doctor(shipped, 500),
            &[Target::Milliseconds(100.0)],
        ),
        alone(
            "`doctor --recursive`, 5,000 Terraform files",
            crate::terraform::doctor(shipped, 5000),
            &[Target::Milliseconds(1000.0)],
        ),
        alone(
            "`cargo install` build, EKS with a role",
            subject("kubecred", installed, eks_role, Warm),
            &[Target::TimesTrue(2.3)],
        ),
    ]
}

pub fn subject(name: &'static str, kubecred: &Path, scene: Scene, upstream: Upstream) -> Subject {
    let world = Rc::new(World::new(kubecred));
    let (command, identity) = scene(&world);
    let inner = Rc::clone(&world);
    let is_valid = move |output: &str| {
        let credential: Value = serde_json::from_str(output).unwrap_or_default();
        let token = credential["status"]["token"].as_str().unwrap_or_default();
        let found = match token {
            // The AWS CLI puts the lab's own address into its token.
            _ if token.starts_with("k8s-aws") && name.is_empty() => {
                Some(aws::signer_of(token).lineage)
            }
            _ if token.starts_with("k8s-aws") => {
                aws::verify(token, aws::CLUSTER).ok().map(|it| it.lineage)
            }
            _ if token.starts_with("ya29.") => Some(google::lineage_of(token)),
            _ if token.starts_with("token-") => inner.rancher.user_of(token),
            _ => azure::verify(token)
                .ok()
                .or_else(|| inner.oidc.subject_of(token)),
        };
        let end = credential["status"]["expirationTimestamp"].as_str();
        credential["kind"] == "ExecCredential"
            && end.is_some_and(|end| *end > *kubecred_lab::time_in(0))
            && found.as_deref() == Some(identity)
    };
    Subject {
        name,
        command: command.as_a_client(),
        is_valid: Rc::new(is_valid),
        upstream,
        cache: (upstream != Upstream::Warm).then(|| world.cache()),
        world,
        figures: Figures::default(),
    }
}

fn peer(name: &'static str, program: &str, mut subject: Subject) -> Subject {
    subject.command.program = kubecred_lab::programs::find(program);
    // This is kubelogin's cache. The AWS CLI keeps nothing for `--role-arn`.
    let cache = subject
        .cache
        .map(|_| subject.world.path(".IdentityService"));
    Subject {
        name,
        cache,
        ..subject
    }
}

pub fn eks_keys(world: &World) -> (Cmd, &'static str) {
    (
        world
            .kubecred(AWS_ARGS)
            .envs(aws::user("alice").variables()),
        "alice",
    )
}

pub fn eks_native(world: &World) -> (Cmd, &'static str) {
    let command = world.kubecred("eks --cluster-name lab --region eu-west-1 --role-arn");
    (
        command
            .arg(aws::role_arn("deployer"))
            .envs(aws::user("alice").variables()),
        "alice > deployer",
    )
}

fn role_profile(name: &str) -> String {
    format!(
        "[profile {name}]\nrole_arn = {}\nsource_profile = alice\nregion = eu-west-1\noutput = json\n\n",
        aws::role_arn(name)
    )
}

/// In a profile, since the AWS CLI caches a role only there.
pub fn eks_role(world: &World) -> (Cmd, &'static str) {
    world.write(
        ".aws/credentials",
        format!("[alice]\n{}", aws::user("alice").ini()),
    );
    world.write(".aws/config", role_profile("deployer"));
    (
        world.kubecred(AWS_ARGS).env("AWS_PROFILE", "deployer"),
        "alice > deployer",
    )
}

fn many_profiles(world: &World) -> (Cmd, &'static str) {
    let scene = eks_role(world);
    let others: String = (1..1000)
        .map(|number| role_profile(&format!("team-{number}")))
        .collect();
    world.write(".aws/config", others + &role_profile("deployer"));
    scene
}

pub fn argo_role(world: &World) -> (Cmd, &'static str) {
    (
        world.kubecred("aws --cluster-name lab --profile deployer"),
        eks_role(world).1,
    )
}

fn many_profiles_for_argo(world: &World) -> (Cmd, &'static str) {
    (argo_role(world).0, many_profiles(world).1)
}

/// Real entries, one for each session name, so that pruning has no reason to remove any.
fn crowded_cache(world: &World) -> (Cmd, &'static str) {
    let fill = eks_native(world).0.arg("--session-name");
    let aside = world.path("aside");
    fs::create_dir(&aside).unwrap();
    for number in 1..10_000 {
        let output = fill
            .clone()
            .arg(format!("name-{number}"))
            .to_command()
            .output()
            .unwrap();
        assert!(output.status.success());
        // Each write lists the directory, so it is kept small until the end.
        move_files(&world.cache(), &aside);
    }
    move_files(&aside, &world.cache());
    let (command, identity) = eks_role(world);
    command.run().ok();
    assert_eq!(world.cache_entries().len(), 10_000);
    (command, identity)
}

fn move_files(from: &Path, to: &Path) {
    for file in fs::read_dir(from).unwrap().flatten() {
        fs::rename(file.path(), to.join(file.file_name())).unwrap();
    }
}

/// The system's whole bundle, with the lab's authority last.
fn with_the_full_bundle(world: &World, command: Cmd) -> Cmd {
    let bundle = world.write(
        "bundle.pem",
        fs::read_to_string(SYSTEM_BUNDLE).unwrap() + &LAB_CA.pem(),
    );
    // Go would read the system's folder as well.
    let command = command.env("SSL_CERT_DIR", world.path("nowhere"));
    command.envs(["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"].map(|name| (name, &bundle)))
}

fn eks_cold(world: &World) -> (Cmd, &'static str) {
    let command = eks_keys(world)
        .0
        .arg("--role-arn")
        .arg(aws::role_arn("deployer"));
    (with_the_full_bundle(world, command), "alice > deployer")
}

pub fn get_token(world: &World, flags: &str) -> Cmd {
    world.kubecred(&format!("get-token --server-id {AKS_SERVER} {flags}"))
}

fn azurecli(world: &World) -> (Cmd, &'static str) {
    world.install_real_az();
    world.az_login(APP, TENANT);
    (get_token(world, "--login azurecli"), APP)
}

fn aks_auto(world: &World) -> (Cmd, &'static str) {
    (world.kubecred("aks"), azurecli(world).1)
}

pub fn spn(world: &World) -> (Cmd, &'static str) {
    let flags = format!(
        "--login spn --authority-host {}/ --disable-instance-discovery",
        world.entra.url
    );
    (
        get_token(world, &flags).envs(azure::app_variables(APP)),
        APP,
    )
}

fn spn_cold(world: &World) -> (Cmd, &'static str) {
    (with_the_full_bundle(world, spn(world).0), APP)
}

/// As with no variable set, when a folder is read that has each authority beside the bundle.
fn spn_cold_folder(world: &World) -> (Cmd, &'static str) {
    let system = Path::new(SYSTEM_BUNDLE).parent().unwrap();
    world
        .command("/bin/cp")
        .arg("-a")
        .arg(system)
        .arg("certs")
        .run()
        .ok();
    world.write("certs/lab.pem", LAB_CA.pem());
    (
        spn(world)
            .0
            .without("SSL_CERT_FILE")
            .env("SSL_CERT_DIR", world.path("certs")),
        APP,
    )
}

pub fn msi(world: &World) -> (Cmd, &'static str) {
    (
        get_token(world, "--login msi").envs(world.managed_identity.app_service()),
        SYSTEM_IDENTITY,
    )
}

pub fn rancher(world: &World) -> (Cmd, &'static str) {
    let login = world
        .kubecred("rancher login --token-stdin --server")
        .arg(&world.rancher.url);
    login.input(&world.rancher.key("ada")).run().ok();
    (
        world
            .kubecred("rancher --server")
            .arg(world.rancher.proxy_url()),
        "ada",
    )
}

fn kubectl(kubecred: &Path, through_kubecred: bool) -> Subject {
    let (world, cluster) = (Rc::new(World::new(kubecred)), Cluster::shared());
    let (plugin, _) = eks_role(&world);
    let args: Vec<_> = AWS_ARGS.split(' ').collect();
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1beta1", "command": plugin.program, "args": args});
    let user = if through_kubecred {
        json!({"exec": exec})
    } else {
        json!({"token": ADMIN_TOKEN})
    };
    world.write(
        ".kube/config",
        kubeconfig(&cluster.url, cluster.ca, user).to_string(),
    );
    Subject {
        name: if through_kubecred {
            "kubecred"
        } else {
            "a static token"
        },
        command: world
            .program("kubectl", "get ns")
            .env("AWS_PROFILE", "deployer"),
        world,
        is_valid: Rc::new(|output| output.contains("kube-system")),
        upstream: Upstream::Warm,
        cache: None,
        figures: Figures::default(),
    }
}
