//! Calls of the Python package, beside the same calls of `windrow-api` and beside a peer.

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use windrow_api::study::Study;
use windrow_api::{Destination, Request, RunContext, Source, run_analysis};
use windrow_sheet::OutputTable;

use crate::inputs::{self, CHAIN_COUNT, MANGO_COUNTS, NORMALS};
use crate::measure::{Estimate, Measurement, RunResult};
use crate::table::{format_duration, format_grouped, format_ratio};
use crate::workbench::{PEER_INPUT, Workbench};

pub const HEADER: &[&str] = &["Call", "Crate", "Python", "Target", "Peer", "Peer's time", "Python ratio"];

const SCRIPT: &str = "package.py";
const MAX_IMPORT_SECONDS: f64 = 0.1;
/// A call may take this long besides [`MAX_RATIO`] times the crate's time.
const MAX_FIXED_SECONDS: f64 = 1e-3;
const MAX_RATIO: f64 = 1.1;
const PARAMETER_COUNT: usize = 10;

type Columns = Vec<(String, Vec<f64>)>;

/// One function's arguments.
#[derive(Default)]
struct Call {
    command: &'static str,
    options: Value,
    /// The tables in memory, by the key of their option.
    tables: Vec<(&'static str, Columns)>,
    /// The JSON pointer of a number that both sides must give exactly.
    pointer: &'static str,
    /// A script of `peers/`, its arguments and its `--peer`. [`PEER_INPUT`] has the values of `tables`.
    peer: Option<(&'static str, String, &'static str)>,
}

/// Writes any input files, and describes the call.
type Prepare = dyn Fn(&Workbench) -> Result<Call>;

pub struct PythonRow {
    pub name: String,
    /// `None` for the import.
    prepare: Option<Box<Prepare>>,
}

pub fn list_rows() -> Vec<PythonRow> {
    let mut rows = vec![PythonRow { name: "Python: import".to_owned(), prepare: None }];
    let mut add = |name: &str, sizes: [usize; 2], prepare: fn(&Workbench, usize) -> Result<Call>| {
        rows.extend(sizes.map(|size| PythonRow {
            name: format!("Python: {}", name.replace("{}", &format_grouped(size))),
            prepare: Some(Box::new(move |bench| prepare(bench, size))),
        }));
    };
    add("estimate, {} counted trees", [10, 100_000], |_, tree_count| {
        let counts = match tree_count {
            10 => MANGO_COUNTS.to_vec(),
            _ => inputs::sample("negative-binomial(200,5)", tree_count)?,
        };
        let (options, tables) =
            (json!({ "trees": 180 * tree_count }), vec![("data", name_column("count", counts))]);
        Ok(Call { command: "estimate", options, tables, pointer: "/fruit/median", peer: None })
    });
    add("plan, roster of {}", [1000, 100_000], |_, tree_count| {
        let number =
            |to_label: fn(usize) -> usize| (0..tree_count).map(|tree| (to_label(tree) + 1) as f64).collect();
        let roster = [
            name_column("tree", number(|tree| tree)),
            name_column("row", number(|tree| tree / 100)),
            name_column("position", number(|tree| tree % 100)),
        ];
        let (options, tables) = (json!({ "sample": 40 }), vec![("roster", roster.concat())]);
        Ok(Call { command: "plan", options, tables, pointer: "/chosen/0/probability", peer: None })
    });
    add("simulate, {} draws", [1000, 1_000_000], |_, draw_count| {
        let options = json!({ "trees": 1800, "count": "normal(80,8)", "weight": 150, "draws": draw_count });
        Ok(Call { command: "simulate", options, pointer: "/fruit/median", ..Call::default() })
    });
    add("mixture, {} rows", [1000, 200_000], |_, row_count| {
        let tables = vec![("data", name_column("value", inputs::sample_two_groups(NORMALS, row_count)?))];
        let peer = Some(("groups.py", PEER_INPUT.to_owned(), "scikit-learn"));
        Ok(Call { command: "mixture", options: json!({}), tables, pointer: "/groups/0/mean/median", peer })
    });
    add("Mixture.fit, {} rows × 5", [300, 20_000], |bench, row_count| {
        let noise = inputs::sample("normal(0,1)", 5 * row_count)?;
        let shift = |(row, value): (usize, &f64)| value + if row % 3 == 0 { 4.0 } else { 0.0 };
        let values = noise.chunks(row_count).map(|column| column.iter().enumerate().map(shift).collect());
        let columns: Columns = (0..).map(|index| format!("x{index}")).zip(values).collect();
        let add_column = |table: OutputTable<'static>, (header, values): (String, Vec<f64>)| {
            table.numbers(&header, values)
        };
        bench.save("table.csv", &columns.iter().cloned().fold(OutputTable::new(), add_column))?;
        let (options, tables) = (json!({ "all-columns": true }), vec![("data", columns)]);
        let peer = Some(("multivariate.py", "table.csv".to_owned(), "scikit-learn"));
        Ok(Call { command: "mixture", options, tables, pointer: "/groups/0/share/median", peer })
    });
    add("review, {} deliveries", [10, 100_000], |bench, row_count| {
        bench.save("sheet.csv", &OutputTable::new().numbers("count", MANGO_COUNTS.to_vec()))?;
        // A delivery of 500 kg is the crop of 45 trees.
        let command = format!("estimate sheet.csv --trees {} --fruit-weight 150 --json", 45 * row_count);
        bench.write("forecast.json", bench.run_windrow(&command)?)?;
        let tables = vec![("actual", name_column("actual_kg", inputs::sample("gamma(50,0.1)", row_count)?))];
        let options = json!({ "data": "forecast.json", "season": "2026" });
        Ok(Call { command: "review", options, tables, pointer: "/farm/error", peer: None })
    });
    add("diagnose, 4 × {} × 10", [1000, 100_000], |_, draw_count| {
        let draws = inputs::sample_autoregressions(draw_count, PARAMETER_COUNT)?;
        let mut columns: Columns = (0..).map(|index| format!("x{index}")).zip(draws).collect();
        let chains = (0..CHAIN_COUNT * draw_count).map(|index| (index / draw_count + 1) as f64);
        columns.insert(0, (".chain".to_owned(), chains.collect()));
        let arguments = format!("{PEER_INPUT} --chains {CHAIN_COUNT} --parameters {PARAMETER_COUNT}");
        let (tables, peer) = (vec![("data", columns)], Some(("diagnostics.py", arguments, "arviz-threads")));
        Ok(Call { command: "diagnose", options: json!({}), tables, pointer: "/parameters/x0/rhat", peer })
    });
    add("run, study of {} counted trees", [10, 100_000], |bench, tree_count| {
        let counts = inputs::sample("negative-binomial(200,5)", tree_count)?;
        bench.save("sheet.csv", &OutputTable::new().numbers("count", counts))?;
        bench.write(
            "study.toml",
            "version = 1\n[[analysis]]\ncommand = 'estimate'\ndata = 'sheet.csv'\ntrees = 1e6",
        )?;
        let (options, pointer) = (json!({ "study": "study.toml" }), "/analyses/estimate/fruit/median");
        Ok(Call { command: "run", options, pointer, ..Call::default() })
    });
    rows
}

fn name_column(header: &str, values: Vec<f64>) -> Columns {
    vec![(header.to_owned(), values)]
}

impl PythonRow {
    /// Fails unless Python gives exactly the crate's answer.
    pub fn measure_cells(&self, bench: &Workbench) -> Result<Vec<String>> {
        let format_target = |python: &Measurement, limit: f64| {
            format!("{}, {}", format_duration(limit), if python.seconds <= limit { "met" } else { "missed" })
        };
        let Some(prepare) = &self.prepare else {
            let python = bench.time_peer(SCRIPT, "--peer import")?;
            return Ok(vec!["–".to_owned(), python.to_string(), format_target(&python, MAX_IMPORT_SECONDS)]);
        };
        let call = prepare(bench)?;
        let (library, python) = (call.time_crate(bench)?, call.time_python(bench)?);
        library.answer.check_against(&python.answer).context("the crate and Python disagree")?;
        let target = format_target(&python, MAX_FIXED_SECONDS + MAX_RATIO * library.seconds);
        let mut cells = vec![library.to_string(), python.to_string(), target];
        if let Some((script, arguments, name)) = &call.peer {
            bench.write_peer_input(&call.concatenate_values(|header| header != ".chain"))?;
            let peer = bench.time_peer(script, &format!("{arguments} --peer {name}"))?;
            cells.extend([
                format!("`{name}`"),
                peer.to_string(),
                format_ratio(peer.seconds / python.seconds),
            ]);
        }
        Ok(cells)
    }
}

impl Call {
    fn concatenate_values(&self, is_selected: impl Fn(&str) -> bool) -> Vec<f64> {
        let columns = self.tables.iter().flat_map(|(_, columns)| columns);
        columns.filter(|(header, _)| is_selected(header)).flat_map(|(_, values)| values).copied().collect()
    }

    /// From columns that are in a `Source` already, to the JSON.
    fn time_crate(&self, bench: &Workbench) -> Result<Measurement> {
        let mut options = self.options.as_object().cloned().unwrap_or_default();
        let mut context = RunContext { base_directory: bench.path(""), ..RunContext::default() };
        for (key, columns) in &self.tables {
            options.insert((*key).to_owned(), json!(key));
            context = context.with_input(Source::from_columns(key, columns.clone()));
        }
        let run = |seed| match options.get("study").and_then(Value::as_str) {
            Some(path) => {
                let study = Study { seed, ..Study::read(&bench.path(path))? };
                Ok(study.run(Destination::Memory, None)?.build_report()?.results)
            }
            None => {
                let request = Request::from_options(self.command, &options)?;
                Ok(run_analysis(&request, &RunContext { seed, ..context.clone() })?.to_json())
            }
        };
        bench.effort.measure(run, |json| {
            let value = json.pointer(self.pointer).and_then(Value::as_f64).context(self.pointer)?;
            Ok(RunResult::from_estimates([Estimate(value, 0.0)]))
        })
    }

    fn time_python(&self, bench: &Workbench) -> Result<Measurement> {
        let describe = |(key, columns): &(&str, Columns)| {
            let lengths = columns.iter().map(|(header, values)| (header.clone(), json!(values.len())));
            ((*key).to_owned(), lengths.collect::<Value>())
        };
        let tables: Map<_, _> = self.tables.iter().map(describe).collect();
        let Self { command, options, pointer, .. } = self;
        let description =
            json!({ "command": command, "options": options, "tables": tables, "pointer": pointer });
        bench.write("call.json", description.to_string())?;
        bench.write_peer_input(&self.concatenate_values(|_| true))?;
        bench.time_peer(SCRIPT, &format!("--call call.json --input {PEER_INPUT} --peer call"))
    }
}
