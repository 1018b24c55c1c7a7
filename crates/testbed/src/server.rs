//! A running webhook.

use crate::{
    Answer, Api, Https, Identity, Process, Program, Registration, Review, Webhooks, free_port,
};

/// `podgate serve`, from [`Program::serve`], or any other webhook. Dropping it kills it.
pub struct Server {
    /// For the process id, the log and signals.
    pub process: Process,
    /// For the URL, the CA and raw calls.
    pub https: Https,
    /// Keeps the scratch folder, with the certificate and the policy files.
    _program: Program,
}

impl Server {
    /// Has `spawn` start a server from a listen address and the paths of a certificate and its
    /// key, then waits for `/readyz`.
    pub fn start(program: &Program, spawn: impl FnOnce(&str, &str, &str) -> Process) -> Self {
        let (port, identity) = (free_port(), Identity::generate());
        let write = |name: String, pem| program.file(&name, pem).path(&name).display().to_string();
        let certificate = write(format!("tls-{port}.crt"), &identity.certificate);
        let key = write(format!("tls-{port}.key"), &identity.key);
        let address = format!("127.0.0.1:{port}");

        let mut process = spawn(&address, &certificate, &key);
        let https = Https::new(&format!("https://{address}"), &identity.ca);
        process.wait_until(|| https.get("/readyz").is_ok());
        Self { process, https, _program: program.clone() }
    }

    #[track_caller]
    pub fn mutate(&self, review: &Review) -> Answer {
        self.post("/mutate", review)
    }

    #[track_caller]
    pub fn validate(&self, review: &Review) -> Answer {
        self.post("/validate", review)
    }

    #[track_caller]
    pub fn post(&self, path: &str, review: &Review) -> Answer {
        Answer::new(review, &self.https.post_json(path, review.to_string().as_bytes()).ok())
    }

    /// Registers `/mutate` and `/validate` for resources such as `pods`, `pods/status` and
    /// `deployments`, and returns once the API server calls them.
    pub fn register(&self, api: &Api, resources: &[&str]) -> Registration {
        self.webhooks(resources).register(api)
    }

    /// The same, with more choices.
    pub fn webhooks(&self, resources: &[&str]) -> Webhooks {
        Webhooks::new(&self.https, resources)
    }
}
