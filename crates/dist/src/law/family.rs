//! The parametric families with the domain of each parameter, and the validated [`Law`].

use crate::error::Error;
use crate::numeric::MAX_EXACT_INTEGER;

/// The values that one parameter may take.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Domain {
    Real,
    Positive,
    NonNegative,
    Probability,
    Count,
}

impl Domain {
    /// The smallest and largest value allowed.
    pub(super) fn bounds(self) -> (f64, f64) {
        match self {
            Self::Real => (f64::MIN, f64::MAX),
            Self::Positive => (f64::MIN_POSITIVE, f64::MAX),
            Self::NonNegative => (0.0, f64::MAX),
            Self::Probability => (0.0, 1.0),
            Self::Count => (0.0, MAX_EXACT_INTEGER),
        }
    }

    pub(super) fn contains(self, value: f64) -> bool {
        let (low, high) = self.bounds();
        (low..=high).contains(&value) && (self != Self::Count || value.fract() == 0.0)
    }

    pub(super) fn requirement(self) -> &'static str {
        match self {
            Self::Real => "finite",
            Self::Positive => "positive and finite",
            Self::NonNegative => "finite and at least 0",
            Self::Probability => "from 0 to 1",
            Self::Count => "a whole number from 0 to 2^53",
        }
    }
}

/// No family has more parameters than this.
pub(super) const MAX_PARAMETERS: usize = 3;

/// A family's name and parameters in the notation.
#[derive(Debug)]
pub(super) struct Signature {
    pub(super) name: &'static str,
    pub(super) parameters: &'static [(&'static str, Domain)],
    /// Takes the parameters in order; any further values are ignored.
    pub(super) build: fn([f64; MAX_PARAMETERS]) -> Family,
}

impl PartialEq for Signature {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Signature {
    /// The notation with the parameters' names: `normal(mean,sd)`.
    pub(super) fn usage(&self) -> String {
        let names: Vec<&str> = self.parameters.iter().map(|&(name, _)| name).collect();
        format!("{}({})", self.name, names.join(","))
    }

    pub(super) fn check(&self, index: usize, value: f64) -> Result<(), Error> {
        let (parameter, domain) = self.parameters[index];
        if domain.contains(value) {
            return Ok(());
        }
        Err(Error::Parameter { family: self.name, parameter, requirement: domain.requirement(), value })
    }
}

/// A parametric distribution with validated parameters.
///
/// It parses from and prints as the notation listed under [`Family`]. Names ignore letter case, spaces,
/// hyphens and underscores, and a bare number is a constant.
///
/// ```
/// use windrow_dist::Law;
///
/// let count: Law = "Normal(80, 8)".parse()?;
/// assert_eq!(count, Law::normal(80.0, 8.0)?);
/// assert_eq!(count.quantile(0.5), 80.0);
/// # Ok::<(), windrow_dist::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "String", into = "String")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Law(pub(super) Family);

impl Law {
    /// Validates the parameters of `family`.
    pub fn new(family: Family) -> Result<Self, Error> {
        let (signature, values) = family.parts();
        (0..signature.parameters.len()).try_for_each(|index| signature.check(index, values[index]))?;
        match family {
            Family::Uniform { lower, upper } if !(upper > lower && (upper - lower).is_finite()) => {
                let (parameter, requirement) = ("upper end", "above the lower end, by a finite amount");
                Err(Error::Parameter { family: signature.name, parameter, requirement, value: upper })
            }
            _ => Ok(Self(family)),
        }
    }
}

/// Declares each family once, and derives from that its variant, its signature and its constructor.
macro_rules! define_families {
    ($($(#[$doc:meta])* $variant:ident, $constructor:ident, $name:literal {
        $($(#[$field_doc:meta])* $field:ident: $domain:ident,)+
    })+) => {
        /// A parametric family with its parameters, to match on. [`Law`] is the validated form.
        #[derive(Debug, Clone, Copy, PartialEq)]
        pub enum Family {
            $($(#[$doc])* $variant { $($(#[$field_doc])* $field: f64,)+ },)+
        }

        /// The index of each family in [`SIGNATURES`].
        enum FamilyIndex { $($variant,)+ }

        pub(super) static SIGNATURES: &[Signature] = &[$(Signature {
            name: $name,
            parameters: &[$((stringify!($field), Domain::$domain),)+],
            build: |[$($field,)+ ..]| Family::$variant { $($field,)+ },
        },)+];

        impl Family {
            /// The signature, and the parameters in its order padded with zeros.
            #[inline]
            pub(super) fn parts(self) -> (&'static Signature, [f64; MAX_PARAMETERS]) {
                match self {
                    $(Self::$variant { $($field,)+ } => {
                        let values = std::array::from_fn(|i| [$($field,)+].get(i).copied().unwrap_or(0.0));
                        (&SIGNATURES[FamilyIndex::$variant as usize], values)
                    })+
                }
            }
        }

        impl Law {
            $(#[doc = concat!("The law of [`Family::", stringify!($variant), "`], if the parameters are valid.")]
            pub fn $constructor($($field: f64),+) -> Result<Self, Error> {
                Self::new(Family::$variant { $($field,)+ })
            })+
        }
    };
}

define_families! {
    /// `normal(mean,sd)`.
    Normal, normal, "normal" {
        /// The mean.
        mean: Real,
        /// The standard deviation.
        sd: Positive,
    }
    /// `half-normal(scale)`: the absolute value of a normal with mean 0.
    HalfNormal, half_normal, "half-normal" {
        /// The standard deviation of that normal.
        scale: Positive,
    }
    /// `lognormal(log_mean,log_sd)`.
    LogNormal, lognormal, "lognormal" {
        /// The mean of the logarithm.
        log_mean: Real,
        /// The standard deviation of the logarithm.
        log_sd: Positive,
    }
    /// `gamma(shape,rate)`, of mean `shape / rate`.
    Gamma, gamma, "gamma" {
        /// The shape.
        shape: Positive,
        /// The reciprocal of the scale.
        rate: Positive,
    }
    /// `inverse-gamma(shape,scale)`: the reciprocal of `gamma(shape,scale)`.
    InverseGamma, inverse_gamma, "inverse-gamma" {
        /// The shape; moments of lower order than this exist.
        shape: Positive,
        /// The scale.
        scale: Positive,
    }
    /// `exponential(rate)`.
    Exponential, exponential, "exponential" {
        /// The reciprocal of the mean.
        rate: Positive,
    }
    /// `uniform(lower,upper)`.
    Uniform, uniform, "uniform" {
        /// The lower end.
        lower: Real,
        /// The upper end, above the lower.
        upper: Real,
    }
    /// `beta(alpha,beta)`, of mean `alpha / (alpha + beta)`.
    Beta, beta, "beta" {
        /// The shape at 0.
        alpha: Positive,
        /// The shape at 1.
        beta: Positive,
    }
    /// `student-t(degrees_of_freedom,location,scale)`. With one degree of freedom it is the Cauchy law.
    StudentT, student_t, "student-t" {
        /// The degrees of freedom; moments of lower order than this exist.
        degrees_of_freedom: Positive,
        /// The median.
        location: Real,
        /// The scale.
        scale: Positive,
    }
    /// `half-cauchy(scale)`: the absolute value of a Cauchy variate centred on 0.
    HalfCauchy, half_cauchy, "half-cauchy" {
        /// The scale, which is also the median.
        scale: Positive,
    }
    /// `poisson(mean)`.
    Poisson, poisson, "poisson" {
        /// The mean.
        mean: NonNegative,
    }
    /// `negative-binomial(mean,shape)`, of variance `mean + mean² / shape`.
    NegativeBinomial, negative_binomial, "negative-binomial" {
        /// The mean.
        mean: NonNegative,
        /// The shape; a large one gives a Poisson.
        shape: Positive,
    }
    /// `binomial(trials,probability)`.
    Binomial, binomial, "binomial" {
        /// The number of trials, a whole number.
        trials: Count,
        /// The probability of success in each trial.
        probability: Probability,
    }
    /// `constant(value)`, or just the number.
    Constant, constant, "constant" {
        /// The only value.
        value: Real,
    }
}

impl Family {
    /// The family's name in the notation, such as `half-normal`.
    pub fn name(self) -> &'static str {
        self.parts().0.name
    }

    /// How each family is written, such as `normal(mean,sd)`, for help texts.
    pub fn notations() -> Vec<String> {
        SIGNATURES.iter().map(Signature::usage).collect()
    }
}
