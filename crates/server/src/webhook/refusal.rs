//! Why a request gets no AdmissionReview. The API server then applies its failure policy.

use std::fmt::Display;

use hyper::StatusCode;

use super::capacity::Overloaded;

#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    /// It is logged, so it must not quote the body.
    pub cause: String,
}

impl Refusal {
    pub fn new(status: StatusCode, cause: impl Display) -> Self {
        Self { status, cause: cause.to_string() }
    }

    pub fn bad_request(cause: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, cause)
    }
}

impl From<Overloaded> for Refusal {
    fn from(_: Overloaded) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "podgate is at its capacity")
    }
}
