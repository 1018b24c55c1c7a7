//! The Kubernetes release whose API server podgate predicts.

/// A minor release of Kubernetes 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(u32);

impl Default for Release {
    fn default() -> Self {
        Self(34)
    }
}
