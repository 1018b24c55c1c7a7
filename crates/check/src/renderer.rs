//! Running Helm and Kustomize, kept off the network.

use std::io::ErrorKind;
use std::process::{Command, Stdio};

use podgate_document::Source;
use podgate_input::secrets;
use podgate_kubernetes::words::clipped;

/// Go programs honour these variables, and cannot dial a port that does not exist.
const NO_NETWORK: [(&str, &str); 5] = [
    ("HTTP_PROXY", "http://network-is-off:99999"),
    ("HTTPS_PROXY", "http://network-is-off:99999"),
    ("NO_PROXY", ""),
    ("no_proxy", ""),
    ("GIT_ALLOW_PROTOCOL", "none"),
];

/// What the renderers may do beyond reading files. These are flags and never settings, since a
/// pull request can change the settings.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Helm and Kustomize")]
pub struct RenderArgs {
    /// Let Kustomize fetch remote bases, and Helm remote schemas
    #[arg(long)]
    pub allow_network: bool,
    /// Pass a flag to Kustomize, such as --enable-helm (repeatable)
    #[arg(long = "kustomize-flag", value_name = "FLAG", allow_hyphen_values = true)]
    pub kustomize_flags: Vec<String>,
}

/// Why nothing was rendered.
pub(crate) enum Failure {
    NotInstalled,
    /// What the program said, on one line.
    Said(String),
}

impl RenderArgs {
    /// What `command` prints.
    pub(crate) fn run(&self, command: &mut Command) -> Result<Source, Failure> {
        // Neither renderer needs a cluster, so neither gets its credentials.
        command
            .stdin(Stdio::null())
            .env("KUBECONFIG", if cfg!(unix) { "/dev/null" } else { "NUL" });
        if !self.allow_network {
            command.envs(NO_NETWORK);
        }
        match command.output() {
            Ok(output) if output.status.success() => Ok(Source::decode(&output.stdout)),
            Ok(output) => {
                Err(Failure::Said(match gist(&String::from_utf8_lossy(&output.stderr)) {
                    gist if gist.is_empty() => output.status.to_string(),
                    gist => gist,
                }))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Err(Failure::NotInstalled),
            Err(error) => Err(Failure::Said(error.to_string())),
        }
    }
}

/// The error in a renderer's output, up to where it starts to quote a manifest or a value.
fn gist(output: &str) -> String {
    const QUOTES: [&str; 7] = ["{\"", "map[", "config: `", "[\"", "!!", "`\n", "': '"];
    if output.contains("network-is-off") || output.contains("99999: invalid port") {
        return "it needs the network; pass --allow-network".into();
    }
    let start =
        ["Error: ", "error: "].iter().filter_map(|mark| Some(output.find(mark)? + mark.len()));
    let error = &output[start.min().unwrap_or(0)..];
    let error = error.split("\n\nUse --debug").next().unwrap_or_default().trim();
    let end = QUOTES.iter().filter_map(|quote| error.find(quote)).min().unwrap_or(error.len());
    let kept = secrets::cut_before(&error[..end]);
    let mut gist = kept.split_whitespace().collect::<Vec<_>>().join(" ");
    if kept.len() < error.len() {
        gist.push_str(" ...");
    }
    // Kustomize gives the cause last, after quoting the plugin's settings.
    if error.contains("--enable-helm") {
        gist = "it inflates a Helm chart; pass --kustomize-flag=--enable-helm".into();
    } else if error.contains("external plugins disabled") {
        gist = "it runs a plugin; if you trust that, pass --kustomize-flag=--enable-alpha-plugins"
            .into();
    }
    clipped(&gist, 600).to_string()
}
