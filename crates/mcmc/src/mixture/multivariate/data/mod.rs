//! From the user's table to blocks of rows on the model's scale.

pub(super) mod block;
pub(super) mod prepare;
pub(crate) mod table;
mod ties;
pub(super) mod transform;
