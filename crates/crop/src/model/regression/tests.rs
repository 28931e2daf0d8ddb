//! Kriging against closed forms, and on simulated fields.

use super::*;
use crate::data::roster::Covariate;
use crate::data::sample::StratumSample;
use crate::data::unit::SamplingUnit;
use crate::evaluation::{BlockSpec, Census, FarmSpec, SamplingDesign};

fn simulate(blocks: &[BlockSpec], seed: u64) -> Census {
    FarmSpec::from_blocks(blocks.into(), 0.0).simulate(seed).unwrap()
}

fn add_camera(block: BlockSpec, noise: f64) -> BlockSpec {
    BlockSpec { covariate_noise: Some(noise), ..block }
}

fn draw_sample(census: &Census, size_per_block: usize) -> Vec<usize> {
    census.draw_sample(SamplingDesign::Random(size_per_block), 1).unwrap()
}

fn build_sample(roster: &Roster, values: &[f64], trees: &[usize]) -> Sample {
    let build_stratum = |block: usize| {
        let roster_indices: Vec<_> =
            trees.iter().copied().filter(|&tree| roster.block_of(tree) == block).collect();
        let values = roster_indices.iter().map(|&tree| values[tree]).collect();
        StratumSample {
            tree_count: roster.members(block).len() as u64,
            values,
            units: vec![SamplingUnit::WHOLE_TREE; roster_indices.len()],
            roster_indices,
            ..Default::default()
        }
    };
    Sample { strata: (0..roster.block_names().len()).map(build_stratum).collect() }
}

/// For each block: the predicted mean of its unsampled trees over their true mean, and its standard error ratio.
fn predict(census: &Census, trees: &[usize]) -> Vec<(f64, f64)> {
    let (roster, values) = (census.roster(), census.values());
    let sample = build_sample(roster, values, trees);
    let mut statistics: Vec<_> =
        sample.strata.iter().map(|own| StratumStatistics::from_values(&own.values)).collect();
    apply_roster(roster, &Vec::from_iter(0..statistics.len()), &sample, &mut statistics);
    let compare = |(block, statistics): (usize, StratumStatistics)| {
        let unsampled =
            roster.members(block).iter().map(|&tree| tree as usize).filter(|tree| !trees.contains(tree));
        let truth = Moments::from_values(unsampled.map(|tree| values[tree])).mean;
        (statistics.mean / truth, statistics.design_effect.sqrt())
    };
    statistics.into_iter().enumerate().map(compare).collect()
}

fn krige_once(roster: &Roster, sample: &StratumSample, row_variance: f64) -> KrigingResult {
    let regression = Regression { terms: Vec::new(), size_term: None };
    let tiles = SampledStratum::new(roster, &[], 0, sample, 1.0).split_into_tiles(roster, &regression);
    let patterns = [(0, row_variance), (1, 0.0), (2, 0.0)];
    tiles[0]
        .krige(&[CovarianceParameters { patterns, proportional_fraction: 0.0, ln_prior_weight: 0.0 }])
        .remove(0)
}

#[test]
fn pure_noise_gives_the_classical_mean_and_variance() {
    let census = simulate(&[BlockSpec::new(8, 9)], 1);
    let sample = &build_sample(census.roster(), census.values(), &draw_sample(&census, 12)).strata[0];
    let result = krige_once(census.roster(), sample, 0.0);
    assert!(
        result.excess[0].abs() < 1e-10
            && (result.products[0] / sample.compute_moments().squares - 1.0).abs() < 1e-12
    );
    assert!((result.variance - (1.0 / 12.0 + 1.0 / 60.0)).abs() < 1e-12);
}

#[test]
fn strong_row_effects_give_the_estimate_stratified_by_row() {
    let sample = StratumSample {
        values: vec![9.0, 10.0, 11.0, 30.0],
        roster_indices: vec![0, 3, 4, 15],
        ..Default::default()
    };
    let result = krige_once(&Roster::from_rows(2, 10).unwrap(), &sample, 1e7);
    assert!((15.0 + result.excess[0] - (7.0 * 10.0 + 9.0 * 30.0) / 16.0).abs() < 1e-5);
    assert!((result.variance - (7.0 * 7.0 / 3.0 + 7.0 + 9.0 * 9.0 + 9.0) / 256.0).abs() < 1e-5);
}

#[test]
fn perfect_covariate_gives_the_truth_with_positive_variance() {
    let census = simulate(&[add_camera(BlockSpec::new(20, 30).with_cv(1.0), 0.0)], 2);
    for (size, expected_range) in [(3, 0.2..1.5), (30, 0.03..0.3), (250, 0.003..0.1)] {
        let (accuracy, error_ratio) = predict(&census, &draw_sample(&census, size))[0];
        assert!(expected_range.contains(&error_ratio), "{error_ratio} from {size} trees");
        assert!(size == 3 || (accuracy - 1.0).abs() < 0.003, "{accuracy}");
    }
}

#[test]
fn thinly_sampled_strata_share_one_slope() {
    let build_block =
        |index| add_camera(BlockSpec { mean: 40.0 + 10.0 * f64::from(index), ..BlockSpec::new(5, 8) }, 0.02);
    let census = simulate(&(0..20).map(build_block).collect::<Vec<_>>(), 3);
    // The first block has one tree, and could never have found a slope alone.
    let predictions = predict(&census, &draw_sample(&census, 2)[1..]);
    assert!(predictions[..4].iter().all(|(accuracy, _)| (accuracy - 1.0).abs() < 0.07), "{predictions:?}");
}

#[test]
fn missing_covariates_add_variance_even_outside_the_sample() {
    let census = simulate(&[add_camera(BlockSpec::new(10, 20), 0.02)], 4);
    let trees: Vec<_> = (0..140).step_by(5).collect();
    let mut covariates = census.roster().covariates().to_vec();
    covariates[0].values[140..].fill(f64::NAN);
    let with_gaps = census.clone().with_covariates(covariates).unwrap();
    assert!(predict(&with_gaps, &trees)[0].1 > 3.0 * predict(&census, &trees)[0].1);
}

#[test]
fn sparse_covariate_gives_the_two_phase_estimator() {
    let census = simulate(&[add_camera(BlockSpec::new(25, 40), 0.02)], 9);
    let mut covariates = census.roster().covariates().to_vec();
    (0..1000).filter(|tree| tree % 10 != 0).for_each(|tree| covariates[0].values[tree] = f64::NAN);
    let known_mean = census.values().iter().step_by(10).sum::<f64>() / 100.0;
    let true_mean = census.values().iter().sum::<f64>() / 1000.0;
    let trees: Vec<_> = (0..1000).step_by(50).collect();
    let (accuracy, error_ratio) = predict(&census.with_covariates(covariates).unwrap(), &trees)[0];
    assert!((accuracy * true_mean / known_mean - 1.0).abs() < 0.01, "{accuracy}");
    // The mean of 100 trees has 0.45 times the standard error of that of 20.
    assert!((0.35..0.6).contains(&error_ratio), "{error_ratio}");
}

#[test]
fn stratum_without_the_covariate_gains_nothing_from_it() {
    let census = simulate(&[add_camera(BlockSpec::new(9, 9), 0.02), BlockSpec::new(9, 9)], 5);
    let predictions = predict(&census, &draw_sample(&census, 12));
    assert!(predictions[0].1 < 0.2 && predictions[1].1 > 0.8, "{predictions:?}");
}

#[test]
fn useless_covariates_do_not_hide_a_good_one() {
    let block = add_camera(BlockSpec::new(10, 20), 0.1);
    let census = simulate(&[block], 6);
    let trees = draw_sample(&census, 15);
    let useless = (7..14)
        .map(|seed| Covariate { name: seed.to_string(), values: simulate(&[block], seed).values().into() });
    let covariates = census.roster().covariates().iter().cloned().chain(useless).collect();
    assert!(
        predict(&census.clone().with_covariates(covariates).unwrap(), &trees)[0].1
            < 1.15 * predict(&census, &trees)[0].1
    );
}

#[test]
fn predictions_are_invariant_to_units() {
    let census = simulate(&[add_camera(BlockSpec { wave_amplitude: 0.3, ..BlockSpec::new(10, 20) }, 0.3)], 7);
    let trees = draw_sample(&census, 20);
    let mut covariates = census.roster().covariates().to_vec();
    covariates[0].values.iter_mut().for_each(|value| *value *= 1e-30);
    let values = census.values().iter().map(|value| value * 1e12).collect();
    let rescaled = Census::new(census.roster().clone(), Some(values), None)
        .unwrap()
        .with_covariates(covariates)
        .unwrap();
    let (before, after) = (predict(&census, &trees)[0], predict(&rescaled, &trees)[0]);
    assert!((before.0 - after.0).abs() < 1e-9 && (before.1 - after.1).abs() < 1e-9);
}

#[test]
fn uninformative_samples_keep_a_design_effect_of_one() {
    let census = simulate(&[add_camera(BlockSpec::new(2, 5), 0.3)], 8);
    for trees in [vec![], vec![1], vec![1, 2], (0..10).collect()] {
        assert_eq!(predict(&census, &trees)[0].1, 1.0, "{trees:?}");
    }
    for value in [0.0, 0.1] {
        let constant = Census::new(census.roster().clone(), Some(vec![value; 10]), None).unwrap();
        assert_eq!(predict(&constant, &[0, 3, 4, 9])[0].1, 1.0);
    }
}
