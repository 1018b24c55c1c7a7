//! What the API server does to an object before admission sees it.
