//! From the bytes of an AdmissionReview to the bytes of its answer.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use hyper::StatusCode;
use podgate_cluster::install::{PROBE_ANSWER, PROBE_POD};
use podgate_cluster::world::DecisionFacts;
use podgate_document::{Arena, Node, ReadError, ReadErrorKind, Room, read_json_within};
use podgate_engine::{Origin, Pending, Phase, PolicySet, Reason, Response};
use podgate_kubernetes::Request;
use tokio::task::block_in_place;

use super::capacity::Lane;
use super::limits::{MAX_REVIEW, QUICK_BODY_BYTES, QUICK_CEL_STEPS, QUICK_REVIEW};
use super::refusal::Refusal;
use super::{Webhook, memory};

/// An arena that has grown past this is freed rather than kept for the next request.
const KEPT_ARENA_BYTES: usize = 1 << 20;

/// What a caller asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Endpoint {
    Admit(Phase),
    /// Whether the object, a policy, would load.
    VetPolicy,
}

impl Endpoint {
    pub fn phase(self) -> Phase {
        if let Self::Admit(phase) = self { phase } else { Phase::Validate }
    }
}

struct Call<'a> {
    webhook: &'a Webhook,
    policies: &'a PolicySet,
    facts: &'a DecisionFacts<'a>,
    endpoint: Endpoint,
    body: &'a str,
    started: Instant,
}

/// Why an attempt gave no answer.
enum Setback {
    Refused(Refusal),
    Pending,
    /// It costs too much for the quick lane.
    Needs(Lane),
}

pub async fn decide(
    webhook: &Webhook,
    endpoint: Endpoint,
    body: &[u8],
    arrived: Instant,
    timeout: Duration,
) -> Result<Vec<u8>, Refusal> {
    let started = Instant::now();
    // A refusal, or a denial that names a late look-up, must reach the caller before it gives up.
    let after_eighths = |eighths| arrived + timeout * eighths / 8;
    let mut last_turn = after_eighths(4);
    let body = str::from_utf8(body)
        .map_err(|error| Refusal::bad_request(format_args!("not UTF-8: {error}")))?;
    let policies = webhook.policies.load_full();
    let facts = webhook.world.facts(&policies).until(after_eighths(6));
    let call = Call { webhook, policies: &policies, facts: &facts, endpoint, body, started };
    let is_costly = body.len() > QUICK_BODY_BYTES || endpoint == Endpoint::VetPolicy;
    let mut lane = if is_costly { Lane::Large } else { Lane::Quick };
    loop {
        let turn = webhook.capacity.turn(lane, last_turn).await?;
        let attempt = match lane {
            Lane::Quick => call.attempt_quickly(),
            Lane::Slow | Lane::Large => block_in_place(|| call.attempt_at_length()),
        };
        drop(turn);
        match attempt {
            Ok(answer) => return Ok(answer),
            Err(Setback::Refused(refusal)) => return Err(refusal),
            Err(Setback::Pending) => {
                facts.answered().await;
                last_turn = after_eighths(7);
            }
            Err(Setback::Needs(other)) => lane = other,
        }
    }
}

impl Call<'_> {
    fn attempt_quickly(&self) -> Result<Vec<u8>, Setback> {
        let attempt = || with_reused_arena(|arena| self.attempt(arena, QUICK_REVIEW));
        self.facts.briefly(QUICK_CEL_STEPS, attempt).unwrap_or(Err(Setback::Needs(Lane::Slow)))
    }

    fn attempt_at_length(&self) -> Result<Vec<u8>, Setback> {
        let attempt = self.attempt(&Arena::new(), MAX_REVIEW);
        memory::give_back();
        attempt
    }

    fn attempt(&self, arena: &Arena, room: Room) -> Result<Vec<u8>, Setback> {
        let review = read_json_within(arena, self.body, room, self.policies.unread_in_review())
            .map_err(|error| unreadable(&error, room))?;
        let request = Request::from_review(Node::root(arena, review)).map_err(|invalid| {
            // The message may quote the body, so only its place is told.
            let cause = format_args!("not a valid AdmissionReview, at `{}`", invalid.path);
            Setback::Refused(Refusal::bad_request(cause))
        })?;
        let response = failing_closed(request.uid, || {
            let Endpoint::Admit(phase) = self.endpoint else { return Ok(self.vet(&request)) };
            // A denial is the one answer that shows through a webhook that fails open.
            if phase == Phase::Validate && request.dry_run && request.name == PROBE_POD {
                return Ok(Response::refusal(
                    request.uid,
                    Reason::Forbidden,
                    format!("{PROBE_ANSWER} {}", env!("CARGO_PKG_VERSION")),
                ));
            }
            let decision =
                self.policies.admit(arena, &request, phase, Origin::Webhook, self.facts)?;
            let response = Response::new(arena, &request, &decision);
            self.webhook.observer.decided(
                phase,
                &request,
                &decision,
                response.is_patch(),
                self.started,
            );
            Ok(response)
        })
        .map_err(|Pending| Setback::Pending)?;
        let mut out = Vec::with_capacity(1024);
        response.write(review, &mut out);
        Ok(out)
    }

    fn vet<'a>(&self, request: &Request<'a>) -> Response<'a> {
        match self.webhook.vetter.get().and_then(|vetter| vetter.objection(request)) {
            Some(fault) => Response::refusal(
                request.uid,
                Reason::Invalid,
                format!("podgate cannot load this: {fault}"),
            ),
            None => Response::approval(request.uid),
        }
    }
}

fn unreadable(error: &ReadError, room: Room) -> Setback {
    let status = match error.kind {
        ReadErrorKind::TooMany(_) if room == QUICK_REVIEW => return Setback::Needs(Lane::Large),
        ReadErrorKind::TooMany(_) => StatusCode::PAYLOAD_TOO_LARGE,
        _ => StatusCode::BAD_REQUEST,
    };
    Setback::Refused(Refusal::new(status, format_args!("{error}, at byte {}", error.offset)))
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
