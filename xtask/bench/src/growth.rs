//! Features that have no peer, timed through the command at a typical size and at ten times that.

use anyhow::Result;

use crate::designs::Design;
use crate::formats::{FORMATS, Writer};
use crate::inputs::{self, NORMALS, Orchard, POISSONS, build_value_table};
use crate::measure::RunResult;
use crate::seasons;
use crate::table::{format_duration, format_grouped, format_ratio};
use crate::workbench::Workbench;

pub const HEADER: &[&str] = &["Feature", "Usual size", "Time", "At ten times the size", "Growth"];

/// Writes the input files for a size, and returns the command's arguments.
type Prepare = dyn Fn(&Workbench, usize) -> Result<String>;

pub struct Feature {
    pub name: String,
    size: usize,
    unit: &'static str,
    prepare: Box<Prepare>,
}

impl Feature {
    fn new(
        name: impl Into<String>,
        (size, unit): (usize, &'static str),
        prepare: impl Fn(&Workbench, usize) -> Result<String> + 'static,
    ) -> Self {
        Self { name: name.into(), size, unit, prepare: Box::new(prepare) }
    }

    pub fn measure_cells(&self, bench: &Workbench) -> Result<Vec<String>> {
        let seconds = |size| -> Result<f64> {
            Ok(bench.time_command(&(self.prepare)(bench, size)?, |_| Ok(RunResult::default()))?.seconds)
        };
        let (typical, large) = (seconds(self.size)?, seconds(10 * self.size)?);
        Ok(vec![
            format!("{} {}", format_grouped(self.size), self.unit),
            format_duration(typical),
            format_duration(large),
            format_ratio(large / typical),
        ])
    }
}

pub fn list_rows() -> Vec<Feature> {
    [
        list_mixture_features(),
        list_harvest_features(),
        list_season_features(),
        list_report_features(),
        list_format_features(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

const ROWS: (usize, &str) = (2000, "rows");

/// A mixture of two groups with these `laws`.
fn build_mixture_feature(name: &str, laws: [&'static str; 2], options: &'static str) -> Feature {
    Feature::new(name, ROWS, move |bench, rows| {
        let table = build_value_table(inputs::sample_two_groups(laws, rows)?);
        let has_trials = options.contains("--family binomial");
        bench
            .save("data.csv", &if has_trials { table.numbers("trials", vec![20.0; rows]) } else { table })?;
        Ok(format!("mixture data.csv {options}"))
    })
}

fn list_mixture_features() -> Vec<Feature> {
    let overdispersed = ["negative-binomial(4,5)", "negative-binomial(40,12)"];
    let mostly_zero = ["0", "poisson(6)"];
    vec![
        build_mixture_feature("mixture family: Poisson", POISSONS, "--family poisson --components 2"),
        build_mixture_feature(
            "mixture family: zero-inflated Poisson",
            mostly_zero,
            "--family poisson --components 1 --zero-inflated",
        ),
        build_mixture_feature(
            "mixture family: negative binomial",
            overdispersed,
            "--family negative-binomial --components 2",
        ),
        build_mixture_feature(
            "mixture family: binomial",
            ["binomial(20,0.2)", "binomial(20,0.6)"],
            "--family binomial --components 2",
        ),
        build_mixture_feature("mixture family: normal", NORMALS, "--family normal --components 2"),
        build_mixture_feature(
            "mixture family: lognormal",
            ["lognormal(0,0.4)", "lognormal(2,0.5)"],
            "--family lognormal --components 2",
        ),
        build_mixture_feature(
            "mixture family: gamma",
            ["gamma(4,2)", "gamma(30,3)"],
            "--family gamma --components 2",
        ),
        build_mixture_feature(
            "mixture family: Student t",
            ["student-t(4,0,1)", "student-t(4,6,1)"],
            "--family student-t --components 2",
        ),
        build_mixture_feature("choosing the groups: counts", POISSONS, ""),
        build_mixture_feature("choosing the groups: measurements", NORMALS, ""),
        Feature::new("mixture with exposure", ROWS, |bench, rows| {
            bench.save("data.csv", &inputs::sample_exposed_counts(rows)?)?;
            Ok("mixture data.csv --family poisson --components 2".to_owned())
        }),
    ]
}

/// Writes a roster, and a sheet with `counted` trees from each block.
fn write_orchard(
    bench: &Workbench,
    blocks: usize,
    trees_per_block: usize,
    counted: usize,
) -> Result<Orchard> {
    let orchard = Orchard::new(blocks, trees_per_block)?;
    bench.save("roster.csv", &orchard.roster())?;
    bench.save("sheet.csv", &orchard.sheet(counted)?)?;
    Ok(orchard)
}

/// A command on a roster in blocks of up to 5,000 trees; `arguments` receives the sample size.
fn build_roster_feature(name: &str, trees: usize, arguments: fn(usize) -> String) -> Feature {
    Feature::new(name, (trees, "trees"), move |bench, trees| {
        let blocks = trees.div_ceil(5000);
        write_orchard(bench, blocks, trees / blocks, 30)?;
        Ok(arguments(30 * blocks))
    })
}

fn build_block_feature(name: &str, options: &'static str) -> Feature {
    Feature::new(name, (5, "blocks"), move |bench, blocks| {
        Ok(format!(
            "estimate sheet.csv {} {options}",
            write_orchard(bench, blocks, 500, 10)?.format_tree_options()
        ))
    })
}

/// A command on a block table with varieties; `format_arguments` is given the number of blocks.
fn build_variety_feature(name: &str, format_arguments: fn(usize) -> String) -> Feature {
    Feature::new(name, (5, "blocks"), move |bench, block_count| {
        bench.save("blocks.csv", &write_orchard(bench, block_count, 500, 10)?.build_block_table())?;
        Ok(format_arguments(block_count))
    })
}

fn build_design_feature(name: &str, design: Design) -> Feature {
    Feature::new(name, (5, "blocks"), move |bench, block_count| {
        bench.save("sheet.csv", &design.build_sheet(block_count)?)?;
        Ok(format!(
            "estimate sheet.csv {} --precision 2%",
            Orchard::new(block_count, 500)?.format_tree_options()
        ))
    })
}

fn build_single_block_feature(name: &str, options: &'static str) -> Feature {
    Feature::new(name, (10, "counted trees"), move |bench, counted| {
        write_orchard(bench, 1, 1800, counted)?;
        Ok(format!("estimate sheet.csv {options}"))
    })
}

fn list_harvest_features() -> Vec<Feature> {
    let plan =
        |sample| format!("plan --roster roster.csv --sample {sample} --covariate camera --out plan.csv");
    let estimate = |_| "estimate sheet.csv --roster roster.csv --covariate camera".to_owned();
    vec![
        build_single_block_feature("estimate", "--trees 1800"),
        build_single_block_feature("estimate, ten million trees", "--trees 10000000"),
        build_single_block_feature("estimate, normal model", "--trees 1800 --model normal"),
        build_block_feature("estimate in blocks", ""),
        build_design_feature("estimate from limbs", Design::Limbs),
        build_design_feature("estimate from one side", Design::OneSide),
        build_design_feature("estimate from panels", Design::Panels),
        build_design_feature("estimate from quick counts", Design::QuickCounts),
        build_variety_feature("estimate with varieties", |_| {
            "estimate sheet.csv --blocks blocks.csv --contract V0=10t --contract V1=10t".to_owned()
        }),
        build_variety_feature("plan by row and position", |block_count| {
            format!("plan --blocks blocks.csv --sample {} --out plan.xlsx", 10 * block_count)
        }),
        build_roster_feature("estimate with a roster", 1000, estimate),
        build_roster_feature("estimate with a large roster", 100_000, estimate),
        build_roster_feature("plan", 1000, plan),
        build_roster_feature("plan with a large roster", 100_000, plan),
    ]
}

fn build_size_feature(name: &str, second_fraction: f64, options: &'static str) -> Feature {
    Feature::new(name, (2000, "fruit in 12 blocks"), move |bench, fruit_count| {
        bench.save("sheet.csv", &seasons::build_sheet()?)?;
        bench.save("sizes.csv", &seasons::build_sizes(fruit_count, second_fraction)?)?;
        bench.save("grades.csv", &seasons::build_grades())?;
        Ok(format!(
            "estimate sheet.csv {} --sizes sizes.csv --grades grades.csv {options}",
            seasons::format_tree_options()
        ))
    })
}

fn list_season_features() -> Vec<Feature> {
    let format_estimate =
        || format!("estimate sheet.csv {} --fruit-weight 150", seasons::format_tree_options());
    vec![
        build_size_feature("size classes", 0.0, ""),
        build_size_feature("size classes, two flowerings", 0.3, ""),
        build_size_feature(
            "size classes with growth",
            0.0,
            "--growth-rate 0.2..0.3 --harvest-date 2027-02-10",
        ),
        Feature::new("estimate with a history", (5, "seasons of 12 blocks"), move |bench, season_count| {
            bench.save("sheet.csv", &seasons::build_sheet()?)?;
            bench.save("history.csv", &seasons::build_history(season_count)?)?;
            Ok(format!("{} --history history.csv", format_estimate()))
        }),
        Feature::new("review", (1000, "deliveries"), move |bench, row_count| {
            bench.save("sheet.csv", &seasons::build_sheet()?)?;
            bench.write("forecast.json", bench.run_windrow(&format!("{} --json", format_estimate()))?)?;
            bench.save("deliveries.csv", &seasons::build_deliveries(row_count)?)?;
            Ok("review forecast.json --actual deliveries.csv".to_owned())
        }),
    ]
}

fn list_report_features() -> Vec<Feature> {
    vec![
        build_block_feature("report: estimate", "--report estimate-report"),
        build_roster_feature("report: plan", 1000, |sample| {
            format!("plan --roster roster.csv --sample {sample} --out plan.csv --report plan-report")
        }),
        build_mixture_feature(
            "report: mixture",
            POISSONS,
            "--family poisson --components 2 --report mixture-report",
        ),
        Feature::new("report: diagnose", (1000, "draws a chain"), |bench, draws| {
            bench
                .save("draws.csv", &inputs::build_draws_table(&inputs::sample_autoregressions(draws, 5)?))?;
            Ok("diagnose draws.csv --report diagnose-report".to_owned())
        }),
    ]
}

/// The fit is the cheapest available, so that reading takes most of the time.
fn list_format_features() -> Vec<Feature> {
    let feature = |(format, file, write): (&str, &'static str, Writer)| {
        Feature::new(format!("reading {format}"), (50_000, "rows"), move |bench, rows| {
            write(bench, file, inputs::sample("poisson(7)", rows)?)?;
            Ok(format!("mixture {file} --family poisson --components 1"))
        })
    };
    FORMATS.into_iter().map(feature).collect()
}
