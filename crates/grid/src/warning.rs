//! Checks that a fixed grid covers and resolves its posterior.

use std::fmt;

use crate::axis::Spacing;
use crate::joint::Joint;

/// Truncating more mass than this visibly moves the ends of an interval.
const MAX_CUT_OFF_MASS: f64 = 0.005;

/// Below this standard deviation, in steps, a grid's moments depend on where its points fall.
const MIN_SD_IN_STEPS: f64 = 0.6;
const POINT_MASS_THRESHOLD: f64 = 0.999;

/// One end of an axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The first point.
    Lower,
    /// The last point.
    Upper,
}

/// A reason why a posterior on a fixed grid may be inaccurate.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum GridWarning {
    /// The posterior extends past a bound.
    CutOff {
        /// The axis's name.
        axis: String,
        /// Which bound.
        side: Side,
        /// The bound's value.
        bound: f64,
        /// The posterior mass beyond the bound, extrapolated geometrically. `None` if the density is still
        /// increasing there.
        mass: Option<f64>,
    },
    /// The posterior is about as narrow as the step, or narrower.
    TooCoarse {
        /// The axis's name.
        axis: String,
        /// The distance between its points.
        step: f64,
    },
}

impl GridWarning {
    /// A stable name for the kind of warning.
    pub fn code(&self) -> &'static str {
        match self {
            Self::CutOff { .. } => "grid-cut-off",
            Self::TooCoarse { .. } => "grid-too-coarse",
        }
    }
}

impl fmt::Display for GridWarning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutOff { axis, side, bound, mass } => {
                let (beyond, remedy) = match side {
                    Side::Lower => ("below", "Lower"),
                    Side::Upper => ("above", "Raise"),
                };
                write!(f, "The grid of {axis:?} stops at {bound}, and ")?;
                match mass {
                    Some(mass) => {
                        write!(f, "about {:.1}% of the posterior lies {beyond} that", 100.0 * mass)?
                    }
                    None => write!(f, "much of the posterior, perhaps nearly all, lies {beyond} that")?,
                }
                write!(f, ". {remedy} the bound.")
            }
            Self::TooCoarse { axis, .. } => write!(
                f,
                "The grid of {axis:?} is too coarse: the posterior falls on one or two of its points. \
                 Use more points or narrower bounds."
            ),
        }
    }
}

impl Joint {
    /// Where a [linear axis](crate::Axis::linear) cuts off more than 0.5% of the probability, or is too coarse.
    ///
    /// A bound at the end of the prior's support cuts off nothing. The check looks at the grid alone, so it
    /// cannot detect a separate mode beyond a bound.
    pub fn warnings(&self) -> Vec<GridWarning> {
        let mut warnings = Vec::new();
        for (axis_index, axis) in self.axes.iter().enumerate() {
            let Spacing::Uniform { step, support } = axis.spacing else { continue };
            let masses = self.compute_marginal_masses(axis_index);
            let last = masses.len() - 1;
            let previous_count = warnings.len();
            for (side, end, inner, distance_to_support) in [
                (Side::Lower, 0, 1, axis.points[0] - support.0),
                (Side::Upper, last, last - 1, support.1 - axis.points[last]),
            ] {
                let mass =
                    extrapolate_tail_mass(masses[end], masses[inner], (distance_to_support / step).max(0.0));
                if mass.is_none_or(|mass| mass > MAX_CUT_OFF_MASS) {
                    warnings.push(GridWarning::CutOff {
                        axis: axis.name.clone(),
                        side,
                        bound: axis.points[end],
                        mass,
                    });
                }
            }
            // A posterior concentrated at a bound is narrow too, but more points would help only if all of
            // its mass is on the end point, since the mode may then lie within the step.
            if (warnings.len() == previous_count || masses[0].max(masses[last]) > POINT_MASS_THRESHOLD)
                && self.marginal(&axis.name).is_ok_and(|marginal| marginal.sd() < MIN_SD_IN_STEPS * step)
            {
                warnings.push(GridWarning::TooCoarse { axis: axis.name.clone(), step });
            }
        }
        warnings
    }
}

/// Extrapolates the last two masses as a geometric series for `step_count` more points.
fn extrapolate_tail_mass(end: f64, inner: f64, step_count: f64) -> Option<f64> {
    // An increase among negligible masses cannot be extrapolated.
    if step_count == 0.0 || end < f64::EPSILON {
        return Some(0.0);
    }
    let ratio = end / inner;
    let beyond = end * ratio * (1.0 - ratio.powf(step_count)) / (1.0 - ratio);
    (ratio < 1.0).then(|| beyond / (1.0 + beyond))
}
