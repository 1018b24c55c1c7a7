//! The rules' own pages.

use podgate_document::nearest;
use podgate_engine::rules::catalog::{self, Page};

pub fn page(page: Page) -> String {
    format!("{}\n\n{}\n", page.id, page.text)
}

/// One line for each rule.
pub fn list(pages: impl Iterator<Item = Page>) -> String {
    let pages: Vec<_> = pages.collect();
    let width = pages.iter().map(|page| page.id.len()).max().unwrap_or_default();
    pages.iter().map(|page| format!("{:width$}  {}\n", page.id, page.summary())).collect()
}

/// The rules whose ids have `word` on either side of the `/`.
pub fn family(word: &str) -> anyhow::Result<String> {
    let part = word.trim_end_matches(['/', '*']);
    let listed = list(catalog::pages().filter(|page| page.id.split('/').any(|own| own == part)));
    if listed.is_empty() {
        let ids = catalog::pages().map(|page| page.id);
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
