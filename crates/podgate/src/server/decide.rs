//! From the bytes of an AdmissionReview to the bytes of its answer.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use hyper::StatusCode;
use podgate_document::{Arena, Node, read_json_sparing};
use podgate_engine::{Origin, Pending, Phase, PolicySet, Reason, Request, Response};

use super::Webhook;
use super::limits::{LARGE_BODY_BYTES, QUICK_CEL_STEPS};
use super::routes::Refusal;
use crate::world::Asking;

/// An arena that has grown past this is freed rather than kept for the next request.
const KEPT_ARENA_BYTES: usize = 1 << 20;

struct Call<'a> {
    webhook: &'a Webhook,
    policies: &'a PolicySet,
    facts: &'a Asking<'a>,
    phase: Phase,
    body: &'a str,
    started: Instant,
}

type Attempt = Result<Result<Vec<u8>, Refusal>, Pending>;

pub async fn decide(
    webhook: &Webhook,
    phase: Phase,
    body: &[u8],
    patience: Duration,
) -> Result<Vec<u8>, Refusal> {
    let body =
        str::from_utf8(body).map_err(|error| bad_request(format_args!("not UTF-8: {error}")))?;
    let policies = webhook.policies.load_full();
    let facts = webhook.world.asking(&policies).within(patience);
    let call =
        Call { webhook, policies: &policies, facts: &facts, phase, body, started: Instant::now() };
    loop {
        let quick =
            || facts.briefly(QUICK_CEL_STEPS, || with_reused_arena(|arena| call.attempt(arena)));
        let attempt = match (body.len() <= LARGE_BODY_BYTES).then(quick).flatten() {
            Some(attempt) => attempt,
            None => {
                let turn =
                    tokio::time::timeout(patience / 2, webhook.capacity.slow_decisions.acquire());
                let _turn = turn.await.map_err(|_| Refusal::overloaded())?;
                tokio::task::block_in_place(|| call.attempt(&Arena::new()))
            }
        };
        match attempt {
            Ok(answer) => return answer,
            Err(Pending) => facts.answered().await,
        }
    }
}

impl Call<'_> {
    fn attempt(&self, arena: &Arena) -> Attempt {
        let review = match read_json_sparing(arena, self.body, self.policies.unread_in_review()) {
            Ok(review) => review,
            Err(error) => {
                return Ok(Err(bad_request(format_args!("{error}, at byte {}", error.offset))));
            }
        };
        let request = match Request::from_review(Node::root(arena, review)) {
            Ok(request) => request,
            // The cause may quote the body, so only its place is told, and logged.
            Err(invalid) => {
                return Ok(Err(bad_request(format_args!(
                    "not a valid AdmissionReview, at `{}`",
                    invalid.path
                ))));
            }
        };
        let response = failing_closed(request.uid, || {
            let decision =
                self.policies.admit(arena, &request, self.phase, Origin::Webhook, self.facts)?;
            let response = Response::new(arena, &request, &decision);
            self.webhook.observer.decided(
                self.phase,
                &request,
                &decision,
                response.is_patch(),
                self.started,
            );
            Ok(response)
        })?;
        let mut out = Vec::with_capacity(1024);
        response.write(review, &mut out);
        Ok(Ok(out))
    }
}

/// A panic denies this request. Dropping the connection instead could admit it, under
/// `failurePolicy: Ignore`.
fn failing_closed<'a>(
    uid: &'a str,
    decide: impl FnOnce() -> Result<Response<'a>, Pending>,
) -> Result<Response<'a>, Pending> {
    catch_unwind(AssertUnwindSafe(decide)).unwrap_or_else(|_| {
        tracing::error!(uid, "a decision panicked, and its request is denied");
        Ok(Response::refusal(
            uid,
            Reason::InternalError,
            "podgate failed to decide this request".into(),
        ))
    })
}

fn with_reused_arena<T>(work: impl FnOnce(&Arena) -> T) -> T {
    thread_local!(static ARENA: RefCell<Arena> = RefCell::default());
    ARENA.with_borrow_mut(|arena| {
        let done = work(arena);
        if arena.capacity() > KEPT_ARENA_BYTES {
            *arena = Arena::new()
        } else {
            arena.reset()
        }
        done
    })
}

fn bad_request(cause: impl std::fmt::Display) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, cause.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::failing_closed;

    #[test]
    fn a_panic_denies_its_request() {
        let response = json!(failing_closed("1", || panic!("a fault in a rule")).unwrap());
        assert_eq!((&response["uid"], &response["allowed"]), (&json!("1"), &json!(false)));
        assert_eq!(response["status"]["code"], 500);
    }
}
