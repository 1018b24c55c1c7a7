//! What the paths of a check stand for: plain files, charts and overlays.

mod overlays;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use podgate_input::paths::{self, Spellings};
use podgate_input::{CHART, Exclusions, Input, KUSTOMIZATIONS, Problem};

pub use self::overlays::{Overlay, load_repository};
use crate::config::ChartConfig;
use crate::helm::is_part_of_chart;
use crate::kustomize::Graph;
use crate::report::Unjudged;

#[derive(Default)]
pub struct Selection {
    pub files: Vec<Result<Input, Problem>>,
    /// Those of `files` that lie among kustomizations, and so may be unused patches.
    pub among_overlays: HashSet<Input>,
    pub charts: Vec<ChartConfig>,
    pub overlays: Vec<Overlay>,
    pub graph: Graph,
    pub unjudged: Vec<Unjudged>,
}

/// An input that is a file.
struct Located {
    input: Input,
    /// Its real folder, then its own name.
    path: PathBuf,
    is_excluded: bool,
}

pub fn select(named: &[PathBuf], exclusions: &Exclusions, charts: &[ChartConfig]) -> Selection {
    let mut inputs = podgate_input::find(named);
    let markers = markers(named, &inputs);
    let is_excluded = |input: &Result<Input, Problem>| match input {
        Ok(input) => input.path().is_some_and(|path| exclusions.covers(path)),
        Err(problem) => exclusions.covers(Path::new(&problem.file)),
    };
    if markers.is_empty() && charts.is_empty() {
        inputs.retain(|input| !is_excluded(input));
        return Selection { files: inputs, ..Selection::default() };
    }

    let mut selection =
        Selection { graph: Graph::new(Spellings::new(named)), ..Selection::default() };
    let (mut located, mut real_folders) = (Vec::new(), HashMap::default());
    for input in inputs {
        let is_excluded = is_excluded(&input);
        match input.as_ref().map(|input| (input, input.path())) {
            Ok((input, Some(file))) if matches!(input, Input::Found(_)) || file.is_file() => {
                let folder = paths::folder_of(file);
                let real =
                    real_folders.entry(folder.to_path_buf()).or_insert_with(|| paths::real(folder));
                let path = real.join(file.file_name().unwrap_or_default());
                located.push(Located { input: input.clone(), path, is_excluded });
            }
            _ if is_excluded => {}
            _ => selection.files.push(input),
        }
    }
    let (chart_files, kustomizations): (Vec<_>, Vec<_>) =
        markers.iter().partition(|it| it.ends_with(CHART));
    selection.take_charts(&mut located, &chart_files, charts, exclusions);
    kustomizations.iter().for_each(|file| selection.graph.load(paths::folder_of(file)));
    selection.take_overlays(&mut located, exclusions);

    for Located { input, path, .. } in located.into_iter().filter(|it| !it.is_excluded) {
        if path.ancestors().any(|folder| selection.graph.get(folder).is_some()) {
            selection.among_overlays.insert(input.clone());
        }
        selection.files.push(Ok(input));
    }
    selection
}

impl Selection {
    /// Takes the files that belong to charts out of `files`, and selects those charts.
    fn take_charts(
        &mut self,
        files: &mut Vec<Located>,
        definitions: &[&PathBuf],
        configured: &[ChartConfig],
        exclusions: &Exclusions,
    ) {
        let folders: HashSet<_> = definitions.iter().map(|file| paths::folder_of(file)).collect();
        let folder_of = |chart: &ChartConfig| paths::real(&chart.path);
        let values = configured.iter().flat_map(|it| it.values.iter().map(move |file| (file, it)));
        let values: Vec<_> =
            values.map(|(file, it)| (paths::in_real_folder(file), folder_of(it))).collect();
        let with_entries: HashSet<_> = configured.iter().map(folder_of).collect();

        let mut wanted = BTreeSet::new();
        files.retain(|file| {
            let charts = file.path.ancestors().filter(|folder| folders.contains(folder));
            let owns = |chart: &&Path| file.path.strip_prefix(chart).is_ok_and(is_part_of_chart);
            let owning: Vec<_> = charts.clone().filter(owns).collect();
            // A subchart is rendered with its parent, and alone only if the settings list it.
            let listed = owning.iter().filter(|chart| with_entries.contains(**chart));
            let mut owners: Vec<&Path> = listed.chain(owning.last()).copied().collect();
            owners.extend(values.iter().filter(|it| it.0 == file.path).map(|it| &*it.1));
            if owners.is_empty() && matches!(file.input, Input::Named(_)) {
                // Values can be kept under any name.
                owners.extend(charts.take(1).filter(|_| !holds_objects(&file.input)));
            }
            wanted.extend(owners.iter().filter(|_| !file.is_excluded).map(PathBuf::from));
            owners.is_empty()
        });
        for folder in wanted {
            let path = self.graph.spellings.of(&folder);
            if exclusions.covers(&path.join(CHART)) {
                continue;
            }
            let mut entries =
                Vec::from_iter(configured.iter().filter(|it| folder_of(it) == folder).cloned());
            entries.resize(entries.len().max(1), ChartConfig::default());
            self.charts
                .extend(entries.into_iter().map(|it| ChartConfig { path: path.clone(), ..it }));
        }
    }
}

fn holds_objects(input: &Input) -> bool {
    input.read().is_ok_and(|file| file.source.text().contains("apiVersion"))
}

/// The `Chart.yaml` and kustomization files among the inputs, and in the folders above them.
fn markers(named: &[PathBuf], inputs: &[Result<Input, Problem>]) -> BTreeSet<PathBuf> {
    let names = || KUSTOMIZATIONS.into_iter().chain([CHART]);
    let found = inputs.iter().flatten().filter_map(Input::path);
    let found =
        found.filter(|path| path.file_name().is_some_and(|own| names().any(|name| own == name)));
    let mut markers: BTreeSet<_> =
        found.filter(|it| it.is_file()).map(paths::in_real_folder).collect();

    let mut seen = HashSet::default();
    for path in named.iter().filter(|path| *path != Path::new("-")) {
        let start = paths::real(if path.is_dir() { path } else { paths::folder_of(path) });
        // Naming a subchart's folder asks for it alone.
        let is_chart = markers.contains(&start.join(CHART)) && path.is_dir();
        for folder in start.ancestors().take_while(|folder| seen.insert(folder.to_path_buf())) {
            let files =
                names().filter(|name| *name != CHART || !is_chart).map(|name| folder.join(name));
            markers.extend(files.filter(|file| file.is_file()));
            if folder.join(".git").exists() {
                break;
            }
        }
    }
    markers
}
