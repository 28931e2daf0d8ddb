//! A family with a number of components, and values of its parameters.

use std::fmt;

use crate::mixture::family::Family;
use crate::mixture::family::component::ComponentParameters;

/// A family with a number of components.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Model {
    /// The distribution within each component.
    pub family: Family,
    /// The number of components, not counting extra zeros.
    pub components: usize,
    /// Whether all components have one standard deviation.
    pub equal_spreads: bool,
    /// Whether a share of rows is zero whatever their component.
    pub zero_inflated: bool,
}

impl Model {
    /// The components, with the extra zeros as one more.
    pub fn classes(self) -> usize {
        self.components + usize::from(self.zero_inflated)
    }

    /// The number of parameters, fixed ones included.
    pub fn dimension(self) -> usize {
        let shared_count = if self.get_common_slot().is_some() { self.components - 1 } else { 0 };
        self.components * self.family.parameter_names().len() - shared_count + self.classes() - 1
    }

    /// The index of the parameter that all components have in common.
    pub(crate) fn get_common_slot(self) -> Option<usize> {
        if self.equal_spreads { Some(1) } else { self.family.spec().common_slot }
    }

    /// Less for the simpler model: that with fewer classes, or else with fewer parameters.
    pub fn complexity(self) -> impl Ord {
        (self.classes(), self.dimension())
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plural = self.components > 1;
        write!(
            f,
            "{} {} component{}",
            self.components,
            self.family.display_name(),
            if is_plural { "s" } else { "" }
        )?;
        if self.equal_spreads && is_plural {
            f.write_str(" of equal spread")?;
        }
        if self.zero_inflated {
            f.write_str(" with extra zeros")?;
        }
        Ok(())
    }
}

/// One value of every parameter, in the data's units.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Parameters {
    pub components: Vec<ComponentParameters>,
    /// A mixing weight for each component, then that of the extra zeros if there are any.
    pub ln_weights: Vec<f64>,
}

impl Parameters {
    /// Room for the parameters of `model`.
    pub fn new(model: Model) -> Self {
        Self {
            components: vec![Default::default(); model.components],
            ln_weights: vec![0.0; model.classes()],
        }
    }
}
