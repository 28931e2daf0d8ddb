//! The choice of the components, the transforms and the tails, and the rule from components to groups.

pub(super) mod candidate;
pub(super) mod choice;
mod projection;
pub(super) mod search;
pub(super) mod separation;
mod skew;
mod starts;
