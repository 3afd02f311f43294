//! The network. A request leaves only through [`Link`], which checks it against the cell's grant,
//! adds the credential, and writes down every write that left. It doesn't know what a request means.

mod address;
mod credential;
mod download;
mod grant;
mod link;
mod mcp;
mod oauth;
mod pacing;
mod request;
mod response;
mod service;
mod transport;
mod upload;

pub use address::{Pattern, parse_url};
pub use credential::{Credential, Scheme};
pub use download::safe_file_name;
pub use grant::{Address, Grant, Reach};
pub use link::Link;
pub use mcp::{Program, Server, Sessions, Variable, pin_of, pinned_part};
pub use oauth::{Login, Oauth, discover};
pub use pacing::retry_after;
pub use request::{HOSTS_HEADERS, Request, cells_header};
pub use service::{Encoding, Paging, Service, Turning};
pub use transport::{Transport, root_cause};
pub use upload::FileHandle;
