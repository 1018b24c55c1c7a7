//! Saying once what several overlays, or several renders of one chart, have in common.

use std::collections::hash_map::Entry;

use foldhash::HashMap;
use podgate_input::{Place, Text};

use super::{Finding, Outcome, Report};

type Spot = Option<(String, usize)>;

fn spot(place: Option<&Place>) -> Spot {
    place.map(|place| (place.file.name.clone(), place.span.start))
}

fn key(finding: &Finding) -> (Spot, [Text; 3], Outcome) {
    let words = [&finding.rule, &finding.policy, &finding.message].map(Text::clone);
    (spot(finding.place.as_ref()), words, finding.outcome())
}

impl Report {
    /// Merges the results that differ only in what rendered them, and marks each finding that an
    /// earlier render has at the same line.
    pub fn merge_repeats(&mut self) {
        let mut seen = foldhash::HashSet::default();
        self.unjudged.retain(|it| {
            seen.insert((
                spot(it.place.as_ref()),
                it.file.clone(),
                it.kind.clone(),
                it.name.clone(),
            ))
        });
        let mut seen = foldhash::HashSet::default();
        self.problems.retain(|problem| seen.insert(problem.to_string()));
        if self.results.iter().any(|result| !result.rendered_by.is_empty()) {
            self.merge_results();
            self.mark_findings();
        }
    }

    fn merge_results(&mut self) {
        let mut firsts = HashMap::<_, usize>::default();
        for result in std::mem::take(&mut self.results) {
            if result.rendered_by.is_empty() {
                self.results.push(result);
                continue;
            }
            let names = [&result.kind, &result.namespace, &result.name].map(Text::clone);
            let findings = Vec::from_iter(result.findings.iter().map(key));
            match firsts.entry((spot(result.place.as_ref()), names, result.level, findings)) {
                Entry::Occupied(first) => {
                    self.results[*first.get()].rendered_by.extend(result.rendered_by)
                }
                Entry::Vacant(first) => {
                    first.insert(self.results.len());
                    self.results.push(result);
                }
            }
        }
    }

    fn mark_findings(&mut self) {
        let mut renders = HashMap::<_, Vec<Text>>::default();
        for result in self.results.iter_mut().filter(|it| !it.rendered_by.is_empty()) {
            for finding in &mut result.findings {
                let all = renders.entry(key(finding)).or_default();
                // One template can give two objects in one render, and both are news.
                finding.is_repeat =
                    all.first().is_some_and(|first| *first != result.rendered_by[0]);
                all.extend(Vec::from_iter(
                    result.rendered_by.iter().filter(|it| !all.contains(it)).cloned(),
                ));
            }
        }
        for result in self.results.iter_mut().filter(|it| !it.rendered_by.is_empty()) {
            for finding in &mut result.findings {
                let all =
                    if finding.is_repeat { &result.rendered_by } else { &renders[&key(finding)] };
                finding.renders = Some(super::some_of(all).into());
            }
        }
    }
}
