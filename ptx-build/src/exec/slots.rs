//! Decides which job runs next, and on which thread.
//!
//! Code that runs holds one *slot*. The script starts with the one that Cargo gave it, and more
//! come from Cargo's jobserver. A thread that forks gives its slot up, and the last of its jobs to
//! finish hands one back. Meanwhile it runs those jobs itself, one at a time. A job gets a new
//! thread only if that one is busy, so the number of threads does not grow with that of files.

use super::lock;
use std::{
    cmp::Reverse,
    collections::BTreeMap,
    sync::{Arc, Mutex, mpsc},
    thread,
};

/// Jobs of at least this weight do little but fork.
pub(super) const COORDINATOR_WEIGHT: u64 = 1 << 63;

/// A job that has forked keeps its thread, so one for each slot is too few to keep them all busy.
const THREADS_PER_SLOT: usize = 4;

/// Runs the job at a position of its fork. It must not panic.
type Task<'a> = dyn Fn(usize) + Sync + 'a;

pub(super) struct Slots {
    state: Arc<Mutex<State>>,
}

struct State {
    limit: usize,
    in_use: usize,
    /// Without a jobserver, only the limit counts.
    tokens: Option<Tokens>,
    /// The forks that have not returned, numbered from the oldest.
    forks: BTreeMap<usize, Fork>,
    /// How many threads run jobs, with the one that made the outermost fork.
    threads: usize,
    /// Whether the system has refused a thread. The callers then run all jobs.
    is_out_of_threads: bool,
}

/// What we have of Cargo's jobserver. Each token stands for one slot beyond the script's own.
struct Tokens {
    held: Vec<jobserver::Acquired>,
    requested: usize,
    requests: jobserver::HelperThread,
}

struct Fork {
    task: &'static Task<'static>,
    /// The jobs that have no slot yet. The next is the last.
    waiting: Vec<Waiting>,
    unfinished: usize,
    /// Takes the position of a job to the thread that forked, which goes on once this is dropped.
    caller: mpsc::Sender<usize>,
    is_caller_busy: bool,
}

/// The heaviest job is the greatest, and among equals the first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    weight: u64,
    position: Reverse<usize>,
}

/// How many jobs there are, for reports of progress.
pub(super) struct Load {
    pub(super) running: usize,
    pub(super) waiting: usize,
}

impl Slots {
    pub(super) fn new(limit: usize, jobserver: Option<jobserver::Client>) -> Self {
        let shared = Arc::new(Mutex::new(State {
            limit,
            in_use: 1,
            tokens: None,
            forks: BTreeMap::new(),
            threads: 1,
            is_out_of_threads: false,
        }));
        let receiver = Arc::clone(&shared);
        // A request that fails stays open, so a broken jobserver is not asked again and again.
        let on_token = move |token| {
            let mut state = lock(&receiver);
            if let (Ok(token), Some(tokens)) = (token, &mut state.tokens) {
                tokens.requested -= 1;
                tokens.held.push(token);
                state.hand_out(&receiver);
            }
        };
        let requests = jobserver.and_then(|client| client.into_helper_thread(on_token).ok());
        lock(&shared).tokens = requests.map(|requests| Tokens {
            held: Vec::new(),
            requested: 0,
            requests,
        });
        Self { state: shared }
    }

    /// Runs `task` for the position of each weight, and returns when all have finished.
    pub(super) fn fork(&self, weights: &[u64], task: &Task<'_>) {
        if weights.is_empty() {
            return;
        }
        let mut waiting = Vec::new();
        for (position, &weight) in weights.iter().enumerate() {
            let position = Reverse(position);
            waiting.push(Waiting { weight, position });
        }
        waiting.sort_unstable();
        let (caller, own_jobs) = mpsc::channel();
        let fork = Fork {
            // SAFETY: Other threads call the task only between a job's start and its `finish`.
            // The loop below cannot panic, and ends only when the last `finish` drops the fork.
            task: unsafe { std::mem::transmute::<&Task<'_>, &'static Task<'static>>(task) },
            waiting,
            unfinished: weights.len(),
            caller,
            is_caller_busy: false,
        };

        let mut state = lock(&self.state);
        let number = state.forks.last_key_value().map_or(0, |(last, _)| last + 1);
        state.forks.insert(number, fork);
        state.in_use -= 1;
        state.hand_out(&self.state);
        drop(state);

        for position in own_jobs {
            task(position);
            let mut state = lock(&self.state);
            let entry = state.forks.entry(number);
            entry.and_modify(|fork| fork.is_caller_busy = false);
            state.finish(number, &self.state);
        }
    }

    /// Whether any fork has not returned.
    pub(super) fn has_forks(&self) -> bool {
        !lock(&self.state).forks.is_empty()
    }

    pub(super) fn load(&self) -> Load {
        let state = lock(&self.state);
        Load {
            running: state.in_use,
            waiting: state.forks.values().map(|fork| fork.waiting.len()).sum(),
        }
    }
}

impl Drop for Slots {
    fn drop(&mut self) {
        // This waits for the thread that receives tokens, so the lock must be free by then.
        let tokens = lock(&self.state).tokens.take();
        drop(tokens);
    }
}

impl State {
    fn available(&self) -> usize {
        let tokens = self.tokens.as_ref();
        tokens.map_or(self.limit, |tokens| self.limit.min(1 + tokens.held.len()))
    }

    /// The forks whose next job could start if it had a slot, with their numbers.
    fn startable(&self) -> impl Iterator<Item = (&usize, &Fork)> {
        let is_ready = |fork: &Fork| !fork.is_caller_busy && !fork.waiting.is_empty();
        let may_add_thread =
            self.threads < THREADS_PER_SLOT * self.limit && !self.is_out_of_threads;
        // A coordinator only brings more work to choose from, and holds its memory meanwhile.
        let has_choice = self.forks.values().filter(|fork| is_ready(fork)).count() >= self.limit;
        self.forks.iter().filter(move |(_, fork)| {
            let is_needed = |next: &Waiting| next.weight < COORDINATOR_WEIGHT || !has_choice;
            is_ready(fork) || (may_add_thread && fork.waiting.last().is_some_and(is_needed))
        })
    }

    /// Gives the free slots to the heaviest jobs, and holds or requests the tokens that are needed.
    fn hand_out(&mut self, shared: &Arc<Mutex<Self>>) {
        while self.in_use < self.available()
            && let Some((&number, _)) = self
                .startable()
                .min_by_key(|(_, fork)| Reverse(fork.waiting.last().map(|next| next.weight)))
        {
            self.start_next(number, shared);
        }
        let waiting: usize = self.startable().map(|(_, fork)| fork.waiting.len()).sum();
        let Some(tokens) = &mut self.tokens else {
            return;
        };
        tokens.held.truncate(self.in_use.saturating_sub(1));
        while 1 + tokens.held.len() + tokens.requested < self.limit.min(self.in_use + waiting) {
            tokens.requests.request_token();
            tokens.requested += 1;
        }
    }

    fn start_next(&mut self, number: usize, shared: &Arc<Mutex<Self>>) {
        let fork = self.forks.get_mut(&number).expect("the fork is startable");
        let job = fork.waiting.pop().expect("the fork is startable");
        let Reverse(position) = job.position;
        if fork.is_caller_busy {
            let shared = Arc::clone(shared);
            let work = move || {
                let task = lock(&shared).forks[&number].task;
                task(position);
                let mut state = lock(&shared);
                state.threads -= 1;
                state.finish(number, &shared);
            };
            if thread::Builder::new().spawn(work).is_err() {
                fork.waiting.push(job);
                self.is_out_of_threads = true;
                return;
            }
            self.threads += 1;
        } else {
            fork.is_caller_busy = true;
            let _ = fork.caller.send(position);
        }
        self.in_use += 1;
    }

    fn finish(&mut self, number: usize, shared: &Arc<Mutex<Self>>) {
        let fork = self
            .forks
            .get_mut(&number)
            .expect("a job of it was running");
        fork.unfinished -= 1;
        if fork.unfinished == 0 {
            // The caller goes on in the slot of the last job.
            self.forks.remove(&number);
        } else {
            self.in_use -= 1;
        }
        self.hand_out(shared);
    }
}
