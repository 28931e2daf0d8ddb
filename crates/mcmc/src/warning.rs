//! Reasons not to trust a sampler's draws.

use std::fmt;

use crate::diagnostics::{Diagnostics, ParameterSummary};
use crate::draws::Draws;

/// A reason not to trust the draws. Its text says what to do.
#[derive(Clone, Debug, PartialEq)]
pub enum ConvergenceWarning {
    /// The chains sit at different values and never move.
    Stuck {
        /// The parameters concerned.
        parameters: Vec<String>,
    },
    /// R-hat is at least [`Diagnostics::RHAT_LIMIT`].
    NotConverged {
        /// The parameters concerned, worst first.
        parameters: Vec<String>,
        /// The largest R-hat.
        rhat: f64,
    },
    /// The bulk or tail effective sample size is below [`Self::MIN_ESS`].
    FewEffectiveDraws {
        /// The parameters concerned, worst first.
        parameters: Vec<String>,
        /// The smallest effective sample size.
        ess: f64,
    },
    /// Two chains have the same draws, so their agreement shows nothing.
    IdenticalChains {
        /// The parameters concerned.
        parameters: Vec<String>,
    },
    /// No parameter ever changes.
    Motionless,
    /// There is no second chain to compare with.
    OneChain,
    /// Hamiltonian trajectories diverged after warm-up.
    Divergences {
        /// The number that diverged.
        count: usize,
        /// The number of draws.
        draws: usize,
    },
}

impl ConvergenceWarning {
    /// Below this effective sample size, R-hat and the Monte Carlo errors are themselves unreliable.
    pub const MIN_ESS: f64 = 400.0;

    /// The warnings that the diagnostics call for, one of each kind at most. Constant parameters give none.
    pub fn from_summaries(parameters: &[ParameterSummary]) -> Vec<Self> {
        let stuck = rank_by_severity(parameters, |item| item.rhat.filter(|rhat| rhat.is_infinite()));
        let disagreeing = rank_by_severity(parameters, |item| {
            item.rhat.filter(|rhat| (Diagnostics::RHAT_LIMIT..f64::INFINITY).contains(rhat))
        });
        let shortfall =
            |item: &Diagnostics| item.get_min_ess().filter(|&ess| ess < Self::MIN_ESS).map(|ess| -ess);
        let mut varying = parameters.iter().filter(|item| item.diagnostics.ess_bulk.is_some()).peekable();
        let is_single_chain = varying.peek().is_some() && varying.all(|item| item.diagnostics.rhat.is_none());
        [
            stuck.map(|(parameters, _)| Self::Stuck { parameters }),
            disagreeing.map(|(parameters, rhat)| Self::NotConverged { parameters, rhat }),
            rank_by_severity(parameters, shortfall)
                .map(|(parameters, ess)| Self::FewEffectiveDraws { parameters, ess: -ess }),
            is_single_chain.then_some(Self::OneChain),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// The same for a sampler's `draws`, after warnings of `divergences` and of chains that are copies or never move.
    pub fn from_run(draws: &Draws, parameters: &[ParameterSummary], divergences: usize) -> Vec<Self> {
        let copied = draws.find_copied_parameters();
        let is_motionless = !parameters.is_empty()
            && parameters
                .iter()
                .all(|item| item.diagnostics.ess_bulk.is_none() && item.diagnostics.rhat.is_none());
        let draws = draws.chains() * draws.iterations();
        let diverged = (divergences > 0).then_some(Self::Divergences { count: divergences, draws });
        let identical = (!copied.is_empty()).then_some(Self::IdenticalChains { parameters: copied });
        [diverged, identical, is_motionless.then_some(Self::Motionless)]
            .into_iter()
            .flatten()
            .chain(Self::from_summaries(parameters))
            .collect()
    }

    /// A stable name for scripts.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Stuck { .. } => "stuck-chains",
            Self::NotConverged { .. } => "not-converged",
            Self::FewEffectiveDraws { .. } => "few-effective-draws",
            Self::IdenticalChains { .. } => "identical-chains",
            Self::Motionless => "motionless-chains",
            Self::OneChain => "one-chain",
            Self::Divergences { .. } => "divergences",
        }
    }
}

/// The names of the parameters that have a `fault`, largest first, and the largest fault.
fn rank_by_severity(
    parameters: &[ParameterSummary],
    get_severity: impl Fn(&Diagnostics) -> Option<f64>,
) -> Option<(Vec<String>, f64)> {
    let mut ranked: Vec<_> =
        parameters.iter().filter_map(|item| Some((&item.name, get_severity(&item.diagnostics)?))).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let worst = ranked.first()?.1;
    Some((ranked.into_iter().map(|(name, _)| name.clone()).collect(), worst))
}

/// The first few names, and how many more there are.
fn listed(names: &[String]) -> String {
    const MAX_LISTED_NAMES: usize = 4;
    match names.split_at_checked(MAX_LISTED_NAMES) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}

impl fmt::Display for ConvergenceWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stuck { parameters } => write!(
                f,
                "The chains are stuck at different values of {}, so R-hat is infinite. Do not use these \
                 draws; check the sampler's starting points and step size.",
                listed(parameters)
            ),
            Self::NotConverged { parameters, rhat } => write!(
                f,
                "The chains have not converged for {}: R-hat reaches {rhat:.3} and should be below {}. Run \
                 them for longer; if that does not help, they may have item different modes.",
                listed(parameters),
                Diagnostics::RHAT_LIMIT
            ),
            Self::FewEffectiveDraws { parameters, ess } => write!(
                f,
                "There are too few effective draws of {}: as few as {}, where {} are needed for steady \
                 intervals. Run the chains for longer.",
                listed(parameters),
                ess.floor(),
                Self::MIN_ESS
            ),
            Self::IdenticalChains { parameters } => write!(
                f,
                "Two or more chains have the same draws of {}, so their agreement shows nothing. Give each \
                 chain its own seed, and check that no chain was saved twice.",
                listed(parameters)
            ),
            Self::Motionless => f.write_str(
                "No parameter ever changes, so the chains have explored nothing. Check the sampler's step \
                 size and its acceptance rate.",
            ),
            Self::OneChain => f.write_str(
                "R-hat compares chains and there is only one, so a mode that it missed would go unnoticed. \
                 Run four chains.",
            ),
            Self::Divergences { count, draws } => write!(
                f,
                "{count} of {draws} draws ended in a divergence, so part of the posterior may have been \
                 missed. Use smaller steps (a higher target acceptance rate), firmer priors or more data."
            ),
        }
    }
}
