//! The files of a season besides its counts: fruit sizes, size classes, deliveries and the history.

pub(crate) mod deliveries;
pub(crate) mod grades;
pub(crate) mod history;
mod labels;
pub(crate) mod sizes;
