//! How often `mixture` finds the true groups in several columns.

use anyhow::Result;
use rand::RngExt;
use rayon::prelude::*;
use windrow_mcmc::dist::variate::{sample_gamma, sample_normal, sample_poisson};
use windrow_mcmc::mixture::multivariate::{self, Settings};
use windrow_mcmc::mixture::{FittedModel, compute_adjusted_rand_index};
use windrow_sim::{Stream, Streams};

use crate::table::{Table, compute_mean, format_percent, format_ratio, scale_trial_count};

/// The rows in a sample, and the samples of each population.
const SIZES: [(usize, u64); 3] = [(150, 20), (500, 10), (3000, 4)];
const SEED: u64 = 2028;

struct Population {
    name: &'static str,
    /// The probability of each group.
    weights: &'static [f64],
    /// The distance between any two groups' centres, in the units of `sample_cloud`.
    distance: f64,
    sample_cloud: fn(&mut Stream) -> Vec<f64>,
    /// What is recorded of a value.
    record: fn(f64, &mut Stream) -> f64,
}

const fn create_single(name: &'static str, sample_cloud: fn(&mut Stream) -> Vec<f64>) -> Population {
    create_mixture(name, &[1.0], 0.0, sample_cloud)
}

const fn create_mixture(
    name: &'static str,
    weights: &'static [f64],
    distance: f64,
    sample_cloud: fn(&mut Stream) -> Vec<f64>,
) -> Population {
    Population { name, weights, distance, sample_cloud, record: |value, _| value }
}

fn sample_spherical<const N: usize>(stream: &mut Stream) -> Vec<f64> {
    (0..N).map(|_| sample_normal(stream)).collect()
}

/// With a correlation of 0.5 between any two columns.
fn sample_correlated<const N: usize>(stream: &mut Stream) -> Vec<f64> {
    let common = sample_normal(stream);
    (0..N).map(|_| 0.5f64.sqrt() * (common + sample_normal(stream))).collect()
}

fn sample_student(stream: &mut Stream) -> Vec<f64> {
    let factor = (0.5 * sample_gamma(2.0, stream)).sqrt();
    (0..4).map(|_| sample_normal(stream) / factor).collect()
}

/// A variance-gamma cloud, which is skewed along the diagonal, where no transform of single columns can correct it.
fn sample_variance_gamma(stream: &mut Stream) -> Vec<f64> {
    let factor = 0.5 * sample_gamma(2.0, stream);
    (0..5).map(|_| 1.5 * factor + factor.sqrt() * sample_normal(stream)).collect()
}

const HALVES: &[f64] = &[0.5, 0.5];
const THIRDS: &[f64] = &[0.4, 0.35, 0.25];
const POPULATIONS: [Population; 18] = [
    create_single("correlated normal, 15 columns", sample_correlated::<15>),
    Population { record: |value, _| value.exp(), ..create_single("lognormal", sample_correlated::<5>) },
    create_single("Student t(4)", sample_student),
    create_single("uniform square", |stream| vec![stream.random(), stream.random()]),
    create_single("variance-gamma", sample_variance_gamma),
    create_single("curved", |stream| {
        let position = sample_normal(stream);
        vec![position, 0.7 * position * position + sample_normal(stream)]
    }),
    Population {
        record: |value, _| (3.0 + value).round().clamp(1.0, 5.0),
        ..create_single("scores from 1 to 5", sample_correlated::<6>)
    },
    Population {
        record: |value, stream| sample_poisson((0.7 * value).exp(), stream),
        ..create_single("low counts", sample_correlated::<4>)
    },
    Population {
        record: |value, _| value.max(0.0),
        ..create_single("half the cells zero", sample_correlated::<4>)
    },
    create_mixture("two normals, 3 sds apart", HALVES, 3.0, sample_spherical::<3>),
    create_mixture("two normals, 4 sds apart", HALVES, 4.0, sample_spherical::<3>),
    create_mixture("three normals, 6 sds apart in 20 columns", THIRDS, 6.0, sample_spherical::<20>),
    create_mixture("six normals, 6 sds apart", &[0.25, 0.2, 0.2, 0.15, 0.1, 0.1], 6.0, sample_spherical::<6>),
    create_mixture("a group of 5%, 8 sds away", &[0.95, 0.05], 8.0, sample_spherical::<4>),
    create_mixture("three Student t(4), 6 scales apart", THIRDS, 6.0, sample_student),
    create_mixture("two variance-gammas", HALVES, 7.0, sample_variance_gamma),
    Population {
        record: |value, _| (0.4 * value).exp(),
        ..create_mixture("three lognormals, 5 sds apart", THIRDS, 5.0, sample_spherical::<4>)
    },
    Population {
        record: |value, stream| if stream.random_bool(0.15) { f64::NAN } else { value.round() },
        ..create_mixture("three, rounded, 15% of cells missing", THIRDS, 5.0, sample_correlated::<5>)
    },
];

/// Whether the number of groups is right, and the adjusted Rand index.
fn run_trial(population: &Population, row_count: usize, mut stream: Stream) -> Result<(bool, f64)> {
    let (mut values, mut groups) = (Vec::new(), Vec::new());
    for _ in 0..row_count {
        let mut remainder: f64 = stream.random();
        let is_reached = |weight: &f64| {
            remainder -= weight;
            remainder < 0.0
        };
        let group = population.weights.iter().position(is_reached).unwrap_or(0);
        let mut row = (population.sample_cloud)(&mut stream);
        row[group] += population.distance * 0.5f64.sqrt();
        values.extend(row.into_iter().map(|value| (population.record)(value, &mut stream)));
        groups.push(group);
    }
    let names = (0..values.len() / row_count).map(|column| column.to_string()).collect();
    let table = multivariate::Table::from_rows(names, values)?;
    // The length of the chains does not affect the number of groups.
    let fit = multivariate::fit(&table, &Settings { draws: Some(20), ..Settings::default() })?;
    let predicted = FittedModel::from_multivariate(&fit).predict(table.values())?.groups;
    Ok((
        fit.groups.len() == population.weights.len(),
        compute_adjusted_rand_index(predicted.into_iter().zip(groups)),
    ))
}

pub fn measure_groups(effort: u64) -> Result<Table> {
    let mut table = Table::new(
        "Several columns: samples with the right number of groups",
        &["Population", "Groups", "150 rows", "500 rows", "3,000 rows", "Adjusted Rand index"],
    );
    for (population, index) in POPULATIONS.iter().zip(0..) {
        let (mut cells, mut indices) =
            (vec![population.name.to_owned(), population.weights.len().to_string()], Vec::new());
        for (row_count, trial_count) in SIZES {
            let streams = Streams::new(SEED).child(index).child(row_count as u64);
            let trials = (0..scale_trial_count(trial_count, effort)).into_par_iter();
            let results = trials
                .map(|trial| run_trial(population, row_count, streams.stream(trial)))
                .collect::<Result<Vec<_>>>()?;
            cells.push(format_percent(compute_mean(results.iter().map(|result| f64::from(result.0)))));
            indices.extend(results.iter().map(|result| result.1));
        }
        cells.push(format_ratio(if population.weights.len() > 1 {
            compute_mean(indices.into_iter())
        } else {
            f64::NAN
        }));
        table.push_row(cells);
    }
    Ok(table)
}
