//! Optimisation, Markov kernels and their tuning, for any log density.

pub mod bridge;
pub mod chain;
pub mod location_scale;
pub mod optimise;
pub mod proposal;
pub mod target;
pub mod warm_up;
