//! `podgate review`: answers a stream of AdmissionReviews.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use podgate_check::batch::RequesterArgs;
use podgate_check::report::print_problems;
use podgate_check::status::{Status, unless_closed};
use podgate_cluster::world::{World, WorldArgs};
use podgate_document::{Arena, Invalid, Node, Position, Value, read_json};
use podgate_engine::{Origin, Phase, PolicySet, Response, Submitter};
use podgate_formats::psp_scc::{answer_review, is_review};
use podgate_input::{File, Input, MAX_FILE_BYTES, PolicyArgs, Problem, Problems};
use podgate_kubernetes::Request;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A file of AdmissionReviews or OpenShift's PodSecurityPolicy reviews, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// The namespace of given objects and of workload requests that name none
    #[arg(short, long, default_value = "default")]
    namespace: String,
    #[command(flatten)]
    requester: RequesterArgs,
    #[command(flatten)]
    policies: PolicyArgs,
    #[command(flatten)]
    world: WorldArgs,
}

impl Args {
    pub fn run(self) -> anyhow::Result<Status> {
        let input =
            if self.file == Path::new("-") { Input::Stdin } else { Input::Named(self.file) };
        let mut reviewer = Reviewer {
            policies: self.policies.load(&self.namespace)?,
            world: World::offline(&self.world)?,
            caller: self.requester.submitter(&self.namespace),
            name: input.name(),
            out: BufWriter::new(io::stdout().lock()),
            status: Status::Admitted,
        };
        let reader = input
            .reader()
            .map_err(|error| Problems::from(Problem::of_file(input.name(), error)))?;
        unless_closed(reviewer.stream(reader))?;
        Ok(reviewer.status)
    }
}

struct Reviewer<W> {
    policies: PolicySet,
    world: World,
    caller: Submitter,
    name: String,
    out: W,
    status: Status,
}

impl<W: Write> Reviewer<W> {
    /// Answers a review on one line as soon as it arrives, so that another program can converse
    /// with this one. Any other text is gathered, and read as a file is.
    fn stream(&mut self, reader: impl Read) -> io::Result<()> {
        let decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(reader);
        let mut reader = BufReader::with_capacity(256 << 10, decoded);
        let (mut arena, mut bytes) = (Arena::new(), Vec::new());
        let (mut gathered, mut lines_before) = (String::new(), 0);
        for number in 1.. {
            bytes.clear();
            arena.reset();
            // Reading may now wait for a program that waits for our answers.
            if !reader.buffer().contains(&b'\n') {
                self.out.flush()?;
            }
            if reader.by_ref().take(MAX_FILE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            // Checking is several times faster than the lossy decoding that kubectl would do.
            let line =
                str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            if (gathered.len() + line.len()) as u64 >= MAX_FILE_BYTES {
                let (name, most) = (&self.name, MAX_FILE_BYTES >> 20);
                return Err(io::Error::other(format!(
                    "{name}: a review is larger than {most} MiB"
                )));
            }
            match self.answer_line(&arena, &line) {
                Some(answer) => {
                    self.answer_text(std::mem::take(&mut gathered), lines_before)?;
                    lines_before = number;
                    self.out.write_all(&answer)?;
                }
                None => gathered.push_str(&line),
            }
        }
        self.answer_text(gathered, lines_before)?;
        self.out.flush()
    }

    /// The answer, if `line` is one whole and valid review.
    fn answer_line<'a>(&self, arena: &'a Arena, line: &'a str) -> Option<Vec<u8>> {
        let review = line.starts_with('{').then(|| read_json(arena, line).ok())??;
        let is_whole = review.find("request").is_some() || is_review(review);
        is_whole.then(|| self.answer(arena, review).ok())?
    }

    /// Answers the reviews in `text`, which follows `lines_before` lines of the input.
    fn answer_text(&mut self, text: String, lines_before: usize) -> io::Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let (file, arena) = (File::embedded(&self.name, text), Arena::new());
        let mut problems = Vec::new();
        for part in file.source.parts() {
            let documents = file.source.read(&arena, part).unwrap_or_else(|error| {
                problems.push(Problem::at(file.place(error.offset..error.offset), error));
                Vec::new()
            });
            for document in documents {
                match self.answer(&arena, document.value) {
                    Ok(answer) => self.out.write_all(&answer)?,
                    Err(invalid) => problems.push(Problem::invalid(&file, &document, &invalid)),
                }
            }
        }
        for problem in problems {
            self.status = Status::Failed;
            print_problems(&[moved_down(problem, lines_before)]);
        }
        Ok(())
    }

    fn answer<'a>(&self, arena: &'a Arena, review: Value<'a>) -> Result<Vec<u8>, Invalid<'a>> {
        let facts = self.world.facts(&self.policies);
        if is_review(review) {
            let answer =
                facts.settle(|| answer_review(arena, &self.policies, review, &self.caller, &facts));
            return Ok(format!("{answer}\n").into_bytes());
        }
        let mut request = Request::from_review(Node::root(arena, review))?;
        if request.namespace.is_empty()
            && self.policies.workloads().get(request.kind).is_some()
            && self.policies.discover(arena, request.kind).namespaced
        {
            request.namespace = arena.str(&self.caller.namespace);
        }
        let decision = facts
            .settle(|| self.policies.admit(arena, &request, Phase::Both, Origin::Review, &facts));
        let mut answer = Vec::new();
        Response::new(arena, &request, &decision).write(review, &mut answer);
        Ok(answer)
    }
}

/// A problem in text that follows `lines` others. Those are no longer at hand, so it names its
/// line without showing it.
fn moved_down(problem: Problem, lines: usize) -> Problem {
    let Some(place) = problem.place.as_ref().filter(|_| lines > 0) else { return problem };
    let Position { line, column } = place.position();
    Problem::of_file(format!("{}:{}:{column}", problem.file, lines + line), problem.message)
}
