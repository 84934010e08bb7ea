//! Terraform's `aws` provider and its EKS resources.

use serde_json::Value;

use crate::formats::terraform::{Reference, Scope};
use crate::platforms::terraform::{
    CloudProvider, ClusterResource, Content, IdentitySetting, Resources, flag_value,
    provider_settings,
};

const TOKEN_SOURCE: &str = "aws_eks_cluster_auth";

static AWS: CloudProvider = CloudProvider {
    name: "aws",
    identity_settings: &[
        IdentitySetting {
            variable: Some("AWS_PROFILE"),
            default: Some("default"),
            ..IdentitySetting::new("profile", Some("--profile"))
        },
        IdentitySetting::new("assume_role.role_arn", Some("--role-arn")),
        IdentitySetting {
            only_with: Some("role_arn"),
            ..IdentitySetting::new("assume_role.external_id", Some("--external-id"))
        },
        IdentitySetting {
            only_with: Some("role_arn"),
            ..IdentitySetting::new("assume_role.session_name", Some("--session-name"))
        },
        IdentitySetting::new("assume_role_with_web_identity.role_arn", None),
        IdentitySetting {
            variable: Some("AWS_ACCESS_KEY_ID"),
            ..IdentitySetting::new("access_key", None)
        },
    ],
    identity_options: &[
        "--profile",
        "--role",
        "--role-arn",
        "--sso-session",
        "AWS_ACCESS_KEY_ID",
        "AWS_CONFIG_FILE",
        "AWS_DEFAULT_PROFILE",
        "AWS_PROFILE",
        "AWS_ROLE_ARN",
        "AWS_SHARED_CREDENTIALS_FILE",
    ],
};

pub(super) struct EksResources;

impl Resources for EksResources {
    fn clusters(&self) -> &'static [ClusterResource] {
        &[ClusterResource {
            kind: "aws_eks_cluster",
            host: |address, _| Some(format!("{address}.endpoint")),
            authority: Some("certificate_authority[0].data"),
        }]
    }

    fn content_of(&self, _: &Scope, reference: &Reference) -> Option<Content> {
        match (reference.kind(), reference.path.as_str()) {
            ("aws_eks_cluster", "certificate_authority.data") => Some(Content::Base64),
            (TOKEN_SOURCE, "token") => Some(Content::ShortLivedToken),
            (_, "cluster_certificate_authority_data")
                if reference.is_from_module("terraform-aws-modules/eks/aws") =>
            {
                Some(Content::Base64)
            }
            (_, "eks_cluster_certificate_authority_data")
                if reference.is_from_module("cloudposse/eks-cluster/aws") =>
            {
                Some(Content::Base64)
            }
            _ => None,
        }
    }

    /// The data source signs as its `aws` provider.
    fn args_in_place_of(&self, scope: &Scope, source: &Reference) -> Option<Vec<Value>> {
        if source.kind() != TOKEN_SOURCE {
            return None;
        }
        let (home, block) = scope.follow(source);
        let (data, aws) = (home.settings(&block), provider_settings(scope, source)?);
        let other_files = [
            "shared_config_files",
            "shared_credentials_file",
            "shared_credentials_files",
        ];
        if other_files.iter().any(|key| aws.contains_key(*key)) {
            return None;
        }
        let name = scope.written(data.get("name")?)?;
        let mut args = vec!["eks".into(), "--cluster-name".into(), name];
        if let Some(region) = data.get("region").or(aws.get("region")) {
            args.extend(["--region".into(), flag_value(scope, region)?]);
        }
        args.extend(AWS.flags_for(scope, &aws)?);
        Some(args)
    }

    fn cloud_provider(&self) -> Option<&'static CloudProvider> {
        Some(&AWS)
    }
}
