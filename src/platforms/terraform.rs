//! What doctor and export ask a platform about its cloud's Terraform provider and resources.

use serde_json::Value;

use crate::formats::terraform::{Field, Object, Reference, Scope};

pub(crate) trait Resources {
    /// The types that stand for a cluster, for an export to refer to.
    fn clusters(&self) -> &'static [ClusterResource];

    /// What an attribute holds, if it is one of this cloud's.
    fn content_of(&self, _scope: &Scope, _reference: &Reference) -> Option<Content> {
        None
    }

    /// The arguments with which kubecred gets the same token as a data source, for a fix in
    /// `scope`. `None` if it is not this cloud's, or if flags cannot say who it signs in as.
    fn args_in_place_of(&self, _scope: &Scope, _source: &Reference) -> Option<Vec<Value>> {
        None
    }

    fn cloud_provider(&self) -> Option<&'static CloudProvider> {
        None
    }
}

pub(crate) struct ClusterResource {
    /// Like `aws_eks_cluster`. The resource and the data source have the same attributes.
    pub(crate) kind: &'static str,
    /// The expression for the API server's URL, from the resource's address and the context's
    /// server. `None` if the resource does not tell a server of that kind.
    pub(crate) host: fn(&str, &str) -> Option<String>,
    /// The attribute that has the CA in base64. `None` if the CA is not the cluster's own.
    pub(crate) authority: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Empty,
    /// Text that does not expire during a run.
    Text,
    ShortLivedToken,
    /// PEM in base64, where the providers want PEM.
    Base64,
    /// Empty on a cluster that is signed in to with a plugin, and else [`Self::Text`].
    TextOrEmpty,
    /// Empty on such a cluster, and else [`Self::Base64`].
    Base64OrEmpty,
}

/// A cloud's own Terraform provider, whose settings no plugin sees.
pub(crate) struct CloudProvider {
    pub(crate) name: &'static str,
    pub(crate) identity_settings: &'static [IdentitySetting],
    /// The flags and variables by which a stanza chooses an identity of its own.
    pub(crate) identity_options: &'static [&'static str],
}

/// A setting that makes the provider sign in as someone other than its environment says.
pub(crate) struct IdentitySetting {
    /// With a dot after a nested block's name, like `assume_role.role_arn`.
    pub(crate) path: &'static str,
    /// The flag that tells a plugin the same.
    pub(crate) flag: Option<&'static str>,
    /// The setting of the same block without which it has no effect.
    pub(crate) only_with: Option<&'static str>,
    /// The variable that tells both the same.
    pub(crate) variable: Option<&'static str>,
    /// The value that applies without that variable.
    pub(crate) default: Option<&'static str>,
}

impl IdentitySetting {
    pub(crate) const fn new(path: &'static str, flag: Option<&'static str>) -> Self {
        Self {
            path,
            flag,
            only_with: None,
            variable: None,
            default: None,
        }
    }

    /// Its field in a provider's settings, unless that is empty.
    pub(crate) fn find<'a>(&self, settings: &'a Object) -> Option<&'a Field> {
        let (settings, name) = self.place_in(settings)?;
        let given = |name: &str| {
            settings
                .get(name)
                .filter(|it| it.value.is_empty() != Some(true))
        };
        given(name).filter(|_| self.only_with.is_none_or(|it| given(it).is_some()))
    }

    /// The settings of the block that it belongs in, and its name there.
    fn place_in<'a>(&self, settings: &'a Object) -> Option<(&'a Object, &'static str)> {
        let Some((block, name)) = self.path.split_once('.') else {
            return Some((settings, self.path));
        };
        let mut blocks = settings.get(block)?.value.alternatives().iter();
        Some((blocks.find_map(|it| it.settings())?, name))
    }

    /// Whether one flag, or none, stands for it in every run. That is not so if its block is
    /// repeated or conditional, or if it is empty only until a run sets a variable.
    fn is_settled(&self, settings: &Object) -> bool {
        let block = (self.path.split_once('.')).and_then(|(block, _)| settings.get(block));
        let field = (self.place_in(settings)).and_then(|(settings, name)| settings.get(name));
        let is_absent = |it: &Field| it.value.is_empty() == Some(true) && !it.is_adjustable;
        block.is_none_or(|it| it.value.is_one_block() || is_absent(it))
            && !field.is_some_and(Field::is_empty_by_default)
    }
}

impl CloudProvider {
    /// The flags that repeat each identity setting of a provider, for a fix in `scope`. `None` if
    /// a setting has no flag, or may be empty, which a flag must not be.
    pub(crate) fn flags_for(&self, scope: &Scope, settings: &Object) -> Option<Vec<Value>> {
        let mut args = Vec::new();
        for setting in self.identity_settings {
            if !setting.is_settled(settings) {
                return None;
            }
            if let Some(field) = setting.find(settings) {
                args.extend([setting.flag?.into(), flag_value(scope, field)?]);
            }
        }
        Some(args)
    }
}

/// A field as the value of a flag in `scope`, unless it is written so that it may be empty.
pub(crate) fn flag_value(scope: &Scope, field: &Field) -> Option<Value> {
    let may_be_empty = (field.value.alternatives().iter()).any(|it| it.is_empty() == Some(true));
    scope.written(field).filter(|_| !may_be_empty)
}

/// The settings of the provider that a resource or data source gets. `None` for an alias that only
/// a caller of the root would configure.
pub(crate) fn provider_settings(scope: &Scope, reference: &Reference) -> Option<Object> {
    let (scope, block) = scope.follow(reference);
    let address = block.provider();
    match scope.provider(&address) {
        Some((scope, block)) => Some(scope.settings(&block)),
        None => (!address.contains('.')).then(Object::new),
    }
}
