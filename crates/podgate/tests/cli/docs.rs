//! The commands in the README and under `docs/` run, and print what the pages show.
//!
//! A `console` fence holds `$ COMMAND` lines, each followed by its output, in which a line of
//! `...` stands for any lines. An `sh` fence needs more than podgate, so the comment before it
//! names what runs it.

use std::fs;
use std::path::{Path, PathBuf};

use podgate_testbed::{Program, workspace};

use crate::support::manual::{fences, shows};

fn pages_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| pages_under(entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|ending| ending == "md") => vec![path],
        Err(_) => Vec::new(),
    }
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths =
        ["README.md", "docs"].into_iter().flat_map(|top| pages_under(workspace().join(top)));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

#[test]
fn each_command_prints_what_its_page_shows() {
    let programs = Path::new(env!("CARGO_BIN_EXE_podgate")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut wrong = Vec::new();
    for (name, page) in pages() {
        let mut shell =
            Program::new("sh").env("PATH", &path).env("EXAMPLES", workspace().join("examples"));
        shell.run(&["-c", r#"cp -R "$EXAMPLES" ."#]).ok();
        for (_, fence) in fences(&page, "console") {
            for example in format!("\n{fence}").replace("\\\n", "").split("\n$ ").skip(1) {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                if let Some(folder) = command.strip_prefix("cd ") {
                    shell = shell.current_dir(shell.path(folder));
                    continue;
                }
                let output = shell.run(&["-c", &format!("exec 2>&1; {command}")]);
                let is_right = match expected.trim() {
                    "" => output.code <= 1,
                    _ => shows(expected, &output.stdout),
                };
                if !is_right {
                    wrong.push(format!("{}: $ {command}\n{output}", name.display()));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_other_command_names_what_runs_it() {
    for (name, page) in pages() {
        for (before, fence) in fences(&page, "sh") {
            let comment = before.trim_end().lines().last().unwrap_or_default();
            let runner =
                comment.strip_prefix("<!-- tested by ").and_then(|rest| rest.strip_suffix(" -->"));
            assert!(
                runner.is_some_and(|runner| workspace().join(runner).exists()),
                "{}: {fence}",
                name.display()
            );
        }
    }
}

/// The anchor that GitHub gives a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

/// Each link of a page to the project's own files: the file, and the anchor if it has one.
fn links<'a>(name: &'a Path, page: &'a str) -> impl Iterator<Item = (PathBuf, &'a str)> {
    let targets = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
    targets.filter(|target| !target.contains("://")).map(move |target| {
        match target.split_once('#').unwrap_or((target, "")) {
            ("", section) => (name.into(), section),
            (file, section) => (name.with_file_name(file), section),
        }
    })
}

#[test]
fn each_link_leads_to_a_file_or_a_heading() {
    let mut broken = Vec::new();
    for (name, page) in pages() {
        for (file, section) in links(&name, &page) {
            let text = fs::read_to_string(&file).unwrap_or_default();
            let mut headings = text.lines().filter_map(|line| line.strip_prefix('#'));
            let is_found = match section {
                "" => file.exists(),
                _ => headings.any(|heading| anchor(heading.trim_start_matches('#')) == section),
            };
            if !is_found {
                broken.push(format!("{}: {}#{section}", name.display(), file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn the_readme_links_to_every_page() {
    let pages = pages();
    let (readme, text) = &pages[0];
    let linked: Vec<_> = links(readme, text).map(|(file, _)| file).collect();
    let names = pages[1..].iter().map(|(name, _)| name);
    let unlisted: Vec<_> = names.filter(|name| !linked.contains(name)).collect();
    assert!(unlisted.is_empty(), "{unlisted:?}");
}
