//! From posteriors to joint draws of the totals, and functions of those draws.

pub(crate) mod factors;
pub(crate) mod hierarchical;
pub(crate) mod joint_draws;
pub(crate) mod normal;
mod remainder;
pub(crate) mod total;
mod weight_link;
