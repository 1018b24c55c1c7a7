//! Every command's `--help`, as tables. The page is also the snapshot of that help.

use podgate_testbed::podgate;

use super::table;

/// One command's help.
struct Help {
    /// Such as `podgate pod static`.
    name: String,
    about: String,
    usage: String,
    sections: Vec<Section>,
    /// Lines of shell.
    examples: Vec<String>,
}

#[derive(PartialEq)]
struct Section {
    heading: String,
    /// Each flag, argument or subcommand, with its description.
    entries: Vec<[String; 2]>,
}

impl Help {
    fn of(name: String) -> Self {
        let args: Vec<_> = name.split(' ').skip(1).chain(["--help"]).collect();
        let text = podgate!().run(&args).ok().stdout;
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        let [about, usage] = [(); 2].map(|()| lines.next().unwrap().to_owned());
        let usage = usage.strip_prefix("Usage: ").expect("the help opens with one line").into();
        let mut help = Self { name, about, usage, sections: Vec::new(), examples: Vec::new() };
        for line in lines {
            match help.sections.last_mut().filter(|_| line.starts_with(' ')) {
                None => help.sections.push(Section {
                    heading: line.trim_end_matches(':').into(),
                    entries: Vec::new(),
                }),
                Some(section) if section.heading.starts_with("Example") => {
                    help.examples.push(line.trim().into());
                }
                Some(section) => section.read(line),
            }
        }
        for section in &mut help.sections {
            section.entries.retain(|[name, _]| !matches!(name.as_str(), "help" | "-h, --help"));
        }
        help.sections.retain(|section| !section.entries.is_empty());
        help
    }

    /// This command, and all those under it.
    fn with_subcommands(self) -> Vec<Self> {
        let listed = self.sections.iter().filter(|section| section.heading == "Commands");
        let below: Vec<_> = listed
            .flat_map(|section| &section.entries)
            .flat_map(|[word, _]| Self::of(format!("{} {word}", self.name)).with_subcommands())
            .collect();
        [self].into_iter().chain(below).collect()
    }
}

impl Section {
    /// clap puts a description either beside its flag, or further in on the next lines.
    fn read(&mut self, line: &str) {
        let text = line.trim();
        match self.entries.last_mut().filter(|_| line.starts_with("        ")) {
            Some([_, description]) => match text.strip_prefix("- ") {
                Some(value) => {
                    let (value, meaning) = value.split_once(':').unwrap_or((value, ""));
                    *description += format!("<br>`{value}` {}", meaning.trim()).trim_end();
                }
                None if text == "Possible values:" => {}
                None if description.is_empty() => *description = text.into(),
                None if description.contains("<br>") => *description += &format!("<br>{text}"),
                None => *description += &format!(" {text}"),
            },
            None => {
                let (name, description) = text.split_once("  ").unwrap_or((text, ""));
                self.entries.push([name.into(), description.trim().into()]);
            }
        }
    }

    fn table(&self, command: &str) -> String {
        let rows = self.entries.iter().map(|[name, description]| match self.heading.as_str() {
            "Commands" => {
                [format!("[`{name}`](#{}-{name})", command.replace(' ', "-")), description.clone()]
            }
            _ => [format!("`{name}`"), description.clone()],
        });
        table([&self.heading, "Meaning"], rows)
    }
}

fn all() -> Vec<Help> {
    Help::of("podgate".into()).with_subcommands()
}

pub fn page() -> String {
    let commands = all();
    let mut page = String::from(
        "# Commands\n\n\
         The exit status is 0 if everything is admitted, 1 if something is denied, and 2 for bad \
         usage, a bad policy or bad input.\n\n",
    );
    // A group of flags that three commands share is written once, at the end.
    let is_shared = |section: &Section| {
        let users = commands.iter().filter(|help| help.sections.contains(section));
        !matches!(section.heading.as_str(), "Arguments" | "Options") && users.count() >= 3
    };
    let mut shared: Vec<&Section> = Vec::new();
    for Help { name, about, usage, sections, examples } in &commands {
        let examples = examples.join("\n");
        page += &format!("## {name}\n\n{about}.\n\n```text\n{usage}\n\n{examples}\n```\n\n");
        let (common, own): (Vec<_>, Vec<_>) = sections.iter().partition(|it| is_shared(it));
        page.extend(own.iter().map(|section| section.table(name)));
        let links = common.iter().map(|section| {
            format!("[{}](#{})", section.heading, section.heading.to_lowercase().replace(' ', "-"))
        });
        if !common.is_empty() {
            page += &format!("Shared flags: {}.\n\n", Vec::from_iter(links).join(", "));
        }
        for section in common {
            if !shared.contains(&section) {
                shared.push(section);
            }
        }
    }
    page += "## Shared flags\n\n";
    page.extend(shared.iter().map(|it| format!("### {}\n\n{}", it.heading, it.table(""))));
    page
}

#[test]
fn each_command_opens_with_its_line_in_the_list_and_has_an_example() {
    let commands = all();
    for Help { name, about, examples, .. } in &commands {
        if let Some((parent, word)) = name.rsplit_once(' ') {
            let listed = &commands.iter().find(|help| help.name == parent).unwrap().sections[0];
            assert!(listed.entries.contains(&[word.into(), about.clone()]), "{name}: {about}");
        }
        assert!(!examples.is_empty(), "{name} has no example");
        for example in examples {
            assert!(example.starts_with(name), "{name}: {example}");
            // An unknown flag is refused before `--help` is reached.
            let words = example.split(['#', '>']).next().unwrap().split_whitespace();
            podgate!().run(&Vec::from_iter(words.skip(1).chain(["--help"]))).ok();
        }
    }
}
