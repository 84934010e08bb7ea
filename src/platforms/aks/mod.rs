//! Azure AKS.

pub(crate) mod argo;
pub(crate) mod convert_kubeconfig;
pub(crate) mod kubelogin;
pub(crate) mod login_change;
pub(crate) mod logout;
pub(crate) mod native;
pub(crate) mod overrides;
pub(crate) mod pod;
