//! The grid analysis's model as stated: a value, a prior and bounds for each parameter.

use windrow_dist::Law;
use windrow_grid::{Axis, Joint};

use crate::error::{Error, Result};
use crate::request::grid::{Bounds, GridModelOptions};
use crate::request::value::{Named, Parsed};
use crate::result::grid::Quantity;

const PARAMETERS: [&str; 4] = ["count.mean", "count.sd", "weight.mean", "weight.sd"];

/// The model of one quantity. Each pair is for its mean and its sd.
pub struct QuantityModel {
    pub quantity: Quantity,
    pub priors: [Law; 2],
    pub grid: Joint,
    pub known: Option<[f64; 2]>,
    pub cross_check: Option<[Law; 2]>,
}

/// The count's model, and the weight's if it has priors.
pub fn build_models(options: &GridModelOptions) -> Result<Vec<QuantityModel>> {
    let mut models = Vec::new();
    for quantity in [Quantity::Count, Quantity::Weight] {
        let name = quantity.name();
        let (priors, bounds) =
            (find_pair("prior", &options.prior, name)?, find_pair("bounds", &options.bounds, name)?);
        let (known, cross_check) = (
            find_pair("known", &options.known, name)?,
            find_pair("cross-check", &options.cross_check, name)?,
        );
        let is_unmentioned = priors.is_none() && bounds.is_none() && known.is_none() && cross_check.is_none();
        if quantity == Quantity::Weight && is_unmentioned {
            continue;
        }
        let (Some(priors), Some(bounds)) = (priors, bounds) else {
            return Err(Error::invalid_option(
                "prior",
                format!("{name}.mean and {name}.sd each need a --prior and --bounds"),
            ));
        };
        if known.is_none() && !options.known.is_empty() {
            return Err(Error::invalid_option(
                "known",
                format!("--known lacks {name}.mean and {name}.sd; give every parameter's value, or none"),
            ));
        }
        if let Some([mean, sd]) = known.filter(|&[mean, sd]| Law::normal(mean, sd).is_err()) {
            return Err(Error::invalid_option(
                "known",
                format!(
                    "--known gives the {name} a mean of {mean} and an sd of {sd}; both must be finite, and the sd positive"
                ),
            ));
        }
        if bounds[1].0 < 0.0 {
            return Err(Error::invalid_option(
                "bounds",
                format!(
                    "the bounds of {name}.sd start at {}; a standard deviation cannot be negative",
                    bounds[1].0
                ),
            ));
        }
        let [mean, sd] = [0, 1].map(|index| {
            let Bounds(low, high) = bounds[index];
            Axis::linear(&quantity.parameters()[index], low..=high, options.points.to_usize())?
                .with_prior(&priors[index])
        });
        models.push(QuantityModel { quantity, priors, grid: Joint::new([mean?, sd?])?, known, cross_check });
    }
    Ok(models)
}

/// What an option gives for a quantity's mean and sd: both, or neither.
fn find_pair<T: Copy>(option: &str, given: &[Parsed<Named<T>>], quantity: &str) -> Result<Option<[T; 2]>> {
    for (index, name) in given.iter().map(|named| &named.name).enumerate() {
        if !PARAMETERS.contains(&name.to_lowercase().as_str()) {
            return Err(Error::invalid_option(
                option,
                format!("--{option} names {name:?}; the parameters are {}", PARAMETERS.join(", ")),
            ));
        }
        if given[..index].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
            return Err(Error::invalid_option(
                option,
                format!("--{option} names {name} twice; give it once"),
            ));
        }
    }
    let find =
        |part: &str| given.iter().find(|named| named.name.to_lowercase() == format!("{quantity}.{part}"));
    match (find("mean"), find("sd")) {
        (Some(mean), Some(sd)) => Ok(Some([mean.value, sd.value])),
        (None, None) => Ok(None),
        _ => Err(Error::invalid_option(
            option,
            format!("--{option} gives only one of {quantity}.mean and {quantity}.sd; give both"),
        )),
    }
}
