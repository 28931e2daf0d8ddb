//! The priors of one model, and the unbounded coordinates in which it is sampled.
//!
//! A point holds the free parameters, slot by slot, then the shares that have priors of their own. Last comes
//! the log of each other class's share over the last such class's.

use std::ops::Range;

use windrow_dist::special::ln_gamma;
use windrow_dist::{Family as LawFamily, Law};

use super::spec::Model;
use super::spec::Parameters;
use crate::mixture::error::MixtureError;
use crate::mixture::family::SHARE;
use crate::mixture::family::component::{DataScale, UNIT_INTERVAL};
use crate::mixture::family::prior::Prior;
use crate::mixture::settings::Priors;

/// The prior that one kind of parameter had.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PriorUsed {
    /// The parameter, with a component's number if the prior is for that component alone.
    pub name: String,
    /// The distribution, in words or in the notation of [`Law`].
    pub law: String,
    /// Whether the user stated it.
    pub stated: bool,
}

/// A coordinate that has its own prior.
#[derive(Clone, Debug)]
pub struct Coordinate {
    pub prior: Prior,
    /// The index of the parameter within a component, or `None` for the component's share.
    pub slot: Option<usize>,
    /// The components that it sets.
    pub components: Range<usize>,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub coordinates: Vec<Coordinate>,
    /// The fixed values, among others that a point overwrites.
    pub template: Parameters,
    /// The components whose shares are fixed or have priors of their own.
    pub stated_classes: Vec<usize>,
    /// The classes that divide the rest, as a Dirichlet with every parameter equal to `concentration`.
    pub free_classes: Vec<usize>,
    pub concentration: f64,
    pub ln_dirichlet_constant: f64,
    /// For each component with no prior of its own: its index among `free_classes`, and its coordinates.
    pub exchangeable: Vec<(usize, Vec<usize>)>,
    /// The default prior of each slot.
    defaults: Vec<Prior>,
}

impl Layout {
    /// The `stated` priors, and for the rest defaults at the `scale` of the data.
    pub fn new(model: Model, scale: &DataScale, stated: &Priors) -> Result<Self, MixtureError> {
        let defaults = model.family.get_implementation().create_priors(scale);
        let (mut coordinates, mut template) = (Vec::new(), Parameters::new(model));
        // Adds a coordinate, unless the law fixes the parameter at the value returned.
        let mut add_coordinate = |name: &str, default: &Prior, law: Option<Law>, slot, components| {
            let create_error =
                |law: Law| MixtureError::PriorUnfit { name: name.to_owned(), law: law.to_string() };
            let prior = match law.map(|law| (law, law.family())) {
                Some((_, LawFamily::Constant { value })) if default.is_valid(value) => {
                    return Ok(Some(value));
                }
                Some((law, _)) => default.replace_with(&law).ok_or_else(|| create_error(law))?,
                None => default.clone(),
            };
            coordinates.push(Coordinate { prior, slot, components });
            Ok::<_, MixtureError>(None)
        };
        for (slot, (name, default)) in model.family.parameter_names().iter().zip(&defaults).enumerate() {
            let is_common = model.get_common_slot() == Some(slot)
                && (0..model.components).all(|index| stated.get(name, Some(index)).is_none());
            let run_length = if is_common { model.components } else { 1 };
            for first in (0..model.components).step_by(run_length) {
                let (law, components) =
                    (stated.get(name, Some(first)).or(stated.get(name, None)), first..first + run_length);
                if let Some(value) = add_coordinate(name, default, law, Some(slot), components.clone())? {
                    template.components[components].iter_mut().for_each(|component| component[slot] = value);
                }
            }
        }
        let (stated_classes, free_classes): (Vec<usize>, Vec<usize>) = (0..model.classes())
            .partition(|&class| class < model.components && stated.get(SHARE, Some(class)).is_some());
        let mut fixed_total = 0.0;
        for &class in &stated_classes {
            let default = Prior::cauchy(0.5 / model.classes() as f64, 1.0, UNIT_INTERVAL);
            if let Some(share) =
                add_coordinate(SHARE, &default, stated.get(SHARE, Some(class)), None, class..class + 1)?
            {
                (template.ln_weights[class], fixed_total) = (share.ln(), fixed_total + share);
            }
        }
        if free_classes.is_empty() || fixed_total >= 1.0 {
            return Err(MixtureError::NoShareLeft);
        }
        if coordinates.is_empty() && free_classes.len() == 1 {
            return Err(MixtureError::NothingToFit);
        }
        let list_coordinates = |class: usize| {
            (0..coordinates.len())
                .filter(|&index| coordinates[index].components == (class..class + 1))
                .collect()
        };
        let exchangeable = (free_classes.iter().enumerate())
            .filter(|&(_, &class)| class < model.components && !stated.is_specific_to(class))
            .map(|(index, &class)| (index, list_coordinates(class)))
            .collect();
        let (concentration, class_count) = (get_concentration(stated)?, free_classes.len() as f64);
        let ln_dirichlet_constant =
            ln_gamma(class_count * concentration) - class_count * ln_gamma(concentration);
        Ok(Self {
            coordinates,
            template,
            stated_classes,
            free_classes,
            concentration,
            ln_dirichlet_constant,
            exchangeable,
            defaults,
        })
    }

    pub fn get_dimension(&self) -> usize {
        self.coordinates.len() + self.free_classes.len() - 1
    }

    /// The log of the number of labellings that describe one mixture.
    pub fn compute_ln_labellings(&self) -> f64 {
        ln_gamma(self.exchangeable.len() as f64 + 1.0)
    }

    /// The point nearest to `parameters`, whose weights need not be normalised.
    pub fn to_point(&self, parameters: &Parameters) -> Vec<f64> {
        let total: f64 = parameters.ln_weights.iter().map(|ln_weight| ln_weight.exp()).sum();
        let with_priors = self.coordinates.iter().map(|Coordinate { prior, slot, components }| {
            let compute_share = || parameters.ln_weights[components.start].exp() / total;
            prior.to_coordinate(
                slot.map_or_else(compute_share, |slot| parameters.components[components.start][slot]),
            )
        });
        let ln_weights = self.free_classes.iter().map(|&class| parameters.ln_weights[class]);
        let last = ln_weights.clone().next_back().unwrap_or(0.0);
        with_priors.chain(ln_weights.map(|ln_weight| ln_weight - last)).take(self.get_dimension()).collect()
    }

    /// The priors in words.
    pub fn describe(&self, model: Model, stated: &Priors) -> Vec<PriorUsed> {
        let a = self.concentration;
        let law =
            if self.free_classes.len() == 2 { format!("beta({a},{a})") } else { format!("dirichlet({a})") };
        let share = PriorUsed { name: SHARE.to_owned(), law, stated: stated.get(SHARE, None).is_some() };
        let common = model.family.parameter_names().iter().zip(&self.defaults).map(|(&name, default)| {
            let law = stated.get(name, None);
            PriorUsed {
                name: name.to_owned(),
                law: law.map_or_else(|| default.describe(), |law| law.to_string()),
                stated: law.is_some(),
            }
        });
        let names = model.family.parameter_names().iter().chain(&[SHARE]);
        let specific = names.flat_map(|name| {
            (0..model.components).filter_map(move |index| {
                let law = stated.get(name, Some(index))?.to_string();
                Some(PriorUsed { name: format!("{name}[{}]", index + 1), law, stated: true })
            })
        });
        (self.free_classes.len() > 1).then_some(share).into_iter().chain(common).chain(specific).collect()
    }
}

fn get_concentration(stated: &Priors) -> Result<f64, MixtureError> {
    stated.get(SHARE, None).map_or(Ok(1.0), |law| match law.family() {
        LawFamily::Uniform { lower: 0.0, upper: 1.0 } => Ok(1.0),
        LawFamily::Beta { alpha, beta } if alpha == beta && (0.05..=1e6).contains(&alpha) => Ok(alpha),
        _ => Err(MixtureError::SharePrior { law: law.to_string() }),
    })
}
