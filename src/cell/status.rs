//! Whether a cell runs and, if not, why and what would change that.

use super::Want;

#[derive(Clone, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Started,
    Off,
    /// It has no section, and needs this before it can start.
    Unconfigured(String),
    /// Its settings are wrong.
    Refused(String),
    /// Its code is wrong.
    Failed(String),
}

impl Status {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Started => None,
            Self::Off => Some("its section says \"enabled\": false"),
            Self::Unconfigured(reason) | Self::Refused(reason) | Self::Failed(reason) => Some(reason),
        }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Failed(_))
    }

    /// The reason, if it is broken.
    pub fn trouble(&self) -> Option<&str> {
        self.reason().filter(|_| self.is_broken())
    }
}

/// What a person could give a cell that didn't start.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    Nothing,
    /// Each is a choice of settings, none of which has a value.
    Settings(Vec<Vec<String>>),
    /// It is installed, and wants more than it was granted.
    Consent(Vec<Want>),
}

/// Why a cell can't start.
pub(super) struct Obstacle {
    pub status: Status,
    pub need: Need,
}

/// Unless it says otherwise, a problem is with the cell's settings.
impl From<String> for Obstacle {
    fn from(reason: String) -> Self {
        Self { status: Status::Refused(reason), need: Need::Nothing }
    }
}
