//! The marginal likelihood by bridge sampling (Meng and Wong 1996).

/// Draws of the chains are split into this many runs, whose means show their Monte Carlo error.
const BATCH_COUNT: usize = 16;

/// An estimate of the log of a normalising constant.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub ln_value: f64,
    /// Its standard error.
    pub error: f64,
}

/// Bridges between the log of target over proposal density at draws from the `proposed` distribution and
/// at draws, chain after chain, from the `target`.
///
/// Unlike importance sampling, this has a finite variance even where the proposal's tails are too thin.
/// It fails if the two sets of draws do not overlap at all.
pub fn estimate_evidence(proposed: &[f64], target: &[f64]) -> Option<Evidence> {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    // The chains' draws count for less than their number, being correlated.
    let odds = 0.5 * target.len() as f64 / proposed.len() as f64;
    let mut ln_value = *target.to_vec().select_nth_unstable_by(target.len() / 2, f64::total_cmp).1;
    let (mut above, mut below) = (proposed.to_vec(), target.to_vec());
    for _ in 0..50 {
        above.iter_mut().zip(proposed).for_each(|(term, w)| *term = 1.0 / (odds + (ln_value - w).exp()));
        below.iter_mut().zip(target).for_each(|(term, w)| *term = 1.0 / (odds * (w - ln_value).exp() + 1.0));
        let change = (mean(&above) / mean(&below)).ln().clamp(-20.0, 20.0);
        ln_value += change;
        if change.abs() < 1e-3 {
            break;
        }
    }
    let relative_variance = |values: &[f64]| {
        let centre = mean(values);
        values.iter().map(|value| (value / centre - 1.0).powi(2)).sum::<f64>() / (values.len() as f64).powi(2)
    };
    let batches: Vec<f64> = below.chunks(below.len().div_ceil(BATCH_COUNT)).map(mean).collect();
    let error = (relative_variance(&above) + relative_variance(&batches)).sqrt();
    (ln_value + error).is_finite().then_some(Evidence { ln_value, error })
}
