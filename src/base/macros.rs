//! Short ways to put a problem into words.

/// Returns these words as the error. A `Failure` made from them has the state `failed`.
macro_rules! bail {
    ($($words:tt)*) => { return Err(format!($($words)*).into()) };
}

macro_rules! failed {
    ($($words:tt)*) => { Failure::failed(format!($($words)*)) };
}

macro_rules! invalid {
    ($($words:tt)*) => { Failure::invalid(format!($($words)*)) };
}
