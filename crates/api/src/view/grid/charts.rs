//! The charts of the grid analysis.

use windrow_dist::{Cdf, Kde, Level, Pmf};

use crate::result::grid::{GridResult, Marginal, Update};
use crate::view::scale::{Scale, range_label};
use windrow_report::chart::{self, Chart, Curve, Surface, Trace};

const CONTOUR_LEVELS: [f64; 3] = [0.5, 0.9, 0.99];
const KDE_POINTS: usize = 400;

impl Marginal {
    fn file_name(&self, kind: &str) -> String {
        format!("{kind}-{}", self.name.replace('.', "-"))
    }

    pub(super) fn prior_chart(&self) -> Chart {
        chart::pmf(&format!("Prior of {}: {}", self.name, self.law), self.label, &self.prior)
            .with_name(self.file_name("prior"))
    }

    pub(super) fn posterior_chart(&self, level: Level) -> Chart {
        let (lower, upper) = self.posterior.interval(level);
        let on_grid =
            Curve::from_pmf("On the grid", &self.posterior).shaded(range_label(level), lower, upper);
        // The rule for samples would take a few grid points for a few observations, and smooth far too much.
        let step = self.posterior.values()[1] - self.posterior.values()[0];
        let kde = Kde::from_pmf(&self.posterior).and_then(|kde| kde.with_bandwidth(step));
        let smoothed = kde.and_then(|kde| kde.evaluate_on_grid(KDE_POINTS)).ok();
        let smoothed =
            smoothed.map(|(values, densities)| Curve::new("Weighted KDE", values.into_iter().zip(densities)));
        let curves: Vec<Curve> = [on_grid].into_iter().chain(smoothed).collect();
        chart::densities(&format!("Posterior of {}", self.name), self.label, &curves)
            .with_name(self.file_name("posterior"))
    }
}

impl Update {
    pub(super) fn contour_chart(&self) -> Chart {
        let [mean, sd] = &self.marginals;
        let [prior, posterior] =
            [&self.prior, &self.posterior].map(|joint| joint.masses().into_raw_vec_and_offset().0);
        let surface = |label, mass| Surface { label, x: mean.prior.values(), y: sd.prior.values(), mass };
        let (name, surfaces) =
            (self.quantity.name(), [surface("Prior", &prior), surface("Posterior", &posterior)]);
        let title = format!("Joint prior and posterior of the {name}'s mean and sd");
        chart::contours(&title, mean.label, sd.label, &surfaces, &CONTOUR_LEVELS)
            .with_name(format!("joint-{name}"))
    }
}

impl GridResult {
    /// One total under each source of parameters.
    pub(super) fn total_chart(&self, scale: &Scale) -> Chart {
        let harvests = self.list_harvests().into_iter().rev();
        let cdfs: Vec<(String, Cdf)> = harvests
            .filter_map(|(source, harvest)| {
                Some((format!("{source} parameters"), Cdf::from_samples(&scale.draws(&harvest.draws)).ok()?))
            })
            .collect();
        let cdfs: Vec<(&str, &Cdf)> = cdfs.iter().map(|(label, cdf)| (label.as_str(), cdf)).collect();
        let (name, axis) = (scale.file_word(), scale.axis());
        chart::cdfs(&format!("{axis}, by what is known of the parameters"), &axis, &cdfs)
            .with_name(format!("total-{name}"))
            .with_caption(
                "Each curve gives the chance of that total or less. The steeper it is, the surer the total.",
            )
    }

    /// The chains, then each parameter's CDF by NUTS and on the grid.
    pub(super) fn cross_check_charts(&self) -> Vec<Chart> {
        let checks = &self.cross_checks;
        let traces: Vec<Trace> = checks
            .iter()
            .map(|check| Trace {
                name: &check.name,
                chains: check.chains.iter().map(Vec::as_slice).collect(),
            })
            .collect();
        let grids = self.refits.iter().flat_map(|refit| refit.marginals.iter().zip(refit.quantity.labels()));
        let overlays = checks.iter().zip(grids).filter_map(|(check, (grid, label)): (_, (&Pmf, _))| {
            let nuts = Cdf::from_samples(&check.chains.concat()).ok()?;
            let title = format!("Posterior of {} by NUTS and on a grid", check.name);
            let chart = chart::cdfs(&title, label, &[("NUTS", &nuts), ("Grid", &grid.to_cdf())]);
            Some(chart.with_name(format!("cross-check-{}", check.name.replace('.', "-"))))
        });
        [chart::traces("NUTS traces and densities", &traces).with_name("traces")]
            .into_iter()
            .chain(overlays)
            .collect()
    }
}
