#[doc(hidden)]
pub mod demo;
