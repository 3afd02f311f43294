//! What a call is: who makes it, what it does, what a person is asked, and how it ends. It doesn't know how one is run.

mod answer;
mod caller;
mod effect;
mod ledger;
mod plan_question;
mod question;

pub use answer::{Answer, Failure, State, Success};
pub(crate) use answer::{Done, into_json};
pub(crate) use caller::Image;
pub use caller::{Caller, Decision, Event, Nobody, Operator, unheard};
pub use effect::Effect;
pub use ledger::{Ledger, Sent};
pub use question::Question;
