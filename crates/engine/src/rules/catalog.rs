//! Every rule's page: the `## id` sections of the families' READMEs.

const FAMILIES: &[&str] = &[
    include_str!("pod_security/README.md"),
    include_str!("annotations/README.md"),
    include_str!("anti_affinity/README.md"),
    include_str!("constraints/README.md"),
    include_str!("images/README.md"),
    include_str!("edits/README.md"),
    include_str!("builds/README.md"),
    include_str!("yunikorn/README.md"),
    include_str!("binding/README.md"),
    include_str!("legacy/README.md"),
    include_str!("cel/README.md"),
    include_str!("README.md"),
];

#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub id: &'static str,
    /// Markdown, whose first paragraph is a sentence that sums the rule up.
    pub text: &'static str,
}

impl Page {
    pub fn summary(self) -> &'static str {
        self.text.lines().next().unwrap_or_default()
    }
}

pub fn pages() -> impl Iterator<Item = Page> {
    let sections = FAMILIES.iter().flat_map(|readme| readme.split("\n## ").skip(1));
    sections.filter_map(|section| {
        let (id, text) = section.split_once('\n')?;
        Some(Page { id: id.trim(), text: text.trim() })
    })
}

pub fn page(id: &str) -> Option<Page> {
    pages().find(|page| page.id == id)
}
