//! `podgate status`: what a live install enforces, and whether it works.

mod probe;
mod webhooks;

use std::io::Write;

use anyhow::{Context, Result, bail};
use k8s_openapi::api::apps::v1::Deployment;
use kube::{Api, Client};
use podgate_check::report;
use podgate_check::status::Status;
use podgate_cluster::install::{Found, Install, PolicyLine, State};
use podgate_cluster::{ClusterArgs, in_time, names, plainly, runtime};
use podgate_engine::{Action, Timestamp};
use podgate_input::printable;
use serde::Serialize;

use self::webhooks::Webhook;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Try the dry run in this namespace [default: the context's, if podgate covers it]
    #[arg(short, long, value_parser = names::namespace)]
    namespace: Option<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    /// Show the podgate of this name, where several are installed
    #[arg(long, value_name = "NAME")]
    install: Option<String>,
    #[command(flatten)]
    cluster: ClusterArgs,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    Text,
    /// One object
    Json,
}

/// A part that could not be found out has its cause among the problems.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Overview {
    install: String,
    mode: String,
    replicas: String,
    certificate: String,
    dry_run: String,
    excluded_namespaces: Vec<String>,
    policies: Vec<PolicyLine>,
    webhooks: Vec<Webhook>,
    problems: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<Status> {
        let overview = runtime().block_on(self.overview())?;
        let text = match self.output {
            Format::Text => overview.text(),
            Format::Json => serde_json::to_string_pretty(&overview)? + "\n",
        };
        report::print(|out| out.write_all(text.as_bytes()))?;
        Ok(if overview.problems.is_empty() { Status::Admitted } else { Status::Denied })
    }

    async fn overview(&self) -> Result<Overview> {
        let client = self.cluster.connect().await?;
        let install = match Install::find(&client, self.install.as_deref()).await? {
            Found::Installed(install) => install,
            Found::Absent => bail!(
                "nothing is enforced: the cluster has no ValidatingWebhookConfiguration of podgate's"
            ),
            Found::Forbidden(cause) => bail!(cause),
        };
        let (mut problems, excluded) = (Vec::new(), install.excluded_namespaces());
        let state = install
            .state(&client)
            .await
            .and_then(|state| state.context("no replica has loaded them yet"));
        let state = kept(&mut problems, "policies", state);
        let webhooks =
            kept(&mut problems, "mutating webhooks", webhooks::mutating(&client, &install).await);
        let mut part = |what, found| {
            kept(&mut problems, what, found).unwrap_or_else(|| "see the problems".into())
        };
        let replicas = part("replicas", replicas(&client, &install).await);
        let certificate = part("certificate", certificate(&install, state.as_ref()));
        let dry_run =
            part("dry run", probe::probe(&client, self.namespace.as_deref(), &excluded).await);
        let mode = state.as_ref().map_or("unknown".into(), |state| mode(&install, state));
        let State { version, policies, problems: recorded, .. } = state.unwrap_or_default();
        problems.extend(recorded.iter().map(|(source, problem)| format!("{source}: {problem}")));
        let validating = install.webhooks.iter().map(Webhook::validating);
        Ok(Overview {
            install: format!("{}/{} {version}", install.namespace, install.name).trim_end().into(),
            mode,
            replicas,
            certificate,
            dry_run,
            excluded_namespaces: excluded,
            policies,
            webhooks: webhooks
                .into_iter()
                .flatten()
                .chain(validating)
                .filter(Webhook::is_called)
                .collect(),
            problems,
        })
    }
}

fn kept<T>(problems: &mut Vec<String>, what: &str, found: Result<T>) -> Option<T> {
    found.map_err(|error| problems.push(format!("{what}: {error:#}"))).ok()
}

fn mode(install: &Install, state: &State) -> String {
    let fails_open = install
        .webhooks
        .first()
        .is_some_and(|pods| pods.failure_policy.as_deref() == Some("Ignore"));
    let mode = if state.action == Action::Deny { "enforce" } else { state.action.as_str() };
    format!(
        "{mode}; pods are {} while podgate is down",
        if fails_open { "admitted" } else { "refused" }
    )
}

async fn replicas(client: &Client, install: &Install) -> Result<String> {
    let api = Api::<Deployment>::namespaced(client.clone(), &install.namespace);
    let deployment = in_time(api.get(&install.name)).await?.map_err(plainly)?;
    let status = deployment.status.unwrap_or_default();
    let [ready, all] = [status.ready_replicas, status.replicas].map(Option::unwrap_or_default);
    anyhow::ensure!(ready == all, "only {ready} of {all} are ready");
    Ok(format!("{ready} of {all} ready"))
}

/// The serving certificate's expiry as the leader recorded it, if the API server has a CA for it.
fn certificate(install: &Install, state: Option<&State>) -> Result<String> {
    let bundle = install.webhooks.first().and_then(|pods| pods.client_config.ca_bundle.as_ref());
    bundle.context("the webhook has no caBundle")?;
    let Some(expires) = state.and_then(|state| state.certificate_expires) else {
        return Ok("unknown".into());
    };
    anyhow::ensure!(expires > Timestamp::now(), "it expired at {expires}");
    Ok(format!("valid until {expires}"))
}

impl Overview {
    fn text(&self) -> String {
        let heading = [
            ("Install:", &self.install),
            ("Mode:", &self.mode),
            ("Replicas:", &self.replicas),
            ("Certificate:", &self.certificate),
            ("Dry run:", &self.dry_run),
            ("Leaves alone:", &self.excluded_namespaces.join(", ")),
        ]
        .map(|(what, value)| [what.to_owned(), value.clone()]);
        let policies = self.policies.iter().cloned().map(
            |PolicyLine { kind, name, action, source, state }| {
                [kind, name, action.map_or("-", Action::as_str).into(), state, source]
            },
        );
        let policy_columns = ["KIND", "NAME", "ACTION", "STATE", "SOURCE"].map(String::from);
        let webhook_columns = ["WEBHOOK", "IF DOWN", "OPERATIONS", "RESOURCES"].map(String::from);
        let mut parts = vec![
            table(heading),
            table([policy_columns].into_iter().chain(policies)),
            table(
                [webhook_columns].into_iter().chain(self.webhooks.iter().flat_map(Webhook::rows)),
            ),
        ];
        if !self.problems.is_empty() {
            parts.push(table(
                self.problems.iter().map(|problem| ["problem:".into(), problem.clone()]),
            ));
        }
        parts.join("\n")
    }
}

fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> =
        rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned())).collect();
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default()
    };
    // The last column is not padded, and may be long.
    let widths: [_; N] =
        std::array::from_fn(|column| if column + 1 < N { width(column) + 2 } else { 0 });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        cells.chain(["\n".into()]).collect::<String>()
    };
    rows.iter().map(line).collect()
}
