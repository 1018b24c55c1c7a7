//! podgate gives each recorded expression the outcome that kube-apiserver gave it.

use bumpalo::Bump;
use podgate_cel::{Access, Authorizer, Compiler, Decision, Evaluation, Inputs, Resource, Role};
use podgate_document::{Arena, read_json};

use crate::recorded;

/// As in the recording: the requester may do anything, and a service account nothing.
struct Administrator;

impl Authorizer for Administrator {
    fn request_resource(&self) -> Resource<'_> {
        Resource { resource: "pods", namespace: "default", ..Resource::default() }
    }

    fn check(&self, access: &Access<'_>) -> Option<Decision<'_>> {
        Some(Decision { allowed: access.service_account.is_none(), ..Decision::default() })
    }
}

#[test]
fn expressions_have_their_recorded_outcomes() {
    let (documents, pod) = (Arena::new(), recorded::pod("web").to_string());
    let inputs = Inputs {
        object: read_json(&documents, &pod).unwrap(),
        authorizer: Some(&Administrator),
        ..Inputs::default()
    };
    let outcome = |(expression, _)| {
        let arena = Bump::new();
        let compiler = Compiler::new(&arena, false);
        match compiler.compile(&recorded::probe(expression), Role::Condition) {
            Err(error) => format!("refused: {error}"),
            Ok(program) => {
                let variables = compiler.finish();
                recorded::outcome(
                    &Evaluation::new(&arena, &variables, inputs)
                        .run(&program)
                        .unwrap_err()
                        .to_string(),
                )
            }
        }
    };
    recorded::assert_outcomes(&recorded::cases().map(outcome).collect::<Vec<_>>());
}
