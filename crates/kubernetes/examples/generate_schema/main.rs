//! Writes `src/api/schema/generated.rs` from Kubernetes' OpenAPI documents:
//!
//! ```sh
//! cargo run -p podgate-kubernetes --example generate_schema -- FOLDER
//! ```
//!
//! FOLDER holds `1.29.json`, `1.30.json` and so on. Each is `api/openapi-spec/swagger.json` of
//! Kubernetes' source, at that release's tag.

mod facts;
mod openapi;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use facts::Facts;
use podgate_kubernetes::Release;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/api/schema/generated.rs");

fn main() -> Result<(), Box<dyn Error>> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or("usage: generate_schema FOLDER")?);
    let mut facts = Facts::default();
    for release in Release::all() {
        let path = folder.join(format!("{release}.json"));
        let text = fs::read(&path).map_err(|cause| format!("{}: {cause}", path.display()))?;
        openapi::read(&serde_json::from_slice(&text)?, release, &mut facts)?;
    }
    Ok(fs::write(FILE, facts.to_string())?)
}
