//! `simulate`: the totals of a harvest whose trees follow stated distributions.

use windrow_sim::{SimError, Streams, TreePriors};

use crate::context::Progress;
use crate::error::{Error, Result};
use crate::input::session::Session;
use crate::request::rules::require;
use crate::request::simulate::SimulateRequest;
use crate::request::value::get_value;
use crate::result::simulate::{SimulateResult, Simulated};

pub fn run(request: &SimulateRequest, session: &mut Session) -> Result<SimulateResult> {
    let simulation = request.size.build_simulation()?;
    let simulation = if request.per_tree { simulation.per_tree() } else { simulation };
    let count = require("count", &get_value(&request.count))?.clone();
    let priors = TreePriors { count, weight: get_value(&request.weight) };
    let poll = || session.report_progress(Progress::Computing);
    let harvest =
        match simulation.forecast_cancellable(Streams::new(session.seed), &priors, session.level, &poll) {
            Err(SimError::Cancelled) => return Err(Error::Cancelled),
            forecast => Simulated::new(forecast?),
        };
    session.add_warnings(&harvest.warnings);
    let (trees, unit) = (request.size.get_tree_count()?, request.units.get_unit());
    Ok(SimulateResult { harvest, priors, trees, level: session.level, unit })
}
