//! The size classes of an estimate.

use windrow_crop::sizes::{
    Grade, GradeContractAnswer, GradeQuantity, GrowthSource, PickingShift, SizeUnit, VarietySizes,
};
use windrow_crop::{Amount, GradeTotals, Grading, Measure};
use windrow_dist::Summary;
use windrow_report::chart::{self, Chart, ClassRange, Curve, Histogram, Interval};
use windrow_report::{Column, Format, Part, ReportError, Table, number, terminal};

use crate::result::estimate::EstimateResult;
use crate::view::scale::range_label;

/// The classes of one variety, or of the farm.
struct GradeGroup<'a> {
    /// `None` for the farm.
    name: Option<&'a str>,
    grading: &'a Grading,
    /// `None` for a farm of several varieties, whose limits may differ.
    sizes: Option<&'a VarietySizes>,
    shift: Option<&'a PickingShift>,
}

/// Whole cartons and currency units, to the digits that the range leaves.
fn get_count_format(total: &Summary) -> Format {
    Format::Uncertainty(((total.upper - total.lower) / 2.0).max(10.0))
}

fn format_count_range(total: &Summary) -> String {
    let format = get_count_format(total);
    format!("{} to {}", format.apply(total.lower), format.apply(total.upper))
}

fn format_count_with_range(total: &Summary, unit: &str) -> String {
    format!("{}{unit} ({})", get_count_format(total).apply(total.median), format_count_range(total))
}

/// `None` if no row has the quantity.
fn build_count_column(header: &str, totals: impl Iterator<Item = Option<Summary>> + Clone) -> Option<Column> {
    totals.clone().flatten().next()?;
    let to_cell = |total: Option<Summary>| {
        (total.map(|total| total.median), total.map_or(Format::Plain, |total| get_count_format(&total)))
    };
    Some(Column::with_row_formats(header, totals.map(to_cell)))
}

impl GradeGroup<'_> {
    /// " of Gala", or nothing for the farm.
    fn format_scope(&self) -> String {
        self.name.map(|name| format!(" of {name}")).unwrap_or_default()
    }

    fn format_limits(&self, grade: &GradeTotals) -> String {
        let limits =
            self.sizes.and_then(|sizes| sizes.limits.iter().find(|limits| limits.name == grade.name));
        match limits.map(|limits| {
            [limits.min.filter(|&min| min > 0.0), limits.max]
                .map(|limit| limit.map(|limit| number::format_plain((limit * 10.0).round() / 10.0)))
        }) {
            Some([Some(min), Some(max)]) => format!("{min}-{max}"),
            Some([Some(min), None]) => format!("{min}+"),
            Some([None, Some(max)]) => format!("<{max}"),
            Some([None, None]) => "any".to_owned(),
            None => "other".to_owned(),
        }
    }

    /// Each class a week before, on and a week after the harvest date.
    fn build_shift_columns(&self) -> Option<Vec<Column>> {
        let PickingShift { week_earlier, week_later } = self.shift?;
        let dates =
            [("Week earlier", week_earlier), ("As planned", self.grading), ("Week later", week_later)];
        let has_cartons = self.grading.cartons.is_some();
        let format_cell = |grade: &GradeTotals| {
            let cartons = grade
                .cartons
                .map(|cartons| format!(" ({})", get_count_format(&cartons).apply(cartons.median)));
            number::format_percent(grade.fraction.median, 0) + &cartons.unwrap_or_default()
        };
        let build = |(header, grading): (&str, &Grading)| {
            let revenue = grading.revenue.map(|revenue| get_count_format(&revenue).apply(revenue.median));
            Column::preformatted(header, grading.grades.iter().map(format_cell).chain(revenue))
        };
        let names = self
            .grading
            .grades
            .iter()
            .map(|grade| grade.name.as_str())
            .chain(self.grading.revenue.map(|_| "Revenue"));
        let header = if has_cartons { "Class: fraction (cartons)" } else { "Class" };
        Some([Column::text(header, names)].into_iter().chain(dates.map(build)).collect())
    }
}

impl EstimateResult {
    /// The varieties, and then the farm if it has several.
    fn list_grade_groups(&self) -> Vec<GradeGroup<'_>> {
        let Some((forecast, farm)) = self.season.sizes.as_ref().zip(self.harvest.farm.grading.as_ref())
        else {
            return Vec::new();
        };
        let mut groups = Vec::from_iter(forecast.varieties.iter().map(|sizes| {
            let variety =
                self.harvest.varieties.iter().find(|variety| Some(&variety.name) == sizes.variety.as_ref());
            let grading = variety.and_then(|variety| variety.totals.grading.as_ref()).unwrap_or(farm);
            GradeGroup {
                name: sizes.variety.as_deref(),
                grading,
                sizes: Some(sizes),
                shift: sizes.picking_shift.as_ref(),
            }
        }));
        if groups.len() > 1 {
            groups.push(GradeGroup { name: None, grading: farm, sizes: None, shift: None });
        }
        groups
    }

    /// The columns for the figures of `grades`. A terminal has room for the range of the fraction and of the cartons only.
    fn build_figure_columns(&self, grades: &[&GradeTotals], is_page: bool) -> Vec<Column> {
        let range = range_label(self.settings.level);
        let format_fractions = |grade: &&GradeTotals| {
            format!(
                "{:.0} to {}",
                100.0 * grade.fraction.lower,
                number::format_percent(grade.fraction.upper, 0)
            )
        };
        let mut columns = vec![
            Column::numbers("Fraction", grades.iter().map(|grade| grade.fraction.median), Format::Percent(0)),
            Column::preformatted(&range, grades.iter().map(format_fractions)),
        ];
        let cartons = build_count_column("Cartons", grades.iter().map(|grade| grade.cartons));
        for scale in Measure::ALL.map(|measure| self.get_scale(measure)) {
            let cells = Vec::from_iter(
                grades
                    .iter()
                    .filter_map(|grade| scale.of(&grade.net))
                    .map(|total| (total.median, Format::Uncertainty(scale.grain(&total)))),
            );
            if !cells.is_empty()
                && (is_page || (cartons.is_none() && scale.measure == self.get_lead_scale().measure))
            {
                columns.push(Column::with_row_formats(&scale.label, cells));
            }
        }
        let ranges = grades.iter().map(|grade| {
            grade.cartons.map_or(number::MISSING.to_owned(), |cartons| format_count_range(&cartons))
        });
        columns.extend(
            cartons.map(|cartons| [cartons, Column::preformatted(&range, ranges)]).into_iter().flatten(),
        );
        columns.extend(build_count_column("Revenue", grades.iter().map(|grade| grade.revenue)));
        columns
    }

    fn build_grade_columns(&self, group: &GradeGroup, is_page: bool) -> Vec<Column> {
        let grades = Vec::from_iter(&group.grading.grades);
        let mut columns = vec![Column::text("Class", grades.iter().map(|grade| &grade.name))];
        columns.extend(group.sizes.map(|sizes| {
            Column::preformatted(
                format!("Size ({})", sizes.unit),
                grades.iter().map(|grade| group.format_limits(grade)),
            )
        }));
        columns.extend(self.build_figure_columns(&grades, is_page));
        columns
    }

    fn format_grade_heading(&self, group: &GradeGroup) -> String {
        let date = group
            .sizes
            .and_then(|sizes| sizes.growth.as_ref())
            .map(|growth| format!(" on {}", growth.harvest_date));
        format!(
            "Size classes{}{}",
            if group.sizes.is_some() { group.format_scope() } else { " of the farm".to_owned() },
            date.unwrap_or_default()
        )
    }

    /// The tables for a terminal, each under its heading.
    pub(super) fn format_grade_tables(&self) -> Vec<String> {
        let mut parts = Vec::new();
        for group in self.list_grade_groups() {
            parts.push(terminal::wrap_paragraph(&self.format_grade_heading(&group)));
            parts.push(terminal::format_table(&self.build_grade_columns(&group, false)));
            parts.extend(group.build_shift_columns().map(|columns| terminal::format_table(&columns)));
        }
        parts
    }

    /// The farm's cartons and revenue, and the contracts on classes.
    pub(super) fn format_grade_decisions(&self) -> Vec<String> {
        let Some((forecast, farm)) = self.season.sizes.as_ref().zip(self.harvest.farm.grading.as_ref())
        else {
            return Vec::new();
        };
        let cartons =
            farm.cartons.map(|cartons| format!("fill {}", format_count_with_range(&cartons, " cartons")));
        let revenue = farm
            .revenue
            .map(|revenue| format!("bring a revenue of {}", format_count_with_range(&revenue, "")));
        let totals = Vec::from_iter(cartons.into_iter().chain(revenue)).join(" and ");
        let totals = (!totals.is_empty()).then(|| format!("The classes {totals}."));
        totals
            .into_iter()
            .chain(forecast.contracts.iter().map(|answer| self.format_grade_contract(answer)))
            .collect()
    }

    fn format_grade_contract(
        &self,
        GradeContractAnswer { variety, contract, chance, .. }: &GradeContractAnswer,
    ) -> String {
        let amount = match contract.quantity {
            GradeQuantity::Cartons => format!("{} cartons", number::format_plain(contract.amount)),
            GradeQuantity::Fruit => {
                self.format_amount(Amount { value: contract.amount, measure: Measure::Fruit })
            }
            GradeQuantity::WeightKg => {
                self.format_amount(Amount { value: contract.amount, measure: Measure::Weight })
            }
        };
        let variety = variety.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
        let grades = match &contract.grades[..] {
            [] => String::new(),
            [only] => format!(" in class {only}"),
            several => format!(" in classes {}", several.join(" + ")),
        };
        format!(
            "The chance of filling the contract for {amount}{variety}{grades} is {}.",
            number::format_probability(chance.value)
        )
    }

    /// For each variety, what its sizes rest on.
    pub(super) fn format_size_methods(&self) -> Vec<String> {
        let format = |sizes: &VarietySizes| {
            let scope = sizes.variety.as_ref().map(|name| format!(" of {name}")).unwrap_or_default();
            let mut text = format!(
                "The sizes{scope} come from {} {}",
                number::format_integer(sizes.fruit_count as f64),
                self.words.fruit.many
            );
            if sizes.tree_count > 0 {
                text += &format!(
                    " on {}",
                    number::format_count(
                        sizes.tree_count as u64,
                        &self.words.plant.one,
                        &self.words.plant.many
                    )
                );
            }
            if let Some(relation) = sizes.relation {
                let source = if relation.fruit_count == 0 {
                    "as stated".to_owned()
                } else {
                    format!("fitted to {} of them", number::format_integer(relation.fruit_count as f64))
                };
                text += &format!(
                    ". Weight in g is {} × diameter in mm ^ {:.2}, {source}",
                    number::format_significant(relation.coefficient, 3),
                    relation.exponent
                );
            }
            if let Some(growth) = &sizes.growth {
                let source = match growth.source {
                    GrowthSource::Stated => "as stated",
                    GrowthSource::TaggedFruit => "fitted to tagged fruit",
                    GrowthSource::RepeatedSamples => "fitted to repeated samples",
                };
                let [lower, median, upper] =
                    [growth.daily_gain.lower, growth.daily_gain.median, growth.daily_gain.upper]
                        .map(|gain| number::format_significant(gain, 2));
                let days = number::format_count(growth.days.into(), "day", "days");
                text += &format!(
                    ". They gain {median} {} a day ({lower} to {upper}) in the {days} to harvest, {source}",
                    growth.unit
                );
            }
            text + "."
        };
        self.season.sizes.iter().flat_map(|forecast| &forecast.varieties).map(format).collect()
    }

    fn build_distribution_chart(&self, group: &GradeGroup, name: String) -> Option<Chart> {
        let sizes = group.sizes?;
        let to_range =
            |grade: &Grade| ClassRange { label: grade.name.clone(), lower: grade.min, upper: grade.max };
        let x_label = if sizes.unit == SizeUnit::Grams { "Weight of one fruit (g)" } else { "Diameter (mm)" };
        let curve = Curve::new(
            if sizes.growth.is_some() { "At harvest" } else { "Whole crop" },
            sizes.histogram.iter().map(|bin| (bin.size, bin.density.mean.unwrap_or(bin.density.median))),
        );
        let measured = Histogram::from_frequencies(sizes.measured_sizes.iter().map(|&size| (size, 1.0)));
        let chart = chart::classes(
            &format!("Sizes{}", group.format_scope()),
            x_label,
            &curve,
            ("As measured", &measured),
            &Vec::from_iter(sizes.limits.iter().map(to_range)),
        );
        Some(
            chart
                .with_name(name)
                .with_caption("The area of each band under the curve is that class's fraction of the crop."),
        )
    }

    /// The cartons of each class, or its fraction if there are none.
    fn build_class_chart(&self, group: &GradeGroup, name: String) -> Chart {
        let has_cartons = group.grading.cartons.is_some();
        let to_interval = |grade: &GradeTotals| {
            let Summary { lower, median, upper, .. } =
                if has_cartons { grade.cartons? } else { grade.fraction.scaled(100.0) };
            Some(Interval { label: grade.name.clone(), lower, middle: median, upper })
        };
        let (quantity, x_label) = if has_cartons {
            ("Cartons", "Cartons")
        } else {
            ("Fraction", "Fraction of the picked fruit (%)")
        };
        let rows = Vec::from_iter(group.grading.grades.iter().filter_map(to_interval));
        chart::intervals(
            &format!("{quantity}{} by class", group.format_scope()),
            x_label,
            &range_label(self.settings.level),
            &rows,
        )
        .with_name(name)
    }

    pub(super) fn build_grade_parts(&self) -> Result<Vec<Part>, ReportError> {
        let mut parts = Vec::new();
        for group in self.list_grade_groups() {
            let name = |stem: &str| group.name.map_or(stem.to_owned(), |variety| format!("{stem}-{variety}"));
            let caption =
                "Fractions are of the picked fruit by number, and the other figures are after all factors";
            let mut part = Part::new(self.format_grade_heading(&group)).table(Table::new(
                name("grades"),
                caption,
                self.build_grade_columns(&group, true),
            )?);
            let charts = self
                .build_distribution_chart(&group, name("sizes"))
                .into_iter()
                .chain([self.build_class_chart(&group, name("classes"))]);
            part = charts.fold(part, Part::chart);
            if let Some(columns) = group.build_shift_columns() {
                part = part.table(Table::new(name("picking-date"), "If picking moves by a week", columns)?);
            }
            parts.push(part);
        }
        let rows = self.harvest.blocks.iter().filter_map(|block| {
            Some(block.totals.grading.as_ref()?.grades.iter().map(|grade| (&block.name, grade)))
        });
        let (blocks, grades): (Vec<&String>, Vec<&GradeTotals>) = rows.flatten().unzip();
        if !grades.is_empty() {
            let names = [
                Column::text("Block", blocks),
                Column::text("Class", grades.iter().map(|grade| &grade.name)),
            ];
            let table = Table::new(
                "grades-by-block",
                "Size classes of each block",
                names.into_iter().chain(self.build_figure_columns(&grades, true)),
            )?;
            parts.push(Part::new("Size classes by block").table(table));
        }
        Ok(parts)
    }
}
