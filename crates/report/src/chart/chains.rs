//! Charts that show whether Markov chains have mixed.

use rayon::prelude::*;

use super::curve::Curve;
use super::figure::{
    Axis, Figure, Mark, Panel, Row, Swatch, Ticks, compute_extent, is_drawable, widen_range,
};
use super::style::{FOREGROUND, Pen, get_hue, with_alpha};
use super::{Chart, format_omission, join_phrases};
use crate::number;

const MAX_PARAMETERS: usize = 12;
const MAX_CHAINS: usize = 8;
/// A trace is thinned to about this many draws, its width in pixels.
const TRACE_DRAW_COUNT: usize = 300;
const RANK_BIN_COUNT: usize = 20;

/// One parameter's draws.
#[derive(Debug, Clone)]
pub struct Trace<'a> {
    /// The parameter's name, with its unit if it has one.
    pub name: &'a str,
    /// Each chain's draws, in order.
    pub chains: Vec<&'a [f64]>,
}

impl Trace<'_> {
    fn shown_chains(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.chains.iter().copied().take(MAX_CHAINS).enumerate()
    }

    fn draws(&self) -> impl Iterator<Item = f64> {
        self.chains.iter().copied().flatten().copied().filter(|&draw| is_drawable(draw))
    }
}

/// Each parameter's draws in order, thinned, with each chain's density of all its draws alongside.
/// Shows up to 12 parameters and 8 chains.
pub fn traces(title: &str, parameters: &[Trace]) -> Chart {
    let shown = &parameters[..parameters.len().min(MAX_PARAMETERS)];
    let mut figure = Figure { columns: [&[0.82, 0.18], &[0.8, 0.2]], ..Figure::grid(Vec::new()) };
    for (row, parameter) in shown.iter().enumerate() {
        let label = |text| if row + 1 == shown.len() { text } else { "" };
        let mut trace = Panel::new(Axis::new(label("Draw"), Ticks::Integers), Axis::numbers(""));
        let mut density =
            Panel::new(Axis::new(label("Density"), Ticks::Hidden), Axis::new("", Ticks::Hidden));
        for (index, draws) in parameter.shown_chains() {
            let thinned = draws.iter().zip(1..).step_by(draws.len().div_ceil(TRACE_DRAW_COUNT).max(1));
            let pen = Pen { colour: with_alpha(get_hue(index), 0.8), ..Pen::solid(get_hue(index), 0.8) };
            trace.marks.push(Mark::Line(
                thinned.map(|(&draw, iteration)| (f64::from(iteration), draw)).collect(),
                pen,
            ));
            let transposed = Curve::from_draws("", draws).points.into_iter().map(|(x, y)| (y, x));
            density.marks.push(Mark::Line(transposed.collect(), Pen { width: 1.4, ..Pen::series(index) }));
        }
        let range = compute_extent(trace.marks.iter().flat_map(Mark::points).map(|point| point.1));
        let range = range.map(|range| widen_range(range, 0.06));
        let max_length = parameter.chains.iter().map(|draws| draws.len()).max().unwrap_or(0);
        trace.x.set_range(0.0, max_length as f64);
        trace.title = parameter.name.to_owned();
        for panel in [trace, density] {
            figure.panels.push(Panel { y: panel.y.with_range(range), height: 105.0, ..panel });
        }
    }
    for index in 0..count_chains(shown).min(MAX_CHAINS) {
        figure.add_legend_entry(&format_chain_name(index), Swatch::Line(Pen::series(index)));
    }
    let ranges = parameters.iter().filter_map(|parameter| {
        let (lower, upper) = compute_extent(parameter.draws())?;
        Some(format!("{} stays within {}", parameter.name, number::format_range(lower, upper)))
    });
    let description = format!("Each chain's draws in order, and their density: {}", join_phrases(ranges));
    Chart::new(title, &description, figure).with_caption(format_omissions(parameters))
}

/// For each parameter and chain, a histogram of where the chain's draws rank among those of all
/// chains (Vehtari et al. 2021). Chains that have mixed give uniform bars. Shows up to 12 parameters
/// and 8 chains.
pub fn ranks(title: &str, parameters: &[Trace]) -> Chart {
    let mut panels = Vec::new();
    let mut max_heights = Vec::new();
    let heights: Vec<_> = parameters.par_iter().take(MAX_PARAMETERS).map(compute_rank_heights).collect();
    for (parameter, heights) in parameters.iter().zip(heights) {
        let max_height = heights.iter().flatten().copied().fold(1.0, f64::max);
        let unit = 0.85 / max_height.max(1.4);
        let names = (0..heights.len()).map(|index| Row::new(format_chain_name(index))).collect();
        let x = Axis::new("Rank among all draws", Ticks::Percent).with_range(Some((0.0, 1.0)));
        let mut panel = Panel::new(x, Axis::rows(names));
        (panel.title, panel.height) = (parameter.name.to_owned(), 30.0 * heights.len() as f64);
        for (chain, heights) in heights.iter().enumerate() {
            let baseline = -0.5 - chain as f64;
            let edge = |bin: usize| bin as f64 / RANK_BIN_COUNT as f64;
            let bars = heights.iter().enumerate().filter(|(_, height)| **height > 0.0);
            let bars =
                bars.map(|(bin, height)| [(edge(bin), baseline), (edge(bin + 1), baseline + height * unit)]);
            panel.marks.push(Mark::Bars(bars.collect(), with_alpha(get_hue(chain), 0.8)));
            panel.marks.push(Mark::HorizontalLine(baseline + unit, Pen::solid(FOREGROUND, 0.8)));
        }
        panels.push(panel);
        max_heights.push(format!("{} {}", parameter.name, number::format_decimals(max_height, 1)));
    }
    let mut figure = Figure::grid(panels);
    figure
        .add_legend_entry("Height expected of well-mixed chains", Swatch::Line(Pen::solid(FOREGROUND, 0.8)));
    let description = format!(
        "Rank histograms by chain. Tallest bar over its expected height: {}",
        join_phrases(max_heights)
    );
    Chart::new(title, &description, figure).with_caption(format_omissions(parameters))
}

/// Each shown chain's count in each rank bin, divided by the expected count. Tied draws are split among the
/// bins that they span, so a discrete parameter that mixes well also gives uniform bars.
fn compute_rank_heights(parameter: &Trace) -> Vec<[f64; RANK_BIN_COUNT]> {
    let mut pooled: Vec<(f64, usize)> = Vec::new();
    for (chain, draws) in parameter.chains.iter().enumerate() {
        pooled.extend(draws.iter().filter(|&&draw| is_drawable(draw)).map(|&draw| (draw, chain)));
    }
    pooled.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let bins_per_draw = RANK_BIN_COUNT as f64 / pooled.len() as f64;
    let mut heights = vec![[0.0; RANK_BIN_COUNT]; parameter.chains.len()];
    let mut start = 0.0;
    for tie in pooled.chunk_by(|a, b| a.0 == b.0) {
        let width = tie.len() as f64 * bins_per_draw;
        let fractions = (start as usize..((start + width).ceil() as usize).min(RANK_BIN_COUNT))
            .map(|bin| (bin, ((start + width).min(bin as f64 + 1.0) - start.max(bin as f64)) / width));
        for (bin, fraction) in fractions {
            for &(_, chain) in tie {
                heights[chain][bin] +=
                    fraction * RANK_BIN_COUNT as f64 / parameter.chains[chain].len() as f64;
            }
        }
        start += width;
    }
    heights.truncate(MAX_CHAINS);
    heights
}

fn format_chain_name(index: usize) -> String {
    format!("Chain {}", index + 1)
}

fn count_chains(parameters: &[Trace]) -> usize {
    parameters.iter().map(|parameter| parameter.chains.len()).max().unwrap_or(0)
}

fn format_omissions(parameters: &[Trace]) -> String {
    let chains = format_omission(count_chains(parameters), MAX_CHAINS, "chains");
    format!("{} {chains}", format_omission(parameters.len(), MAX_PARAMETERS, "parameters"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_heights(chains: [&[f64]; 2], expected: impl Fn(usize, usize) -> f64) {
        for (chain, heights) in
            compute_rank_heights(&Trace { name: "", chains: chains.to_vec() }).iter().enumerate()
        {
            for (bin, height) in heights.iter().enumerate() {
                assert!((height - expected(chain, bin)).abs() < 1e-9, "chain {chain}, bin {bin}: {height}");
            }
        }
    }

    #[test]
    fn disjoint_chains_fill_half_the_bins_each() {
        let draws: Vec<f64> = (0..200).map(f64::from).collect();
        assert_heights(
            [&draws[..100], &draws[100..]],
            |chain, bin| if bin / 10 == chain { 2.0 } else { 0.0 },
        );
    }

    #[test]
    fn tied_draws_give_uniform_heights() {
        assert_heights([&[0.0, 0.0, 1.0], &[1.0, 0.0, 0.0]], |_, _| 1.0);
    }
}
