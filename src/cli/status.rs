//! Shows what the run is doing on one line of the terminal, and ends the run when it is interrupted.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use console::Term;
use stillframe::Progress;

use super::interrupt;

const TICK: Duration = Duration::from_millis(100);
/// How long an interrupt waits for the outputs to be put in place. If the process ends before that,
/// each output is still either the old one or the new one.
const GRACE: Duration = Duration::from_secs(3);
const LOG_INTERVAL: Duration = Duration::from_secs(10);
/// A terminal echoes `^C` after the text. If that wrapped, the line could not be erased.
const ROOM_FOR_ECHO: usize = 8;

#[derive(Clone)]
pub struct Status(Arc<Mutex<State>>);

struct State {
    /// `None` with `--quiet`, without a terminal, and once the run has finished.
    terminal: Option<Term>,
    message: String,
    writing_since: Option<Instant>,
    is_quiet: bool,
    /// Commands are running, which the library must end before an interrupt ends this process.
    has_children: bool,
    /// When a log, which cannot be redrawn, last got a line about them.
    logged: Option<Instant>,
}

impl Status {
    pub fn start(quiet: bool) -> Self {
        let can_draw = |terminal: &Term| terminal.is_term() && !console::is_dumb();
        let terminal = Some(Term::buffered_stderr()).filter(|it| !quiet && can_draw(it));
        let state = State {
            terminal,
            message: "Starting".to_owned(),
            writing_since: None,
            is_quiet: quiet,
            has_children: false,
            logged: None,
        };
        let status = Self(Arc::new(Mutex::new(state)));
        let watched = status.clone();
        let watcher = std::thread::Builder::new().spawn(move || {
            for spinner in "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏".chars().cycle() {
                std::thread::sleep(TICK);
                let state = watched.state();
                state.obey_interrupt();
                if !state.message.is_empty() {
                    state.draw(&format!("{spinner} {}", state.message));
                }
            }
        });
        if watcher.is_ok() {
            interrupt::hold_back();
        }
        status
    }

    pub fn report(&self, progress: Progress) {
        if matches!(progress, Progress::Written) {
            // Standard output comes next, and may be the same terminal.
            return self.finish();
        }
        let mut state = self.state();
        match progress {
            Progress::Recording(recorder) => {
                state.draw("");
                state.log(&format!("Recording with {recorder}. Ctrl-C ends the recording."))
            }
            Progress::Recorded => interrupt::forget_ctrl_c(),
            Progress::Running(step)
                if state.terminal.is_none()
                    && state.logged.is_none_or(|it| it.elapsed() > LOG_INTERVAL) =>
            {
                state.log(step)
            }
            _ => {}
        }
        state.has_children = matches!(progress, Progress::Running(_) | Progress::Recording(_));
        state.obey_interrupt();
        state.writing_since = matches!(progress, Progress::Writing).then(Instant::now);
        if state.terminal.is_some() {
            state.message = describe(progress);
        }
    }

    pub fn finish(&self) {
        let mut state = self.state();
        state.draw("");
        (state.terminal, state.writing_since, state.has_children) = (None, None, false);
        state.obey_interrupt();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn obey_interrupt(&self) {
        let is_writing = self.writing_since.is_some_and(|start| start.elapsed() < GRACE);
        if !is_writing
            && !self.has_children
            && let Some(interrupt) = interrupt::pending()
        {
            self.draw("");
            interrupt.end_process();
        }
    }

    fn log(&mut self, text: &str) {
        self.logged = Some(Instant::now());
        if !self.is_quiet {
            let _ = writeln!(std::io::stderr(), "{text}");
        }
    }

    fn draw(&self, text: &str) {
        let Some(terminal) = &self.terminal else { return };
        let width = usize::from(terminal.size().1).saturating_sub(ROOM_FOR_ECHO);
        let _ = (terminal.clear_line())
            .and_then(|()| terminal.write_str(&console::truncate_str(text, width, "")))
            .and_then(|()| terminal.flush());
    }
}

fn describe(progress: Progress) -> String {
    match progress {
        Progress::Running(step) => step.to_owned(),
        // The command has the terminal.
        Progress::Recording(_) => String::new(),
        Progress::Recorded => "Reading the recording".to_owned(),
        Progress::Reading(share) => format!("Reading the profile: {:.0}%", share * 100.0),
        Progress::Symbolicating(library) => {
            format!("Resolving addresses in {}", library.escape_debug())
        }
        Progress::Downloading(name, bytes) => {
            format!("Downloading {}: {:.1} MB", name.escape_debug(), bytes as f64 / 1e6)
        }
        Progress::Analysing => "Counting".to_owned(),
        Progress::Listing => "Reading source and disassembling".to_owned(),
        Progress::Writing => "Writing".to_owned(),
        _ => "Rendering".to_owned(),
    }
}
