//! Checks signatures of images.
