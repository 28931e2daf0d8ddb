//! Runs work on other threads, while the calling thread waits without the GIL and handles signals.

use std::num::NonZero;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use windrow_api::ProgressCallback;

use crate::error::{ErrorDetails, JobResult};

const SIGNAL_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// The stack of a main thread, on which the command runs.
const STACK_BYTES: usize = 8 << 20;
const MAX_IDLE_POOLS: usize = 4;
/// Far more threads than cores only spin against each other.
const MAX_THREADS_PER_CORE: usize = 8;

/// Each call has a pool to itself. Rayon's global pool would deadlock in a forked child, which has none of its
/// threads, and would queue a call behind one that was interrupted.
static IDLE_POOLS: Mutex<Vec<Pool>> = Mutex::new(Vec::new());

struct Pool {
    threads: ThreadPool,
    thread_count: Option<NonZero<usize>>,
    process_id: u32,
}

// Both methods take `Python` because `os.fork` holds the GIL, so no child inherits `IDLE_POOLS` locked.
impl Pool {
    fn acquire(py: Python<'_>, thread_count: Option<NonZero<usize>>) -> PyResult<Self> {
        let process_id = std::process::id();
        let mut idle = IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        // Dropping a parent process's pool would wake threads that do not exist here.
        idle.extract_if(.., |pool| pool.process_id != process_id).for_each(std::mem::forget);
        if let Some(index) = idle.iter().rposition(|pool| pool.thread_count == thread_count) {
            return Ok(idle.remove(index));
        }
        drop(idle);
        let core_count = std::thread::available_parallelism().map_or(1, NonZero::get);
        let threads = ThreadPoolBuilder::new()
            .num_threads(thread_count.map_or(0, |count| count.get().min(MAX_THREADS_PER_CORE * core_count)))
            .stack_size(STACK_BYTES)
            .build()
            .map_err(|cause| ErrorDetails::from_invalid_value("threads", cause).into_exception(py))?;
        Ok(Self { threads, thread_count, process_id })
    }

    fn release(self, _: Python<'_>) {
        let mut idle = IDLE_POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        if idle.len() == MAX_IDLE_POOLS {
            idle.remove(0);
        }
        idle.push(self);
    }
}

/// Runs `job` on `thread_count` threads, or on every core. A panic becomes an `InternalError`.
///
/// If a signal handler raises, so does this, at once. The job is cancelled when it next calls its callback.
pub fn run_job<T: Send + 'static>(
    py: Python<'_>,
    thread_count: Option<NonZero<usize>>,
    job: impl FnOnce(&ProgressCallback) -> JobResult<T> + Send + 'static,
) -> PyResult<T> {
    let pool = Pool::acquire(py, thread_count)?;
    let (sender, mut receiver) = mpsc::channel();
    let is_cancelled = Arc::new(AtomicBool::new(false));
    let job_is_cancelled = is_cancelled.clone();
    pool.threads.spawn(move || {
        let poll = |_| match job_is_cancelled.load(Ordering::Relaxed) {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        // After an interrupt there is no receiver.
        let _ = sender.send(catch_unwind(AssertUnwindSafe(|| job(&poll))));
    });
    let outcome = loop {
        let receiver = &mut receiver;
        match py.detach(move || receiver.recv_timeout(SIGNAL_POLL_INTERVAL)) {
            Ok(outcome) => break outcome,
            Err(RecvTimeoutError::Disconnected) => break Err(Box::new("the worker thread ended")),
            Err(RecvTimeoutError::Timeout) => {
                py.check_signals().inspect_err(|_| is_cancelled.store(true, Ordering::Relaxed))?;
            }
        }
    };
    pool.release(py);
    let result = outcome.unwrap_or_else(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
        let message = format!("a bug in Windrow stopped the call: {}", text.unwrap_or("unknown panic"));
        Err(ErrorDetails::new("internal", message).into())
    });
    result.map_err(|details| details.into_exception(py))
}

/// Panics inside a parallel job, for the test that a panic becomes an `InternalError`.
#[pyfunction]
pub fn trigger_panic(py: Python<'_>) -> PyResult<()> {
    run_job(py, None, |_| rayon::join(|| Ok(()), || panic!("triggered")).0)
}
