//! OS threads outside rayon's pool, for work that must start at once however busy the pool is.

use core::time::Duration;
use std::boxed::Box;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex};
use std::{io, thread};

/// Rayon's own threads have 2 MiB. A 32-bit process has no room for a thousand such stacks, so it
/// gets as much as a GPU thread can have.
const STACK_BYTES: usize = if usize::BITS < 64 { 512 << 10 } else { 2 << 20 };

/// Starting a thread costs ten times as much as waking one, so an idle thread stays this long.
const MAX_IDLE: Duration = Duration::from_secs(1);

type Job = Box<dyn FnOnce() + Send>;

/// There are never more jobs than idle threads, so no job waits for another to end.
struct Queue {
    jobs: VecDeque<Job>,
    idle_threads: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { jobs: VecDeque::new(), idle_threads: 0 });
static JOB_ADDED: Condvar = Condvar::new();

/// Runs `job` on an idle thread, or else on a new one.
pub fn spawn(job: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let mut queue = QUEUE.lock().unwrap();
    if queue.jobs.len() < queue.idle_threads {
        queue.jobs.push_back(Box::new(job));
        drop(queue);
        JOB_ADDED.notify_one();
        return Ok(());
    }
    drop(queue);
    let builder = thread::Builder::new().name("kernel".into()).stack_size(STACK_BYTES);
    builder.spawn(|| {
        job();
        while let Some(job) = next_job() {
            job();
        }
    })?;
    Ok(())
}

fn next_job() -> Option<Job> {
    let mut queue = QUEUE.lock().unwrap();
    queue.idle_threads += 1;
    (queue, _) = JOB_ADDED.wait_timeout_while(queue, MAX_IDLE, |it| it.jobs.is_empty()).unwrap();
    queue.idle_threads -= 1;
    queue.jobs.pop_front()
}
