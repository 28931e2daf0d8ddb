//! The grid analysis's page: its steps, in words and tables.

use windrow_dist::Summary;

use crate::result::grid::{GridResult, Marginal, Quantity, Update};
use crate::result::simulate::Simulated;
use crate::view::cross_check;
use crate::view::layout::columns_sentence;
use crate::view::simulate::total_columns;
use crate::weight_unit::WeightUnit;
use windrow_report::{Check, Column, Format, Part, ReportError, Section, Table, number};

const UNIT: WeightUnit = WeightUnit::Kilograms;

/// A longer sample is described, not listed.
const MAX_LISTED_VALUES: usize = 50;

impl GridResult {
    pub(super) fn page_section(&self) -> Result<Section, ReportError> {
        let mut steps = 0;
        let mut step = |title: &str| {
            steps += 1;
            Part::new(format!("Step {steps}: {title}"))
        };
        let mut charts: Vec<_> =
            self.posterior.scaled(UNIT).iter().map(|(scale, _)| self.total_chart(scale)).collect();
        let lead_chart = charts.pop();

        let mut parts = Vec::new();
        if let Some(known) = &self.known {
            parts.push(self.known_step(step("the parameters are known"), known)?);
        }
        parts.push(self.prior_step(step("the parameters are uncertain"))?);
        parts.push(self.update_step(step("the trees are inspected"))?);
        parts.push(
            charts.into_iter().fold(self.prediction_step(step("the harvest is predicted"))?, Part::chart),
        );
        if !self.cross_checks.is_empty() {
            parts.push(self.cross_check_step(step("a cross-check by NUTS"))?);
        }
        Ok(Section {
            title: self.heading(),
            answer: vec![self.posterior.answer(self.level, UNIT)],
            headlines: self.posterior.headlines(self.level, UNIT),
            lead_chart,
            parts,
            checks: [self.grid_check()].into_iter().chain(cross_check::verdict(&self.cross_checks)).collect(),
            method: self.method(),
            ..Section::default()
        })
    }

    fn totals_table(&self, name: &str, caption: &str, harvest: &Simulated) -> Result<Table, ReportError> {
        Table::new(name, caption, total_columns(&harvest.scaled(UNIT), self.level))
    }

    fn known_step(&self, part: Part, known: &Simulated) -> Result<Part, ReportError> {
        let law = |update: &Update| {
            let [mean, sd] = update.known?.map(number::format_plain);
            Some(format!("{} is normal with mean {mean} and sd {sd}", described(update.quantity)))
        };
        let laws: Vec<String> = self.updates.iter().filter_map(law).collect();
        let text =
            format!("On each tree, {}. Only the variation from tree to tree is left.", laws.join(", and "));
        Ok(part.text(text).table(self.totals_table("totals-known", "Totals with known parameters", known)?))
    }

    fn prior_step(&self, part: Part) -> Result<Part, ReportError> {
        let marginals = self.list_marginals();
        let grid = |marginal: &Marginal| {
            let points = marginal.prior.values();
            format!(
                "{} to {}",
                number::format_plain(points[0]),
                number::format_plain(points[points.len() - 1])
            )
        };
        let columns = [
            Column::text("Parameter", marginals.clone().map(|marginal| &marginal.name)),
            Column::text("Prior", marginals.clone().map(|marginal| marginal.law.to_string())),
            Column::preformatted("Grid", marginals.clone().map(grid)),
            Column::numbers(
                "Mean on the grid",
                marginals.clone().map(|m| m.prior.mean()),
                Format::Significant(6),
            ),
        ];
        let points = number::format_integer(self.updates[0].marginals[0].prior.values().len() as f64);
        let part = part
            .text(format!(
                "Each harvest first draws the parameters from their priors, keeping a standard deviation positive. \
                 On a grid, a prior is its density at {points} evenly spaced points, ends included, normalised."
            ))
            .table(Table::new("priors", "The priors", columns)?);
        let part = marginals.map(Marginal::prior_chart).fold(part, Part::chart);
        Ok(part.table(self.totals_table(
            "totals-prior",
            "Totals with parameters from the priors",
            &self.prior,
        )?))
    }

    fn update_step(&self, part: Part) -> Result<Part, ReportError> {
        let data = |update: &Update| {
            let heading = format!(
                "{} of {}",
                described(update.quantity),
                number::format_count(update.values.len() as u64, "tree", "trees")
            );
            let values =
                update.values.iter().take(MAX_LISTED_VALUES).map(|&value| number::format_plain(value));
            let more = if update.values.len() > MAX_LISTED_VALUES { "; and so on" } else { "" };
            format!(
                "{}: {}{more}",
                crate::words::capitalised(&heading),
                values.collect::<Vec<_>>().join("; ")
            )
        };
        let part = part
            .text(
                "The joint prior of a mean and its sd is the outer product of their priors. It is multiplied by the \
                 normal likelihood of the data, and normalised.",
            )
            .list(self.updates.iter().map(data))
            .table(Table::new("posteriors", "The posteriors on the grid", self.posterior_columns())?);
        let part = self.updates.iter().map(Update::contour_chart).fold(part, Part::chart).text(
            "Summing over one parameter leaves the other's marginal posterior. The kernel density estimate (KDE) \
             weights each point of the grid by its probability, and has a bandwidth of one step.",
        );
        Ok(self.list_marginals().map(|marginal| marginal.posterior_chart(self.level)).fold(part, Part::chart))
    }

    fn prediction_step(&self, part: Part) -> Result<Part, ReportError> {
        let caption = "Totals, by what is known of the parameters";
        Ok(part
            .text(
                "Each harvest draws a mean and its sd as a pair from their joint posterior. Drawing each from its own \
                 marginal would lose their dependence. The draws are points of the grid, so its step can show as \
                 ripples in the distribution of a total.",
            )
            .table(Table::new("totals", caption, self.comparison_columns())?))
    }

    fn cross_check_step(&self, part: Part) -> Result<Part, ReportError> {
        let priors =
            self.refits.iter().flat_map(|refit| refit.quantity.parameters().into_iter().zip(refit.priors));
        let columns = cross_check::columns(&self.cross_checks);
        let part = part
            .text(
                "The No-U-Turn sampler (NUTS) and a grid that fits its own bounds are given the same data and these \
                 priors. They should agree within Monte Carlo error.",
            )
            .list(priors.map(|(name, law)| format!("{name}: {law}")))
            .table(Table::new("cross-check", "The posterior on the grid and by NUTS", columns)?);
        Ok(self.cross_check_charts().into_iter().fold(part, Part::chart))
    }

    /// Each total under each source of parameters.
    pub(super) fn comparison_columns(&self) -> Vec<Column> {
        let harvests = self.list_harvests().into_iter();
        let rows = harvests
            .flat_map(|(source, harvest)| harvest.scaled(UNIT).into_iter().map(move |total| (source, total)));
        let (sources, totals): (Vec<_>, Vec<_>) = rows.unzip();
        [vec![Column::text("Parameters", sources)], total_columns(&totals, self.level)].concat()
    }

    pub(super) fn posterior_columns(&self) -> Vec<Column> {
        let summaries: Vec<Summary> =
            self.list_marginals().map(|marginal| marginal.posterior.summary(self.level)).collect();
        let column = |header: &str, format, value: fn(&Summary) -> Option<f64>| {
            Column::numbers(header, summaries.iter().map(value), format)
        };
        let (lower, upper) = self.level.tail_probabilities();
        vec![
            Column::text("Parameter", self.list_marginals().map(|marginal| &marginal.name)),
            column("Mean", Format::Significant(6), |summary| summary.mean),
            column("SD", Format::Significant(4), |summary| summary.sd),
            column("Median", Format::Significant(4), |summary| Some(summary.median)),
            column(&number::format_level(lower), Format::Significant(4), |summary| Some(summary.lower)),
            column(&number::format_level(upper), Format::Significant(4), |summary| Some(summary.upper)),
        ]
    }

    fn grid_check(&self) -> Check {
        let suits = self.updates.iter().all(|update| update.posterior.warnings().is_empty());
        let detail = match suits {
            true => "No bound cuts off much probability, and no step is too coarse.",
            false => "A bound cuts off probability or a step is too coarse; see the warnings.",
        };
        Check::new("The grids suit the posteriors", suits, detail)
    }

    fn method(&self) -> Vec<String> {
        let harvests =
            number::format_count(self.posterior.count_draws(), "simulated harvest", "simulated harvests");
        vec![
            "Trees are independent, and so are a tree's count and its mean fruit weight. Both are normal. The total \
             weight is the sum over trees of count times weight. The inspected trees inform the parameters, and are \
             not among the trees that are added up."
                .to_owned(),
            format!("Each summary of totals rests on {harvests}. {}", self.posterior.path_sentence()),
            columns_sentence(&self.layout),
        ]
    }
}

fn described(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::Count => "the count",
        Quantity::Weight => "the mean fruit weight in grams",
    }
}
