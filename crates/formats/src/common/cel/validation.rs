//! One item of a policy's `validations`.

use podgate_cel::{Compiler, Program, Role, Value};
use podgate_document::{Arena, Invalid, Node};
use podgate_engine::Reason;

use super::read::expression;

/// The API server's limit on a computed message, in bytes.
const MAX_MESSAGE: usize = 5 << 10;

pub(crate) struct Validation {
    pub test: Program,
    pub message_expression: Option<Program>,
    /// What is said if there is no message expression, or it gives nothing usable.
    message: String,
    pub reason: Reason,
}

impl Validation {
    pub fn read<'a>(node: Node<'a>, compiler: &Compiler<'_>) -> Result<Self, Invalid<'a>> {
        let test = expression(compiler, node.get("expression"), Role::Condition)?;
        let field = node.get("message");
        let message = match field.decode_or_default::<&str>()?.trim() {
            "" => format!("failed expression: {}", test.source().trim()),
            text if text.contains(['\n', '\r']) => {
                return Err(field.invalid("message must not contain line breaks"));
            }
            text => text.into(),
        };
        let source =
            node.get("messageExpression").present().filter(|source| source.value() != "".into());
        let message_expression =
            source.map(|source| expression(compiler, source, Role::Message)).transpose()?;
        let reason = match node.get("reason").decode::<Option<_>>()?.unwrap_or(Reason::Invalid) {
            Reason::BadRequest | Reason::InternalError => {
                return Err(node.get("reason").invalid(
                    "expected Unauthorized, Forbidden, Invalid or RequestEntityTooLarge",
                ));
            }
            reason => reason,
        };
        Ok(Self { test, message_expression, message, reason })
    }

    /// What a false test says, given the value of its message expression.
    pub fn message<'a>(&'a self, arena: &'a Arena, computed: Option<Value<'_>>) -> &'a str {
        let text = if let Some(Value::Str(text)) = computed { text.trim() } else { "" };
        let is_usable = (1..=MAX_MESSAGE).contains(&text.len()) && !text.contains('\n');
        if is_usable { arena.str(text) } else { &self.message }
    }
}
