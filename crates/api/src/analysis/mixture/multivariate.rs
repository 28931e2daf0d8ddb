//! `mixture` with several columns, or with known labels.

use std::io::{self, Write};

use windrow_mcmc::mixture::multivariate::{self, Settings, Table};
use windrow_mcmc::mixture::{FittedModel, MixtureError, Predictions};
use windrow_sheet::{ColumnSelection, MeasurementFile, Measurements, read_measurements};

use super::observations::locate_error;
use super::outputs::{MembershipColumns, to_entry_error, write_fit_outputs};
use crate::context::Progress;
use crate::error::Result;
use crate::input::session::Session;
use crate::request::mixture::MixtureRequest;
use crate::request::value::{Count, get_value};
use crate::result::multivariate::{MultivariateResult, ScoredRow};

/// The maximum number of rows in the charts, and in the list of doubtful rows.
const MAX_PLOTTED_ROWS: usize = 1500;
const MAX_DOUBTFUL_ROWS: usize = 50;
/// The number of rows that are scored at once.
const BATCH_ROWS: usize = 1 << 14;

pub fn run(request: &MixtureRequest, session: &mut Session) -> Result<MultivariateResult> {
    let defaults = Settings::default();
    let settings = Settings {
        family: get_value(&request.family),
        components: get_value(&request.components).map(Count::to_usize),
        max_components: get_value(&request.max_components).map_or(defaults.max_components, Count::to_usize),
        chains: request.chains.0,
        draws: get_value(&request.draws).map(Count::to_usize),
        level: session.level,
        seed: session.seed,
    };
    settings.check()?;
    let selection = match request.reading.list_value_headers() {
        headers if headers.is_empty() => ColumnSelection::AllExcept(request.except.clone()),
        headers => ColumnSelection::Named(headers),
    };
    let source = session.open_input(&request.data)?;
    let (file, Measurements { values, lines, labels, label_names }) =
        read_measurements(&source, &selection, &request.reading.get_for_data())?;
    let locate = |error| locate_error(error, &file.layout, &lines);
    let mut table = Table::from_rows(file.column_names.clone(), values).map_err(locate)?;
    if !labels.is_empty() {
        table = table
            .with_labels(labels.into_iter().map(|label| Some(label_names[label?].as_str())))
            .map_err(locate)?;
    }
    let fit = multivariate::fit_with_progress(&table, &settings, &|progress| {
        session.report_progress(Progress::Mixture(progress))
    })
    .map_err(locate)?;
    session.add_warnings(&file.warnings);
    session.add_warnings(&fit.warnings);

    let model = FittedModel::from_multivariate(&fit);
    let scorer = RowScorer::new(&table, &model);
    if let Some(path) = &request.memberships {
        session.write_output(path, |output| scorer.write_memberships(&file, output))?;
    }
    write_fit_outputs(request, &fit.draws, &model, session)?;
    let (plotted_rows, doubtful_rows, doubtful_count) = scorer.select_rows(&lines).map_err(locate)?;
    Ok(MultivariateResult {
        fit,
        model,
        plotted_rows,
        doubtful_rows,
        doubtful_count,
        level: session.level,
        layout: file.layout,
    })
}

/// Scores the rows of the table that a model was fitted to.
struct RowScorer<'a> {
    table: &'a Table,
    model: &'a FittedModel,
    /// The index in the table of each of the model's columns.
    column_indices: Vec<usize>,
    /// The group of each label.
    label_groups: Vec<Option<usize>>,
}

impl<'a> RowScorer<'a> {
    fn new(table: &'a Table, model: &'a FittedModel) -> Self {
        let find_column = |name| table.column_names().iter().position(|other| other == name);
        let find_group = |label| model.groups().iter().position(|group| group.name.as_ref() == Some(label));
        let column_indices = model.column_names().iter().filter_map(find_column).collect();
        Self {
            table,
            model,
            column_indices,
            label_groups: table.label_names().iter().map(find_group).collect(),
        }
    }

    /// The model's columns of the row-major `rows`, which have all the table's columns.
    fn select_cells(&self, rows: &[f64]) -> Vec<f64> {
        let rows = rows.chunks(self.table.column_names().len());
        rows.flat_map(|row| self.column_indices.iter().map(|&index| row[index])).collect()
    }

    fn get_labelled_group(&self, row: usize) -> Option<usize> {
        self.label_groups[self.table.get_label(row)?]
    }

    /// A labelled row belongs to its label's group with certainty.
    fn write_memberships(&self, file: &MeasurementFile, output: &mut dyn Write) -> io::Result<()> {
        let (columns, mut first_row) = (MembershipColumns::new(self.model), 0);
        let fill = |rows: &[f64], cells: &mut _| {
            let mut predictions = self.model.predict(&self.select_cells(rows)).map_err(to_entry_error)?;
            for row in 0..predictions.groups.len() {
                if let Some(group) = self.get_labelled_group(first_row + row) {
                    predictions.assign_group(row, group);
                }
            }
            first_row += predictions.groups.len();
            columns.append_cells(&predictions, cells);
            Ok(())
        };
        file.annotate(&columns.list_headers(), fill, output)
    }

    /// Evenly spaced rows for the charts, the most doubtful rows, and the number of doubtful rows.
    fn select_rows(&self, lines: &[u64]) -> Result<(Vec<ScoredRow>, Vec<ScoredRow>, usize), MixtureError> {
        let (mut plotted, mut doubtful, mut doubtful_count) = (Vec::new(), Vec::<ScoredRow>::new(), 0);
        let (step, width) = (lines.len().div_ceil(MAX_PLOTTED_ROWS), self.column_indices.len());
        for (batch, rows) in
            self.table.values().chunks(BATCH_ROWS * self.table.column_names().len()).enumerate()
        {
            let cells = self.select_cells(rows);
            let predictions = self.model.predict(&cells)?;
            for (offset, values) in cells.chunks(width).enumerate() {
                let index = batch * BATCH_ROWS + offset;
                let Some(row) =
                    describe_row(&predictions, offset, lines[index], self.get_labelled_group(index))
                else {
                    continue;
                };
                let is_doubtful = row.is_doubtful();
                doubtful_count += usize::from(is_doubtful);
                // Adding the multiple keeps a step from falling in with a cycle of groups in the file.
                let is_plotted = (index + index / step).is_multiple_of(step);
                for (rows, is_selected) in [(&mut plotted, is_plotted), (&mut doubtful, is_doubtful)] {
                    rows.extend(is_selected.then(|| ScoredRow { values: values.to_vec(), ..row.clone() }));
                }
            }
            doubtful.sort_by(ScoredRow::compare_doubt);
            doubtful.truncate(MAX_DOUBTFUL_ROWS);
        }
        Ok((plotted, doubtful, doubtful_count))
    }
}

/// Everything but the values of a row that has any.
fn describe_row(
    predictions: &Predictions,
    row: usize,
    line: u64,
    labelled_group: Option<usize>,
) -> Option<ScoredRow> {
    let (group, probabilities) =
        (labelled_group.or(predictions.groups[row])?, predictions.get_probabilities(row));
    let rivals = (0..probabilities.len()).filter(|&other| other != group);
    let rival = rivals.max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b]));
    Some(ScoredRow {
        line,
        values: Vec::new(),
        group,
        probability: probabilities[group],
        rival: rival.map(|rival| (rival, probabilities[rival])),
        ln_density: predictions.ln_densities[row],
        is_labelled: labelled_group.is_some(),
        is_outlier: predictions.outliers[row],
    })
}
