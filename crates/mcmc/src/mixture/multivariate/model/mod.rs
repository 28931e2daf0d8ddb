//! The mixture of normal or Student t components, its prior, and the two algorithms that fit it.

pub(super) mod component;
pub(super) mod em;
pub(super) mod gibbs;
pub(super) mod likelihood;
pub(super) mod prior;
pub(super) mod statistics;
