//! Blocks that borrow strength.

use std::assert_matches;

use windrow_crop::{Covariate, Measure, Roster, RosterColumns};
use windrow_dist::variate::{sample_gamma, sample_normal};
use windrow_sim::Streams;

use super::*;

fn get_block_fruit(harvest: &Harvest, name: &str) -> Summary {
    harvest.blocks.iter().find(|block| block.name == name).unwrap().totals.net.fruit.unwrap()
}

#[test]
fn bias_does_not_accumulate_over_skewed_blocks() {
    let rng = &mut Streams::new(1).stream(0);
    let mut survey = Survey::default();
    for name in (0..200).map(|block| block.to_string()) {
        let tree = |_| SampledTree::counted((20.0 * sample_gamma(0.8, rng)).floor()).in_block(&name);
        survey.sample.extend((0..3).map(tree));
        survey.blocks.push(Block::new(name, 500));
    }
    let harvest = estimate(&survey, &build_trial_settings(1)).unwrap();
    assert_near(get_fruit(&harvest).median, harvest.farm.classical.fruit.unwrap().estimate, 0.01);
}

#[test]
fn outlier_stratum_is_not_shrunk() {
    let names: Vec<String> = (0..20).map(|block| block.to_string()).collect();
    for odd in [[14., 20., 26.], [210., 300., 390.]] {
        let mut blocks: Vec<_> =
            names.iter().map(|name| (name.as_str(), 100, &[55., 70., 90., 105.][..])).collect();
        blocks.push(("odd", 100, &odd));
        assert_near(
            get_block_fruit(&estimate_by_default(&build_block_survey(&blocks)), "odd").median,
            100.0 * odd[1],
            0.05,
        );
    }
}

#[test]
fn undersampled_blocks_get_warnings_and_positive_width() {
    let harvest = estimate_by_default(&build_block_survey(&[
        ("West", 900, &[90.]),
        ("East", 900, &COUNTS),
        ("North", 900, &[]),
        ("Young", 900, &[0., 0., 0.]),
        ("Yard", 2, &[60., 70.]),
    ]));
    assert_eq!(harvest.blocks[0].name, "West");
    assert_eq!(get_block_fruit(&harvest, "Yard"), Summary::from_constant(130.0));
    let [east, west, north, young] =
        ["East", "West", "North", "Young"].map(|name| get_block_fruit(&harvest, name));
    assert!(compute_width(east) < compute_width(west) && compute_width(west) < compute_width(north));
    assert!(north.lower < east.median && north.upper > 1.5 * east.median && north.mean.is_none());
    assert!(young.median < 0.3 * east.median && young.upper > 0.1 * east.median);
    assert_eq!(harvest.farm.classical.fruit, None);

    assert_eq!(list_warning_codes(&harvest), ["unsampled-block", "one-tree-block", "bare-block"]);
    for (warning, name) in harvest.warnings.iter().zip(["North", "West", "Young"]) {
        assert!(warning.to_string().contains(name));
    }
}

#[test]
fn figures_per_hectare_need_the_whole_area() {
    let mut survey = build_block_survey(&[("East", 900, &COUNTS[..5]), ("West", 600, &COUNTS[5..])]);
    survey.blocks[0].hectares = Some(3.0);
    let partial = estimate_by_default(&survey);
    let east = partial.blocks[0].totals.per_hectare.as_ref().unwrap().fruit.unwrap();
    assert_near(east.upper, get_block_fruit(&partial, "East").upper / 3.0, 1e-12);
    assert!(partial.farm.per_hectare.is_none());

    survey.blocks[1].hectares = Some(2.0);
    let whole = estimate_by_default(&survey);
    assert_near(
        whole.farm.per_hectare.as_ref().unwrap().fruit.unwrap().median,
        get_fruit(&whole).median / 5.0,
        1e-12,
    );
}

#[test]
fn blocks_without_tree_counts_are_merged_with_a_warning() {
    let mut survey = build_block_survey(&[("East", 900, &COUNTS[..5]), ("West", 900, &COUNTS[5..])]);
    survey.blocks = vec![Block::new("", 1800)];
    let merged = estimate_by_default(&survey);
    assert_eq!(get_fruit(&merged), get_fruit(&estimate_by_default(&build_count_survey(1800, &COUNTS))));
    assert_eq!(list_warning_codes(&merged), ["blocks-merged"]);
}

#[test]
fn estimate_is_independent_of_thread_count() {
    let mut survey =
        build_block_survey(&[("A", 900, &COUNTS[..3]), ("B", 600, &COUNTS[3..6]), ("C", 50, &COUNTS[6..])]);
    survey.sample[0].fruit_grams = Some(400.0);
    let settings = Settings { draws: Some(20_000), ..Settings::default() };
    let run_on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| estimate(&survey, &settings).unwrap().draws)
    };
    assert_eq!(run_on_threads(1), run_on_threads(3));
}

#[test]
fn covariate_corrects_an_unbalanced_sample_within_its_block() {
    let rng = &mut Streams::new(1).stream(0);
    let camera: Vec<f64> = (0..400).map(|tree| f64::from(20 + tree % 200)).collect();
    let counts: Vec<f64> = camera.iter().map(|seen| 2.0 * seen * (1.0 + 0.03 * sample_normal(rng))).collect();
    let roster = Roster::new(RosterColumns {
        trees: (0..400).map(|tree| tree.to_string()).collect(),
        blocks: Some((vec!["West".into(), "East".into()], (0..400).map(|tree| tree / 200).collect())),
        covariates: vec![Covariate { name: "camera".into(), values: camera }],
        ..RosterColumns::default()
    });
    // The light trees of one block and the heavy trees of the other.
    let sampled = (0..140).step_by(10).chain((260..400).step_by(10));
    let sample =
        sampled.map(|tree| SampledTree { roster_index: Some(tree), ..SampledTree::counted(counts[tree]) });
    let harvest =
        estimate_by_default(&Survey { blocks: Vec::new(), sample: sample.collect(), roster: roster.ok() });
    for (name, trees) in ["West", "East"].into_iter().zip(counts.chunks(200)) {
        assert_near(get_block_fruit(&harvest, name).median, trees.iter().sum(), 0.03);
        assert!(
            compute_width(get_block_fruit(&harvest, name)) < 0.15 * get_block_fruit(&harvest, name).median
        );
    }
}

#[test]
fn heterogeneous_blocks_without_tree_counts_are_rejected() {
    let mut survey = build_block_survey(&[("Old", 900, &COUNTS[..3]), ("Young", 900, &[7., 0., 9.])]);
    survey.blocks = vec![Block::new("", 1800)];
    let error = estimate(&survey, &Settings::default()).unwrap_err();
    assert_matches!(error, EstimateError::UnlikeBlocksMerged { blocks, .. } if blocks.0 == ["Old", "Young"]);
}

#[test]
fn fruit_per_tree_does_not_depend_on_block_size() {
    let estimate_per_tree = |tree_count: u64| {
        let survey = build_block_survey(&[
            ("A", tree_count, &[160., 110., 175.]),
            ("B", 300, &COUNTS[..4]),
            ("C", 300, &COUNTS[4..]),
        ]);
        get_block_fruit(&estimate_by_default(&survey), "A").median / tree_count as f64
    };
    assert_near(estimate_per_tree(30_000), estimate_per_tree(600), 0.005);
}

#[test]
fn block_with_almost_no_fruit_is_like_one_with_none() {
    let estimate_with = |counts: &[f64]| {
        get_block_fruit(
            &estimate_by_default(&build_block_survey(&[("A", 900, &COUNTS), ("B", 900, counts)])),
            "B",
        )
    };
    let (none, one) = (estimate_with(&[0., 0., 0.]), estimate_with(&[0., 1., 0.]));
    // The other block has 67,500 fruit.
    assert!((one.median - none.median).abs() < 675.0, "{one:?} {none:?}");
    assert_near(one.upper, none.upper, 0.15);
}

#[test]
fn joint_draws_follow_the_given_order_of_blocks_and_add_up_to_the_farm() {
    let mut survey = build_block_survey(&[
        ("West", 30, &COUNTS[..3]),
        ("East", 300, &COUNTS[3..6]),
        ("North", 3_000, &COUNTS[6..]),
    ]);
    survey.sample.iter_mut().zip(GRAMS).for_each(|(tree, grams)| tree.fruit_grams = Some(grams));
    let harvest = estimate_by_default(&survey);
    let totals = harvest.joint_draws.totals();
    assert_eq!((totals.dim(), harvest.joint_draws.measures()), ((6_666, 3, 2), &Measure::ALL[..]));
    for (index, block) in harvest.blocks.iter().enumerate() {
        let mean = (0..6_666).map(|draw| totals[[draw, index, 1]]).sum::<f64>() / 6_666.0;
        assert_near(mean, block.totals.net.weight_kg.unwrap().mean.unwrap(), 1e-9);
    }
    assert_near((0..3).map(|block| totals[[17, block, 0]]).sum(), harvest.draws.fruit.unwrap()[17], 1e-12);
}

#[test]
fn light_block_beside_a_heavy_one_keeps_its_own_estimate() {
    for heavy in [1_000.0, 5_000.0, 15_000.0] {
        let survey = build_block_survey(&[
            ("Young", 100, &[200., 220., 180.]),
            ("Old", 100, &[0.9, 1.0, 1.1].map(|part| part * heavy)),
        ]);
        let young = get_block_fruit(&estimate_by_default(&survey), "Young");
        assert_near(young.median, 20_000.0, 0.15);
        assert!((12_000.0..20_000.0).contains(&young.lower), "{young:?}");
    }
}
