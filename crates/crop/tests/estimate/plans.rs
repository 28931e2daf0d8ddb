//! Which trees a plan chooses.

use proptest::prelude::*;
use windrow_crop::{Plan, PlanError, PlanRequest, Roster, RosterColumns, plan};

use super::*;

fn simulate_roster(blocks: &[BlockSpec], seed: u64) -> (Roster, Vec<f64>) {
    let census = FarmSpec::from_blocks(blocks.into(), 0.0).simulate(seed).unwrap();
    (census.roster().clone(), census.values().into())
}

fn count_inclusions(roster: &Roster, mut request: PlanRequest, plan_count: u64) -> (Vec<f64>, Plan) {
    let mut counts = vec![0.0; roster.trees()];
    for seed in 0..plan_count {
        request.seed = seed;
        plan(roster, &request).unwrap().trees.iter().for_each(|&tree| counts[tree] += 1.0);
    }
    (counts, plan(roster, &request).unwrap())
}

/// Pearson's statistic for each tree's count against its stated probability, in standard deviations.
fn compute_misfit(roster: &Roster, request: PlanRequest) -> f64 {
    const PLAN_COUNT: u64 = 3_000;
    let counted = request.counted.clone();
    let (counts, plan) = count_inclusions(roster, request, PLAN_COUNT);
    assert!(counted.iter().all(|&tree| counts[tree] == 0.0));
    let term = |tree: usize| {
        let probability = plan.blocks[roster.block_of(tree)].probability;
        let expected = PLAN_COUNT as f64 * probability;
        (counts[tree] - expected).powi(2) / (expected * (1.0 - probability))
    };
    let terms: Vec<f64> = (0..roster.trees()).filter(|tree| !counted.contains(tree)).map(term).collect();
    (terms.iter().sum::<f64>() - terms.len() as f64) / (2.0 * terms.len() as f64).sqrt()
}

#[test]
fn inclusion_frequencies_match_the_stated_probabilities() {
    let block = BlockSpec { covariate_noise: Some(0.2), ..BlockSpec::new(7, 11).with_cv(1.0) };
    let (one_block, _) = simulate_roster(&[block], 1);
    let (five_blocks, _) = simulate_roster(
        &[
            BlockSpec::new(2, 3),
            BlockSpec::new(3, 4),
            BlockSpec::new(1, 9),
            BlockSpec::new(4, 5),
            BlockSpec::new(1, 2),
        ],
        1,
    );
    let second_round = PlanRequest { counted: vec![0, 5, 40, 41], ..PlanRequest::new(6, 0) };
    for (roster, request) in [
        (&one_block, PlanRequest::new(10, 0)),
        (&one_block, PlanRequest::new(70, 0)),
        (&one_block, second_round),
        (&five_blocks, PlanRequest::new(3, 0)),
    ] {
        // Trees dealt to the same sample rise and fall together, which widens the statistic's null range.
        let misfit = compute_misfit(roster, request.clone());
        assert!(misfit < 6.0, "{misfit} for {request:?}");
    }
}

/// The squared error of a planned sample's mean over that of a simple random sample's.
fn measure_design_effect(roster: &Roster, values: &[f64], size: usize) -> f64 {
    let all = Summary::from_draws(values, Default::default()).unwrap();
    let error = |seed| {
        let trees = plan(roster, &PlanRequest::new(size, seed)).unwrap().trees;
        (trees.iter().map(|&tree| values[tree]).sum::<f64>() / size as f64 - all.mean.unwrap()).powi(2)
    };
    (0..60).map(error).sum::<f64>()
        / 60.0
        / (all.sd.unwrap().powi(2) * (1.0 / size as f64 - 1.0 / values.len() as f64))
}

#[test]
fn sample_is_balanced_spatially_and_on_the_covariate() {
    let (roster, _) =
        simulate_roster(&[BlockSpec { covariate_noise: Some(0.2), ..BlockSpec::new(12, 25) }], 2);
    let wave = |tree| (roster.row(tree).unwrap() / 3.0).sin() * (roster.position(tree).unwrap() / 5.0).cos();
    let waves: Vec<f64> = (0..roster.trees()).map(wave).collect();
    for size in [24, 100] {
        assert!(measure_design_effect(&roster, &waves, size) < 0.3);
        assert!(measure_design_effect(&roster, &roster.covariates()[0].values, size) < 0.1);
    }
}

#[test]
fn sample_does_not_alias_with_a_periodic_planting() {
    let trees = (0..1280).map(|tree| tree.to_string()).collect();
    let roster = Roster::new(RosterColumns { trees, ..Default::default() }).unwrap();
    let pollinisers: Vec<f64> = (0..1280).map(|tree| f64::from(tree % 8 == 0)).collect();
    assert!(measure_design_effect(&roster, &pollinisers, 10) < 1.6);
}

fn list_allocation(roster: &Roster, request: &PlanRequest) -> Vec<usize> {
    plan(roster, request).unwrap().blocks.iter().map(|block| block.chosen).collect()
}

#[test]
fn allocation_is_proportional_to_size_and_pilot_sd() {
    let (roster, _) =
        simulate_roster(&[BlockSpec::new(10, 30), BlockSpec::new(10, 10), BlockSpec::new(1, 3)], 3);
    assert_eq!(list_allocation(&roster, &PlanRequest::new(42, 0)), [30, 10, 2]);

    // Three times the spread makes up for a third of the trees.
    let deviations = [(0, 10.0), (1, 30.0)]
        .map(|(block, deviation)| [(block, 100.0 - deviation), (block, 100.0 + deviation)]);
    let pilot = deviations.as_flattened().repeat(500);
    assert_eq!(list_allocation(&roster, &PlanRequest { pilot, ..PlanRequest::new(42, 0) }), [20, 20, 2]);

    let counted = (0..25).collect();
    assert_eq!(list_allocation(&roster, &PlanRequest { counted, ..PlanRequest::new(17, 0) }), [5, 10, 2]);
}

#[test]
fn allocation_is_proportional_to_expected_crop() {
    let (roster, _) = simulate_roster(&[BlockSpec::new(5, 20), BlockSpec::new(20, 50)], 3);
    let build_request = |expected_crops| PlanRequest { expected_crops, ..PlanRequest::new(40, 0) };
    assert_eq!(list_allocation(&roster, &build_request(vec![90.0, 10.0])), [36, 4]);
    assert_eq!(
        plan(&roster, &build_request(vec![90.0])),
        Err(PlanError::BadExpectedCrops { block_count: 2 })
    );
}

#[test]
fn walking_order_is_serpentine() {
    let roster = Roster::from_rows(3, 3).unwrap();
    assert_eq!(plan(&roster, &PlanRequest::new(9, 0)).unwrap().trees, [0, 1, 2, 5, 4, 3, 6, 7, 8]);
    let skipping_a_row = PlanRequest { counted: vec![3, 4, 5], ..PlanRequest::new(6, 0) };
    assert_eq!(plan(&roster, &skipping_a_row).unwrap().trees, [0, 1, 2, 8, 7, 6]);
}

#[test]
fn impossible_requests_are_refused() {
    let roster = Roster::from_rows(2, 5).unwrap();
    let get_error = |request| plan(&roster, &request).unwrap_err();
    assert_eq!(get_error(PlanRequest::new(0, 0)), PlanError::NoTrees);
    let too_many = PlanRequest { counted: vec![1, 2], ..PlanRequest::new(9, 0) };
    assert_eq!(get_error(too_many), PlanError::TooManyTrees { requested: 9, remaining: 8 });
    assert_eq!(
        get_error(PlanRequest { counted: (0..10).collect(), ..PlanRequest::new(1, 0) }),
        PlanError::NothingLeft
    );
    let unknown_tree = PlanRequest { counted: vec![10], ..PlanRequest::new(1, 0) };
    assert_eq!(get_error(unknown_tree), PlanError::NotInRoster { what: "tree", index: 10 });
}

#[test]
fn plan_is_independent_of_thread_count() {
    let (roster, _) = simulate_roster(&[BlockSpec::new(20, 30), BlockSpec::new(9, 9)], 4);
    let run_on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| plan(&roster, &PlanRequest::new(150, 5)).unwrap())
    };
    assert_eq!(run_on_threads(1), run_on_threads(3));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn plan_has_exactly_the_requested_size(
        shapes in prop::collection::vec((1..6_usize, 1..15_usize), 1..12),
        fraction in 0.0..=1.0_f64,
        seed: u64,
    ) {
        let blocks: Vec<_> = shapes.iter().map(|&(rows, trees)| BlockSpec::new(rows, trees)).collect();
        let (roster, values) = simulate_roster(&blocks, seed);
        let counted: Vec<usize> = (1..roster.trees()).step_by(7).collect();
        let pilot = counted.iter().map(|&tree| (roster.block_of(tree), values[tree])).collect();
        let size = 1 + (fraction * (roster.trees() - counted.len() - 1) as f64).round() as usize;
        let mut trees = plan(&roster, &PlanRequest { counted, pilot, ..PlanRequest::new(size, seed) }).unwrap().trees;
        prop_assert_eq!(trees.len(), size);
        trees.sort_unstable();
        prop_assert!(trees.is_sorted_by(|one, next| one < next) && trees.iter().all(|tree| tree % 7 != 1));
    }
}
