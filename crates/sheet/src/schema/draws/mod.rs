//! MCMC draws, in the layouts of R's posterior, ArviZ, Stan and Turing.

mod samplers;

use foldhash::HashSet;

use self::samplers::{count_saved_warm_up, find_non_markov_method, is_divergence_column, is_sampler_column};
use crate::decode::row::{Cell, Row};
use crate::decode::source::Source;
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::numeral::{Numeral, is_missing, is_not_finite};
use crate::options::ReadOptions;
use crate::role::Role;
use crate::table::columns::{AssignedColumn, Schema, TableKind};
use crate::table::header::Content;
use crate::table::layout::Layout;
use crate::table::names::NameIndex;
use crate::table::parse::ParseContext;
use crate::table::{RowVisitor, Table};
use crate::warning::Warning;

static SCHEMA: Schema = Schema {
    kind: TableKind::Draws,
    roles: &[
        (Role::Chain, &["chain ?id ?number"]),
        (Role::Iteration, &["iteration"]),
        (Role::Draw, &["draw"]),
        (Role::WarmUp, &["warmup"]),
    ],
    required_roles: &[Role::Chain],
    accepts_any_header: true,
    example: ".chain,.iteration,mu,sigma",
};

/// Draws of named parameters from chains of equal length.
#[derive(Debug, Clone, PartialEq)]
pub struct DrawsFile {
    /// The parameters, in the order of the file. Never empty.
    pub names: Vec<String>,
    /// The number of chains.
    pub chain_count: usize,
    /// Each parameter's finite draws, chain after chain.
    pub columns: Vec<Vec<f64>>,
    /// The number of divergent transitions, if the sampler recorded them.
    pub divergences: Option<usize>,
    /// The columns that numbered the chains and draws of the first file.
    pub layout: Layout,
    /// The warnings of all files.
    pub warnings: Vec<Warning>,
}

/// Reads the draws of one run, from one file or, as CmdStan writes them, from a file for each chain.
///
/// Without a chain column, a new chain starts where the header repeats or the iteration number restarts.
/// Saved warm-up and CmdStan's sampler columns other than `lp__` are omitted, and so, with a warning, is a
/// parameter with a non-finite draw.
pub fn read_draws(sources: &[Source], options: &ReadOptions) -> Result<DrawsFile, Error> {
    let [first, others @ ..] = sources else { return Err(Error::input("draws", ErrorKind::Empty)) };
    let (mut merged, mut non_finite_line) = read_file(first, options)?;
    for source in others {
        let (file, file_non_finite_line) = read_file(source, options)?;
        let lengths = [&merged, &file].map(|draws| draws.columns[0].len() / draws.chain_count);
        if file.names != merged.names {
            return Err(Error::input(source.name(), ErrorKind::ParameterMismatch(first.name().into())));
        }
        check_equal_lengths(lengths.into_iter()).map_err(|kind| Error::input(source.name(), kind))?;
        merged.chain_count += file.chain_count;
        merged.columns.iter_mut().zip(file.columns).for_each(|(column, more)| column.extend(more));
        merged.divergences = merged.divergences.zip(file.divergences).map(|(a, b)| a + b);
        for warning in file.warnings {
            let same_code = merged.warnings.iter_mut().find(|existing| existing.code() == warning.code());
            match (same_code, warning) {
                (Some(Warning::WarmUp(draws)), Warning::WarmUp(more)) => *draws += more,
                (Some(existing), warning) if *existing == warning => {}
                (_, warning) => merged.warnings.push(warning),
            }
        }
        merged.layout.tables.0.extend(file.layout.tables.0);
        non_finite_line = non_finite_line.or(file_non_finite_line);
    }
    if let Some(line) = non_finite_line {
        let parameters =
            std::mem::take(&mut merged.names).into_iter().zip(std::mem::take(&mut merged.columns));
        let (finite, others): (Vec<_>, Vec<_>) =
            parameters.partition(|(_, draws)| draws.iter().all(|x| x.is_finite()));
        (merged.names, merged.columns) = finite.into_iter().unzip();
        if merged.names.is_empty() {
            return Err(Error::input(first.name(), ErrorKind::NoFiniteParameter.at_line(line)));
        }
        merged.warnings.push(Warning::NotFinite {
            parameters: others.into_iter().map(|(name, _)| name).collect(),
            line,
        });
    }
    Ok(merged)
}

/// One file's draws, and the first line with a non-finite one.
fn read_file(source: &Source, options: &ReadOptions) -> Result<(DrawsFile, Option<u64>), Error> {
    let mut table = Table::open(source, &SCHEMA, options)?;
    if let Some(method) = find_non_markov_method(&table.header) {
        return Err(table.make_error(ErrorKind::NotMarkovChains(method)));
    }
    // A parameter may have the name of a sampler's column, such as `draw` or `tune`, but rarely its values.
    let header = table.header.clone();
    let is_valid_for = |role, cell: &str| match cell.parse::<f64>() {
        Ok(value) if role == Role::WarmUp => value == 0.0 || value == 1.0,
        Ok(value) => value.fract() == 0.0,
        Err(_) => role != Role::WarmUp || parse_boolean(cell).is_some(),
    };
    table.header.assigned.retain(|used| {
        used.is_requested || header.preview_cells(used.column).all(|cell| is_valid_for(used.role, cell))
    });
    // PyStan 3 interleaves its chains, under an index called `draws`. Each has its own step size.
    let find = |name: &str| header.names.iter().position(|header| header == name);
    let is_unnumbered =
        table.get_column(Role::Chain).is_none() && header.comments.is_empty() && find("lp__").is_some();
    let index = find("draws").filter(|&column| is_unnumbered && column == 0);
    let step_size = find("stepsize__").filter(|&column| {
        is_unnumbered && header.preview_cells(column).next() != header.preview_cells(column).nth(1)
    });
    if index.is_some() && find("stepsize__").is_none() {
        return Err(table.make_error(ErrorKind::InterleavedChains));
    }
    table.header.assigned.extend(index.map(|column| AssignedColumn::new(Role::Draw, column)));
    table.header.assigned.extend(step_size.map(|column| AssignedColumn::new(Role::Chain, column)));
    let (parameters, text_columns) = find_parameter_columns(&table)?;
    let warm_up_flag = table.get_column(Role::WarmUp);
    let name =
        |&index: &usize| if header.line.is_some() { header.names[index].clone() } else { "value".into() };
    let (names, text_columns): (Vec<_>, Vec<_>) =
        (parameters.iter().map(name).collect(), text_columns.iter().map(name).collect());
    let mut seen = HashSet::default();
    if let Some(repeated) = names.iter().find(|name| !seen.insert(*name)) {
        return Err(table.make_error(ErrorKind::RepeatedColumn(repeated.clone())));
    }
    let divergent = header.names.iter().position(|name| is_divergence_column(name));
    let warm_up_row_count = count_saved_warm_up(&header.comments);
    let (chain, iteration) =
        (table.get_column(Role::Chain), table.get_column(Role::Iteration).or(table.get_column(Role::Draw)));
    let (mut rows, mut context) = table.read(|| DrawCollector {
        chain,
        iteration,
        divergent,
        warm_up_row_count,
        warm_up_flag,
        columns: parameters.iter().map(|&column| (column, Vec::new())).collect(),
        ..DrawCollector::default()
    })?;

    if !rows.keys.is_sorted_by_key(DrawKey::index) {
        let mut order: Vec<usize> = (0..rows.keys.len()).collect();
        order.sort_by_key(|&index| rows.keys[index].index());
        rows.keys = order.iter().map(|&index| rows.keys[index]).collect();
        rows.columns
            .iter_mut()
            .for_each(|(_, draws)| *draws = order.iter().map(|&index| draws[index]).collect());
    }
    for pair in rows.keys.windows(2).filter(|pair| pair[0].index() == pair[1].index()) {
        context.record_error(pair[1].line, ErrorKind::RepeatedDraw { first_line: pair[0].line });
    }
    if step_size.is_some() && rows.keys.chunk_by(|a, b| a.chain == b.chain).any(|chain| chain.len() == 1) {
        return Err(table.make_error(ErrorKind::InterleavedChains));
    }
    let warm_up_count = rows.warm_up_lines.len();
    table.inferred.discarded_lines = rows.warm_up_lines;
    table.inferred.discarded_lines.sort_unstable();
    table.inferred.other_used_columns = parameters.iter().copied().chain(divergent).collect();
    table.inferred.other_used_columns.sort_unstable();
    let (layout, mut warnings) = table.finish(context, rows.keys.len(), "draws")?;
    let lengths = || rows.keys.chunk_by(|a, b| a.chain == b.chain).map(<[DrawKey]>::len);
    check_equal_lengths(lengths()).map_err(|kind| Error::input(source.name(), kind))?;
    warnings.extend((!text_columns.is_empty()).then_some(Warning::TextColumns(text_columns)));
    warnings.extend((warm_up_count > 0).then_some(Warning::WarmUp(warm_up_count)));
    let non_finite_line = rows.keys.iter().filter(|key| !key.finite).map(|key| key.line).min();
    let divergences = divergent.map(|_| rows.keys.iter().filter(|key| key.divergent).count());
    let (chain_count, columns) =
        (lengths().count(), rows.columns.into_iter().map(|(_, draws)| draws).collect());
    Ok((DrawsFile { names, chain_count, columns, divergences, layout, warnings }, non_finite_line))
}

/// The parameter columns, and the columns that are excluded only because they hold text.
fn find_parameter_columns(table: &Table) -> Result<(Vec<usize>, Vec<usize>), Error> {
    let header = &table.header;
    let is_turing = samplers::is_turing(&header.names);
    let candidates = table.unassigned_columns().filter(|&index| match header.line {
        Some(_) => !is_sampler_column(&header.names[index], is_turing),
        None => header.contents[index] == Content::Numbers,
    });
    let (text_columns, parameters): (Vec<_>, Vec<_>) = candidates.partition(|&index| {
        // A number in an unsupported form, such as (0.5), must not be classified as text.
        let is_numeric = |cell: &str| Numeral::parse_exact(cell.trim_matches(['(', ')', '-'])).is_some();
        header.contents[index] == Content::Text
            && header.preview_cells(index).any(|cell| parse_boolean(cell).is_none())
            && !header.preview_cells(index).any(is_numeric)
    });
    if parameters.is_empty() {
        Err(table.make_error(ErrorKind::NoRows("parameters with numbers")))
    } else {
        Ok((parameters, text_columns))
    }
}

/// Parses true as 1 and false as 0.
fn parse_boolean(text: &str) -> Option<f64> {
    [("false", 0.0), ("true", 1.0)]
        .into_iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(text))
        .map(|(_, value)| value)
}

fn check_equal_lengths(lengths: impl Iterator<Item = usize>) -> Result<(), ErrorKind> {
    let (shortest, longest) =
        lengths.fold((usize::MAX, 0), |(low, high), length| (low.min(length), high.max(length)));
    if shortest < longest { Err(ErrorKind::UnequalChains { shortest, longest }) } else { Ok(()) }
}

#[derive(Clone, Copy)]
struct DrawKey {
    chain: u32,
    iteration: i64,
    line: u64,
    divergent: bool,
    finite: bool,
}

impl DrawKey {
    fn index(&self) -> (u32, i64) {
        (self.chain, self.iteration)
    }
}

#[derive(Default)]
struct DrawCollector {
    chain: Option<usize>,
    iteration: Option<usize>,
    divergent: Option<usize>,
    warm_up_row_count: usize,
    warm_up_flag: Option<usize>,
    columns: Vec<(usize, Vec<f64>)>,
    keys: Vec<DrawKey>,
    chain_names: NameIndex,
    /// In a file without a chain column: the current chain, the index of its first key, and its row count.
    current_chain: u32,
    chain_start: usize,
    chain_row_count: usize,
    warm_up_lines: Vec<u64>,
}

impl DrawCollector {
    fn start_chain(&mut self) {
        (self.current_chain, self.chain_start, self.chain_row_count) =
            (self.current_chain + 1, self.keys.len(), 0);
    }

    /// The chain and iteration of a row.
    fn read_index(&mut self, row: Row, context: &mut ParseContext) -> Option<(u32, i64)> {
        let mut require_cell = |column: usize, role| {
            let is_blank = row.cell(column).is_blank();
            if is_blank {
                context.record_error(row.line, ErrorKind::Blank(role));
            }
            (!is_blank).then_some(column)
        };
        let chain = match self.chain {
            Some(column) => {
                Some(self.chain_names.intern(&row.cell(require_cell(column, Role::Chain)?).label()))
            }
            None => None,
        };
        let Some(column) = self.iteration else {
            return Some((chain.unwrap_or(self.current_chain), row.line as i64));
        };
        let column = require_cell(column, Role::Iteration)?;
        let Some(iteration) = context.read_number(row, column) else {
            if !context.has_error_at(row.line) {
                context.record_error(row.line, ErrorKind::Blank(Role::Iteration));
            }
            return None;
        };
        if chain.is_none()
            && self.keys.get(self.chain_start).is_some_and(|first| first.iteration == iteration as i64)
        {
            self.start_chain();
        }
        Some((chain.unwrap_or(self.current_chain), iteration as i64))
    }
}

#[inline]
fn read_draw(row: Row, column: usize, context: &mut ParseContext) -> f64 {
    match row.cell(column) {
        Cell::Number(value) => value,
        Cell::Text(text) if let Some(numeral) = Numeral::parse_common(text) => {
            context.resolve_numeral(numeral, text, column, row.line)
        }
        Cell::Text(_) if column >= row.width() => {
            if !context.has_error_at(row.line) {
                context.record_error(row.line, ErrorKind::ShortRow);
            }
            f64::NAN
        }
        Cell::Text(text) if is_missing(text) || is_not_finite(text) => f64::NAN,
        Cell::Text(text) => {
            parse_boolean(text).or_else(|| context.read_number(row, column)).unwrap_or(f64::NAN)
        }
    }
}

impl RowVisitor for DrawCollector {
    fn reads_column(&self, _: usize, _: Content) -> bool {
        true
    }

    fn visit_row(&mut self, row: Row, context: &mut ParseContext) {
        self.chain_row_count += 1;
        if self.chain_row_count <= self.warm_up_row_count
            || self.warm_up_flag.is_some_and(|index| read_draw(row, index, context) > 0.0)
        {
            return self.warm_up_lines.push(row.line);
        }
        if (self.keys.len() + 1) * self.columns.len() > limits::MAX_DRAWN_VALUES {
            let (what, remedy) = ("drawn values", "thin the draws or keep fewer parameters");
            return context
                .record_error(row.line, ErrorKind::Limit { what, limit: limits::MAX_DRAWN_VALUES, remedy });
        }
        let Some((chain, iteration)) = self.read_index(row, context) else { return };
        let mut finite = true;
        for (column, draws) in &mut self.columns {
            let value = read_draw(row, *column, context);
            finite &= value.is_finite();
            draws.push(value);
        }
        let divergent = self.divergent.is_some_and(|column| read_draw(row, column, context) > 0.0);
        self.keys.push(DrawKey { chain, iteration, line: row.line, divergent, finite });
    }

    fn visit_comment(&mut self, row: Row, _: &mut ParseContext) {
        if row.cell(0).text().contains("Adaptation terminated") {
            self.warm_up_lines.extend(self.keys.drain(self.chain_start..).map(|key| key.line));
            self.columns.iter_mut().for_each(|(_, draws)| draws.truncate(self.chain_start));
        }
    }

    fn visit_header(&mut self) {
        self.start_chain();
    }
}
