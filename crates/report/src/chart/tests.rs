use std::f64::consts::TAU;

use windrow_dist::{Cdf, Pmf};

use super::draw::assert_legible;
use super::*;
use crate::number::Format;

/// One chart of every kind, all built from the same name and numbers.
fn build_every_kind(name: &str, values: &[f64]) -> Vec<Chart> {
    let points = || values.iter().copied().zip(values.iter().rev().map(|value| value.abs()));
    let curve = Curve::new(name, points());
    let (first, last) = (values.first().copied().unwrap_or(0.0), values.last().copied().unwrap_or(0.0));
    let observed = Histogram::from_frequencies(values.iter().map(|&value| (value, 1.0)));
    let fit = Fit { total: curve.clone(), groups: vec![curve.clone(); 2], truth: Some(curve.clone()) };
    let rows: Vec<Interval> = values
        .iter()
        .map(|&middle| Interval { label: name.into(), lower: first, middle, upper: last })
        .collect();
    let mass: Vec<f64> = values.iter().flat_map(|_| values).copied().collect();
    let chains = [Trace { name, chains: vec![values; 3] }, Trace { name, chains: vec![values, &[]] }];
    let plot = Plot {
        name: name.into(),
        trees: points().collect(),
        chosen: points().take(2).collect(),
        counted: vec![],
    };
    let mut charts = vec![
        densities(name, name, &[curve.clone().shaded(name, first, last), Curve::from_draws(name, values)]),
        lines(name, name, name, std::slice::from_ref(&curve)).marking(name, last).with_x_range(first, last),
        contours(
            name,
            name,
            name,
            &[Surface { label: name, x: values, y: values, mass: &mass }],
            &[0.5, 0.9],
        ),
        intervals(name, name, name, &rows),
        bars(
            name,
            name,
            &values.iter().map(|&value| (name, value)).collect::<Vec<_>>(),
            Format::Significant(3),
        ),
        traces(name, &chains),
        ranks(name, &chains),
        histogram(name, name, &observed),
        mixture(name, name, &observed, &fit),
        rootogram(name, name, &observed, values),
        membership(name, name, &[curve]),
        field_map(name, name, name, [name, name], &[plot.clone(), plot]),
    ];
    charts.extend(Pmf::from_samples(values).map(|masses| pmf(name, name, &masses)));
    charts.extend(Cdf::from_samples(values).map(|cdf| cdfs(name, name, &[(name, &cdf)])));
    charts
}

fn normal_density(x: f64) -> f64 {
    (-x * x / 2.0).exp() / TAU.sqrt()
}

#[test]
fn every_kind_is_legible_for_extreme_values() {
    let ramp =
        |offset: f64, step: f64| (0..12).map(|index| offset + step * f64::from(index)).collect::<Vec<_>>();
    let edge_cases = [
        vec![],
        vec![0.0],
        vec![7.5; 5],
        vec![f64::NAN; 3],
        vec![1.0, f64::NAN, f64::INFINITY, 2.0, f64::NEG_INFINITY, 3.0],
        vec![f64::MIN, 0.0, f64::MAX],
        vec![-9e299, 1.0, 9e299],
        vec![1.0, 1.0 + f64::EPSILON],
        ramp(0.0, 5e-324),
        ramp(0.0, 1e-200),
        ramp(1e15, 1.0),
        ramp(1e30, 1e17),
        ramp(-123_456_789.0, 0.001),
        ramp(5e6, 1234.5),
    ];
    for values in edge_cases {
        for chart in build_every_kind("Name", &values) {
            assert_legible(&chart.figure);
            let svg = chart.to_svg().unwrap();
            assert!(!svg.contains("NaN") && svg.len() < 100_000, "{values:?}: {}", chart.alt);
        }
    }
}

#[test]
fn every_kind_is_legible_for_long_and_non_latin_names() {
    let values = [1.0, 2.0, 3.0, 5.0, 8.0];
    for name in ["", &"W".repeat(300), &"北区の果樹園 ".repeat(30), "المزرعة الشمالية", &"a b ".repeat(90)]
    {
        build_every_kind(name, &values).iter().for_each(|chart| assert_legible(&chart.figure));
    }
}

#[test]
fn names_stay_text_in_svg() {
    for chart in build_every_kind("</text><script>\"&\u{1}", &[1.0, 2.0, 4.0]) {
        let svg = chart.to_svg().unwrap();
        assert!(svg.contains("&lt;/text&gt;&lt;script&gt;&quot;&amp;"), "{svg}");
        assert!(!svg.contains("<script") && !svg.contains('\u{1}'), "{svg}");
    }
}

#[test]
fn alt_text_reports_the_data() {
    let curve = Curve::of("Posterior", 0.0, 200.0, |x| normal_density((x - 120.0) / 10.0)).shaded(
        "90% range",
        103.6,
        136.4,
    );
    let chart = densities("Harvest", "Weight (kg)", &[curve]).marking("Contract", 110.0);
    for fact in
        ["Weight (kg)", "Posterior is highest at 120", "104 to 136 (90% range)", "110.0 marks: Contract"]
    {
        assert!(chart.alt_text().contains(fact), "{}", chart.alt_text());
    }
}

#[test]
fn group_narrower_than_a_bin_is_binned() {
    let observed = Histogram::from_frequencies([(10.0, 99.0), (5000.0, 1.0)]);
    let total =
        Curve::new("", (0..=5000).map(f64::from).map(|x| (x, 0.99 * normal_density((x - 10.0) / 3.0) / 3.0)));
    let chart = mixture("", "", &observed, &Fit { total, groups: Vec::new(), truth: None });
    let line = chart.figure.panels[0].marks.last().unwrap();
    let max_height = line.points().iter().map(|point| point.1).fold(0.0, f64::max);
    assert!((max_height - 99.0).abs() < 0.1, "{max_height}");
}

#[test]
fn two_hundred_blocks_are_all_named() {
    let row =
        |block: u32| Interval { label: format!("B{block}"), lower: 0.0, middle: block.into(), upper: 300.0 };
    let chart = intervals("Blocks", "Weight (t)", "90% range", &(1..=200).map(row).collect::<Vec<_>>());
    assert_legible(&chart.figure);
    let svg = chart.to_svg().unwrap();
    assert!((1..=200).all(|block| svg.contains(&format!("\nB{block}\n"))));
}

#[test]
fn map_of_a_million_trees_is_small() {
    let trees: Vec<(f64, f64)> =
        (0..1_000_000).map(|tree| (f64::from(tree / 1000), f64::from(tree % 1000))).collect();
    let chosen = trees.iter().copied().step_by(4999).collect();
    let svg =
        field_map("Map", "Row", "Position", ["tree", "trees"], &[Plot { trees, chosen, ..Plot::default() }])
            .to_svg()
            .unwrap();
    assert_eq!(svg.matches("<circle").count(), 201 + 1, "one for each chosen tree and one in the legend");
    assert!(svg.len() < 40_000, "{} bytes", svg.len());
}

#[test]
fn png_fills_bar_with_its_colour() {
    let file = bars("Sources", "Share", &[("Counting", 1.0)], Format::Percent(0)).to_png().unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 2160);
    let blue = pixels.chunks(3).filter(|pixel| pixel == &[0x00, 0x72, 0xb2]).count();
    assert!((80_000..120_000).contains(&blue), "{blue} blue pixels");
}
