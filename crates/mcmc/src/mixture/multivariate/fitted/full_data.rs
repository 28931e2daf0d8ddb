//! The posterior mode of all rows, for a table that is larger than the subsample.

use rayon::prelude::*;
use windrow_sim::{Stream, Streams};

use super::profile::{ProfileSums, standardise_cells};
use crate::mixture::error::MixtureError;
use crate::mixture::multivariate::data::block::{BLOCK_ROWS, Block};
use crate::mixture::multivariate::data::prepare::{Prepared, SELECTION_SEED};
use crate::mixture::multivariate::data::transform::{Transform, sum_ln_jacobians};
use crate::mixture::multivariate::model::em::{Expectation, maximise};
use crate::mixture::multivariate::model::gibbs::Allocation;
use crate::mixture::multivariate::model::prior::Parameters;
use crate::mixture::progress::{Monitor, Progress};

/// The number of rows in one parallel task.
const TASK_ROWS: usize = 16 * BLOCK_ROWS;
/// EM ends when the log-likelihood rises by less than this, which is a fraction of a posterior sd.
const TOLERANCE: f64 = 0.25;
/// The range of the limit on EM iterations, and the multiplications that set it.
const ITERATION_RANGE: (usize, usize) = (6, 60);
const WORK_LIMIT: usize = 20_000_000_000;
/// The number of allocations over which the groups' profiles are averaged.
const ALLOCATION_COUNT: usize = 4;

/// The fit to all rows.
pub struct FullFit {
    pub parameters: Parameters,
    pub ln_likelihood: f64,
    /// As from [`ProfileSums::compute_figures`].
    pub figures: Vec<f64>,
}

/// Runs EM from the `parameters` of the subsample. `groups` has the group of each component.
pub fn fit_all_rows(
    prepared: &Prepared,
    transforms: &[Transform],
    mut parameters: Parameters,
    groups: &[usize],
    monitor: Monitor,
) -> Result<FullFit, MixtureError> {
    let dimension = transforms.len();
    let work = prepared.row_indices.len() * groups.len() * (dimension * dimension + 100);
    let mut ln_likelihood = f64::NEG_INFINITY;
    for _ in 0..(WORK_LIMIT / work).clamp(ITERATION_RANGE.0, ITERATION_RANGE.1) {
        let components = &parameters.components;
        let parts = map_tasks(prepared, transforms, monitor, |_, _, blocks, _| {
            let (mut part, mut evaluation, mut batch) =
                (Expectation::zeros(components), Default::default(), Default::default());
            blocks.iter().for_each(|block| part.add_block(components, block, &mut evaluation, &mut batch));
            part
        })?;
        let mut total = Expectation::zeros(components);
        parts.iter().for_each(|part| total.add(part));
        maximise(&mut parameters, &mut total.statistics, false);
        if total.ln_likelihood - std::mem::replace(&mut ln_likelihood, total.ln_likelihood) < TOLERANCE {
            break;
        }
    }
    let group_count = groups.iter().max().map_or(0, |last| last + 1);
    let parts = map_tasks(prepared, transforms, monitor, |rows, values, blocks, stream| {
        let (mut sums, mut allocation) = (ProfileSums::zeros(group_count, dimension), Allocation::default());
        let (cells, row_weights) = (standardise_cells(prepared, rows), vec![1.0; rows.len()]);
        for _ in 0..ALLOCATION_COUNT {
            allocation.sample(&parameters.components, blocks, stream);
            sums.add_rows((prepared, transforms), (&cells, &row_weights), &allocation, groups);
        }
        (sums, sum_ln_jacobians(values, transforms))
    })?;
    let mut sums = ProfileSums::zeros(group_count, dimension);
    for (part, ln_jacobian) in &parts {
        sums.add(part);
        ln_likelihood += ln_jacobian;
    }
    let mut shares = vec![0.0; group_count];
    parameters
        .components
        .iter()
        .zip(groups)
        .for_each(|(component, &group)| shares[group] += component.weight);
    Ok(FullFit { figures: sums.compute_figures(prepared, &shares), parameters, ln_likelihood })
}

/// Calls `process` with each task's row indices, dequantised cells and blocks. Those are made anew on each pass, so
/// that memory holds no second copy of the table.
fn map_tasks<T: Send>(
    prepared: &Prepared,
    transforms: &[Transform],
    monitor: Monitor,
    process: impl Fn(&[usize], &[f64], &[Block], &mut Stream) -> T + Sync,
) -> Result<Vec<T>, MixtureError> {
    let run_task = |(index, rows): (usize, &[usize])| {
        monitor.report(Progress::Searching)?;
        let mut stream = Streams::new(SELECTION_SEED).child(0).stream(index as u64);
        let values = prepared.dequantise(rows, &mut stream);
        let labels: Vec<_> = rows.iter().map(|&row| prepared.table.get_label(row)).collect();
        Ok(process(rows, &values, &Block::split(&values, transforms, &labels), &mut stream))
    };
    prepared.row_indices.par_chunks(TASK_ROWS).enumerate().map(run_task).collect()
}
