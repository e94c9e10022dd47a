//! The job graph. A job adds those that follow it, and the heaviest that is ready runs first.

use super::{Runner, progress::Progress};
use crate::{
    cargo::lock,
    error::{Error, ErrorKind, Result},
};
use ptx_toolkit::Env;
use std::{
    collections::BTreeMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, LazyLock, Mutex, mpsc},
    time::Duration,
};

type Work<'a, Input> = Box<dyn FnOnce(Input, &Queue<'a>) -> Result<()> + Send + 'a>;

struct Job<'a> {
    label: String,
    work: Work<'a, ()>,
}

enum Event {
    Token(std::io::Result<jobserver::Acquired>),
    Finished(String, Result<()>),
}

#[derive(Default)]
pub(crate) struct Queue<'a> {
    ready: Mutex<BTreeMap<u64, Vec<Job<'a>>>>,
}

// SAFETY: Cargo hands these descriptors to the script for this purpose, and they are claimed once.
static JOBSERVER: LazyLock<Option<jobserver::Client>> =
    LazyLock::new(|| unsafe { jobserver::Client::from_env_ext(true) }.client.ok());

impl<'a> Queue<'a> {
    /// `weight` estimates how much work the job is or leads to.
    pub(crate) fn add(
        &self,
        weight: u64,
        label: String,
        work: impl FnOnce(&Self) -> Result<()> + Send + 'a,
    ) {
        let job = Job {
            label,
            work: Box::new(|(), queue| work(queue)),
        };
        lock(&self.ready).entry(weight).or_default().insert(0, job);
    }

    fn take_heaviest(&self) -> Option<Job<'a>> {
        let mut ready = lock(&self.ready);
        let job = ready.last_entry()?.get_mut().pop();
        ready.retain(|_, jobs| !jobs.is_empty());
        job
    }

    fn waiting(&self) -> usize {
        lock(&self.ready).values().map(Vec::len).sum()
    }

    /// Runs every job. The first error stops the others and is the only one reported.
    pub(crate) fn run(&self, runner: &Runner) -> Result<()> {
        let limit = job_limit()?;
        let (sender, events) = mpsc::channel();
        let token_sender = sender.clone();
        let forward = move |token| _ = token_sender.send(Event::Token(token));
        let helper = JOBSERVER
            .clone()
            .and_then(|client| client.into_helper_thread(forward).ok());
        let (mut tokens, mut requested, mut running) = (Vec::new(), 0, Vec::new());
        let (mut outcome, mut progress) = (Ok(()), Progress::new());
        std::thread::scope(|scope| {
            loop {
                // The script itself owns one slot.
                let slots = if helper.is_some() {
                    limit.min(1 + tokens.len())
                } else {
                    limit
                };
                while running.len() < slots
                    && outcome.is_ok()
                    && let Some(Job { label, work }) = self.take_heaviest()
                {
                    let (sender, name) = (sender.clone(), label.clone());
                    let job = move || {
                        let result = catch_unwind(AssertUnwindSafe(|| work((), self)));
                        let crashed = |_| {
                            Err(ErrorKind::Compile
                                .with(format!("ptx-build crashed on {name}; please report this")))
                        };
                        let result = result.unwrap_or_else(crashed);
                        let _ = sender.send(Event::Finished(name, result));
                    };
                    match std::thread::Builder::new().spawn_scoped(scope, job) {
                        Ok(_) => running.push(label),
                        Err(error) => {
                            outcome =
                                Err(ErrorKind::Io.with(format!("cannot start a thread: {error}")))
                        }
                    }
                }
                if running.is_empty() {
                    return outcome;
                }
                let waiting = self.waiting();
                tokens.truncate(running.len() - 1);
                while let Some(helper) = helper
                    .as_ref()
                    .filter(|_| requested < waiting.min(limit - running.len()))
                {
                    helper.request_token();
                    requested += 1;
                }
                match events.recv_timeout(Duration::from_secs(1)) {
                    Ok(Event::Token(token)) => {
                        // A broken jobserver is not asked again, so the work goes on in one slot.
                        requested -= usize::from(token.is_ok());
                        tokens.extend(token);
                    }
                    Ok(Event::Finished(label, result)) => {
                        running
                            .iter()
                            .position(|known| *known == label)
                            .map(|at| running.remove(at));
                        progress.finished += 1;
                        outcome = outcome.and(result).inspect_err(|_| runner.cancel());
                    }
                    Err(_) => {}
                }
                progress.show(&running, waiting);
            }
        })
    }
}

fn job_limit() -> Result<usize> {
    let number = |name| {
        Env::unwatched(name).map(|text| {
            text.to_str()
                .and_then(|text| text.trim().parse().ok())
                .filter(|n| *n > 0)
        })
    };
    let cargos = number("NUM_JOBS")
        .flatten()
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let ours = number("PTX_JOBS").unwrap_or(Some(cargos));
    Ok(cargos.min(ours.ok_or_else(|| Error::input("PTX_JOBS must be a number above 0"))?))
}

/// Collects the results of several jobs; the last to arrive goes on with all of them.
pub(crate) struct Gather<'a, T>(Arc<Mutex<Gathering<'a, T>>>);

struct Gathering<'a, T> {
    results: BTreeMap<usize, T>,
    expected: usize,
    then: Option<Work<'a, Vec<T>>>,
}

impl<'a, T> Gather<'a, T> {
    /// Waits for `expected` results, at least one.
    pub(crate) fn new(
        expected: usize,
        then: impl FnOnce(Vec<T>, &Queue<'a>) -> Result<()> + Send + 'a,
    ) -> Self {
        Self(Arc::new(Mutex::new(Gathering {
            results: BTreeMap::new(),
            expected,
            then: Some(Box::new(then)),
        })))
    }

    /// Results are passed on in the order of `index`.
    pub(crate) fn put(&self, index: usize, result: T, queue: &Queue<'a>) -> Result<()> {
        let mut gathering = lock(&self.0);
        gathering.results.insert(index, result);
        let complete = gathering.results.len() == gathering.expected;
        match gathering.then.take_if(|_| complete) {
            Some(then) => then(
                std::mem::take(&mut gathering.results)
                    .into_values()
                    .collect(),
                queue,
            ),
            None => Ok(()),
        }
    }
}

impl<T> Clone for Gather<'_, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
