//! `podgate review`: answers a stream of AdmissionReviews.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use podgate_document::{Arena, Invalid, Node, Value, read_json};
use podgate_engine::rules::constraints::{answer_review, is_review};
use podgate_engine::{Origin, Phase, PolicySet, Request, Response, Submitter};

use crate::batch::RequesterArgs;
use crate::input::{File, Input, MAX_FILE_BYTES, Problem, Problems};
use crate::policies::PolicyArgs;
use crate::report::print_problems;
use crate::status::{Status, unless_closed};
use crate::world::{World, WorldArgs};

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
        let (mut arena, mut bytes, mut gathered, mut first_gathered) =
            (Arena::new(), Vec::new(), String::new(), 0);
        for number in 1.. {
            bytes.clear();
            arena.reset();
            if reader.buffer().is_empty() {
                self.out.flush()?;
            }
            if reader.by_ref().take(MAX_FILE_BYTES).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            // Checking is several times faster than the lossy decoding that kubectl would do.
            let line =
                str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Into::into);
            if (gathered.len() + line.len()) as u64 >= MAX_FILE_BYTES {
                return Err(io::Error::other(format!(
                    "{}: a review is larger than {} MiB",
                    self.name,
                    MAX_FILE_BYTES >> 20
                )));
            }
            let whole = line.starts_with('{').then(|| read_json(&arena, &line).ok()).flatten();
            match whole
                .filter(|review| review.find("request").is_some() || is_review(*review))
                .map(|review| self.answer(&arena, review))
            {
                Some(Ok(answer)) => {
                    self.answer_text(&std::mem::take(&mut gathered), first_gathered)?;
                    first_gathered = number;
                    self.out.write_all(&answer)?;
                }
                _ => gathered.push_str(&line),
            }
        }
        self.answer_text(&gathered, first_gathered)?;
        self.out.flush()
    }

    /// Answers the reviews in `text`, which follows `lines_before` lines of the input.
    fn answer_text(&mut self, text: &str, lines_before: usize) -> io::Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let (file, arena) =
            (File::embedded(&self.name, "\n".repeat(lines_before) + text), Arena::new());
        let mut problems = Vec::new();
        for part in file.source.parts() {
            let unreadable = |error: podgate_document::ReadError| {
                Problem::at(file.place(error.offset..error.offset), error)
            };
            for document in file
                .source
                .read(&arena, part)
                .map_err(|error| problems.push(unreadable(error)))
                .unwrap_or_default()
            {
                match self.answer(&arena, document.value) {
                    Ok(answer) => self.out.write_all(&answer)?,
                    Err(invalid) => problems.push(Problem::invalid(&file, &document, &invalid)),
                }
            }
        }
        if !problems.is_empty() {
            self.status = Status::Failed;
            print_problems(&problems);
        }
        Ok(())
    }

    fn answer<'a>(&self, arena: &'a Arena, review: Value<'a>) -> Result<Vec<u8>, Invalid<'a>> {
        let facts = self.world.asking(&self.policies);
        if is_review(review) {
            let answer =
                facts.settle(|| answer_review(arena, &self.policies, review, &self.caller, &facts));
            return Ok(format!("{answer}\n").into_bytes());
        }
        let mut request = Request::from_review(Node::root(arena, review))?;
        if request.namespace.is_empty()
            && self.policies.workloads().get(request.kind).is_some()
            && self.policies.given().discover(arena, request.kind).namespaced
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
