//! The first four moments of a law, which determine how fast its sums approach a normal.

use std::f64::consts::PI;

use windrow_dist::{Family, Law};

#[derive(Debug, Clone, Copy)]
pub(crate) struct StandardisedMoments {
    pub mean: f64,
    pub sd: f64,
    pub skewness: f64,
    /// The fourth standardised moment: 3 for a normal.
    pub kurtosis: f64,
}

impl StandardisedMoments {
    /// `None` if the law has no fourth moment.
    pub fn from_law(law: &Law) -> Option<Self> {
        let (mean, sd) = (law.mean()?, law.sd()?);
        let (skewness, excess) = match law.family() {
            _ if sd == 0.0 => (0.0, -2.0),
            Family::Constant { .. } | Family::Normal { .. } => (0.0, 0.0),
            Family::HalfNormal { .. } => {
                (2f64.sqrt() * (4.0 - PI) / (PI - 2.0).powf(1.5), 8.0 * (PI - 3.0) / (PI - 2.0).powi(2))
            }
            Family::LogNormal { log_sd, .. } => {
                let v = (log_sd * log_sd).exp_m1();
                ((v + 3.0) * v.sqrt(), v * (16.0 + v * (15.0 + v * (6.0 + v))))
            }
            Family::Gamma { shape, .. } => (2.0 / shape.sqrt(), 6.0 / shape),
            Family::Exponential { .. } => (2.0, 6.0),
            Family::InverseGamma { shape, .. } if shape > 4.0 => (
                4.0 * (shape - 2.0).sqrt() / (shape - 3.0),
                (30.0 * shape - 66.0) / ((shape - 3.0) * (shape - 4.0)),
            ),
            Family::Uniform { .. } => (0.0, -1.2),
            Family::Beta { alpha, beta } => {
                let size = alpha + beta;
                let skewness = 2.0 * (beta - alpha) / size / (sd * (size + 2.0));
                (skewness, (1.5 * (size + 2.0) * skewness * skewness - 6.0) / (size + 3.0))
            }
            Family::StudentT { degrees_of_freedom, .. } if degrees_of_freedom > 4.0 => {
                (0.0, 6.0 / (degrees_of_freedom - 4.0))
            }
            Family::Poisson { .. } => (1.0 / sd, 1.0 / mean),
            Family::NegativeBinomial { shape, .. } => {
                ((1.0 + 2.0 * mean / shape) / sd, 6.0 / shape + 1.0 / (sd * sd))
            }
            Family::Binomial { trials, probability } => {
                ((1.0 - 2.0 * probability) / sd, 1.0 / (sd * sd) - 6.0 / trials)
            }
            Family::InverseGamma { .. } | Family::StudentT { .. } | Family::HalfCauchy { .. } => return None,
        };
        excess.is_finite().then_some(Self { mean, sd, skewness, kurtosis: 3.0 + excess })
    }

    /// The root of E[X²].
    pub fn root_mean_square(&self) -> f64 {
        self.mean.hypot(self.sd)
    }

    /// E[X³] and E[X⁴], in units of the root mean square.
    pub fn raw_moments(&self) -> (f64, f64) {
        let scale = self.root_mean_square().max(f64::MIN_POSITIVE);
        let (m, s) = (self.mean / scale, self.sd / scale);
        let (third, fourth) = (self.skewness * s.powi(3), self.kurtosis * s.powi(4));
        (m.powi(3) + 3.0 * m * s * s + third, m.powi(4) + 6.0 * (m * s).powi(2) + 4.0 * m * third + fourth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_match_quadrature() {
        for (text, end) in [
            ("normal(3,2)", 40.0),
            ("half-normal(2)", 40.0),
            ("lognormal(1,0.4)", 200.0),
            ("gamma(3,2)", 40.0),
            ("exponential(2)", 40.0),
            ("inverse-gamma(12,20)", 100.0),
            ("uniform(0,4)", 4.0),
            ("beta(2,5)", 1.0),
            ("student-t(12,1,2)", 300.0),
            ("poisson(3)", 100.0),
            ("negative-binomial(5,2)", 300.0),
            ("binomial(12,0.2)", 13.0),
        ] {
            let law: Law = text.parse().unwrap();
            let start = law.support().0.max(-end);
            let (step, first) = if law.is_discrete() { (1.0, 0.0) } else { ((end - start) / 2e4, 0.5) };
            let points = (0..).map(|i| start + step * (first + f64::from(i))).take_while(|&x| x < end);
            let masses: Vec<(f64, f64)> = points.map(|x| (x, law.density(x) * step)).collect();
            let moments = StandardisedMoments::from_law(&law).unwrap();
            let moment = |power, centre: f64, scale: f64| {
                masses.iter().map(|(x, mass)| mass * ((x - centre) / scale).powi(power)).sum::<f64>()
            };
            let (third, fourth) = moments.raw_moments();
            for (actual, expected) in [
                (moments.skewness, moment(3, moments.mean, moments.sd)),
                (moments.kurtosis, moment(4, moments.mean, moments.sd)),
                (third, moment(3, 0.0, moments.root_mean_square())),
                (fourth, moment(4, 0.0, moments.root_mean_square())),
            ] {
                assert!((actual - expected).abs() < 1e-4, "{text}: {actual}, not {expected}");
            }
        }
    }
}
