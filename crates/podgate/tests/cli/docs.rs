//! The commands in the README and under `docs/` run, and print what the pages show.
//!
//! A `console` fence holds `$ COMMAND` lines, each followed by its output, in which a line of
//! `...` stands for any lines. An `sh` fence needs more than podgate, so the comment before it
//! names what runs it.

use std::fs;
use std::path::{Path, PathBuf};

use podgate_testbed::{Program, workspace};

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

/// Each fence of a language, after the text before it.
fn fences<'a>(page: &'a str, language: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let opening = format!("\n```{language}\n");
    let starts: Vec<_> =
        page.match_indices(&opening).map(|(start, found)| (start, start + found.len())).collect();
    starts
        .into_iter()
        .map(|(start, inside)| (&page[..start], page[inside..].split("\n```").next().unwrap()))
}

fn shows(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skipped| shows(rest, &actual[skipped..])),
        [line, rest @ ..] => actual.first() == Some(line) && shows(rest, &actual[1..]),
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

#[test]
fn each_command_prints_what_its_page_shows() {
    let programs = Path::new(env!("CARGO_BIN_EXE_podgate")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let mut wrong = Vec::new();
    for (name, page) in pages() {
        let shell =
            Program::new("sh").env("PATH", &path).env("EXAMPLES", workspace().join("examples"));
        shell.run(&["-c", r#"cp -R "$EXAMPLES" ."#]).ok();
        for (_, fence) in fences(&page, "console") {
            for example in format!("\n{fence}").replace("\\\n", "").split("\n$ ").skip(1) {
                let (command, expected) = example.split_once('\n').unwrap_or((example, ""));
                let output = shell.run(&["-c", &format!("exec 2>&1; {command}")]);
                let is_right = match lines(expected).as_slice() {
                    [] => output.code <= 1,
                    expected => shows(expected, &lines(&output.stdout)),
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

#[test]
fn each_link_leads_to_a_file() {
    for (name, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(name.parent().unwrap().join(target).exists(), "{}: {target}", name.display());
        }
    }
}
