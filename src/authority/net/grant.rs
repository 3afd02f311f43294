//! What a cell may reach: as it declared it, and as the host enforces it.

use std::path::PathBuf;

use http::{HeaderName, HeaderValue, header};
use serde::{Deserialize, Serialize};
use url::Url;

use super::address::Pattern;
use super::service::Service;
use crate::authority::secrets::Secret;
use crate::call::Failure;

/// A cell's `:reach`, with its settings filled in. It names credentials and holds none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub addresses: Vec<Address>,
    pub service: Option<Service>,
    /// To create files in.
    pub folders: Vec<PathBuf>,
    /// Folders whose files may be sent.
    pub files: Vec<PathBuf>,
    pub cells: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Address {
    pub pattern: String,
    pub credential: Option<Credential>,
    /// MCP and GraphQL read by POST, which a cell may otherwise do only in a write.
    pub reads_by_post: bool,
    /// Files may be downloaded from here.
    pub downloads: bool,
    /// Many accounts share this origin, and the key tells them apart.
    pub shared: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    pub scheme: Scheme,
    pub setting: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scheme {
    Bearer,
    Basic { password: String },
    Header { name: String },
}

#[derive(Default)]
pub struct Grant {
    pub reach: Reach,
    routes: Vec<Route>,
    /// Where this cell's writes go, as the journal names it.
    pub account: String,
    /// Changes when any of the keys does.
    pub keys_fingerprint: String,
}

pub(super) struct Route {
    pattern: Pattern,
    pub authorization: Option<(HeaderName, HeaderValue)>,
    pub reads_by_post: bool,
    downloads: bool,
}

impl Grant {
    pub fn new(reach: Reach, secret_of: impl Fn(&str) -> Result<Secret, String>) -> Result<Self, String> {
        let mut grant = Self::default();
        for address in &reach.addresses {
            let pattern = Pattern::parse(&address.pattern)?;
            let mut authorization = None;
            if let Some(Credential { scheme, setting }) = &address.credential {
                let origin = pattern.origin().ok_or_else(|| {
                    format!("a credential can't go to {}, which has a wildcard", address.pattern)
                })?;
                let secret = secret_of(setting)?;
                if grant.account.is_empty() {
                    grant.account = if address.shared {
                        format!("{origin} (key {})", secret.fingerprint())
                    } else {
                        origin
                    };
                }
                grant.keys_fingerprint += &secret.fingerprint();
                authorization = Some(scheme.header(&secret)?);
            }
            grant.routes.push(Route {
                pattern,
                authorization,
                reads_by_post: address.reads_by_post,
                downloads: address.downloads,
            });
        }
        if grant.account.is_empty() {
            grant.account = grant.routes.iter().find_map(|route| route.pattern.origin()).unwrap_or_default();
        }
        Ok(Self { reach, ..grant })
    }

    /// The account without the key that may tell it from others there.
    pub fn origin(&self) -> &str {
        self.account.split(' ').next().unwrap_or_default()
    }

    pub fn service(&self) -> Option<&Service> {
        self.reach.service.as_ref()
    }

    /// The header in which a write to this URL carries its key, if there is one.
    pub fn idempotency_header(&self, url: &Url) -> Option<HeaderName> {
        let service = self.service()?;
        service
            .idempotency
            .as_ref()
            .filter(|_| Pattern::parse(&service.url).is_ok_and(|own| own.covers(url)))?
            .parse()
            .ok()
    }

    /// The most exact of the addresses that cover `url`.
    pub(super) fn route(&self, url: &Url, is_download: bool) -> Result<&Route, Failure> {
        let covering =
            self.routes.iter().filter(|route| (route.downloads || !is_download) && route.pattern.covers(url));
        let exactness = |route: &&Route| (route.pattern.prefix_length(), route.authorization.is_some());
        let wanted =
            if is_download { "an address that this cell may download from" } else { "in this cell's :reach" };
        let refusal = || failed!("{} isn't {wanted}, so nothing was sent there", without_query(url));
        covering.max_by_key(exactness).ok_or_else(|| refusal().with("outside_reach", true))
    }
}

impl Scheme {
    fn header(&self, secret: &Secret) -> Result<(HeaderName, HeaderValue), String> {
        Ok(match self {
            Self::Bearer => (header::AUTHORIZATION, secret.header("Bearer ")),
            Self::Basic { password } => (header::AUTHORIZATION, secret.basic(password)),
            Self::Header { name } => {
                (name.parse().map_err(|_| format!("{name:?} isn't the name of a header"))?, secret.header(""))
            }
        })
    }
}

/// A URL for a message. Its query may be a signature, which is as good as a key.
pub(super) fn without_query(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}
