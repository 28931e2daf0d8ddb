//! What every view of a mixture's groups shows.

use windrow_dist::{Level, Summary};
use windrow_report::{Column, Format, number};

/// `2`, or `2 (Gentoo)` for a group with a name.
pub(super) fn format_group_label(index: usize, name: Option<&str>) -> String {
    format!("{}{}", index + 1, name.map(|name| format!(" ({name})")).unwrap_or_default())
}

/// The digits that an interval leaves.
pub(super) fn get_interval_format(summary: &Summary) -> Format {
    Format::Uncertainty((summary.upper - summary.lower) / 2.0)
}

/// One decimal, or as many as keep a tiny share from reading as none and its complement as all.
pub(super) fn get_share_format(share: &Summary) -> Format {
    let margin = share.median.min(1.0 - share.median);
    Format::Percent(if margin > 0.0 { (-1.0 - margin.log10()).ceil().clamp(1.0, 10.0) as u8 } else { 0 })
}

/// A share in whole percent, unless that would read as none or all.
pub(super) fn format_share(share: &Summary) -> String {
    if (0.01..0.99).contains(&share.median) {
        number::format_percent(share.median, 0)
    } else {
        get_share_format(share).apply(share.median)
    }
}

/// A column of medians, and one for each end of the intervals.
pub(super) fn build_interval_columns(
    header: &str,
    summaries: &[Option<Summary>],
    level: Level,
    get_format: fn(&Summary) -> Format,
) -> [Column; 3] {
    let build_column = |header: String, get_figure: fn(&Summary) -> f64| {
        let cells = summaries.iter().map(|summary| {
            (summary.as_ref().map(get_figure), summary.as_ref().map_or(Format::Plain, get_format))
        });
        Column::with_row_formats(header, cells)
    };
    let (lower, upper) = level.tail_probabilities();
    [
        build_column(header.to_owned(), |summary| summary.median),
        build_column(format!("{header} {}", number::format_level(lower)), |summary| summary.lower),
        build_column(format!("{header} {}", number::format_level(upper)), |summary| summary.upper),
    ]
}

/// The probability of 1, 2, … groups.
pub(super) fn build_group_count_columns(probabilities: &[f64]) -> Vec<Column> {
    vec![
        Column::numbers("Groups", (1..=probabilities.len()).map(|count| count as f64), Format::Integer),
        Column::numbers("Chance", probabilities.iter().copied(), Format::Probability),
    ]
}
