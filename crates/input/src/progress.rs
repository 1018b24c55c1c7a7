//! A sign of life on the terminal during a long run.

use std::io::IsTerminal;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A quicker run shows nothing.
const DELAY: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// Draws on standard error if that is a terminal, and leaves no trace when dropped.
pub struct Progress {
    bar: ProgressBar,
    /// The thread that draws, and the channel whose closing stops it.
    drawing: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Progress {
    /// Starts counting things called `noun`.
    pub fn start(noun: &'static str, total: Option<usize>) -> Self {
        let template = match total {
            Some(_) => "{spinner} {bar:30} {human_pos}/{human_len} {msg} ({elapsed})",
            None => "{spinner} {human_pos} {msg} ({elapsed})",
        };
        let style = ProgressStyle::with_template(template);
        let total = total.map(|total| total as u64);
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
            .with_message(noun);
        let drawing = std::io::stderr().is_terminal().then(|| {
            let ((stop, stopped), bar) = (mpsc::channel(), bar.clone());
            let goes_on = move |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            let draw = move || {
                if goes_on(DELAY) {
                    bar.set_draw_target(ProgressDrawTarget::stderr());
                    while goes_on(REDRAW) {
                        bar.tick();
                    }
                    bar.finish_and_clear();
                }
            };
            (stop, thread::spawn(draw))
        });
        Self { bar, drawing }
    }

    /// Counts some more as done.
    pub fn advance(&self, count: usize) {
        self.bar.inc(count as u64);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.drawing.take() {
            drop(stop);
            // The line must be cleared before the results are printed.
            _ = thread.join();
        }
    }
}
