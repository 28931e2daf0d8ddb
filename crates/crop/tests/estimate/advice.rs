//! Sample sizes, and how often following them reaches the precision.

use rayon::prelude::*;
use windrow_crop::{
    MoreTrees, PlanError, Precision, Roster, Variation, trees_needed, trees_needed_with_roster,
};
use windrow_dist::Level;

use super::*;

/// The mean probability that the advice states, and the fraction of farms on which it came true.
fn follow_advice(blocks: &[BlockSpec], first_round_size: usize, goal: f64, farm_count: u64) -> [f64; 2] {
    let (spec, goal) = (FarmSpec::from_blocks(blocks.into(), 0.0), Precision::new(goal).unwrap());
    let run_trial = |seed| spec.simulate(seed).unwrap().follow_advice(first_round_size, goal, seed).unwrap();
    let outcomes: Vec<_> = (0..farm_count).into_par_iter().filter_map(run_trial).collect();
    let stated: f64 = outcomes.iter().map(|outcome| outcome.stated_probability).sum();
    [stated, outcomes.iter().filter(|outcome| outcome.is_reached).count() as f64]
        .map(|sum| sum / outcomes.len() as f64)
}

#[test]
fn advice_reaches_the_precision_as_often_as_stated() {
    let block = BlockSpec::new(12, 20);
    let unalike = [60.0, 100.0, 180.0].map(|mean| BlockSpec { mean, row_count: 5, ..block });
    let outcomes = [
        follow_advice(&[block], 20, 0.09, 60),
        follow_advice(&[BlockSpec { covariate_noise: Some(0.2), ..block }], 15, 0.05, 60),
        follow_advice(&unalike, 18, 0.08, 60),
    ];
    let [stated, reached] =
        [0, 1].map(|figure| outcomes.iter().map(|outcome| outcome[figure]).sum::<f64>() / 3.0);
    // Three standard errors.
    assert!((0.8..0.83).contains(&stated) && (reached - stated).abs() < 0.09, "{outcomes:?}");
}

#[test]
fn advice_allows_for_the_uncertainty_of_a_bare_block() {
    let block = BlockSpec::new(10, 30).with_cv(0.15);
    let [stated, reached] = follow_advice(&[block, block, block.with_subgroup(1.0, 0.0)], 15, 0.08, 40);
    // Three standard errors.
    assert!(reached > stated - 0.19, "{stated} {reached}");
}

fn find_size(block_sizes: &[usize], variation: Variation, goal: f64) -> MoreTrees {
    trees_needed(block_sizes, variation, Precision::new(goal).unwrap(), Level::default()).unwrap()
}

#[test]
fn median_sample_size_matches_the_closed_form() {
    // (1.645 × 0.4 / 0.03)² = 481 trees from an infinite orchard, and 481 / (1 + 481 / 1000) = 325 from 1,000.
    for (tree_count, expected) in [(10_000_000, 481), (1_000, 325)] {
        let actual = find_size(&[tree_count], Variation::Guess(0.4), 0.03);
        assert!(
            actual.even_chance_trees.abs_diff(expected) <= 2 && actual.trees > expected + 10,
            "{actual:?}"
        );
    }
    assert_eq!(find_size(&[30, 10], Variation::Guess(1.0), 0.001).by_block, [30, 10]);
}

#[test]
fn first_sample_sized_from_other_trees_succeeds_as_often_as_stated() {
    let (spec, goal) = (FarmSpec::from_block(BlockSpec::new(12, 20)), 0.12);
    let is_reached = |&seed: &u64| {
        let pilot: Vec<_> =
            spec.simulate(!seed).unwrap().values()[..12].iter().map(|&count| (0, count)).collect();
        let more = find_size(&[240], Variation::Pilot(&pilot), goal);
        let outcome = spec.simulate(seed).unwrap().count_more_trees(
            Vec::new(),
            &more,
            Precision::new(goal).unwrap(),
            seed,
        );
        outcome.unwrap().is_reached
    };
    let success_count = (0..100).into_par_iter().filter(is_reached).count();
    assert!((70..=92).contains(&success_count), "{success_count}");
}

#[test]
fn first_sample_is_smaller_with_positions_and_with_a_covariate() {
    let find_size_with = |roster: &Roster, correlation| {
        let goal = Precision::new(0.08).unwrap();
        trees_needed_with_roster(roster, Variation::Guess(0.5), correlation, goal, Level::default())
            .map(|more| more.trees)
    };
    let camera = FarmSpec::from_block(BlockSpec { covariate_noise: Some(0.2), ..BlockSpec::new(40, 50) })
        .simulate(1)
        .unwrap();
    let sizes = [
        find_size(&[2_000], Variation::Guess(0.5), 0.08).trees,
        find_size_with(&Roster::from_rows(40, 50).unwrap(), None).unwrap(),
        find_size_with(camera.roster(), None).unwrap(),
        find_size_with(camera.roster(), Some(0.9)).unwrap(),
    ];
    assert!(sizes.is_sorted_by(|larger, smaller| 10 * smaller < 9 * larger), "{sizes:?}");
    assert_eq!(
        find_size_with(camera.roster(), Some(80.0)),
        Err(PlanError::BadCorrelation { correlation: 80.0 })
    );
}
