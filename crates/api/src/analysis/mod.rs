//! Runs each kind of request on the libraries.

mod cross_check;
mod diagnose;
pub(crate) mod estimate;
mod grid;
mod mixture;
mod plan;
mod review;
mod simulate;

use crate::error::Result;
use crate::input::session::Session;
use crate::request::Request;
use crate::result::AnalysisResult;

pub(crate) fn compute_result(request: &Request, session: &mut Session) -> Result<AnalysisResult> {
    Ok(match request {
        Request::Estimate(request) => AnalysisResult::Estimate(estimate::run(request, session)?.into()),
        Request::Plan(request) => AnalysisResult::Plan(plan::run(request, session)?.into()),
        Request::Review(request) => AnalysisResult::Review(review::run(request, session)?.into()),
        Request::Simulate(request) => AnalysisResult::Simulate(simulate::run(request, session)?.into()),
        Request::Grid(request) => AnalysisResult::Grid(grid::run(request, session)?.into()),
        Request::Mixture(request) if request.is_multivariate() => {
            AnalysisResult::MultivariateMixture(mixture::multivariate::run(request, session)?.into())
        }
        Request::Predict(request) => AnalysisResult::Predict(mixture::predict::run(request, session)?.into()),
        Request::Mixture(request) => {
            AnalysisResult::Mixture(mixture::univariate::run(request, session)?.into())
        }
        Request::Diagnose(request) => AnalysisResult::Diagnose(diagnose::run(request, session)?.into()),
    })
}
