//! The arguments that replace Terraform's `aws_eks_cluster_auth`.

use serde_json::{Map, Value};

use crate::formats::terraform::{Module, bodies, reference};

/// The same cluster and identity as the data source, which signs as its `aws` provider.
/// `None` where flags cannot say that.
pub(super) fn args_for(module: &Module, data: &Map<String, Value>) -> Option<Vec<Value>> {
    const NO_FLAG_FOR: [&str; 5] = [
        "access_key",
        "assume_role_with_web_identity",
        "dynamic",
        "shared_config_files",
        "shared_credentials_files",
    ];
    let aws = data.get("provider").and_then(reference).unwrap_or("aws");
    let aws = module.find("provider", aws).map(|block| &block.body);
    let of_aws = |key| aws?.get(key);
    let mut roles = of_aws("assume_role").into_iter().flat_map(bodies);
    let role = roles.next();
    if roles.next().is_some() || NO_FLAG_FOR.into_iter().any(|key| of_aws(key).is_some()) {
        return None;
    }
    let of_role = |key| role?.get(key);
    let flags = [
        ("--cluster-name", data.get("name")),
        ("--region", data.get("region").or(of_aws("region"))),
        ("--profile", of_aws("profile")),
        ("--role-arn", of_role("role_arn")),
        ("--external-id", of_role("external_id")),
        ("--session-name", of_role("session_name")),
    ];
    let mut args = vec!["eks".into()];
    for (flag, value) in flags
        .into_iter()
        .filter_map(|(flag, value)| Some((flag, value?)))
    {
        let is_of_one_instance = ["each.", "count.index"]
            .iter()
            .any(|word| value.to_string().contains(word));
        if is_of_one_instance
            || value.is_null()
            || module.may_be_empty(value) && flag != "--cluster-name"
        {
            return None;
        }
        args.extend([flag.into(), value.clone()]);
    }
    Some(args)
}
