//! What a grower states besides the sample: factors, and the decisions to be made.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use windrow_crop::{Amount, ContainerKind, Decisions, Factor, Measure, Precision, Scoped, Uncertain};
use windrow_dist::Level;

use super::rules::Rules;
use super::value::{ByBlock, Named, Parsed, get_value};
use crate::error::{Error, Result};
use crate::weight_unit::WeightUnit;
use crate::words::Words;

/// Multipliers between the count and the harvest.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", command(next_help_heading = "Factors"))]
pub struct FactorOptions {
    /// A multiplier with its 90% range, as in drop=0.85..0.95 for 5% to 15% lost, or Gala:drop=0.9 for one variety or block.
    /// Name it for what it is: counter, drop, growth (weight only), pack-out or shrinkage (weight only)
    #[cfg_attr(feature = "clap", arg(long, value_name = "[BLOCK:]NAME=RANGE"))]
    pub factor: Vec<Parsed<Named<Uncertain>>>,
    /// A multiplier of the weight alone, whatever its name
    #[cfg_attr(feature = "clap", arg(long, value_name = "[BLOCK:]NAME=RANGE"))]
    pub weight_factor: Vec<Parsed<Named<Uncertain>>>,
    /// Grams of one fruit in other years, as in 380..450, for a sheet with no weights
    #[cfg_attr(feature = "clap", arg(long, value_name = "RANGE"))]
    pub fruit_weight: Option<Parsed<Uncertain>>,
}

impl FactorOptions {
    /// The farm's factors, and those for one block or variety.
    pub(crate) fn build_factors(&self) -> Result<(Vec<Factor>, Vec<Scoped<Factor>>)> {
        let by_name = self.factor.iter().map(|factor| (factor, None));
        let on_weight = self.weight_factor.iter().map(|factor| (factor, Some(Measure::Weight)));
        let (mut farm_factors, mut scoped_factors) = (Vec::new(), Vec::new());
        for (stated, acts_on) in by_name.chain(on_weight) {
            let build_factor = |name: &str| Factor::from_name(name.trim(), stated.value.clone(), acts_on);
            match stated.name.rsplit_once(':').filter(|(_, name)| !name.trim().is_empty()) {
                Some((scope, name)) => {
                    scoped_factors.push(Scoped { scope: scope.trim().to_owned(), value: build_factor(name)? })
                }
                None => farm_factors.push(build_factor(&stated.name)?),
            }
        }
        Ok((farm_factors, scoped_factors))
    }
}

/// The questions to answer from the estimate.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, rename_all = "kebab-case")]
#[cfg_attr(feature = "clap", command(next_help_heading = "Decisions"))]
pub struct DecisionOptions {
    /// Give the chance of packing this amount, as in 20t, 45000lb or '130000 fruit'; repeat as Gala=12t for varieties or blocks,
    /// or as 'Gala:88+100=5000 cartons' for size classes
    #[cfg_attr(feature = "clap", arg(long, value_name = "[VARIETY=]AMOUNT"))]
    pub contract: Vec<Parsed<ByBlock<StatedAmount>>>,
    /// Give the number of bins to order for what is picked, if each holds this, as in 400kg
    #[cfg_attr(feature = "clap", arg(long, value_name = "AMOUNT"))]
    pub bin: Option<Parsed<StatedAmount>>,
    /// Give the number of trays to order for what is packed, if each holds this, as in 7kg or '20 fruit'
    #[cfg_attr(feature = "clap", arg(long, value_name = "AMOUNT"))]
    pub tray: Option<Parsed<StatedAmount>>,
    /// The same as --bin for a weight of 50 kg or more, and otherwise as --tray
    #[cfg_attr(feature = "clap", arg(long, value_name = "AMOUNT"))]
    pub container: Option<Parsed<StatedAmount>>,
    /// Say how many more trees to count, and where, for a range this narrow, as in 10%
    #[cfg_attr(feature = "clap", arg(long, value_name = "SHARE"))]
    pub precision: Option<Parsed<Precision>>,
    /// How sure "at least" and "enough bins" must be
    #[cfg_attr(feature = "clap", arg(long, value_name = "P", default_value_t))]
    pub assurance: Parsed<Level>,
}

impl DecisionOptions {
    pub(super) fn validate(rules: &Rules) -> Result<()> {
        rules.exclude("bin", &["tray", "container"])?;
        rules.exclude("tray", &["container"])
    }

    pub(crate) fn build_decisions(&self, unit: WeightUnit, words: &Words) -> Result<Decisions> {
        let resolve = |option, stated: &Option<Parsed<StatedAmount>>| {
            stated.as_ref().map(|stated| stated.resolve(option, unit, words)).transpose()
        };
        let (bin, tray) = (resolve("bin", &self.bin)?, resolve("tray", &self.tray)?);
        let (mut contract, mut scoped_contracts) = (None, Vec::new());
        for stated in self.contract.iter().filter(|stated| stated.value.get_cartons().is_none()) {
            let value = stated.value.resolve("contract", unit, words)?;
            if !stated.block.is_empty() {
                scoped_contracts.push(Scoped { scope: stated.block.clone(), value });
            } else if contract.replace(value).is_some() {
                let message =
                    "the farm has two contracts; give their sum, or name a variety as in --contract Gala=12t";
                return Err(Error::invalid_option("contract", message));
            }
        }
        Ok(Decisions {
            assurance: *self.assurance,
            contract,
            scoped_contracts,
            container: bin.or(tray).or(resolve("container", &self.container)?),
            container_kind: bin.map(|_| ContainerKind::Bin).or(tray.map(|_| ContainerKind::Tray)),
            precision: get_value(&self.precision),
        })
    }
}

/// A number and the word after it, whose meaning depends on the crop's words.
#[derive(Clone, Debug)]
pub struct StatedAmount {
    value: f64,
    unit: String,
}

impl FromStr for StatedAmount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim_end_matches(|c: char| !c.is_ascii_digit());
        let value = number
            .trim()
            .parse()
            .map_err(|_| "write a plain number and its unit, such as 20000kg or 20.5t")?;
        if may_be_thousands(number.trim()) {
            return Err("that point could mark thousands or decimals; write 12500 or 12.5, not 12.500");
        }
        Ok(Self { value, unit: text[number.len()..].trim().to_owned() })
    }
}

/// `20.000` or `12.500`: few would write that last zero after a decimal point.
fn may_be_thousands(number: &str) -> bool {
    number.split_once('.').is_some_and(|(whole, rest)| {
        (1..=3).contains(&whole.len()) && whole != "0" && rest.len() == 3 && rest.ends_with('0')
    })
}

impl StatedAmount {
    /// The number, if it is one of cartons.
    pub(crate) fn get_cartons(&self) -> Option<f64> {
        ["carton", "cartons", "box", "boxes"]
            .contains(&self.unit.to_lowercase().as_str())
            .then_some(self.value)
    }

    fn resolve(&self, option: &str, default_unit: WeightUnit, words: &Words) -> Result<Amount> {
        let Self { value, unit } = self;
        if words.fruit.matches(unit) || ["fruit", "fruits"].contains(&unit.to_lowercase().as_str()) {
            return Ok(Amount { value: *value, measure: Measure::Fruit });
        }
        let Ok(unit) = (if unit.is_empty() { Ok(default_unit) } else { unit.parse::<WeightUnit>() }) else {
            let message = format!(
                "in --{option}, {unit:?} is not a unit of harvest; use kg, tonnes, lb, us-tons or fruit"
            );
            return Err(Error::invalid_option(option, message));
        };
        Ok(Amount { value: value * unit.kilograms(), measure: Measure::Weight })
    }
}
