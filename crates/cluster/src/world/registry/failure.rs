//! Why a look-up failed.

use std::fmt;
use std::time::Duration;

use reqwest::StatusCode;

/// It reaches the pod's author, so it never holds what a server wrote, nor a URL.
#[derive(Debug)]
pub enum Failure {
    Unreachable(String),
    TimedOut(Duration),
    /// With the pause that the registry asks for.
    RateLimited(Option<Duration>),
    Status(StatusCode),
    Other(String),
}

impl From<&str> for Failure {
    fn from(cause: &str) -> Self {
        Self::Other(cause.into())
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(anyhow::Error::from(error.without_url()).root_cause().to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(cause) => write!(f, "cannot connect: {cause}"),
            Self::TimedOut(time) => write!(f, "timed out after {time:?}"),
            Self::RateLimited(_) => write!(f, "rate limited ({})", StatusCode::TOO_MANY_REQUESTS),
            Self::Status(status @ StatusCode::NOT_FOUND) => write!(f, "tag not found ({status})"),
            Self::Status(status) => write!(f, "it answered {status}"),
            Self::Other(cause) => f.write_str(cause),
        }
    }
}
