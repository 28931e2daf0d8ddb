//! The No-U-Turn sampler (Hoffman and Gelman 2014), through nuts-rs with its diagonal mass matrix.
//!
//! The mean and standard deviation behind ten trees' counts, with [`NormalModel`]:
//!
//! ```
//! use windrow_mcmc::dist::Level;
//! use windrow_mcmc::nuts::{NormalModel, Nuts};
//! use windrow_mcmc::Streams;
//!
//! let counts = [74.0, 72.0, 65.0, 73.0, 67.0, 89.0, 85.0, 70.0, 75.0, 80.0];
//! let model = NormalModel::new(&counts, Some("normal(70,15)".parse()?), Some("half-normal(50)".parse()?))?;
//! let fit = Nuts::default().sample(&model, Streams::new(1))?;
//!
//! let parameters = fit.draws.summarise(Level::default());
//! assert!((parameters[0].summary.median - 74.8).abs() < 0.3);
//! assert!(fit.warnings(&parameters).is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Any other density needs only a [`Model`], or a closure given to [`from_fn`].

mod adapter;
mod model;
mod normal;
#[cfg(test)]
mod tests;

use nuts_rs::{Chain, CpuMath, DiagNutsSettings, Settings};
use rand::RngExt;
use rayon::prelude::*;
use windrow_sim::{Stream, Streams};

use crate::diagnostics::ParameterSummary;
use crate::draws::{Draws, DrawsError};
use crate::warning::ConvergenceWarning;
use adapter::Adapter;
pub use model::{Model, from_fn};
pub use normal::{NormalModel, NormalModelError};

/// Random starting points tried for each chain.
const MAX_START_ATTEMPTS: usize = 100;

/// The sampler's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Nuts {
    /// The number of chains; 4 by default.
    pub chains: usize,
    /// Draws in each chain that tune the sampler and are dropped; 500 by default.
    pub warmup: usize,
    /// Draws kept from each chain; 1,000 by default.
    pub draws: usize,
    /// The acceptance rate that the step size is tuned to; 0.8 by default. Higher means fewer divergences.
    pub target_acceptance: f64,
}

impl Default for Nuts {
    fn default() -> Self {
        Self { chains: 4, warmup: 500, draws: 1000, target_acceptance: 0.8 }
    }
}

/// The outcome of [`Nuts::sample`].
#[derive(Clone, Debug, PartialEq)]
pub struct NutsFit {
    /// The draws after warm-up.
    pub draws: Draws,
    /// How many of them ended a divergent trajectory.
    pub divergences: usize,
}

impl NutsFit {
    /// Any divergences, and the warnings that the summaries of these draws call for.
    pub fn warnings(&self, parameters: &[ParameterSummary]) -> Vec<ConvergenceWarning> {
        ConvergenceWarning::from_run(&self.draws, parameters, self.divergences)
    }
}

/// Why the sampler gave no draws.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NutsError {
    /// The target acceptance rate is not a probability.
    #[error("the target acceptance rate is {0}; give a number between 0 and 1, such as 0.9")]
    TargetAcceptance(f64),
    /// There are no chains, or more draws than [`Nuts::MAX_VALUES`].
    #[error(
        "cannot run {chains} chains of {draws} draws; ask for at least one chain, and at most {max} values over \
         all chains and parameters",
        max = Nuts::MAX_VALUES
    )]
    Size {
        /// The chains asked for.
        chains: usize,
        /// The draws in each, with warm-up.
        draws: usize,
    },
    /// No random starting point was usable.
    #[error(
        "none of {MAX_START_ATTEMPTS} starting points between -2 and 2 has a finite density and a finite, non-zero \
         gradient; check the model and the scale of its coordinates"
    )]
    NoStart,
    /// nuts-rs stopped, for this reason.
    #[error("the sampler stopped: {0}")]
    Stopped(String),
    /// The model's names or the values it recorded are not valid draws.
    #[error(transparent)]
    Draws(#[from] DrawsError),
}

/// One chain's draws, a draw's parameters together.
struct ChainDraws {
    values: Vec<f64>,
    divergences: usize,
}

impl Nuts {
    /// The limit on chains × draws × parameters, warm-up included.
    pub const MAX_VALUES: usize = 500_000_000;

    /// Runs the chains in parallel, chain `k` on stream `k`.
    ///
    /// The draws are the same on any number of threads. nuts-rs picks its vector instructions by CPU, so they
    /// may differ between machines.
    pub fn sample(&self, model: &dyn Model, streams: Streams) -> Result<NutsFit, NutsError> {
        let names = model.names();
        let dimension = names.len();
        self.check(dimension)?;
        let run =
            |chain: usize| self.run_chain(Adapter { model, dimension }, &mut streams.stream(chain as u64));
        let chains: Vec<_> = (0..self.chains).into_par_iter().map(run).collect();
        let chains = chains.into_iter().collect::<Result<Vec<_>, _>>()?;

        let column = |at: usize| {
            chains.iter().flat_map(|chain| chain.values[at..].iter().step_by(dimension)).copied().collect()
        };
        Ok(NutsFit {
            draws: Draws::new(names, self.chains, (0..dimension).map(column).collect())?,
            divergences: chains.iter().map(|chain| chain.divergences).sum(),
        })
    }

    fn check(&self, dimension: usize) -> Result<(), NutsError> {
        let draws = self.draws.saturating_add(self.warmup);
        if dimension == 0 {
            Err(DrawsError::NoParameters.into())
        } else if self.draws < Draws::MIN_ITERATIONS {
            Err(DrawsError::TooShort(self.draws).into())
        } else if !(1..=Self::MAX_VALUES)
            .contains(&self.chains.saturating_mul(draws).saturating_mul(dimension))
        {
            Err(NutsError::Size { chains: self.chains, draws })
        } else if self.target_acceptance > 0.0 && self.target_acceptance < 1.0 {
            Ok(())
        } else {
            Err(NutsError::TargetAcceptance(self.target_acceptance))
        }
    }

    fn run_chain(&self, adapter: Adapter, stream: &mut Stream) -> Result<ChainDraws, NutsError> {
        let Adapter { model, dimension } = adapter;
        let mut settings = DiagNutsSettings {
            num_tune: self.warmup as u64,
            num_draws: self.draws as u64,
            ..Default::default()
        };
        settings.adapt_options.step_size_settings.target_accept = self.target_acceptance;
        let mut sampler = settings.new_chain(0, CpuMath::new(adapter), stream).map_err(to_sampler_error)?;

        let mut gradient = vec![0.0; dimension];
        let started = (0..MAX_START_ATTEMPTS).any(|_| {
            let start: Vec<f64> = (0..dimension).map(|_| stream.random_range(-2.0..2.0)).collect();
            model.ln_density(&start, &mut gradient).is_finite() && sampler.set_position(&start).is_ok()
        });
        if !started {
            return Err(NutsError::NoStart);
        }

        for _ in 0..self.warmup {
            sampler.draw().map_err(to_sampler_error)?;
        }
        let mut chain = ChainDraws { values: Vec::with_capacity(self.draws * dimension), divergences: 0 };
        for _ in 0..self.draws {
            let (mut position, progress) = sampler.draw().map_err(to_sampler_error)?;
            model.to_parameters(&mut position);
            chain.values.extend_from_slice(&position);
            chain.divergences += usize::from(progress.diverging);
        }
        Ok(chain)
    }
}

fn to_sampler_error(cause: impl std::fmt::Display) -> NutsError {
    NutsError::Stopped(format!("{cause:#}"))
}
