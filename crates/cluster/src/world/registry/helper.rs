//! Docker's credential helpers, such as `docker-credential-ecr-login`.

use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use podgate_kubernetes::image::DOCKER_HUB;
use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::OnceCell;

use super::credentials::Credentials;
use crate::lock;

/// A helper can take a second to start, and its tokens last far longer than this.
const LIFETIME: Duration = Duration::from_secs(300);
/// The name under which `docker login` stores Docker Hub's credentials.
const DOCKER_HUB_SERVER: &str = "https://index.docker.io/v1/";

type Run = Arc<OnceCell<Result<Credentials, String>>>;

/// What helpers have said, by registry.
#[derive(Default)]
pub struct Helpers(Mutex<HashMap<String, (Instant, Run)>>);

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Printed {
    username: Option<String>,
    secret: String,
}

impl Helpers {
    /// The credentials that helper `name` has for `registry`, or why there are none.
    pub async fn run(&self, name: &str, registry: &str) -> Result<Credentials, String> {
        let run = {
            let mut runs = lock(&self.0);
            runs.retain(|_, (started, _)| started.elapsed() < LIFETIME);
            let entry = runs.entry(registry.into());
            Arc::clone(&entry.or_insert_with(|| (Instant::now(), Run::default())).1)
        };
        run.get_or_init(|| get(name, registry)).await.clone()
    }
}

/// What a helper prints can hold a secret, so no message quotes it.
async fn get(name: &str, registry: &str) -> Result<Credentials, String> {
    let program = format!("docker-credential-{name}");
    if name.contains(std::path::is_separator) {
        return Err(format!("`{name}` is not the name of a credential helper"));
    }
    let cannot_run = |error: std::io::Error| format!("cannot run {program}: {error}");
    let mut command = Command::new(&program);
    command.arg("get").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.kill_on_drop(true).spawn().map_err(cannot_run)?;
    if let Some(mut input) = child.stdin.take() {
        let server = if registry == DOCKER_HUB { DOCKER_HUB_SERVER } else { registry };
        // A helper is free not to read its input.
        let _ = input.write_all(server.as_bytes()).await;
    }
    let output = child.wait_with_output().await.map_err(cannot_run)?;
    let printed = serde_json::from_slice::<Printed>(&output.stdout).ok();
    let Printed { username, secret } = printed
        .filter(|printed| output.status.success() && !printed.secret.is_empty())
        .ok_or_else(|| format!("{program} gave no credentials for it ({})", output.status))?;
    Ok(match username.unwrap_or_default() {
        user if user == "<token>" => Credentials::Refresh(secret),
        user => Credentials::Password { user, password: secret },
    })
}
