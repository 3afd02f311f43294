//! The host's async runtime. Its thread also takes a blocking job, if it has none, and goes on with the
//! runtime's tasks whenever that job waits. A lone call then never passes from one thread to another.

use std::cell::LazyCell;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::thread::{self, ThreadId};
use std::time::Duration;

use tokio::runtime::Runtime as Tokio;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::threads::STACK_BYTES;

/// Once a job has lasted this long, a second thread sees to the tasks until it ends.
const RELIEF_AFTER: Duration = Duration::from_millis(2);

type Job = (Box<dyn FnOnce() + Send>, OwnedSemaphorePermit);

#[derive(derive_more::Deref)]
pub struct Runtime {
    /// Dropped before `jobs`, so that the last copy is a thread's own: async code may not drop that one.
    #[deref(forward)]
    tokio: Arc<Tokio>,
    jobs: UnboundedSender<Job>,
    room_for_job: Arc<Semaphore>,
    own_thread: ThreadId,
}

impl Runtime {
    pub fn start() -> io::Result<Self> {
        let tokio = Arc::new(tokio::runtime::Builder::new_current_thread().enable_all().build()?);
        let ((jobs, waiting), driven) = (unbounded_channel(), tokio.clone());
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || drive(&driven, waiting))?;
        Ok(Self { tokio, jobs, room_for_job: Semaphore::new(1).into(), own_thread: thread.thread().id() })
    }

    /// Only the runtime's own thread takes up its tasks meanwhile. Another might never give them back.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let work: Pin<&mut dyn Future<Output = T>> = pin!(work);
        if thread::current().id() == self.own_thread {
            return self.tokio.block_on(work);
        }
        self.handle().block_on(work)
    }

    /// Starts a job that may block for any length of time.
    pub fn start_job(&self, job: impl FnOnce() + Send + 'static) {
        match self.room_for_job.clone().try_acquire_owned() {
            Ok(room) => _ = self.jobs.send((Box::new(job), room)),
            Err(_) => _ = self.spawn_blocking(job),
        }
    }
}

fn drive(tokio: &Arc<Tokio>, mut jobs: UnboundedReceiver<Job>) {
    let (_entered, relief) = (tokio.enter(), LazyCell::new(|| start_relief(tokio.clone())));
    while let Some((job, _room)) = tokio.block_on(jobs.recv()) {
        let ended = CancellationToken::new();
        let _ = relief.send(ended.clone());
        let _ = catch_unwind(AssertUnwindSafe(job));
        ended.cancel();
    }
}

/// It is sent a token for each job, which is cancelled when the job ends.
fn start_relief(tokio: Arc<Tokio>) -> std::sync::mpsc::Sender<CancellationToken> {
    let (sender, jobs) = std::sync::mpsc::channel::<CancellationToken>();
    thread::spawn(move || {
        for ended in jobs.iter().filter(|ended| !ended.is_cancelled()) {
            thread::sleep(RELIEF_AFTER);
            if !ended.is_cancelled() {
                tokio.block_on(ended.cancelled());
            }
        }
    });
    sender
}
