//! A mixture drawn against its data, with the figures behind each chart.

use std::f64::consts::LN_10;

use windrow_dist::linspace;
use windrow_mcmc::mixture::{Bin, Frequencies, Observation, Size};

use crate::result::mixture::MixtureResult;
use windrow_report::chart::{self, Chart, Curve, Histogram};
use windrow_report::number::{self, Format};
use windrow_report::{Column, Part, ReportError, Table};

/// The points of a smooth curve.
const CURVE_POINTS: usize = 400;

/// A stretch of the charts' axis.
type Cell = [f64; 2];
/// Some cells, and each class's density in each.
type Densities = (Vec<Cell>, Vec<Vec<f64>>);

fn middle(bin: &Bin) -> f64 {
    bin.lower.midpoint(bin.upper)
}

/// Where a value lies along the charts' axis.
fn to_position(frequencies: &Frequencies, value: f64) -> f64 {
    if frequencies.is_logarithmic { value.log10() } else { value }
}

/// The inverse of [`place`].
fn to_value(frequencies: &Frequencies, position: f64) -> f64 {
    if frequencies.is_logarithmic { 10f64.powf(position) } else { position }
}

fn histogram(frequencies: &Frequencies) -> Histogram {
    let bar = |bin: &Bin| chart::Bin {
        lower: to_position(frequencies, bin.lower),
        upper: to_position(frequencies, bin.upper),
        count: bin.observed,
    };
    Histogram { bins: frequencies.bins.iter().map(bar).collect() }
}

fn curve(label: &str, positions: &[f64], heights: impl IntoIterator<Item = f64>) -> Curve {
    Curve::new(label, positions.iter().copied().zip(heights))
}

impl MixtureResult {
    pub(super) fn plot_mixture(&self, frequencies: &Frequencies) -> Chart {
        let observed = histogram(frequencies);
        let (cells, mut classes) = self
            .compute_smooth_densities(frequencies, &observed.bins)
            .unwrap_or_else(|| self.compute_binned_densities(frequencies, &observed.bins));
        // The chart scales densities by the rows that it draws, which may not be all of them.
        let scale = self.data.rows() / (self.data.rows() - frequencies.beyond).max(1.0);
        classes.iter_mut().flatten().for_each(|density| *density *= scale);
        let positions: Vec<f64> = cells.iter().map(|[lower, upper]| lower.midpoint(*upper)).collect();
        let true_density = |cell: &Cell| {
            let [lower, upper] = cell.map(|edge| to_value(frequencies, edge));
            let masses =
                self.iterate_true_groups().map(|(share, law)| share * (law.cdf(upper) - law.cdf(lower)));
            scale * masses.sum::<f64>() / (cell[1] - cell[0])
        };
        let total = (0..positions.len()).map(|at| classes.iter().map(|class| class[at]).sum());
        let fit = chart::Fit {
            total: curve("Fitted mixture", &positions, total),
            groups: self.build_curves(&positions, &classes),
            truth: (!self.truth.is_empty())
                .then(|| curve("True mixture", &positions, cells.iter().map(true_density))),
        };
        let chart = chart::mixture(
            "The fitted mixture over the data",
            &self.format_axis_label(frequencies),
            &observed,
            &fit,
        );
        let is_open = |row: &Observation| (row.bounds().1 - row.bounds().0).is_infinite();
        let imputed = self
            .data
            .distinct()
            .iter()
            .any(is_open)
            .then(|| "Rows with an open end are drawn where the fit expects them.".to_owned());
        chart.with_name("mixture").with_caption(
            [imputed, self.describe_omitted_rows(frequencies)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    fn format_axis_label(&self, frequencies: &Frequencies) -> String {
        if frequencies.is_logarithmic { format!("{}, as log₁₀", self.label) } else { self.label.clone() }
    }

    fn describe_omitted_rows(&self, frequencies: &Frequencies) -> Option<String> {
        let (least, greatest) = self.data.range();
        (frequencies.beyond >= 0.5).then(|| {
            format!(
                "Fitted but not drawn: {}. The data run from {} to {}.",
                number::format_count(
                    frequencies.beyond.round() as u64,
                    "value beyond the axis",
                    "values beyond the axis"
                ),
                number::format_plain(least),
                number::format_plain(greatest)
            )
        })
    }

    /// Each class's density on a fine grid. Counts and extra zeros have none, and a component much narrower than a bin would
    /// tower over the bars.
    fn compute_smooth_densities(&self, frequencies: &Frequencies, bars: &[chart::Bin]) -> Option<Densities> {
        let (first, last) = (bars.first().filter(|_| !self.fit.model.zero_inflated)?, bars.last()?);
        let (spread, unit) = if frequencies.is_logarithmic { ("log_sd", LN_10) } else { ("sd", 1.0) };
        let least = unit * (last.upper - first.lower) / bars.len() as f64 / 3.0;
        if !(0..self.fit.model.components).all(|group| {
            self.get_summary(&format!("{spread}[{}]", group + 1)).is_some_and(|sd| sd.median > least)
        }) {
            return None;
        }
        let (min, max) = self.fit.model.family.get_range();
        let [from, to] = [first.lower, last.upper]
            .map(|edge| if frequencies.is_logarithmic { edge } else { edge.clamp(min, max) });
        let edges = linspace(from, to, CURVE_POINTS + 1);
        let cells: Vec<Cell> = edges.windows(2).map(|cell| [cell[0], cell[1]]).collect();
        let row = |[lower, upper]: &Cell| Observation::new(to_value(frequencies, lower.midpoint(*upper)));
        let mut classes = self.fit.densities(&cells.iter().map(row).collect::<Vec<_>>()).ok()?;
        for (density, [lower, upper]) in classes.iter_mut().flat_map(|class| class.iter_mut().zip(&cells)) {
            *density *= (to_value(frequencies, *upper) - to_value(frequencies, *lower)) / (upper - lower);
        }
        Some((cells, classes))
    }

    /// Each class's mean density over each bin.
    fn compute_binned_densities(&self, frequencies: &Frequencies, bars: &[chart::Bin]) -> Densities {
        let class = |class: usize| {
            let density = |(bin, bar): (&Bin, &chart::Bin)| {
                bin.by_class[class] / self.data.rows() / (bar.upper - bar.lower)
            };
            frequencies.bins.iter().zip(bars).map(density).collect()
        };
        let cells = bars.iter().map(|bar| [bar.lower, bar.upper]);
        (cells.collect(), (0..self.list_class_names().len()).map(class).collect())
    }

    fn build_curves(&self, positions: &[f64], classes: &[Vec<f64>]) -> Vec<Curve> {
        self.list_class_names()
            .iter()
            .zip(classes)
            .map(|(name, heights)| curve(name, positions, heights.iter().copied()))
            .collect()
    }

    /// The chance of each class by value, unless there is only one class.
    pub(super) fn build_membership_part(
        &self,
        frequencies: &Frequencies,
    ) -> Result<Option<Part>, ReportError> {
        if self.list_class_names().len() == 1 {
            return Ok(None);
        }
        let size = self.data.compute_median_size();
        let values = self.list_grid_values(frequencies, size);
        let rows: Vec<_> = values.iter().map(|&value| Observation::new(value).out_of(size)).collect();
        let Ok(chances) = self.fit.memberships(&rows) else { return Ok(None) };

        let of_size = match self.data.size() {
            Size::None => String::new(),
            Size::Exposure => format!(" at the median exposure, {}", number::format_plain(size)),
            Size::Trials => format!(" out of {} trials, the median number", number::format_integer(size)),
        };
        let caption = format!("The chance that a value{of_size} belongs to each group");
        let positions: Vec<f64> = values.iter().map(|&value| to_position(frequencies, value)).collect();
        let curves = self.build_curves(&positions, &chances);
        let chart = chart::membership(&caption, &self.format_axis_label(frequencies), &curves)
            .with_name("membership");
        let mut part = Part::new("Which group a value belongs to").chart(chart);
        if self.fit.model.family.is_count() && values.len() < CURVE_POINTS {
            let by_class = self
                .list_class_names()
                .into_iter()
                .zip(chances)
                .map(|(name, chances)| Column::numbers(name, chances, Format::Probability));
            let columns = [Column::numbers(&self.label, values, Format::Integer)].into_iter().chain(by_class);
            part = part.table(Table::new("membership", caption, columns)?);
        }
        Ok(Some(part))
    }

    /// Values that span the binned data, were every row of this size.
    fn list_grid_values(&self, frequencies: &Frequencies, size: f64) -> Vec<f64> {
        let bins = &frequencies.bins;
        let span = bins[0].lower..=bins[bins.len() - 1].upper;
        let binned = || {
            self.data.distinct().iter().filter(|row| frequencies.beyond == 0.0 || span.contains(&row.value))
        };
        let scaled = || binned().map(|row| row.value / row.size * size);
        let least = scaled().fold(f64::INFINITY, f64::min);
        // One count over a tiny exposure would otherwise stretch the axis far past the data.
        let most = scaled().fold(f64::NEG_INFINITY, f64::max).min(self.data.range().1);
        if !self.fit.model.family.is_count() {
            let positions =
                linspace(to_position(frequencies, least), to_position(frequencies, most), CURVE_POINTS);
            return positions.into_iter().map(|position| to_value(frequencies, position)).collect();
        }
        let mut values: Vec<f64> =
            linspace(least.floor(), most.ceil(), CURVE_POINTS).into_iter().map(f64::round).collect();
        values.dedup();
        values
    }

    /// The data as observed, and against what the fit expects.
    pub(super) fn build_frequencies_part(&self, frequencies: &Frequencies) -> Result<Part, ReportError> {
        let (bins, axis) = (&frequencies.bins, self.format_axis_label(frequencies));
        let column = |header: &str, format, figure: &dyn Fn(&Bin) -> f64| {
            Column::numbers(header, bins.iter().map(figure), format)
        };
        let half_step = if self.fit.model.family.is_count() { 0.5 } else { 0.0 };
        let mut columns = if bins.iter().all(|bin| bin.upper - bin.lower == 2.0 * half_step) {
            vec![column(&self.label, Format::Integer, &middle)]
        } else {
            let format = match (half_step > 0.0, frequencies.is_logarithmic) {
                (true, _) => Format::Integer,
                (_, true) => Format::Significant(3),
                _ => Format::Uncertainty(bins[0].upper - bins[0].lower),
            };
            vec![
                column("From", format, &|bin| bin.lower + half_step),
                column("To", format, &|bin| bin.upper - half_step),
            ]
        };
        columns.push(column("Observed", Format::Integer, &|bin| bin.observed));
        columns.push(column("Expected", Format::Decimals(1), &|bin| bin.expected));

        let (observed, expected) =
            (histogram(frequencies), bins.iter().map(|bin| bin.expected).collect::<Vec<_>>());
        let rootogram = chart::rootogram("Rootogram", &axis, &observed, &expected).with_caption(
            "Each observed bar hangs from the expected curve. A bar that ends below zero holds more values than \
             the model expects, and one that stops short holds fewer.",
        );
        let likelihood = number::format_decimals(self.fit.log_likelihood, 3);
        let describe_omitted_rows = self
            .describe_omitted_rows(frequencies)
            .map(|sentence| format!(" {sentence}"))
            .unwrap_or_default();
        Ok(Part::new("How well the model fits")
            .text(format!(
                "{} Its maximum log-likelihood is {likelihood}.{describe_omitted_rows}",
                self.describe_fit()
            ))
            .chart(chart::histogram("The observed values", &axis, &observed).with_name("observed"))
            .chart(rootogram)
            .table(Table::new("frequencies", "Observed and expected frequencies", columns)?))
    }
}
