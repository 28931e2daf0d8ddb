//! Decides which figures moved by more than their Monte Carlo error allows.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use windrow_dist::special::normal_quantile;

use super::baseline::{Baseline, Record};
use crate::result::metrics::Metric;

/// The probability that a new seed alone fails a whole study, if the errors were known exactly. They are
/// estimates, with heavier tails, so this sits well below the 1% that `check` promises.
const FALSE_ALARM_RATE: f64 = 5e-4;

/// Tolerance for the last bits of library maths, which differ between processors.
const RELATIVE_TOLERANCE: f64 = 1e-9;

/// The whole comparison of a run with its baseline.
#[derive(Serialize)]
pub struct Verdict {
    /// Whether every comparison passed.
    pub passed: bool,
    /// How many combined standard errors a simulated figure may move.
    pub standard_errors_allowed: f64,
    /// What differs in the making of the two runs. None of it fails a check.
    pub changes: Changes,
    /// One for each figure.
    pub comparisons: Vec<Comparison>,
}

/// What differs in the making of a run and its baseline.
#[derive(Default, Serialize)]
pub struct Changes {
    /// The files whose contents differ.
    pub inputs: Vec<String>,
    /// Each setting that differs, with both values.
    pub settings: Vec<String>,
    /// Both releases, if they differ.
    pub version: Option<String>,
}

/// One figure in the baseline and in the run.
#[derive(Serialize)]
pub struct Comparison {
    /// The name of its analysis.
    pub analysis: String,
    /// Its name, as in `fruit.median`.
    pub figure: String,
    /// `None` if the baseline lacks it.
    pub baseline: Option<Metric>,
    /// `None` if the run lacks it.
    pub now: Option<Metric>,
    /// The largest difference that would pass, for a pair of numbers.
    pub allowed: Option<f64>,
    /// Whether the two agree.
    pub passed: bool,
}

impl Verdict {
    /// Compares the figures of a run, `now`, with those of `baseline`.
    pub fn new(baseline: &Baseline, now: &Baseline) -> Self {
        let simulated = now.analysis.values().flat_map(|record| record.figures.0.values());
        let simulated = simulated.filter(|figure| matches!(figure, Metric::Simulated { .. })).count();
        // Bonferroni's bound holds however the figures are correlated.
        let limit = -normal_quantile(FALSE_ALARM_RATE / 2.0 / simulated.max(1) as f64);

        let (mut comparisons, mut changes) = (Vec::new(), Changes::default());
        changes.version = format_difference("Windrow", Some(&baseline.windrow), Some(&now.windrow));
        changes.settings.extend(format_difference("seed", Some(&baseline.seed), Some(&now.seed)));
        for (name, before, after) in join_by_key(&baseline.analysis, &now.analysis) {
            if let (Some(before), Some(after)) = (before, after) {
                changes.record_changes(name, before, after);
                comparisons.extend(compare_convergence(name, before, after));
                let figures = join_by_key(&before.figures.0, &after.figures.0);
                // An earlier format did not guard all of today's figures.
                let figures = figures.filter(|(_, old, _)| old.is_some() || baseline.version == now.version);
                comparisons.extend(figures.map(|(figure, old, new)| compare(name, figure, old, new, limit)));
            } else {
                let none = Record::default();
                changes.record_input_changes(before.unwrap_or(&none), after.unwrap_or(&none));
                changes
                    .settings
                    .push(format!("{name} was {}", if before.is_some() { "removed" } else { "added" }));
                let present = Metric::Label("present".into());
                let (old, new) = (before.map(|_| &present), after.map(|_| &present));
                comparisons.push(compare(name, "analysis", old, new, limit));
            }
        }
        let passed = comparisons.iter().all(|comparison| comparison.passed);
        Self { passed, standard_errors_allowed: limit, changes, comparisons }
    }

    /// The comparisons that did not pass.
    pub fn list_failures(&self) -> impl Iterator<Item = &Comparison> {
        self.comparisons.iter().filter(|comparison| !comparison.passed)
    }
}

impl Changes {
    fn record_changes(&mut self, analysis: &str, before: &Record, after: &Record) {
        for (key, old, new) in join_by_key(&before.settings, &after.settings) {
            self.settings.extend(format_difference(&format!("{analysis}: {key}"), old, new));
        }
        self.record_input_changes(before, after);
    }

    fn record_input_changes(&mut self, before: &Record, after: &Record) {
        for (file, old, new) in join_by_key(&before.inputs, &after.inputs) {
            if old != new && !self.inputs.iter().any(|known| known == file) {
                self.inputs.push(file.to_owned());
            }
        }
    }
}

fn format_difference(what: &str, old: Option<&String>, new: Option<&String>) -> Option<String> {
    let [was, is] = [old, new].map(|value| value.map_or("not set", String::as_str));
    (old != new).then(|| format!("{what} was {was}, is {is}"))
}

fn join_by_key<'a, T>(
    before: &'a BTreeMap<String, T>,
    after: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a str, Option<&'a T>, Option<&'a T>)> {
    let keys: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    keys.into_iter().map(|key| (key.as_str(), before.get(key), after.get(key)))
}

/// Losing convergence fails; gaining it does not.
fn compare_convergence(analysis: &str, before: &Record, after: &Record) -> Option<Comparison> {
    let label = |converged| Metric::Label(if converged { "converged" } else { "not converged" }.into());
    let converged = after.converged?;
    Some(Comparison {
        analysis: analysis.to_owned(),
        figure: "convergence".to_owned(),
        baseline: before.converged.map(label),
        now: Some(label(converged)),
        allowed: None,
        passed: converged || before.converged == Some(false),
    })
}

fn compare(
    analysis: &str,
    figure: &str,
    old: Option<&Metric>,
    new: Option<&Metric>,
    limit: f64,
) -> Comparison {
    let (allowed, passed) = match (old.and_then(Metric::get_number), new.and_then(Metric::get_number)) {
        (Some((was, old_error)), Some((is, new_error))) => {
            let rounding = RELATIVE_TOLERANCE * was.abs().min(is.abs());
            let allowed = rounding.max(limit * old_error.hypot(new_error));
            (Some(allowed), was == is || (is - was).abs() <= allowed)
        }
        _ => (None, old == new),
    };
    let (analysis, figure) = (analysis.to_owned(), figure.to_owned());
    Comparison { analysis, figure, baseline: old.cloned(), now: new.cloned(), allowed, passed }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result::metrics::Metrics;

    fn build_baseline(converged: Option<bool>, fill: impl Fn(&mut Metrics)) -> Baseline {
        let mut record = Record { converged, ..Record::default() };
        fill(&mut record.figures);
        Baseline {
            version: 2,
            windrow: "1".into(),
            seed: "1".into(),
            analysis: BTreeMap::from([("a".into(), record)]),
        }
    }

    fn passes(before: impl Fn(&mut Metrics), after: impl Fn(&mut Metrics)) -> bool {
        Verdict::new(&build_baseline(None, before), &build_baseline(None, after)).passed
    }

    #[test]
    fn exact_figures_may_differ_only_by_rounding() {
        assert!(passes(|f| f.add_exact("x", 100.0), |f| f.add_exact("x", 100.0 + 1e-11)));
        assert!(!passes(|f| f.add_exact("x", 100.0), |f| f.add_exact("x", 100.000_01)));
        assert!(!passes(|f| f.add_exact("x", 100.0), |f| f.add_exact("x", f64::NAN)));
        assert!(!passes(|f| f.add_exact("x", 100.0), |f| f.add_exact("x", f64::INFINITY)));
    }

    #[test]
    fn tolerance_combines_errors_of_both_runs() {
        // The normal quantile of 1 - 0.00025 is 3.4808, and the errors combine to 5.
        assert!(passes(|f| f.add_simulated("x", 0.0, 3.0), |f| f.add_simulated("x", 17.3, 4.0)));
        assert!(!passes(|f| f.add_simulated("x", 0.0, 3.0), |f| f.add_simulated("x", 17.5, 4.0)));
    }

    #[test]
    fn tolerance_grows_with_comparison_count() {
        let many = |first: f64| {
            move |figures: &mut Metrics| {
                (0..100).for_each(|i| {
                    figures.add_simulated(i.to_string(), if i == 0 { first } else { 0.0 }, 1.0)
                });
            }
        };
        assert!(passes(many(0.0), many(6.0)));
        assert!(!passes(|f| f.add_simulated("x", 0.0, 1.0), |f| f.add_simulated("x", 6.0, 1.0)));
    }

    #[test]
    fn added_removed_or_relabelled_metric_fails() {
        assert!(!passes(|_| (), |f| f.add_exact("x", 1.0)));
        assert!(!passes(|f| f.add_exact("x", 1.0), |_| ()));
        assert!(!passes(|f| f.add_label("family", "poisson"), |f| f.add_label("family", "normal")));
    }

    #[test]
    fn metric_absent_from_earlier_format_is_skipped() {
        let earlier = Baseline { version: 1, ..build_baseline(None, |f| f.add_exact("x", 1.0)) };
        let passes = |x| {
            Verdict::new(
                &earlier,
                &build_baseline(None, |f| ["x", "y"].into_iter().for_each(|name| f.add_exact(name, x))),
            )
            .passed
        };
        assert_eq!([passes(1.0), passes(2.0)], [true, false]);
    }

    #[test]
    fn only_lost_convergence_fails() {
        let passes = |was, is| {
            Verdict::new(&build_baseline(Some(was), |_| ()), &build_baseline(Some(is), |_| ())).passed
        };
        assert!(!passes(true, false));
        assert!(passes(false, true) && passes(false, false) && passes(true, true));
    }
}
