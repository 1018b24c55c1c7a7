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
    /// The same, from its token service.
    TokenStatus(StatusCode),
    /// There are no credentials that it would take.
    Unauthorized(String),
    /// It has answered, and has no such tag or no such signature.
    Refused(String),
    Other(String),
}

impl Failure {
    /// Whether asking again at once might help.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable(cause) => !cause.contains("certificate"),
            Self::RateLimited(_) => true,
            Self::Status(status) | Self::TokenStatus(status) => {
                matches!(status.as_u16(), 408 | 500 | 502..)
            }
            _ => false,
        }
    }

    pub fn is_unauthorized(&self) -> bool {
        match self {
            Self::Status(status) | Self::TokenStatus(status) => {
                matches!(*status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
            }
            other => matches!(other, Self::Unauthorized(_)),
        }
    }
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
            Self::Status(status) => write!(f, "it answered {status}"),
            Self::TokenStatus(status) => write!(f, "its token service answered {status}"),
            Self::Unauthorized(cause) | Self::Refused(cause) | Self::Other(cause) => {
                f.write_str(cause)
            }
        }
    }
}
