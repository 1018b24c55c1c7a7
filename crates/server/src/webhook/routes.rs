//! HTTP: which path does what, and reading a body within the limits.

use std::time::{Duration, Instant};

use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{CONNECTION, CONTENT_TYPE, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Version};
use podgate_engine::Phase;
use tokio::time::timeout;

use super::capacity::Held;
use super::decide::Endpoint;
use super::limits::{DEFAULT_TIMEOUT, MAX_BODY_BYTES, MAX_TIMEOUT, USUAL_BODY_BYTES};
use super::refusal::Refusal;
use super::{Stage, Webhook, decide};

pub async fn respond(webhook: &Webhook, request: Request<Incoming>) -> Response<Full<Bytes>> {
    let endpoint = match request.uri().path() {
        "/mutate" => Endpoint::Admit(Phase::Mutate),
        "/validate-policy" => Endpoint::VetPolicy,
        // The second name is the one in YuniKorn's own webhook configuration.
        "/validate" | "/validate-conf" => Endpoint::Admit(Phase::Validate),
        path => return probe(webhook, path),
    };
    let is_http1 = request.version() < Version::HTTP_2;
    let mut response = match admit(webhook, endpoint, request).await {
        Ok(review) => reply(StatusCode::OK, "application/json", review),
        Err(Refusal { status, cause }) => {
            webhook.observer.refused(endpoint.phase(), status, &cause);
            text(status, &cause)
        }
    };
    // The API server does not retry a request that it sent into a connection as that closed.
    if is_http1 && webhook.is(Stage::Draining) {
        response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    }
    response
}

pub fn probe(webhook: &Webhook, path: &str) -> Response<Full<Bytes>> {
    match path {
        "/readyz" if !webhook.is(Stage::Ready) => {
            text(StatusCode::SERVICE_UNAVAILABLE, "not ready")
        }
        "/healthz" | "/readyz" => text(StatusCode::OK, "ok"),
        _ => text(StatusCode::NOT_FOUND, "not found"),
    }
}

async fn admit(
    webhook: &Webhook,
    endpoint: Endpoint,
    request: Request<Incoming>,
) -> Result<Vec<u8>, Refusal> {
    if request.method() != Method::POST {
        return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview"));
    }
    if webhook.is(Stage::Starting) {
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "podgate is starting"));
    }
    let (arrived, allowed) = (Instant::now(), callers_timeout(request.uri().query()));
    let stalled = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time");
    let mut held = webhook.capacity.hold();
    let body =
        timeout(allowed, read_body(request.into_body(), &mut held)).await.map_err(stalled)??;
    decide::decide(webhook, endpoint, &body, arrived, allowed).await
}

/// The API server says how long it waits, as `?timeout=10s`.
fn callers_timeout(query: Option<&str>) -> Duration {
    let seconds = |pair: &str| pair.strip_prefix("timeout=")?.strip_suffix('s')?.parse().ok();
    let stated = query.and_then(|query| query.split('&').find_map(seconds));
    stated.map_or(DEFAULT_TIMEOUT, Duration::from_secs).min(MAX_TIMEOUT)
}

async fn read_body(mut body: Incoming, held: &mut Held<'_>) -> Result<Vec<u8>, Refusal> {
    let too_large = || {
        let cause = format_args!("the body is larger than {} MiB", MAX_BODY_BYTES >> 20);
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause)
    };
    let announced =
        usize::try_from(body.size_hint().lower()).ok().filter(|&size| size <= MAX_BODY_BYTES);
    let mut bytes = Vec::with_capacity(announced.ok_or_else(too_large)?.min(USUAL_BODY_BYTES));
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|_| Refusal::bad_request("the body was cut off"))?;
        let Some(data) = frame.data_ref() else { continue };
        if bytes.len() + data.len() > MAX_BODY_BYTES {
            return Err(too_large());
        }
        // Bytes count as they arrive, so that a stalled client holds only what it has sent.
        held.grow(data.len())?;
        bytes.extend_from_slice(data);
    }
    Ok(bytes)
}

fn text(status: StatusCode, message: &str) -> Response<Full<Bytes>> {
    reply(status, "text/plain; charset=utf-8", format!("{message}\n").into())
}

pub fn reply(
    status: StatusCode,
    content_type: &'static str,
    body: Vec<u8>,
) -> Response<Full<Bytes>> {
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
