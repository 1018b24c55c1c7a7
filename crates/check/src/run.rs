//! One run of `check`: load everything, fix what is asked, then judge.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use podgate_input::{self as input, Exclusions, File, Input, Problem, Progress, paths};
use rayon::prelude::*;

use crate::batch::{Judge, spare_threads_for};
use crate::config::ChartConfig;
use crate::examine::{Examined, Examiner};
use crate::fix::{Built, Fixing, Tally, fix, fix_bases};
use crate::helm::Chart;
use crate::kustomize::Graph;
use crate::renderer::RenderArgs;
use crate::report::Report;
use crate::select::{Overlay, Selection, load_repository, select};

/// What to check, and how.
pub struct Check<'a> {
    /// Files, folders, or `-` for standard input.
    pub paths: &'a [PathBuf],
    /// What to leave out.
    pub exclusions: &'a Exclusions,
    /// How to render some of the charts.
    pub charts: &'a [ChartConfig],
    /// What the renderers may do.
    pub renderers: &'a RenderArgs,
    /// Whether a named file may be meant for some other program.
    pub skips_other_files: bool,
    /// Whether to work out the text of each finding's fix.
    pub with_edits: bool,
    /// What to fix first.
    pub fixing: Option<Fixing>,
}

/// What a [`Check`] came to.
pub struct Checked {
    /// The results, after any fixes.
    pub report: Report,
    /// The fixes.
    pub tally: Tally,
}

enum Source {
    File { input: Result<Input, Problem>, may_be_patch: bool },
    Chart(Chart),
    Overlay(Overlay),
}

/// A source, and the manifests that it holds or renders.
struct Loaded {
    source: Source,
    file: Result<Arc<File>, Problem>,
}

impl Check<'_> {
    /// Runs it.
    pub fn run(&self, judge: &Judge) -> Checked {
        let Selection { files, among_overlays, charts, overlays, mut graph, unjudged } =
            select(self.paths, self.exclusions, self.charts);
        if charts.is_empty() && overlays.is_empty() {
            spare_threads_for(&files);
        }
        let files = files.into_iter().map(|input| Source::File {
            may_be_patch: input
                .as_ref()
                .is_ok_and(|it| !among_overlays.is_empty() && among_overlays.contains(it)),
            input: if self.skips_other_files { input.map(Input::into_found) } else { input },
        });
        let charts = charts.into_iter().map(|ChartConfig { path, values, namespace }| {
            let namespace = namespace.unwrap_or_else(|| judge.submitter.namespace.clone());
            Source::Chart(Chart { folder: path, values, namespace })
        });
        let sources = files.chain(charts).chain(overlays.into_iter().map(Source::Overlay));
        let mut loaded = self.load(sources.collect(), &graph, judge);

        let judge = judge.among(&Vec::from_iter(loaded.iter().flat_map(|it| it.as_applied(judge))));
        let mut report =
            Report { problems: self.empty_inputs(&loaded), unjudged, ..Report::default() };
        let mut tally =
            self.fixing.map(|it| self.fix(it, &mut loaded, &mut graph, &judge)).unwrap_or_default();

        let progress = Progress::start("judged", Some(loaded.len()));
        let examined = loaded.into_par_iter().map(|it| self.examine(it, &graph, &judge));
        let examined: Vec<_> = examined.inspect(|_| progress.advance(1)).collect();
        for document in examined.into_iter().flatten() {
            match document {
                Ok(objects) => {
                    report.results.extend(objects.results);
                    report.unjudged.extend(objects.unjudged);
                }
                Err(problem) => report.problems.push(problem),
            }
        }
        report.problems.append(&mut tally.failures);
        report.count_failed_look_ups();
        report.problems.extend(self.ignored_folders(&report));
        Checked { report, tally }
    }

    fn load(&self, sources: Vec<Source>, graph: &Graph, judge: &Judge) -> Vec<Loaded> {
        let progress = Progress::start("files", Some(sources.len()));
        // A render takes as long as a thousand files, so no thread may save several for itself.
        let (files, renders): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|it| matches!(it, Source::File { .. }));
        let load = |source| {
            let file = self.text_of(&source, graph, judge);
            progress.advance(1);
            Loaded { source, file }
        };
        files
            .into_par_iter()
            .map(load)
            .chain(renders.into_par_iter().with_max_len(1).map(load))
            .collect()
    }

    fn text_of(&self, source: &Source, graph: &Graph, judge: &Judge) -> Result<Arc<File>, Problem> {
        match source {
            Source::File { input, .. } => input.as_ref().map_err(Problem::clone)?.read(),
            Source::Chart(chart) => chart.render(self.renderers, judge.policies.release()),
            Source::Overlay(overlay) => graph.build(&overlay.folder, self.renderers),
        }
    }

    fn examine(&self, loaded: Loaded, graph: &Graph, judge: &Judge) -> Vec<Examined> {
        let own = loaded.own_judge(judge);
        let judge = own.as_ref().unwrap_or(judge);
        let examiner = Examiner { judge, with_edits: self.with_edits, may_be_patch: false };
        match (loaded.source, loaded.file) {
            (_, Err(problem)) => vec![Err(problem)],
            (Source::File { may_be_patch, .. }, Ok(file)) => {
                Examiner { may_be_patch, ..examiner }.file(&file, self.fixing.is_none())
            }
            (Source::Chart(chart), Ok(file)) => examiner.chart(&chart, &file),
            (Source::Overlay(overlay), Ok(file)) => examiner.overlay(graph, &overlay, &file),
        }
    }

    /// Mends the plain files and the overlays' bases, and brings `loaded` up to date.
    fn fix(
        &self,
        fixing: Fixing,
        loaded: &mut [Loaded],
        graph: &mut Graph,
        judge: &Judge,
    ) -> Tally {
        let named: Vec<_> = self.paths.iter().map(|path| paths::real(path)).collect();
        let tallies = loaded.par_iter_mut().filter_map(|Loaded { source, file }| {
            let (&mut Source::File { may_be_patch, .. }, Ok(file)) = (source, file) else {
                return None;
            };
            let (after, tally) =
                fix(judge, file, fixing.reach, may_be_patch).deliver(fixing, &named);
            *file = after;
            Some(tally)
        });
        let mut all = Tally::default();
        tallies.collect::<Vec<_>>().into_iter().for_each(|tally| all.add(tally));

        let checked = Vec::from_iter(loaded.iter().filter(|it| it.overlay().is_some()));
        let others = other_users(graph, &checked);
        let others = self.load(others, graph, judge);
        let overlays =
            checked.iter().map(|it| (*it, true)).chain(others.iter().map(|it| (it, false)));
        let overlays: Vec<_> =
            overlays.map(|(it, is_checked)| (it, it.own_judge(judge), is_checked)).collect();
        let built = overlays.iter().filter_map(|(it, own, is_checked)| {
            let judge = own.as_ref().unwrap_or(judge);
            Some(Built { overlay: it.overlay()?, judge, file: &it.file, is_checked: *is_checked })
        });
        let files_before = all.files;
        for (path, mut fixed) in
            fix_bases(graph, &Vec::from_iter(built), fixing.reach, self.renderers)
        {
            if graph.is_behind_link(&path) && !named.iter().any(|named| path.starts_with(named)) {
                fixed.refuse_link();
            }
            all.add(fixed.deliver(fixing, &named).1);
            graph.forget(&path);
        }
        if all.files > files_before && !fixing.is_preview {
            let overlays =
                loaded.par_iter_mut().with_max_len(1).filter(|it| it.overlay().is_some());
            overlays.for_each(|it| it.file = self.text_of(&it.source, graph, judge));
        }
        all
    }

    /// A renderer that fails prints nothing, and that must not pass for manifests with no denial.
    fn empty_inputs(&self, loaded: &[Loaded]) -> Vec<Problem> {
        let says_nothing = |line: &str| {
            matches!(
                line.trim_start_matches(['-', '.']).trim_start().chars().next(),
                None | Some('#')
            )
        };
        let is_empty = |file: &Arc<File>| file.source.text().lines().all(says_nothing);
        let problem = |it: &Loaded| {
            let Source::File { input: Ok(input), .. } = &it.source else { return None };
            // Among other files, one with only comments is no sign of a failure.
            let must_hold =
                *input == Input::Stdin || (matches!(input, Input::Named(_)) && loaded.len() == 1);
            let file = it.file.as_ref().ok().filter(|file| must_hold && is_empty(file))?;
            Some(Problem::of_file(
                file.name.clone(),
                "it is empty; did the command that writes it fail?",
            ))
        };
        loaded.iter().filter_map(problem).collect()
    }

    /// The named folders in which nothing was checked because of an ignore file.
    fn ignored_folders(&self, report: &Report) -> Vec<Problem> {
        let is_unseen = |folder: &&PathBuf| {
            let results = report
                .results
                .iter()
                .flat_map(|it| it.rendered_by.iter().map(|it| &**it).chain(it.file()));
            let mut seen = results.chain(report.unjudged.iter().map(|it| &*it.file));
            let within = paths::absolute(folder);
            folder.is_dir()
                && !seen.any(|name| paths::absolute(Path::new(name)).starts_with(&within))
        };
        let problem = |folder: &PathBuf| {
            let hidden = input::ignored_workload(folder, self.exclusions)?.name();
            let message = format_args!(
                "a .gitignore or .ignore file hides all its workloads, such as {hidden}; \
                 name those files, or stop ignoring them"
            );
            Some(Problem::of_file(folder.display().to_string(), message))
        };
        self.paths.iter().filter(is_unseen).filter_map(problem).collect()
    }
}

impl Loaded {
    fn overlay(&self) -> Option<&Overlay> {
        if let Source::Overlay(overlay) = &self.source { Some(overlay) } else { None }
    }

    /// Its text, and the namespace of the objects there that name none.
    fn as_applied<'a>(&'a self, judge: &'a Judge) -> Option<(&'a Arc<File>, &'a str)> {
        let namespace = match &self.source {
            Source::Chart(chart) => &chart.namespace,
            _ => &judge.submitter.namespace,
        };
        Some((self.file.as_ref().ok()?, namespace))
    }

    /// Overlays for different clusters can each have a Namespace of one name. Its own counts.
    fn own_judge(&self, judge: &Judge) -> Option<Judge> {
        let applied =
            self.as_applied(judge).filter(|_| !matches!(self.source, Source::File { .. }))?;
        let mut own = judge.among(&[applied]);
        own.submitter.namespace = applied.1.into();
        Some(own)
    }
}

/// The repository's other overlays that share a manifest with one of `checked`.
fn other_users(graph: &mut Graph, checked: &[&Loaded]) -> Vec<Source> {
    let folders =
        Vec::from_iter(checked.iter().filter_map(|it| Some(it.overlay()?.folder.clone())));
    load_repository(graph, &folders);
    let manifests = |folder: &Path| graph.closure(folder).into_iter().flat_map(|it| &it.resources);
    let shared: foldhash::HashSet<_> = folders.iter().flat_map(|it| manifests(it)).collect();
    let finals = graph.final_overlays(graph.all().map(|it| &*it.folder)).into_iter();
    let others = finals.filter(|it| {
        folders.iter().all(|own| own != it) && manifests(it).any(|it| shared.contains(it))
    });
    others.map(|folder| Source::Overlay(Overlay { folder: folder.into(), only: None })).collect()
}
