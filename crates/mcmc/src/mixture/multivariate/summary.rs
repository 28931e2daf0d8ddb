//! From the selected model to a [`Fit`]: numbers the groups, runs the chains and lists the warnings.

use super::data::prepare::Prepared;
use super::fitted::density::{ComponentSums, MultivariateDensity};
use super::fitted::full_data::fit_all_rows;
use super::fitted::run::{Reference, run_chains};
use super::result::{Fit, Group, Model};
use super::select::choice::{Finalist, Selection};
use super::settings::Settings;
use super::warning::Warning;
use crate::draws::Draws;
use crate::mixture::error::MixtureError;
use crate::mixture::progress::Monitor;
use crate::warning::ConvergenceWarning;

/// With fewer rows for each column, a fit gets a warning.
const MIN_ROWS_PER_COLUMN: usize = 5;
/// Another number of groups gets a warning if its probability is within this factor of the reported one's.
const CLOSE_CALL_ODDS: f64 = 3.0;

pub fn summarise_selection(
    prepared: &Prepared,
    selection: &Selection,
    settings: &Settings,
    monitor: Monitor,
) -> Result<Fit, MixtureError> {
    let finalist = &selection.finalists[selection.selected_index];
    let (space, dimension) = (&*finalist.candidate.space, prepared.columns.len());
    // The model's dimensions in the order of the table's columns.
    let mut dimensions: Vec<usize> = (0..dimension).collect();
    dimensions.sort_by_key(|&index| prepared.columns[index].index);
    let column_names: Vec<String> = dimensions.iter().map(|&index| get_name(prepared, index)).collect();
    let members = sort_groups(prepared, selection, dimensions[0]);
    let groups: Vec<usize> = (0..finalist.labels.len())
        .filter_map(|component| members.iter().position(|members| members.contains(&component)))
        .collect();
    let mut mode = finalist.candidate.parameters.clone();
    mode.components.iter_mut().zip(&finalist.labels).for_each(|(component, label)| component.label = *label);

    let (row_count, sampled_row_count) = (prepared.row_indices.len(), prepared.sample_indices.len());
    let full_fit = prepared
        .is_subsampled()
        .then(|| fit_all_rows(prepared, &space.transforms, mode.clone(), &groups, monitor))
        .transpose()?;
    let arrange = |mut figures: Vec<Vec<f64>>| {
        for (draws, &centre) in figures.iter_mut().zip(full_fit.iter().flat_map(|fit| &fit.figures)) {
            rescale_draws(draws, centre, sampled_row_count as f64 / row_count as f64);
        }
        name_draws(figures, &dimensions, &column_names, settings.chains)
    };
    let reference = Reference {
        prepared,
        space,
        mode: &mode,
        row_components: &finalist.completion.components,
        groups: &groups,
        group_count: members.len(),
    };
    let run = run_chains(&reference, settings, monitor, arrange)?;

    let sums = match &full_fit {
        Some(fit) => fit.parameters.components.iter().map(ComponentSums::new).collect(),
        None => run.sums,
    };
    let predict_component = |&component: &usize| {
        sums[component].to_predictive(groups[component], mode.pooling_strength, row_count as f64)
    };
    let mut components: Vec<_> = members.iter().flatten().map(predict_component).collect();
    let total_weight: f64 = components.iter().map(|component| component.weight).sum();
    components.iter_mut().for_each(|component| component.weight /= total_weight);
    let column_indices =
        (0..dimension).filter_map(|index| dimensions.iter().position(|&other| other == index)).collect();

    let create_group = |(group, summaries): (usize, &[crate::diagnostics::ParameterSummary])| Group {
        name: members[group]
            .iter()
            .find_map(|&component| finalist.labels[component])
            .map(|label| prepared.table.label_names()[label].clone()),
        share: summaries[0].summary,
        means: summaries[1..=dimension].iter().map(|parameter| parameter.summary).collect(),
        sds: summaries[1 + dimension..].iter().map(|parameter| parameter.summary).collect(),
        components: (1..=components.len()).filter(|number| components[number - 1].group == group).collect(),
    };
    let describe = |(finalist, &probability)| describe_model(prepared, finalist, probability, &dimensions);
    let candidates: Vec<Model> =
        selection.finalists.iter().zip(&selection.probabilities).map(describe).collect();
    let count_missing = |&row: &usize| {
        prepared.columns.iter().filter(|column| prepared.table.get_row(row)[column.index].is_nan()).count()
    };
    let mut warnings = list_warnings(prepared, selection, settings);
    warnings.extend(ConvergenceWarning::from_summaries(&run.summaries).into_iter().map(Warning::Convergence));
    Ok(Fit {
        groups: run.summaries.chunks_exact(1 + 2 * dimension).enumerate().map(create_group).collect(),
        group_probabilities: selection.group_probabilities.clone(),
        model: Model { groups: members.len(), ..candidates[selection.selected_index].clone() },
        log_likelihood: full_fit
            .map_or(finalist.candidate.expectation.ln_likelihood + space.ln_jacobian, |fit| {
                fit.ln_likelihood
            }),
        missing_cell_count: prepared.row_indices.iter().map(count_missing).sum(),
        density: MultivariateDensity { column_indices, transforms: space.transforms.clone(), components },
        parameters: run.summaries,
        draws: run.draws,
        converged: run.converged,
        column_names,
        candidates,
        row_count,
        sampled_row_count,
        warnings,
    })
}

fn get_name(prepared: &Prepared, dimension: usize) -> String {
    prepared.table.column_names()[prepared.columns[dimension].index].clone()
}

/// The components of each group, with the groups in rising order of their mean in `dimension`.
fn sort_groups(prepared: &Prepared, selection: &Selection, dimension: usize) -> Vec<Vec<usize>> {
    let responsibilities = &selection.finalists[selection.selected_index].completion.responsibilities;
    let values = prepared
        .sample_indices
        .iter()
        .map(|&row| prepared.table.get_row(row)[prepared.columns[dimension].index]);
    let compute_mean = |members: &[usize]| {
        let cells = members.iter().flat_map(|&member| values.clone().zip(&responsibilities[member]));
        let observed = cells.filter(|(value, _)| !value.is_nan());
        let (sum, total) =
            observed.fold((0.0, 0.0), |(sum, total), (value, weight)| (sum + weight * value, total + weight));
        sum / total
    };
    let mut groups = selection.groups.clone();
    groups.sort_by(|a, b| f64::total_cmp(&compute_mean(a), &compute_mean(b)));
    groups
}

/// Turns `draws` given a `sampling_fraction` of the rows into draws given all rows, whose estimate is `centre`. A
/// posterior from thousands of rows is nearly normal, with a variance inversely proportional to their number.
fn rescale_draws(draws: &mut [f64], centre: f64, sampling_fraction: f64) {
    let mean = draws.iter().sum::<f64>() / draws.len() as f64;
    draws.iter_mut().for_each(|draw| *draw = centre + sampling_fraction.sqrt() * (*draw - mean));
}

/// Names the recorded `figures`, and puts each group's columns in the order of `dimensions`.
fn name_draws(
    mut figures: Vec<Vec<f64>>,
    dimensions: &[usize],
    column_names: &[String],
    chain_count: usize,
) -> Result<Draws, MixtureError> {
    let ln_likelihood = ("log_likelihood".to_owned(), figures.pop().unwrap_or_default());
    let mut named = Vec::new();
    for (figures, number) in figures.chunks_mut(1 + 2 * dimensions.len()).zip(1..) {
        named.push((format!("share[{number}]"), std::mem::take(&mut figures[0])));
        for (figures, statistic) in figures[1..].chunks_mut(dimensions.len()).zip(["mean", "sd"]) {
            let columns = dimensions.iter().zip(column_names);
            named.extend(columns.map(|(&index, name)| {
                (format!("{statistic}[{number},{name}]"), std::mem::take(&mut figures[index]))
            }));
        }
    }
    let (names, columns) = named.into_iter().chain([ln_likelihood]).unzip();
    Ok(Draws::new(names, chain_count, columns)?)
}

fn describe_model(prepared: &Prepared, finalist: &Finalist, probability: f64, dimensions: &[usize]) -> Model {
    let candidate = &finalist.candidate;
    let skewed = dimensions.iter().filter(|&&index| candidate.space.transforms[index].is_skewed);
    Model {
        components: candidate.component_count(),
        groups: finalist.dendrogram.get_median_count(),
        degrees_of_freedom: Some(candidate.parameters.get_degrees_of_freedom())
            .filter(|degrees| degrees.is_finite()),
        skewed_columns: skewed.map(|&index| get_name(prepared, index)).collect(),
        log_evidence: candidate.score,
        probability,
    }
}

fn list_warnings(prepared: &Prepared, selection: &Selection, settings: &Settings) -> Vec<Warning> {
    let (row_count, column_count) = (prepared.row_indices.len(), prepared.columns.len());
    let (finalist, group_count) = (&selection.finalists[selection.selected_index], selection.groups.len());
    let empty_count = prepared.table.row_count() - row_count;
    let probabilities = &selection.group_probabilities;
    let rival = (1..=probabilities.len())
        .filter(|&count| {
            count != group_count
                && CLOSE_CALL_ODDS * probabilities[count - 1] > probabilities[group_count - 1]
        })
        .max_by(|a, b| probabilities[a - 1].total_cmp(&probabilities[b - 1]));
    let (component_count, separate_count) =
        (finalist.candidate.component_count(), finalist.dendrogram.get_median_count());
    let is_stated = settings.components.is_some();
    let warnings = [
        (empty_count > 0).then_some(Warning::EmptyRows { row_count: empty_count }),
        (row_count < MIN_ROWS_PER_COLUMN * column_count)
            .then_some(Warning::FewRows { row_count, column_count }),
        rival.map(|group_count| Warning::CloseCall {
            group_count,
            probability: probabilities[group_count - 1],
        }),
        (!is_stated && component_count > 1 && component_count == settings.max_components)
            .then_some(Warning::SearchLimit { component_count }),
        (is_stated && separate_count < group_count)
            .then_some(Warning::IndistinctGroups { group_count: separate_count }),
    ];
    prepared.warnings.iter().cloned().chain(warnings.into_iter().flatten()).collect()
}
