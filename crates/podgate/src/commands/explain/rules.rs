//! The rules' own pages.

use podgate_document::nearest;
use podgate_engine::RuleInfo;

pub fn page(page: &RuleInfo) -> String {
    format!("{}\n\n{}\n", page.id, page.text())
}

/// One line for each rule.
pub fn list(pages: impl Iterator<Item = &'static RuleInfo>) -> String {
    let pages: Vec<_> = pages.collect();
    let width = pages.iter().map(|page| page.id.len()).max().unwrap_or_default();
    pages.iter().map(|page| format!("{:width$}  {}\n", page.id, page.summary)).collect()
}

/// The rules whose ids have `word` on either side of the `/`.
pub fn family(word: &str) -> anyhow::Result<String> {
    let part = word.trim_end_matches(['/', '*']);
    let listed =
        list(podgate_formats::rules().filter(|page| page.id.split('/').any(|own| own == part)));
    if listed.is_empty() {
        let ids = podgate_formats::rules().map(|page| page.id);
        let nearest = match word.contains('/') {
            true => nearest(word, ids),
            false => nearest(word, ids.flat_map(|id| id.split('/'))),
        };
        anyhow::bail!(
            "`{word}` is no rule and no file; the nearest is `{}`. `podgate explain` lists the rules",
            nearest.unwrap_or_default()
        );
    }
    Ok(listed)
}
