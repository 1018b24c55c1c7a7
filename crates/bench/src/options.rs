//! The command line.

use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use clap::Parser;

/// Measures podgate beside its baselines, and prints a Markdown table of ratios. Linux only.
#[derive(Parser)]
pub struct Options {
    /// Run only the rows whose names contain one of these
    pub filters: Vec<String>,
    /// Print the names of the rows, and measure nothing
    #[arg(long)]
    pub list: bool,
    /// The folder with noop-webhook.go and restricted.rego [default: crates/bench/baselines]
    #[arg(long, value_name = "DIR")]
    pub baselines: Option<PathBuf>,
    /// The binary to measure [default: built from this checkout, in this program's profile]
    #[arg(long, value_name = "FILE")]
    pub podgate: Option<PathBuf>,
    /// Seeds the generated inputs [default: a fresh one, which is printed]
    #[arg(long)]
    pub seed: Option<u64>,
    /// How many times each side is measured; a figure is the median
    #[arg(long, default_value = "5")]
    pub rounds: NonZeroUsize,
    /// How long a webhook is under load in each round
    #[arg(long, default_value = "1", value_name = "SECONDS")]
    pub round_time: NonZeroU32,
    /// How many requests the `soak` row sends
    #[arg(long, default_value = "10000000", value_name = "COUNT")]
    pub soak_requests: usize,
    /// Load this running webhook in podgate's place, in the `serve/` rows. It must be on
    /// loopback, and its certificate is not checked
    #[arg(long, requires = "pid", value_parser = loopback_url)]
    pub url: Option<(String, String)>,
    /// The process id of the webhook at --url
    #[arg(long, requires = "url")]
    pub pid: Option<u32>,
    /// Accept any verdict from --url, not just that of `restricted` in the namespace `bench`
    #[arg(long, requires = "url")]
    pub any_verdict: bool,
}

impl Options {
    pub fn selects(&self, row: &str) -> bool {
        let named = self.filters.is_empty() || self.filters.iter().any(|part| row.contains(part));
        named && (self.url.is_none() || row.starts_with("serve/"))
    }
}

/// Splits a URL into its origin and its path.
fn loopback_url(url: &str) -> Result<(String, String), &'static str> {
    let rest = url.strip_prefix("https://").ok_or("it must start with https://")?;
    let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
    match host.replacen("localhost:", "127.0.0.1:", 1).parse::<SocketAddr>() {
        Ok(address) if address.ip().is_loopback() => {
            Ok((format!("https://{address}"), format!("/{path}")))
        }
        _ => Err("it must name a loopback address and a port, as in https://127.0.0.1:8443/admit"),
    }
}

#[cfg(test)]
mod tests {
    use super::loopback_url;

    #[test]
    fn only_a_loopback_webhook_can_be_loaded() {
        let (origin, path) = loopback_url("https://localhost:8443/v1/admit").unwrap();
        assert_eq!((&*origin, &*path), ("https://127.0.0.1:8443", "/v1/admit"));
        assert_eq!(loopback_url("https://[::1]:8443").unwrap().1, "/");
        for url in ["https://192.0.2.1:8443/", "https://127.0.0.1:1@webhook.example/"] {
            assert!(loopback_url(url).unwrap_err().contains("loopback"), "{url}");
        }
    }
}
