//! What `kubecred doctor` found.

use serde_json::Value;

use crate::{Cmd, MARKER};

pub struct Report(pub Value);

impl Cmd {
    /// Runs doctor for JSON, and checks what must be true of every report.
    #[track_caller]
    pub fn report(&self) -> Report {
        let run = self.clone().line("-o json").run();
        let report =
            Report(serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:#?}")));
        let has_error = report.findings().any(|it| it["severity"] == "error");
        assert_eq!(
            (run.code, run.stderr.as_str()),
            (Some(has_error.into()), ""),
            "{run:#?}"
        );
        for secret in [MARKER, "k8s-aws-v1.", "eyJ", "PRIVATE KEY"] {
            assert!(
                !run.stdout.contains(secret),
                "a secret leaked: {}",
                run.stdout
            );
        }
        assert!(
            report
                .findings()
                .all(|it| it["message"] != "" && it["fix"] != "")
        );
        report
    }
}

impl Report {
    fn findings(&self) -> impl Iterator<Item = &Value> {
        self.0["findings"].as_array().unwrap().iter()
    }

    /// Each finding, written like `error anonymous`.
    pub fn found(&self) -> Vec<String> {
        (self.findings())
            .map(|it| {
                format!(
                    "{} {}",
                    it["severity"].as_str().unwrap(),
                    it["id"].as_str().unwrap()
                )
            })
            .collect()
    }

    /// Checks that the findings are exactly these.
    #[track_caller]
    pub fn finds(&self, expected: &[&str]) -> &Self {
        assert_eq!(self.found(), expected, "{:#}", self.0);
        self
    }

    #[track_caller]
    pub fn says(&self, words: &[&str]) -> &Self {
        // JSON doubles each backslash of a Windows path.
        let text = self.0.to_string().replace(r"\\", r"\");
        for word in words {
            assert!(text.contains(word), "no {word:?} in {:#}", self.0);
        }
        self
    }

    /// The fixes of all errors, or else of all findings.
    pub fn fix(&self) -> String {
        let worst = &self.0["findings"][0]["severity"];
        let fixes = self.findings().filter(|it| it["severity"] == *worst);
        fixes
            .map(|it| format!("{}\n", it["fix"].as_str().unwrap()))
            .collect()
    }

    pub fn user(&self) -> &str {
        self.0["checks"][0]["user"].as_str().unwrap_or_default()
    }
}
