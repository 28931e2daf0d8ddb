//! Laws whose parameters are themselves random.

use rand::Rng;

use super::family::{Domain, Family, Law, MAX_PARAMETERS, Signature};
use crate::error::Error;

/// The least mass that a parameter's law must have in the parameter's domain.
const MIN_DOMAIN_MASS: f64 = 0.01;
/// The rejection budget of one draw, shared by all depths. At [`MIN_DOMAIN_MASS`] it is exhausted with
/// probability 1e-87.
const MAX_REJECTIONS: u32 = 20_000;

/// A law whose parameters may be laws, such as `normal(normal(70,15),normal(10,3))`.
///
/// Each parameter is truncated to its domain: the standard deviation here is redrawn until it is positive. A
/// parameter's law with under 1% of its mass in the domain is an error.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(try_from = "String", into = "String")
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct NestedLaw(pub(super) Node);

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node {
    Fixed(Law),
    Random(&'static Signature, Vec<NestedLaw>),
}

impl From<Law> for NestedLaw {
    fn from(law: Law) -> Self {
        Self(Node::Fixed(law))
    }
}

impl NestedLaw {
    /// The maximum nesting depth of the notation.
    pub const MAX_DEPTH: usize = 8;
    /// The maximum length of the notation, in characters.
    pub const MAX_LENGTH: usize = 1000;

    /// Takes as many `parameters` as `signature` has.
    pub(super) fn new(signature: &'static Signature, parameters: Vec<Self>) -> Result<Self, Error> {
        let mut values = [0.0; MAX_PARAMETERS];
        let mut is_fixed = true;
        for (index, parameter) in parameters.iter().enumerate() {
            if let Some(Family::Constant { value }) = parameter.as_fixed().map(Law::family) {
                signature.check(index, value)?;
                values[index] = value;
            } else if parameter.has_mass_in(signature.parameters[index].1) {
                is_fixed = false;
            } else {
                return Err(parameter.domain_error(signature, index));
            }
        }
        if is_fixed {
            return Law::new((signature.build)(values)).map(Self::from);
        }
        Ok(Self(Node::Random(signature, parameters)))
    }

    /// False if the law is known to have less than [`MIN_DOMAIN_MASS`] in `domain`.
    fn has_mass_in(&self, domain: Domain) -> bool {
        let (low, high) = domain.bounds();
        self.as_fixed().is_none_or(|law| {
            (domain != Domain::Count || law.is_discrete())
                && law.cdf(high) - law.cdf(low.next_down()) >= MIN_DOMAIN_MASS
        })
    }

    fn domain_error(&self, signature: &Signature, index: usize) -> Error {
        let (parameter, domain) = signature.parameters[index];
        let (family, requirement) = (signature.name, domain.requirement());
        Error::ParameterLaw { family, parameter, requirement, law: self.to_string() }
    }

    /// The law itself, if none of its parameters is random.
    pub fn as_fixed(&self) -> Option<&Law> {
        match &self.0 {
            Node::Fixed(law) => Some(law),
            Node::Random(..) => None,
        }
    }

    /// Draws each parameter once. Fails if the rejection budget is exhausted.
    #[inline]
    pub fn draw_law<R: Rng + ?Sized>(&self, rng: &mut R) -> Result<Law, Error> {
        self.draw_with_budget(&mut { MAX_REJECTIONS }, rng)
    }

    fn draw_with_budget<R: Rng + ?Sized>(
        &self,
        rejection_budget: &mut u32,
        rng: &mut R,
    ) -> Result<Law, Error> {
        let (signature, parameters) = match &self.0 {
            Node::Fixed(law) => return Ok(*law),
            Node::Random(signature, parameters) => (signature, parameters),
        };
        loop {
            let mut values = [0.0; MAX_PARAMETERS];
            for (index, parameter) in parameters.iter().enumerate() {
                loop {
                    values[index] = parameter.draw_with_budget(rejection_budget, rng)?.sample(rng);
                    if signature.parameters[index].1.contains(values[index]) {
                        break;
                    }
                    *rejection_budget = rejection_budget
                        .checked_sub(1)
                        .ok_or_else(|| parameter.domain_error(signature, index))?;
                }
            }
            match Law::new((signature.build)(values)) {
                Err(_) if *rejection_budget > 0 => *rejection_budget -= 1,
                result => return result,
            }
        }
    }

    /// Whether a value, with the parameters drawn too, has a finite mean.
    ///
    /// This is exact for one level of nesting. Deeper, it is false where finiteness cannot be shown.
    pub fn has_mean(&self) -> bool {
        self.moment_limit() > 1.0
    }

    /// Whether a value has a finite variance, with the same proviso as [`has_mean`](Self::has_mean).
    pub fn has_variance(&self) -> bool {
        self.moment_limit() > 2.0
    }

    /// Moments of every order below this are finite.
    fn moment_limit(&self) -> f64 {
        let (signature, parameters) = match &self.0 {
            Node::Fixed(law) => return law.moment_limit(),
            Node::Random(signature, parameters) => (signature, parameters),
        };
        let direct = |i: usize| parameters[i].moment_limit();
        let transformed = |i: usize, limit: fn(&Law) -> f64| parameters[i].as_fixed().map_or(0.0, limit);
        let minimum = |i: usize| transformed(i, |law| law.support().0.max(0.0));
        match (signature.build)([0.0; MAX_PARAMETERS]) {
            Family::Beta { .. } => f64::INFINITY,
            Family::Constant { .. }
            | Family::HalfNormal { .. }
            | Family::Poisson { .. }
            | Family::Binomial { .. } => direct(0),
            Family::Normal { .. } | Family::Uniform { .. } => direct(0).min(direct(1)),
            Family::LogNormal { .. } => {
                transformed(0, Law::exponential_moment_limit).min(transformed(1, Law::gaussian_moment_limit))
            }
            Family::Gamma { .. } => direct(0).min(transformed(1, Law::inverse_moment_limit)),
            Family::Exponential { .. } => transformed(0, Law::inverse_moment_limit),
            Family::NegativeBinomial { .. } => direct(0).min(1.0 + transformed(1, Law::inverse_moment_limit)),
            Family::InverseGamma { .. } => minimum(0).min(direct(1)),
            Family::StudentT { .. } => minimum(0).min(direct(1)).min(direct(2)),
            Family::HalfCauchy { .. } => direct(0).min(1.0),
        }
    }
}
