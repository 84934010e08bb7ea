//! A person who has signed in to an OpenID provider.

use kubecred_lab::oidc::CLIENT;
use kubecred_lab::{Cmd, World};

pub fn person(world: &World) -> (Cmd, &'static str) {
    // The token must outlast the whole benchmark.
    world.oidc.set(|it| it.lifetime = 24 * 3600);
    let issuer = world.oidc.issuer();
    let command = world.kubecred(&format!(
        "oidc --issuer {issuer} --client-id {CLIENT} --scope email --scope groups"
    ));
    let sign_in = command.clone().line("--login devicecode");
    sign_in.in_a_terminal().finish().token();
    (command, "ada")
}
