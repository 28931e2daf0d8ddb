//! The draws behind a result, as columns in memory.

use windrow_mcmc::Draws;
use windrow_sheet::ColumnValues;

use crate::analysis::estimate::draws::build_draws_table;
use crate::result::AnalysisResult;

/// The draws of a result, under the names that `save_draws` gives them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NamedDraws {
    /// The number of Markov chains; `None` for independent draws.
    pub chain_count: Option<usize>,
    /// Each quantity's name and its draws, chain after chain.
    pub columns: Vec<(String, Vec<f64>)>,
}

impl From<&Draws> for NamedDraws {
    fn from(draws: &Draws) -> Self {
        let columns = draws.names().iter().cloned().zip(draws.columns().iter().cloned()).collect();
        Self { chain_count: Some(draws.chains()), columns }
    }
}

impl AnalysisResult {
    /// A copy of the draws. It has no columns for an analysis that makes none.
    pub fn copy_draws(&self) -> NamedDraws {
        let columns = match self {
            Self::Mixture(result) => return (&result.fit.draws).into(),
            Self::MultivariateMixture(result) => return (&result.fit.draws).into(),
            Self::Diagnose(result) => return (&result.draws).into(),
            Self::Estimate(result) => {
                let columns = build_draws_table(&result.harvest).into_columns().into_iter();
                let select_numbers = |(name, values)| match values {
                    ColumnValues::Numbers(numbers) => Some((name, numbers)),
                    ColumnValues::Text(_) => None,
                };
                columns.filter_map(select_numbers).collect()
            }
            Self::Simulate(result) => {
                let draws = &result.harvest.draws;
                let totals = [("fruit", &draws.fruit), ("weight_kg", &draws.weight_kg)].into_iter();
                totals.filter_map(|(name, values)| Some((name.to_owned(), values.clone()?))).collect()
            }
            _ => Vec::new(),
        };
        NamedDraws { chain_count: None, columns }
    }
}
