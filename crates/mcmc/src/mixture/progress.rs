//! Reports of progress, through which a caller can cancel a fit.

use std::ops::ControlFlow;

use super::error::MixtureError;

/// How far a fit has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Looking for the posterior's modes under each family and number of components.
    Searching,
    /// Comparing the candidates, or warming up the only one.
    Comparing {
        /// Candidates compared so far.
        done: usize,
    },
    /// Drawing from the chosen model.
    Sampling {
        /// Draws so far, over all chains.
        done: usize,
        /// Draws planned; this grows when a run is extended.
        total: usize,
    },
}

/// The caller's progress callback.
#[derive(Clone, Copy)]
pub struct Monitor<'a>(pub &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync));

impl Monitor<'_> {
    /// Fails with [`MixtureError::Cancelled`] if the callback breaks.
    pub fn report(self, progress: Progress) -> Result<(), MixtureError> {
        if (self.0)(progress).is_break() { Err(MixtureError::Cancelled) } else { Ok(()) }
    }
}
