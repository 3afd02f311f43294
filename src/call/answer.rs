//! What every call ends in: data, or a failure that says what became of the call.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::base::json::Shared;

const WRITES_MADE: &str = "writes_made";

/// The outcome of a call.
pub type Answer = Result<Success, Failure>;

/// A call that did what was asked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Success<Data = Value> {
    /// What the tool returned.
    pub data: Data,
    /// The write's outcome was unclear, and it was then found at the service.
    pub reconciled: bool,
    /// What the data lacks, in sentences. It is empty if the data is whole.
    #[serde(default)]
    pub incomplete: Vec<String>,
    /// The old value of each field that the write changed.
    pub before: Option<Value>,
    /// The write's entry in the journal, by which it can be undone.
    #[serde(default)]
    pub write_id: Option<i64>,
}

/// A [`Success`] while it is inside the host, where its data is passed on without a copy.
pub(crate) type Done = Success<Shared>;

/// A call that did not do what was asked, or may not have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{error}")]
pub struct Failure {
    /// What became of the call.
    pub state: State,
    /// The cause and the way out.
    pub error: String,
    /// Further members of the answer, such as `approval_id` or `created_id`.
    pub details: Map<String, Value>,
}

/// What became of a call that did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// The arguments were refused before anything was sent.
    InvalidArguments,
    /// A person must approve the call and nobody could be asked. Nothing was sent.
    NeedsApproval,
    /// A person or a permission said no. Nothing was sent.
    Denied,
    /// The service said no.
    Rejected,
    /// Anything else that changed nothing.
    Failed,
    /// A write left and its outcome is unknown.
    WriteMayHaveSucceeded,
}

impl State {
    /// The name that answers and the journal use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl From<String> for Failure {
    fn from(error: String) -> Self {
        Self::failed(error)
    }
}

impl From<Shared> for Done {
    fn from(data: Shared) -> Self {
        Self { data, ..Self::default() }
    }
}

impl From<Done> for Success {
    fn from(Done { data, reconciled, incomplete, before, write_id }: Done) -> Self {
        Self { data: data.to_value(), reconciled, incomplete, before, write_id }
    }
}

impl Success {
    /// The answer as `cellsh call` prints it.
    pub fn into_json(self) -> Value {
        let mut answer = self.head();
        answer["data"] = self.data;
        answer
    }
}

impl<Data> Success<Data> {
    /// All of the answer but its data.
    pub(crate) fn head(&self) -> Value {
        let members = [
            ("success", Some(true.into())),
            ("incomplete", (!self.incomplete.is_empty()).then(|| json!(self.incomplete))),
            ("reconciled", self.reconciled.then_some(true.into())),
            ("write_id", self.write_id.map(Value::from)),
            ("before", self.before.clone()),
        ];
        members.into_iter().filter_map(|(name, member)| Some((name, member?))).collect()
    }
}

impl Failure {
    pub(crate) fn new(state: State, error: impl Into<String>) -> Self {
        Self { state, error: error.into(), details: Map::new() }
    }

    pub(crate) fn failed(error: impl Into<String>) -> Self {
        Self::new(State::Failed, error)
    }

    pub(crate) fn invalid(error: impl Into<String>) -> Self {
        Self::new(State::InvalidArguments, error)
    }

    /// The gate's no.
    pub(crate) fn not_run(call: &str, why: &str) -> Self {
        Self::new(State::Denied, format!("{call} wasn't run: {why}"))
    }

    pub(crate) fn cancelled() -> Self {
        Self::failed("stopped before it finished")
    }

    pub(crate) fn timed_out() -> Self {
        Self::failed("the time allowed for it ran out").with("timed_out", true)
    }

    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.to_owned(), value.into());
        self
    }

    /// Whether a cell asked for what it may never do, so that its author needs the place.
    pub(crate) fn is_the_cells_mistake(&self) -> bool {
        ["outside_reach", "outside_write"].iter().any(|mark| self.details.contains_key(*mark))
    }

    /// Whether making the same call again cannot do a thing twice.
    pub fn retry_safe(&self) -> bool {
        self.state != State::WriteMayHaveSucceeded && !self.details.contains_key(WRITES_MADE)
    }

    /// For work that failed after making writes, which running it again would repeat.
    pub(crate) fn after_writes(self, writes: usize) -> Self {
        if writes == 0 { self } else { self.with(WRITES_MADE, writes) }
    }

    /// The answer as `cellsh call` prints it.
    pub fn into_json(self) -> Value {
        let mut answer = json!({
            "success": false,
            "state": self.state,
            "error": self.error,
            "retry_safe": self.retry_safe(),
        });
        for (key, value) in self.details {
            if answer.get(&key).is_none() {
                answer[key] = value;
            }
        }
        answer
    }

    /// Reads back what [`Self::into_json`] wrote.
    pub(crate) fn from_json(text: &str) -> Option<Self> {
        let mut details: Map<String, Value> = serde_json::from_str(text).ok()?;
        let state = serde_json::from_value(details.shift_remove("state")?).ok()?;
        let error = details.shift_remove("error")?.as_str()?.to_owned();
        details.shift_remove("success");
        details.shift_remove("retry_safe");
        Some(Self { state, error, details })
    }
}

pub(crate) fn into_json(answer: Result<Done, Failure>) -> Value {
    answer.map_or_else(Failure::into_json, |done| Success::from(done).into_json())
}
