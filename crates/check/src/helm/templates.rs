//! From the `# Source:` comment above a rendered object to its template's file.

use std::collections::VecDeque;
use std::path::{Path as FilePath, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use podgate_cluster::lock;
use podgate_document::{Arena, Path, Value};
use podgate_input::{CHART, File, Input, Place};

use super::{field, line};
use crate::batch::Read;

/// The templates of one chart or, for piped text, of any chart under the current folder.
#[derive(Default)]
pub struct Templates {
    folder: Option<PathBuf>,
    /// Each chart's name and folder.
    nearby: OnceLock<Vec<(String, PathBuf)>>,
    files: Mutex<HashMap<String, Option<Arc<File>>>>,
}

/// Where one rendered document came from.
pub enum Template {
    File(Arc<File>),
    /// One that is not here: the rendered text stands in under its name, from this offset.
    Absent(Arc<File>, usize),
}

impl Templates {
    pub fn of(folder: &FilePath) -> Self {
        Self { folder: Some(folder.into()), ..Self::default() }
    }

    /// None if the document has no `# Source:` comment.
    pub fn behind(&self, read: Read<'_>) -> Option<Template> {
        let (text, own) = (read.file.source.text(), read.document.spans.value());
        let above = text[..own.start].lines().rev().take_while(|line| !line.starts_with("---"));
        let comment = above.take(200).filter_map(|line| line.strip_prefix("# Source: ")).last()?;
        let source = comment.trim();
        let file =
            lock(&self.files).entry(source.into()).or_insert_with(|| self.read(source)).clone();
        Some(file.map_or_else(
            || Template::Absent(File::embedded(source, &text[own.clone()]), own.start),
            Template::File,
        ))
    }

    /// `source` is `CHART/templates/x.yaml`, with `charts/NAME/` for each subchart on the way.
    fn read(&self, source: &str) -> Option<Arc<File>> {
        let (chart, mut rest) = source.split_once('/').filter(|_| !source.contains(".."))?;
        let mut folder = match &self.folder {
            Some(folder) => folder.clone(),
            None => {
                self.nearby.get_or_init(nearby_charts).iter().find(|it| it.0 == chart)?.1.clone()
            }
        };
        while let Some((name, within)) =
            rest.strip_prefix("charts/").and_then(|r| r.split_once('/'))
        {
            match subchart(&folder, name) {
                Some(subchart) => (folder, rest) = (subchart, within),
                // It is in an archive, so the nearest file is the one that asks for it.
                None => rest = CHART,
            }
        }
        let path = folder.join(rest.trim_start_matches('/'));
        path.is_file().then(|| Input::Named(path).read().ok())?
    }
}

impl Template {
    /// Where the field at `path` of `object` is written, or as near as can be told. `rendered` is
    /// its place in the rendered text.
    pub fn place(&self, object: Value<'_>, path: Path<'_>, rendered: Place) -> Place {
        match self {
            Self::File(file) => file.place(line::closest(file.source.text(), object, path)),
            Self::Absent(file, start) => {
                let within = |at: usize| at.saturating_sub(*start).min(file.source.text().len());
                file.place(within(rendered.span.start)..within(rendered.span.end))
            }
        }
    }
}

/// The folder of the subchart that `parent` calls `name`, which may be an alias.
fn subchart(parent: &FilePath, name: &str) -> Option<PathBuf> {
    let (definition, arena) = (Input::Named(parent.join(CHART)).read().ok()?, Arena::new());
    let document = *definition.all_documents(&arena).ok()?.first()?;
    let mut dependencies = document.value.get("dependencies").items().iter();
    let aliased = dependencies.find(|dependency| dependency.get("alias").text() == name);
    let name = aliased.map_or(name, |dependency| dependency.get("name").text());
    folders_in(&parent.join("charts")).into_iter().find(|it| name_of(it).as_deref() == Some(name))
}

/// The charts under the current folder, nearest first.
fn nearby_charts() -> Vec<(String, PathBuf)> {
    // The current folder may be a home folder, far too large to search.
    const MOST_FOLDERS: usize = 2000;
    let (mut queue, mut charts) = (VecDeque::from([PathBuf::from(".")]), Vec::new());
    for _ in 0..MOST_FOLDERS {
        let Some(folder) = queue.pop_front() else { break };
        match name_of(&folder) {
            Some(name) => charts.push((name, folder.strip_prefix(".").unwrap_or(&folder).into())),
            None => queue.extend(folders_in(&folder)),
        }
    }
    charts
}

fn name_of(chart: &FilePath) -> Option<String> {
    Input::Named(chart.join(CHART)).read().ok().map(|definition| field(&definition, "name"))
}

fn folders_in(folder: &FilePath) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
    folders.retain(|folder| !folder.ends_with(".git"));
    folders.sort();
    folders
}
