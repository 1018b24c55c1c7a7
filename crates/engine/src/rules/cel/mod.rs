//! CEL admission policies.

use super::Entry;
use crate::policy::Input;

pub(super) fn load(_: &mut Input<'_>) -> Vec<Entry> {
    Vec::new()
}
