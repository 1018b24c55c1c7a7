//! The tutorial's commands, taken from its page.

use std::path::Path;
use std::{env, fs};

use podgate_testbed::{Program, eventually, workspace};

use crate::node::{IMAGE, Node};
use crate::support::manual::{fences, shows};

/// An `sh` fence must succeed or, if a `text` fence follows it, print that text.
pub fn enforcing_in_a_cluster_works_as_written(node: &Node) {
    let page = fs::read_to_string(workspace().join("docs/tutorials/enforce-in-a-cluster.md"));
    let programs = Path::new(env!("CARGO_BIN_EXE_podgate")).parent().unwrap();
    let (image, tag) = IMAGE.split_once(':').unwrap();
    let shell = Program::new("sh")
        .current_dir(workspace())
        .env("PATH", format!("{}:{}", programs.display(), env::var("PATH").unwrap()))
        .env("HOME", &node.folder)
        .env("KUBECONFIG", node.folder.join("kubeconfig"))
        .env("IMAGE", image)
        .env("TAG", tag);
    for step in page.unwrap().split("<!-- tested by").skip(1) {
        let (_, script) = fences(step, "sh").next().unwrap();
        let run = || shell.run(&["-ec", &format!("exec 2>&1\n{script}")]);
        match fences(step, "text").next() {
            // The cluster takes a moment to settle, which a reader spends reading.
            Some((_, expected)) => eventually(script, || shows(expected, &run().stdout)),
            None => drop(run().ok()),
        }
    }
}
