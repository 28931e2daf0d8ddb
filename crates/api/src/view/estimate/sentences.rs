//! The estimate in plain words, for both the terminal and the page.

use windrow_crop::{
    Advice, Amount, ContainerKind, Containers, Contract, Factor, Measure, MoreTrees, Precision, Source,
    Stage, Uncertain,
};

use super::breakdown::{Breakdown, Group};
use crate::result::estimate::EstimateResult;
use crate::view::scale::{Scale, margin, share};
use crate::weight_unit::WeightUnit;
use windrow_report::number;

/// Advice names the blocks that need most; the rest are in the JSON and on the page.
const MAX_NAMED_BLOCKS: usize = 8;

impl EstimateResult {
    pub(super) fn format_heading(&self) -> String {
        format!("Harvest of {}", self.describe_farm())
    }

    /// The farm's size and its sample.
    pub(super) fn describe_farm(&self) -> String {
        let farm = &self.harvest.farm;
        let mut heading = self.words.plant.counted(farm.trees);
        if let blocks @ 2.. = self.harvest.blocks.len() {
            heading += &format!(" in {blocks} blocks");
        }
        if let Some(hectares) = farm.hectares {
            heading += &format!(" on {} ha", number::format_plain((hectares * 100.0).round() / 100.0));
        }
        if self.is_full_count() {
            heading + ", from a full count"
        } else {
            heading + &format!(", from a sample of {}", number::format_integer(farm.sampled as f64))
        }
    }

    /// The totals as the first sentences of a page.
    pub(super) fn format_answer(&self) -> String {
        let totals = self.list_totals();
        let amounts = totals.iter().map(|(scale, total)| format!("{} {}", scale.median(total), scale.unit));
        let amounts = amounts.collect::<Vec<_>>().join(", or ");
        let trees = self.words.plant.counted(self.harvest.farm.trees);
        let net = format!(" {}", self.format_stage(self.get_final_stage()));
        match totals.last().filter(|(_, total)| total.lower < total.upper) {
            None => format!("The harvest of {trees} is {amounts}{net}."),
            Some((scale, total)) => format!(
                "The harvest of {trees} should be about {amounts}{net}. The {} is {} {} ({}).",
                self.format_range_label(),
                scale.range(total.lower, total.upper, total),
                scale.unit,
                margin(total)
            ),
        }
    }

    /// A page has room for only the lead measure's "at least".
    pub(super) fn format_decisions(&self, breakdown: &Breakdown, is_page: bool) -> Vec<String> {
        let advice = self.harvest.decisions.advice.as_ref().zip(self.settings.decisions.precision);
        let mut sentences = Vec::from_iter(self.format_assured_amounts(&breakdown.groups[0], is_page));
        let mut scoped = Vec::new();
        for (group, contract) in breakdown.list_contracts() {
            let (amount, probability) =
                (self.format_amount(contract.amount), format_contract_probability(&contract));
            match group.get_name() {
                Some(name) => scoped.push(format!("{probability} for {amount} of {name}")),
                None => sentences
                    .push(format!("The chance of filling the contract for {amount} is {probability}.")),
            }
        }
        sentences.extend(
            (!scoped.is_empty())
                .then(|| format!("The chance of filling the contract is {}.", format_list(&scoped))),
        );
        sentences.extend(self.format_grade_decisions());
        sentences.extend(self.list_containers().map(|containers| self.format_containers(&containers)));
        sentences.extend(self.format_history());
        sentences.extend(advice.map(|(advice, goal)| self.format_advice(advice, goal)));
        sentences.extend(
            advice.filter(|(advice, _)| **advice != Advice::Reached).and_then(|_| self.format_tradeoff()),
        );
        sentences
    }

    /// The farm's bins and trays, as far as their sizes are stated.
    pub(super) fn list_containers(&self) -> impl Iterator<Item = Containers> {
        let answers = &self.harvest.decisions;
        answers
            .bins
            .into_iter()
            .chain(answers.containers.filter(|containers| containers.kind == ContainerKind::Tray))
    }

    pub(super) fn format_assurance(&self) -> String {
        number::format_level(self.harvest.decisions.assurance)
    }

    /// The amount that a group reaches with the stated assurance, and as text rounded down; `None` if it is exact.
    pub(super) fn get_assured_amount(&self, scale: &Scale, group: &Group) -> Option<(f64, String)> {
        let total = scale.of(&group.totals.net).filter(|total| total.lower < total.upper)?;
        let amount = group.decisions.at_least.get(scale.measure)?.value * scale.factor;
        // Fruit come whole, so a predicted 10.9 stands for 11.
        let amount = if scale.measure == Measure::Fruit { amount.round() } else { amount };
        Some((amount, number::format_rounded_down(amount, scale.grain(&total))))
    }

    /// A 90% range has 5% below it, so its low end is less than the amount that is 90% sure. The sentence says so.
    fn format_assured_amounts(&self, farm: &Group, is_page: bool) -> Option<String> {
        let totals = self.list_totals();
        let (lead, total) = totals.last()?;
        let scales =
            totals.iter().map(|(scale, _)| scale).filter(|scale| !is_page || scale.measure == lead.measure);
        let amounts: Vec<_> = scales
            .filter_map(|scale| Some(format!("{} {}", self.get_assured_amount(scale, farm)?.1, scale.unit)))
            .collect();
        let stage = Some(self.get_final_stage()).filter(|&stage| stage != Stage::OnTree);
        let stage = stage.map(|stage| format!(" {}", self.format_stage(stage))).unwrap_or_default();
        let (assurance, low_end_assurance) =
            (self.format_assurance(), number::format_level(self.settings.level.tail_probabilities().1));
        let amounts = Some(amounts.join(" and ")).filter(|amounts| !amounts.is_empty())?;
        let range = lead.range(total.lower, total.upper, total);
        let low_end = range.split(' ').next().unwrap_or_default();
        Some(match (is_page, assurance == low_end_assurance) {
            (false, true) => format!("{assurance} sure of at least {amounts}{stage}."),
            (false, false) => format!(
                "{assurance} sure of at least {amounts}{stage}, and {low_end_assurance} sure of the range's low end."
            ),
            (true, true) => format!("You can be {assurance} sure of at least {amounts}{stage}."),
            (true, false) => format!(
                "You can be {assurance} sure of at least {amounts}{stage}, and {low_end_assurance} sure of {low_end}, the low end of the range."
            ),
        })
    }

    pub(super) fn format_amount(&self, amount: Amount) -> String {
        // Nobody orders bins of 0.4 tonnes.
        let unit = match (self.unit, amount.value < self.unit.kilograms()) {
            (WeightUnit::Tonnes, true) => WeightUnit::Kilograms,
            (WeightUnit::UsTons, true) => WeightUnit::Pounds,
            (unit, _) => unit,
        };
        let scale = Scale::new(amount.measure, &self.words, unit);
        let value = number::trim_zeros(&number::format_significant(amount.value * scale.factor, 6));
        format!("{value} {}", scale.unit)
    }

    fn format_containers(&self, containers: &Containers) -> String {
        let (one, many) = format_container_names(containers.kind);
        let contents = match (self.get_final_stage(), containers.kind) {
            (Stage::Packed, ContainerKind::Bin) => " for all that is picked",
            (Stage::Packed, ContainerKind::Tray) => " for what is packed",
            _ => "",
        };
        format!(
            "Order {}{} to be {} sure of having enough{contents}; about {} should fill.",
            number::format_count(containers.enough.value as u64, one, many),
            if containers.has_uniform_size {
                format!(" of {}", self.format_amount(containers.holds))
            } else {
                String::new()
            },
            self.format_assurance(),
            number::format_integer(containers.likely.value)
        )
    }

    fn format_advice(&self, advice: &Advice, goal: Precision) -> String {
        let plant = &self.words.plant;
        match advice {
            Advice::Reached => {
                format!("The range is within {goal} already; no more {} need counting.", plant.many)
            }
            Advice::OutOfReach { best } if self.needs_weighing() && self.harvest.factor_stages.is_empty() => {
                format!(
                    "More counting cannot reach {goal}: the fruit weight leaves ±{}. Weigh fruit on more {}.",
                    share(*best),
                    plant.many
                )
            }
            Advice::DesignLimited { best } => self.format_design_limit(goal, *best),
            Advice::OutOfReach { best } => format!(
                "More counting cannot reach {goal}: with every {} counted, what was stated as a range still \
                 leaves ±{}. Narrow that first.",
                plant.one,
                share(*best)
            ),
            Advice::Count(more) => {
                let trees = number::format_count(
                    more.trees,
                    &format!("more {}", plant.one),
                    &format!("more {}", plant.many),
                );
                let probability = if more.chance < 1.0 {
                    format!(" The chance that this is enough is {}.", number::format_probability(more.chance))
                } else {
                    String::new()
                };
                // A margin of 10.4% is shown as ±10%, which would seem to have met a goal of ±10%.
                let appears_reached =
                    self.list_totals().last().is_some_and(|(_, total)| margin(total) == goal.to_string());
                let near =
                    if appears_reached { format!("The range is just over {goal}. ") } else { String::new() };
                let single_tree_count =
                    self.harvest.blocks.iter().filter(|block| block.totals.sampled == 1).count();
                let first = if 2 * single_tree_count > self.harvest.blocks.len()
                    && more.trees > 2 * single_tree_count as u64
                {
                    format!(
                        " Far fewer may do: first count a second {} in each block, and ask again.",
                        plant.one
                    )
                } else {
                    String::new()
                };
                let verb = if self.needs_weighing() { "count and weigh fruit on" } else { "count" };
                format!(
                    "{near}To reach {goal}, {verb} {trees}{}{}.{probability}{first}",
                    self.format_advised_method(more.trees),
                    self.format_allocation(more)
                )
            }
        }
    }

    /// Whether too few fruit were weighed for counting alone to narrow the range as forecast.
    fn needs_weighing(&self) -> bool {
        let shares = self.harvest.uncertainty.get(self.get_lead_scale().measure).into_iter().flatten();
        let get_fraction =
            |source| shares.clone().find(|part| part.source == source).map_or(0.0, |part| part.share);
        self.harvest.farm.weighed > 0
            && 3.0 * get_fraction(Source::FruitWeight) > get_fraction(Source::Sampling)
    }

    fn format_allocation(&self, more: &MoreTrees) -> String {
        let mut blocks: Vec<_> =
            self.harvest.blocks.iter().zip(&more.by_block).filter(|(_, trees)| **trees > 0).collect();
        blocks.sort_by_key(|(_, trees)| std::cmp::Reverse(**trees));
        let shown = if self.all_blocks { blocks.len() } else { blocks.len().min(MAX_NAMED_BLOCKS) };
        let mut phrases: Vec<String> =
            blocks[..shown].iter().map(|(block, trees)| format!("{trees} in {}", block.name)).collect();
        if let rest @ 1.. = blocks[shown..].iter().map(|(_, trees)| **trees).sum::<u64>() {
            phrases.push(format!("{rest} in other blocks"));
        }
        if phrases.is_empty() { String::new() } else { format!(": {}", phrases.join(", ")) }
    }

    pub(super) fn format_classical_estimate(&self) -> Option<String> {
        let farm = &self.harvest.farm;
        let totals = self.list_totals();
        let checks =
            totals.iter().filter(|(_, total)| total.lower < total.upper).filter_map(|(scale, total)| {
                let classical = farm.classical.get(scale.measure)?;
                let [middle, lower, upper] =
                    [classical.estimate, classical.lower, classical.upper].map(|end| end * scale.factor);
                let around = windrow_dist::Summary { median: middle, lower, upper, ..*total };
                Some(format!(
                    "{} {} ({})",
                    scale.median(&around),
                    scale.unit,
                    scale.range(lower, upper, &around)
                ))
            });
        let checks = checks.collect::<Vec<_>>().join(" and ");
        let basis = if farm.gross.is_some() { ", before factors" } else { "" };
        let source = if self.count_quick_only() > 0 { " from the careful counts alone" } else { "" };
        (!checks.is_empty()).then(|| format!("Cross-check, the classical estimate{source}{basis}: {checks}."))
    }

    /// The first factor of each name, in any block.
    pub(super) fn list_distinct_factors(&self) -> Vec<&Factor> {
        let mut distinct: Vec<&Factor> = Vec::new();
        for factor in self.harvest.assumptions.iter().flat_map(|block| &block.factors) {
            if !distinct.iter().any(|earlier| earlier.has_same_name(factor)) {
                distinct.push(factor);
            }
        }
        distinct
    }

    pub(super) fn has_block_assumptions(&self) -> bool {
        self.harvest.assumptions.array_windows().any(|[one, next]| one != next)
    }

    pub(super) fn format_assumptions(&self) -> Option<String> {
        let blocks = &self.harvest.assumptions;
        // The stated values and the blocks that have them, or their span if they differ.
        let format_values = |values: Vec<&Uncertain>, unit: &str| {
            let first = *values.first()?;
            let subset = if values.len() < blocks.len() {
                format!(" in {} of the blocks", values.len())
            } else {
                String::new()
            };
            let medians = || values.iter().map(|value| value.median());
            let [low, high] =
                [medians().fold(f64::MAX, f64::min), medians().fold(0.0, f64::max)].map(|median| {
                    number::trim_zeros(&number::format_significant(median, if median < 10.0 { 2 } else { 3 }))
                });
            Some(match values.iter().all(|&value| value == first) {
                true => format!("{}{unit}{subset}", format_stated_value(first)),
                false => format!("about {low} to {high}{unit}{subset}"),
            })
        };
        let format_factor = |factor: &Factor| {
            let same = blocks.iter().flat_map(|block| &block.factors).filter(|own| own.has_same_name(factor));
            let values = format_values(same.map(|own| &own.multiplier).collect(), "")?;
            let target = if factor.acts_on == Measure::Weight { "weight" } else { "harvest" };
            let stage = if factor.stage() == Stage::Packed { "after" } else { "before" };
            Some(format!("{} multiplies the {target} by {values} {stage} picking", factor.name))
        };
        let grams =
            format_values(blocks.iter().filter_map(|block| block.fruit_grams.as_ref()).collect(), " g");
        let weight = grams.map(|grams| format!("one {} weighs {grams}", self.words.fruit.one));
        let clauses: Vec<_> =
            self.list_distinct_factors().into_iter().filter_map(format_factor).chain(weight).collect();
        let scope = if self.has_block_assumptions() { " block by block" } else { "" };
        (!clauses.is_empty()).then(|| format!("As stated{scope}, {}.", clauses.join("; ")))
    }

    /// Each source's name and share of the lead measure's uncertainty, if there are several.
    pub(super) fn list_uncertainty_sources(&self) -> Vec<(String, f64)> {
        let shares =
            self.harvest.uncertainty.get(self.get_lead_scale().measure).filter(|shares| shares.len() > 1);
        let name = |source: &Source| match source {
            Source::Factor(name) => name.clone(),
            other => self.words.adapt(&other.to_string()),
        };
        let mut shares: Vec<_> =
            shares.into_iter().flatten().map(|part| (name(&part.source), part.share)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }

    pub(super) fn format_uncertainty_sources(&self) -> Option<String> {
        let shares: Vec<_> = self
            .list_uncertainty_sources()
            .iter()
            .map(|(name, part)| format!("{name} {}", number::format_percent(*part, 0)))
            .collect();
        (!shares.is_empty()).then(|| format!("The uncertainty comes from: {}.", shares.join(", ")))
    }
}

pub(super) fn format_stated_value(value: &Uncertain) -> String {
    value.to_string().replace("..", " to ")
}

/// `a`, `a and b`, or `a, b and c`.
pub(super) fn format_list(items: &[String]) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// The singular and the plural.
pub(super) fn format_container_names(kind: ContainerKind) -> (&'static str, &'static str) {
    match kind {
        ContainerKind::Bin => ("bin", "bins"),
        ContainerKind::Tray => ("tray", "trays"),
    }
}

pub(super) fn format_contract_probability(contract: &Contract) -> String {
    match contract.chance.value {
        1.0 => "certain".to_owned(),
        0.0 => "nil".to_owned(),
        chance => number::format_probability(chance),
    }
}
