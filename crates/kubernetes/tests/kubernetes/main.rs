//! What Kubernetes does by itself, without a server to ask.

mod api;
mod api_properties;
mod static_pods;
mod steps;
