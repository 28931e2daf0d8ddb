//! Simulated totals against closed forms, and the three paths against each other.

mod limits;
mod mango;
mod paths;

use windrow_dist::Level;
use windrow_sim::{Forecast, SimError, Simulation, Streams, TreePriors};

/// An empty `weight` means none.
fn forecast(simulation: Simulation, count: &str, weight: &str) -> Result<Forecast, SimError> {
    let weight = (!weight.is_empty()).then(|| weight.parse().unwrap());
    simulation.forecast(
        Streams::new(11),
        &TreePriors { count: count.parse().unwrap(), weight },
        Level::default(),
    )
}
