//! The credentials beside which client-go silently never runs a plugin, wherever they are written.

pub(crate) struct StaticCredential {
    /// The keys of a kubeconfig's user that give it.
    pub(super) keys: &'static [&'static str],
    /// The keys that complete it, and do nothing alone.
    pub(super) companion_keys: &'static [&'static str],
    /// The settings of Terraform's providers, each with the variable that is its default.
    /// The first gives the credential, and a second completes it.
    pub(crate) terraform: &'static [(&'static str, &'static str)],
}

impl StaticCredential {
    pub(crate) const ALL: &[Self] = &[
        Self {
            keys: &["token", "tokenFile"],
            companion_keys: &[],
            terraform: &[("token", "KUBE_TOKEN")],
        },
        Self {
            keys: &["username"],
            companion_keys: &["password"],
            terraform: &[("username", "KUBE_USER"), ("password", "KUBE_PASSWORD")],
        },
        Self {
            keys: &["client-certificate", "client-certificate-data"],
            companion_keys: &["client-key", "client-key-data"],
            terraform: &[
                ("client_certificate", "KUBE_CLIENT_CERT_DATA"),
                ("client_key", "KUBE_CLIENT_KEY_DATA"),
            ],
        },
    ];
}
