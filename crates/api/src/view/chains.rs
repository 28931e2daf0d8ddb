//! What every view of Markov chains shows.

use windrow_dist::{Level, Summary};
use windrow_mcmc::{Diagnostics, Draws, ParameterSummary};

use windrow_report::chart::{self, Trace};
use windrow_report::{Column, Format, Part, number};

pub(super) fn build_parameter_columns(parameters: &[ParameterSummary], level: Level) -> Vec<Column> {
    [build_summary_columns(parameters, level), build_diagnostic_columns(parameters)].concat()
}

/// Name, mean, sd, median and the bounds of the interval, each rounded to suit its parameter.
fn build_summary_columns(parameters: &[ParameterSummary], level: Level) -> Vec<Column> {
    let column = |header: &str, value: fn(&ParameterSummary) -> Option<f64>| {
        Column::with_row_formats(
            header,
            parameters.iter().map(|parameter| (value(parameter), get_format(parameter, value(parameter)))),
        )
    };
    let (lower, upper) = level.tail_probabilities();
    vec![
        Column::text("Parameter", parameters.iter().map(|parameter| &parameter.name)),
        column("Mean", |parameter| parameter.summary.mean),
        column("SD", |parameter| parameter.summary.sd),
        column("Median", |parameter| Some(parameter.summary.median)),
        column(&number::format_level(lower), |parameter| Some(parameter.summary.lower)),
        column(&number::format_level(upper), |parameter| Some(parameter.summary.upper)),
    ]
}

/// R-hat, and the bulk and tail effective sample sizes.
fn build_diagnostic_columns(parameters: &[ParameterSummary]) -> Vec<Column> {
    let column = |header: &str, format, value: fn(&Diagnostics) -> Option<f64>| {
        Column::numbers(header, parameters.iter().map(|parameter| value(&parameter.diagnostics)), format)
    };
    vec![
        column("R-hat", Format::Decimals(3), |diagnostics| diagnostics.rhat),
        column("Bulk ESS", Format::Integer, |diagnostics| diagnostics.ess_bulk),
        column("Tail ESS", Format::Integer, |diagnostics| diagnostics.ess_tail),
    ]
}

/// A heavy tail can inflate the sd far beyond the interval, which would round the median away. And no figure
/// of a parameter that keeps one sign may read as zero.
fn get_format(parameter: &ParameterSummary, figure: Option<f64>) -> Format {
    let Summary { sd, lower, upper, .. } = parameter.summary;
    let half_range = (upper - lower) / 2.0;
    let uncertainty = sd.map_or(half_range, |sd| if half_range > 0.0 { sd.min(half_range) } else { sd });
    let keeps_sign = lower > 0.0 || upper < 0.0;
    Format::Uncertainty(
        figure.filter(|_| keeps_sign).map_or(uncertainty, |figure| uncertainty.min(figure.abs())),
    )
}

/// `4 chains of 1,000 draws`.
pub(super) fn format_run_length(draws: &Draws) -> String {
    let chains = number::format_count(draws.chains() as u64, "chain", "chains");
    format!("{chains} of {}", number::format_count(draws.iterations() as u64, "draw", "draws"))
}

/// Whether a mixture's chains converged, with their length and their worst diagnostics.
pub(super) fn describe_convergence(
    has_converged: bool,
    draws: &Draws,
    parameters: &[ParameterSummary],
) -> String {
    let verdict = if has_converged { "Converged in" } else { "Short of the targets after" };
    format!("{verdict} {}. {}", format_run_length(draws), describe_worst_diagnostics(parameters))
}

/// A sentence with the worst R-hat and effective sample size.
pub(super) fn describe_worst_diagnostics(parameters: &[ParameterSummary]) -> String {
    let figures = |figure: fn(&Diagnostics) -> Option<f64>| {
        parameters.iter().filter_map(move |parameter| figure(&parameter.diagnostics))
    };
    let Some(ess) = figures(Diagnostics::get_min_ess).reduce(f64::min) else {
        return "No parameter varies.".to_owned();
    };
    let ess = number::format_integer(ess.floor());
    match figures(|diagnostics| diagnostics.rhat).reduce(f64::max) {
        Some(rhat) => format!(
            "The largest R-hat is {} and the smallest effective sample size {ess}.",
            number::format_decimals(rhat, 3)
        ),
        None => format!("The smallest effective sample size is {ess}."),
    }
}

/// The draws of those `parameters` that vary, in their order.
pub(super) fn list_traces<'a>(draws: &'a Draws, parameters: &'a [ParameterSummary]) -> Vec<Trace<'a>> {
    let trace = |parameter: &'a ParameterSummary| {
        let chains = draws.column(&parameter.name)?.chunks(draws.iterations()).collect();
        Some(Trace { name: &parameter.name, chains })
    };
    parameters.iter().filter(|parameter| parameter.diagnostics.ess_bulk.is_some()).filter_map(trace).collect()
}

/// Traces and rank plots, with how to read them.
pub(super) fn build_mixing_part(traces: &[Trace]) -> Part {
    Part::new("How the chains mixed")
        .text(
            "Chains that have mixed cover the same band with no drift, and their ranks are level. A chain \
             that sits apart, or whose bars slope, has not seen the whole posterior.",
        )
        .chart(chart::traces("Traces", traces))
        .chart(chart::ranks("Rank plots", traces))
}
