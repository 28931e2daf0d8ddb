//! Simulated tables.

use windrow_dist::variate::sample_normal;
use windrow_sim::{Stream, Streams};

use crate::mixture::agreement::compute_adjusted_rand_index;
use crate::mixture::fitted_model::FittedModel;
use crate::mixture::multivariate::data::table::Table;
use crate::mixture::multivariate::fit::fit;
use crate::mixture::multivariate::result::Fit;
use crate::mixture::multivariate::settings::Settings;

/// `sample_row` receives the row's index.
pub fn sample_rows(
    seed: u64,
    row_count: usize,
    sample_row: impl Fn(usize, &mut Stream) -> Vec<f64>,
) -> Vec<Vec<f64>> {
    let mut stream = Streams::new(seed).stream(0);
    (0..row_count).map(|index| sample_row(index, &mut stream)).collect()
}

/// A normal row with this `mean`, unit variances and a correlation of 0.5 between any two columns.
pub fn sample_correlated(mean: &[f64], stream: &mut Stream) -> Vec<f64> {
    let common = sample_normal(stream);
    mean.iter().map(|mean| mean + 0.5f64.sqrt() * (common + sample_normal(stream))).collect()
}

pub const THREE_MEANS: [[f64; 3]; 3] = [[0.0, 0.0, 0.0], [3.0, -3.0, 1.0], [6.0, 2.0, -2.0]];

/// Row i is in group i mod 3.
pub fn sample_three_groups(seed: u64, row_count: usize) -> Vec<Vec<f64>> {
    sample_rows(seed, row_count, |index, stream| sample_correlated(&THREE_MEANS[index % 3], stream))
}

/// The columns are named `x1`, `x2` and so on.
pub fn create_table(rows: &[Vec<f64>]) -> Table {
    Table::from_rows((1..=rows[0].len()).map(|number| format!("x{number}")).collect(), rows.concat()).unwrap()
}

pub fn fit_rows(rows: &[Vec<f64>]) -> Fit {
    fit(&create_table(rows), &Settings::default()).unwrap()
}

/// A fit with chains too short to converge, for tests of the model that is selected.
pub fn fit_briefly(table: &Table) -> Fit {
    fit(table, &Settings { draws: Some(20), ..Settings::default() }).unwrap()
}

/// The adjusted Rand index of the predicted groups of `rows`, of which row i is in group i mod `group_count`.
pub fn score_groups(fit: &Fit, rows: &[Vec<f64>], group_count: usize) -> f64 {
    let groups = FittedModel::from_multivariate(fit).predict(&rows.concat()).unwrap().groups;
    compute_adjusted_rand_index(groups.into_iter().zip((0..group_count).cycle()))
}

pub fn list_codes(fit: &Fit) -> Vec<&'static str> {
    fit.warnings.iter().map(|warning| warning.code()).collect()
}
