//! A pod's network identity.
