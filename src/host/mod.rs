//! The host: the cells, and the authority that they borrow.

mod catalog;
mod claims;
mod help;
mod life;
mod plan;
mod reference;
pub mod reserved;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};

use tempfile::TempDir;
use tokio::runtime::{Handle, Runtime};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub use catalog::{Catalog, Entry};
pub use reference::reference;

use crate::config::{Permissions, Stamp};
use crate::demo::{self, Services};
use crate::dispatch::Caller;
use crate::eval::Launcher;
use crate::files;
use crate::home::Home;
use crate::net::Transport;
use crate::secrets::Vault;
use crate::store::Store;
use crate::threads::STACK_BYTES;

#[derive(Clone, Default)]
pub struct Options {
    /// The user's own home, unless this names another.
    pub home: Option<Home>,
    pub demo: bool,
    pub allow: Vec<String>,
    pub read_only: bool,
    /// The shipped cells alone, with no layer.
    pub pristine: bool,
    pub launcher: Launcher,
}

/// Takes the place of the network and of the environment, beneath the guards.
pub struct StandIn {
    pub address: std::net::SocketAddr,
    pub variables: HashMap<String, String>,
}

/// Why a host couldn't start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The config can't be read, or a permission in it would not hold.
    #[error("{0}")]
    Config(String),
    /// The system gave no home folder, thread or socket.
    #[error("cellsh couldn't start: {0}")]
    System(#[from] std::io::Error),
}

pub struct Core {
    pub options: Options,
    pub home: Home,
    pub vault: Vault,
    pub transport: Arc<Transport>,
    pub store: Store,
    /// From `--allow`.
    pub allowed: Permissions,
    catalog: RwLock<Arc<Catalog>>,
    /// The config file as last read. Held while the cells are replaced, so that new calls wait for that.
    config_stamp: Mutex<Stamp>,
    room: Arc<Semaphore>,
    runtime: OwnRuntime,
    demo: Option<(Services, TempDir)>,
}

/// Keeps a host's cells started for as long as it lives.
pub struct Running(pub Arc<Core>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.stop_cells();
        // A server's tasks may hold the core until the process ends, and then nothing would drop this.
        if let Some((_, home)) = &self.0.demo {
            let _ = std::fs::remove_dir_all(home);
        }
    }
}

impl Core {
    /// Blocks, so call it outside any async runtime.
    pub fn start(options: Options) -> Result<Running, StartError> {
        Self::start_against(options, None)
    }

    pub fn start_against(options: Options, stand_in: Option<StandIn>) -> Result<Running, StartError> {
        let runtime = OwnRuntime::new()?;
        let demo = options.demo.then(|| start_demo(&runtime)).transpose()?;
        let home = demo
            .as_ref()
            .map(|(_, folder)| Home::at(folder.path()))
            .or(options.home.clone())
            .or_else(Home::of_user);
        let home = home.ok_or_else(|| std::io::Error::other("there is no home folder; set CELLSH_HOME"))?;
        let of_demo =
            demo.as_ref().map(|(services, _)| (services.address(), HashMap::from_iter(demo::variables())));
        let (address, variables) = stand_in.map(|it| (it.address, it.variables)).or(of_demo).unzip();
        let core = Arc::new(Self {
            vault: Vault::new(variables),
            transport: Arc::new(Transport::new(address)),
            store: Store::at(home.store_file()),
            allowed: Permissions::allowing(&options.allow),
            catalog: RwLock::default(),
            config_stamp: Mutex::new(Stamp::of(&home.config_file())),
            room: Semaphore::new(crate::limits::CALLS_AT_ONCE).into(),
            options,
            home,
            runtime,
            demo,
        });
        core.start_cells().map_err(StartError::Config)?;
        Ok(Running(core))
    }

    pub fn is_demo(&self) -> bool {
        self.demo.is_some()
    }

    pub fn runtime(&self) -> &Handle {
        self.runtime.handle()
    }

    /// Waits until another call may have a thread, for as long as the result is kept. If calls took
    /// all of the runtime's threads, none would be left to look up a host's name for them.
    pub async fn room_for_call(&self) -> Option<OwnedSemaphorePermit> {
        self.room.clone().acquire_owned().await.ok()
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime().block_on(work)
    }

    /// The cells as they are now, without a look at the config file.
    pub fn catalog(&self) -> Arc<Catalog> {
        self.catalog.read().unwrap().clone()
    }

    /// The cells that a call should use. A change to the config applies from the next outermost call.
    pub fn catalog_for(self: &Arc<Self>, caller: &Caller) -> Arc<Catalog> {
        if caller.is_outermost() {
            self.follow_config(caller);
        }
        self.catalog()
    }
}

/// The demo's home is a temporary folder, so that it touches nothing of the user's.
fn start_demo(runtime: &OwnRuntime) -> std::io::Result<(Services, TempDir)> {
    let folder = tempfile::Builder::new().prefix("cellsh-demo-").tempdir()?;
    files::replace(&Home::at(folder.path()).config_file(), format!("{:#}", demo::config()).as_bytes())?;
    Ok((runtime.handle().block_on(Services::start())?, folder))
}

/// Each host has its own runtime, so it needs none from the program around it.
struct OwnRuntime(Option<Runtime>);

impl OwnRuntime {
    fn new() -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()?;
        Ok(Self(Some(runtime)))
    }

    fn handle(&self) -> &Handle {
        self.0.as_ref().expect("the runtime is there until the drop").handle()
    }
}

impl Drop for OwnRuntime {
    /// An ordinary drop would wait for Scheme that can't be interrupted, and panics inside async code.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
