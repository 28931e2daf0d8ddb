//! Kernel density estimates of draws, for display.

use windrow_dist::{Kde, compute_quantiles};

use super::figure::{Point, is_drawable};

/// The number of points at which a page-wide curve looks smooth.
pub(super) const SMOOTH_POINT_COUNT: usize = 600;
/// Scott's bandwidth leaves ripples that readers mistake for features. This factor adds about 2% to the width
/// of a normal from 10,000 draws.
const BANDWIDTH_FACTOR: f64 = 1.4;

pub(super) fn estimate_density(draws: &[f64]) -> Vec<Point> {
    let mut kept: Vec<f64> = draws.iter().copied().filter(|&draw| is_drawable(draw)).collect();
    let count = kept.len() as f64;
    let Ok(&[minimum, low, median, high]) =
        compute_quantiles(&mut kept, &[0.0, 0.025, 0.5, 0.975]).as_deref()
    else {
        return Vec::new();
    };
    let fences = |multiple: f64| low - multiple * (high - low)..=high + multiple * (high - low);
    kept.retain(|draw| fences(1.0).contains(draw));
    let kept_fraction = kept.len() as f64 / count;

    // On the log scale one bandwidth suits both the body and the long right tail of a total.
    let uses_log_scale = minimum > 0.0 && high > 1.01 * low && (median / low).ln() < 0.58 * (high / low).ln();
    if uses_log_scale {
        kept.iter_mut().for_each(|draw| *draw = draw.ln());
    }
    let Ok((xs, ys)) = evaluate_kde(&mut kept) else { return vec![(median, 1.0)] };
    let points =
        xs.into_iter().zip(ys).map(|(x, y)| if uses_log_scale { (x.exp(), y / x.exp()) } else { (x, y) });
    let is_shown = |&(x, _): &Point| fences(0.7).contains(&x) && (x >= 0.0 || minimum < 0.0);
    points.filter(is_shown).map(|(x, y)| (x, y * kept_fraction)).collect()
}

fn evaluate_kde(values: &mut [f64]) -> Result<(Vec<f64>, Vec<f64>), windrow_dist::Error> {
    let quartiles = compute_quantiles(values, &[0.25, 0.75])?;
    // A long tail inflates the sd, and with it Scott's bandwidth; the quartiles give an upper limit.
    let limit = 0.75 * (quartiles[1] - quartiles[0]) * (values.len() as f64).powf(-0.2);
    let kde = Kde::new(values)?;
    let bandwidth = if limit > 0.0 { kde.bandwidth().min(limit) } else { kde.bandwidth() };
    kde.with_bandwidth(BANDWIDTH_FACTOR * bandwidth)?.evaluate_on_grid(SMOOTH_POINT_COUNT + 1)
}

#[cfg(test)]
mod tests {
    use windrow_dist::Law;

    use super::*;

    #[test]
    fn estimate_matches_skewed_and_heavy_tailed_densities() {
        for (notation, tolerance) in
            [("normal(0,3)", 0.03), ("lognormal(15,1.2)", 0.08), ("student-t(1,0,1)", 0.09)]
        {
            let law: Law = notation.parse().unwrap();
            let mut stream = windrow_sim::Streams::new(1).stream(0);
            let points = estimate_density(&(0..20_000).map(|_| law.sample(&mut stream)).collect::<Vec<_>>());
            let true_density = |x: f64| law.ln_density(x).exp();
            let peak = points.iter().map(|point| true_density(point.0)).fold(0.0, f64::max);
            let max_error = points.iter().map(|&(x, y)| (y - true_density(x)).abs()).fold(0.0, f64::max);
            assert!(max_error < tolerance * peak, "{notation}: {}", max_error / peak);
            let covered_mass = law.cdf(points[points.len() - 1].0) - law.cdf(points[0].0);
            assert!(covered_mass > 0.97, "{notation}: {covered_mass}");
        }
    }
}
