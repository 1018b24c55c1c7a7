//! Checks cosign's signatures and attestations of an image, with no I/O.
//!
//! Every policy format reads its settings into a [`Requirement`]. A [`Verification`] is then shown
//! what a registry stores beside the image, and says whether that meets it. The cryptography and
//! the validation of certificates are sigstore-verify's.
#![deny(missing_docs)]

mod identity;
mod key;
mod layer;
mod requirement;
mod root;
mod signed;
mod verification;

pub use identity::{Claim, Identity, Pattern};
pub use key::PublicKey;
pub use layer::{Layer, Layout};
pub use requirement::{Log, Requirement, Wanted, predicate_type};
pub use root::TrustedRoot;
pub use verification::{Statements, Verification};
