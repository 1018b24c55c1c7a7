//! What a running podgate records in a ConfigMap: the policies in force, and how each fares. A
//! replica that restarts on broken files serves from it, and `audit` and `status` read it.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use podgate_document::Source;
use podgate_engine::{Action, Timestamp};
use podgate_input::File;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::policies::{SourceArgs, Version};

const KEY: &str = "state-v1.json.gz";
/// A ConfigMap holds 1 MiB, which policies do not compress to from more than this.
const MAX_UNPACKED_BYTES: u64 = 128 << 20;

/// The whole record.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    /// podgate's version.
    pub version: String,
    /// The `--revision` of the replica that wrote it.
    pub revision: String,
    /// Its `--action`.
    pub action: Action,
    /// Its `--warn`.
    pub warn: Vec<String>,
    /// Its `--openshift`.
    pub openshift: bool,
    /// Whether it reads PodPolicy and PolicyException resources.
    pub reads_own_kinds: bool,
    /// What else it reads.
    pub source: SourceArgs,
    /// When the certificate that it serves expires.
    pub certificate_expires: Option<Timestamp>,
    /// The last files that loaded.
    pub files: Vec<SavedFile>,
    /// The version of each resource in force, by uid.
    pub resources: BTreeMap<String, Version>,
    /// Each policy in force.
    pub policies: Vec<PolicyLine>,
    /// What is wrong, each after the name of what it is wrong with.
    pub problems: Vec<(String, String)>,
}

/// A policy file.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedFile {
    name: String,
    text: String,
    is_found: bool,
}

/// One policy, for people to read.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct PolicyLine {
    /// Such as `PodPolicy`.
    pub kind: String,
    /// With its namespace, if it has one.
    pub name: String,
    /// None for a document that judges nothing itself, such as an exception.
    pub action: Option<Action>,
    /// Its file, or `cluster`.
    pub source: String,
    /// The reason of its `Loaded` condition.
    pub state: String,
}

impl SavedFile {
    /// A copy of `file`.
    pub fn new(file: &File) -> Self {
        Self { name: file.name.clone(), text: file.source.text().into(), is_found: file.is_found }
    }
}

impl State {
    /// What `map` holds. None if no replica has written to it yet.
    pub fn of(map: &ConfigMap) -> Result<Option<Self>> {
        let packed = map.binary_data.as_ref().and_then(|data| data.get(KEY));
        let unpack = |packed: &ByteString| -> Result<Self> {
            let mut text = Vec::new();
            GzDecoder::new(&*packed.0).take(MAX_UNPACKED_BYTES).read_to_end(&mut text)?;
            Ok(serde_json::from_slice(&text)?)
        };
        packed.map(unpack).transpose().context("podgate's recorded state is damaged")
    }

    /// The merge patch that stores this in a ConfigMap.
    pub fn patch(&self) -> Result<Value> {
        let mut packed = Vec::new();
        GzEncoder::new(&*serde_json::to_vec(self)?, Compression::default())
            .read_to_end(&mut packed)?;
        Ok(json!({"binaryData": {KEY: ByteString(packed)}}))
    }

    /// The files, ready to compile.
    pub fn policy_files(&self) -> Vec<Arc<File>> {
        let restored =
            |SavedFile { name, text, is_found }| File::new(name, Source::new(text), is_found);
        self.files.iter().cloned().map(restored).collect()
    }
}
