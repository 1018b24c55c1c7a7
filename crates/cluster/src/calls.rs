//! What calls to the API server share: how long they may take, and how they fail.

use std::time::Duration;

use anyhow::{Result, anyhow};
use kube::api::{PatchParams, PostParams};
use tokio::time::timeout;

/// The name under which the API server records podgate's writes.
pub const FIELD_MANAGER: &str = "podgate";

/// The API server gives a request up after a minute, so one that takes this long is lost.
const CALL_TIME: Duration = Duration::from_secs(90);
const ATTEMPT_TIME: Duration = Duration::from_secs(5);

/// For a create or a replace in podgate's name.
pub fn post_params() -> PostParams {
    PostParams { field_manager: Some(FIELD_MANAGER.into()), ..Default::default() }
}

/// For a patch in podgate's name.
pub fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..Default::default() }
}

/// Makes a command's call. The client itself would wait for ever.
pub async fn in_time<T>(call: impl Future<Output = T>) -> Result<T> {
    let late = |_| anyhow!("the API server did not answer in {} seconds", CALL_TIME.as_secs());
    timeout(CALL_TIME, call).await.map_err(late)
}

/// Makes a write that is tried again until it succeeds, and so only logs its failure. `what` is
/// such as "renew the Lease".
pub async fn attempt<T>(what: &str, write: impl Future<Output = kube::Result<T>>) -> Option<T> {
    match timeout(ATTEMPT_TIME, write).await {
        Ok(Ok(written)) => return Some(written),
        // Another replica came first, or our copy was stale.
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => {}
        Ok(Err(error)) => tracing::warn!(error = cause(error), "cannot {what}"),
        Err(_) => tracing::warn!(error = "the API server does not answer", "cannot {what}"),
    }
    None
}

/// What went wrong, in the API server's own words where it gave any.
pub fn cause(error: kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message,
        error => anyhow::Error::from(error).root_cause().to_string(),
    }
}

/// An error that tells only its [`cause`].
pub fn plainly(error: kube::Error) -> anyhow::Error {
    anyhow!(cause(error))
}
