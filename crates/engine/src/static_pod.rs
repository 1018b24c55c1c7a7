//! What a kubelet makes of a manifest.
