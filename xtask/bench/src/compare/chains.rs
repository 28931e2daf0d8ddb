//! Markov chains: their diagnostics, the mixture samplers and NUTS.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use windrow_dist::{Law, Level, Pmf};
use windrow_mcmc::mixture::{self, Family, Observations, Settings};
use windrow_mcmc::nuts::{NormalModel, Nuts};
use windrow_mcmc::{Diagnostics, Draws, ParameterSummary};
use windrow_sheet::OutputTable;
use windrow_sim::Streams;

use super::{Comparison, PeerTiers, Peers, WindrowTimings};
use crate::inputs::{self, CHAIN_COUNT, MANGO_COUNTS, NORMALS, POISSONS, sample_two_groups};
use crate::measure::{Estimate, RunResult};
use crate::workbench::{PEER_INPUT, Workbench, get_number};

const DIAGNOSED_DRAW_COUNT: usize = 100_000;
const DIAGNOSED_PARAMETER_COUNT: usize = 10;
/// Draws in a chain, where a draw is cheap enough that tuning should not dominate.
const LONG_RUN_DRAW_COUNT: usize = 10_000;

pub fn list_rows() -> Vec<Comparison> {
    const POISSON_PEERS: PeerTiers = [&["numpyro-dense", "numpyro", "numba"], &["nutpie", "pymc"]];
    const NORMAL_PEERS: PeerTiers = [&["numpyro-dense"], &["numpyro", "nutpie"]];
    let compare_mixture = |name, target, family: Family, draws, values: fn() -> Result<Vec<f64>>| {
        let names = if family == Family::Poisson { POISSON_PEERS } else { NORMAL_PEERS };
        let peers = Peers {
            script: "mixture.py",
            arguments: format!("{PEER_INPUT} --family {family} --draws {draws}"),
            names,
        };
        Comparison::new(name, target, peers, move |bench| time_mixture(bench, family, draws, values()?))
    };
    let arviz = Peers {
        script: "diagnostics.py",
        arguments: format!("{PEER_INPUT} --parameters {DIAGNOSED_PARAMETER_COUNT} --chains {CHAIN_COUNT}"),
        names: [&["arviz-threads"], &["arviz"]],
    };
    let nutpie = Peers {
        script: "normal.py",
        arguments: format!("{PEER_INPUT} --draws {LONG_RUN_DRAW_COUNT}"),
        names: [&["nutpie"], &["pymc"]],
    };
    vec![
        Comparison::new("diagnostics, 4 × 100,000 × 10", 4.0, arviz, time_diagnostics),
        compare_mixture("Poisson mixture, 1,900 rows", 2.0, Family::Poisson, LONG_RUN_DRAW_COUNT, || {
            sample_two_groups(POISSONS, 1900)
        }),
        compare_mixture(
            "Poisson mixture, a million rows",
            10.0,
            Family::Poisson,
            LONG_RUN_DRAW_COUNT,
            || sample_two_groups(POISSONS, 1_000_000),
        ),
        compare_mixture("Poisson mixture, death notices", 2.0, Family::Poisson, LONG_RUN_DRAW_COUNT, || {
            Ok(inputs::list_death_notices())
        }),
        compare_mixture("normal mixture, 1,000 rows", 2.0, Family::Normal, LONG_RUN_DRAW_COUNT, || {
            sample_two_groups(NORMALS, 1000)
        }),
        compare_mixture("normal mixture, 100,000 rows", 5.0, Family::Normal, 1000, || {
            sample_two_groups(NORMALS, 100_000)
        }),
        Comparison::new("NUTS on the ten counts", 1.0, nutpie, time_nuts),
    ]
}

/// One parameter's statistics, from the crate or from the command.
struct Parameter {
    mean: f64,
    rhat: f64,
    ess_bulk: f64,
    ess_tail: f64,
    mcse_mean: f64,
}

fn read_summaries(summaries: &[ParameterSummary], names: &[String]) -> Result<Vec<Parameter>> {
    let parameter = |name: &String| {
        let actual = summaries.iter().find(|summary| summary.name == *name)?;
        let Diagnostics { rhat, ess_bulk, ess_tail, mcse_mean, .. } = actual.diagnostics;
        Some(Parameter {
            mean: actual.summary.mean?,
            rhat: rhat?,
            ess_bulk: ess_bulk?,
            ess_tail: ess_tail?,
            mcse_mean: mcse_mean?,
        })
    };
    names.iter().map(|name| parameter(name).with_context(|| format!("no statistics for {name}"))).collect()
}

fn read_object(object: &Value) -> Result<Parameter> {
    Ok(Parameter {
        mean: get_number(object, "mean")?,
        rhat: get_number(object, "rhat")?,
        ess_bulk: get_number(object, "ess_bulk")?,
        ess_tail: get_number(object, "ess_tail")?,
        mcse_mean: get_number(object, "mcse_mean")?,
    })
}

fn read_json(parameters: &Value, names: &[String]) -> Result<Vec<Parameter>> {
    names.iter().map(|name| read_object(&parameters[name])).collect()
}

/// The posterior means and the minimum effective sample size, which is valid only after convergence.
fn summarise_posterior(parameters: Vec<Parameter>) -> Result<RunResult> {
    ensure!(
        parameters.iter().all(|parameter| parameter.rhat < Diagnostics::RHAT_LIMIT),
        "the chains did not converge"
    );
    Ok(RunResult {
        estimates: parameters.iter().map(|parameter| Estimate(parameter.mean, parameter.mcse_mean)).collect(),
        ess: parameters.iter().map(|parameter| parameter.ess_bulk).reduce(f64::min),
    })
}

fn time_diagnostics(bench: &Workbench) -> Result<WindrowTimings> {
    let columns = inputs::sample_autoregressions(DIAGNOSED_DRAW_COUNT, DIAGNOSED_PARAMETER_COUNT)?;
    bench.write_peer_input(&columns.concat())?;
    bench.save("draws.csv", &inputs::build_draws_table(&columns))?;
    let names = inputs::list_parameter_names(DIAGNOSED_PARAMETER_COUNT);
    let draws = Draws::new(names.clone(), CHAIN_COUNT, columns)?;
    let describe = |parameters: Vec<Parameter>| {
        let estimates = parameters
            .into_iter()
            .flat_map(|actual| [actual.rhat, actual.ess_bulk, actual.ess_tail, actual.mcse_mean]);
        Ok(RunResult::from_estimates(estimates.map(|value| Estimate::within(value, 1e-6))))
    };
    let library = bench.effort.measure(
        |_| Ok(draws.summarise(Level::default())),
        |actual| describe(read_summaries(&actual, &names)?),
    )?;
    let command = bench
        .time_command("diagnose draws.csv", |result| describe(read_json(&result["parameters"], &names)?))?;
    Ok(WindrowTimings { library, command: Some(command) })
}

/// The priors of `peers/mixture.py`.
fn build_peer_priors(family: Family, values: &[f64]) -> Result<Vec<(&'static str, Law)>> {
    let data = Pmf::from_samples(values)?;
    Ok(match family {
        Family::Poisson => vec![("rate", Law::exponential(data.mean().recip())?)],
        _ => vec![("mean", Law::normal(data.mean(), 2.0 * data.sd())?), ("sd", Law::half_normal(data.sd())?)],
    })
}

fn time_mixture(bench: &Workbench, family: Family, draws: usize, values: Vec<f64>) -> Result<WindrowTimings> {
    let mut settings = Settings {
        family: Some(family),
        components: Some(2),
        chains: CHAIN_COUNT,
        draws: Some(draws),
        ..Settings::default()
    };
    let mut arguments =
        format!("mixture data.csv --family {family} --components 2 --chains {CHAIN_COUNT} --draws {draws}");
    let mut names = vec!["share[1]".to_owned(), "share[2]".to_owned()];
    for (name, law) in build_peer_priors(family, &values)? {
        settings.priors.set(name, law)?;
        arguments += &format!(" --prior {name}={law}");
        names.extend([1, 2].map(|group| format!("{name}[{group}]")));
    }
    let library = bench.effort.measure(
        |seed| {
            Ok(mixture::fit(&Observations::from_values(&values)?, &Settings { seed, ..settings.clone() })?)
        },
        |fit| summarise_posterior(read_summaries(&fit.parameters, &names)?),
    )?;
    bench.write_peer_input(&values)?;
    bench.save("data.csv", &inputs::build_value_table(values))?;
    let command = bench
        .time_command(&arguments, |result| summarise_posterior(read_json(&result["parameters"], &names)?))?;
    Ok(WindrowTimings { library, command: Some(command) })
}

fn time_nuts(bench: &Workbench) -> Result<WindrowTimings> {
    bench.write_peer_input(&MANGO_COUNTS)?;
    let model =
        NormalModel::new(&MANGO_COUNTS, Some(Law::normal(70.0, 15.0)?), Some(Law::half_normal(50.0)?))?;
    let sampler = Nuts { chains: CHAIN_COUNT, draws: LONG_RUN_DRAW_COUNT, ..Nuts::default() };
    let library = bench.effort.measure(
        |seed| Ok(sampler.sample(&model, Streams::new(seed))?.draws),
        |draws| summarise_posterior(read_summaries(&draws.summarise(Level::default()), draws.names())?),
    )?;
    bench.save("sheet.csv", &OutputTable::new().numbers("count", MANGO_COUNTS.as_slice()))?;
    let arguments = "estimate sheet.csv --trees 1800 --model normal --cross-check \
                     --prior count.mean=normal(70,15) --prior count.sd=half-normal(50)";
    let command = bench.time_command(arguments, |result| {
        summarise_posterior(
            (0..2).map(|index| read_object(&result["cross_check"][index]["nuts"])).collect::<Result<_>>()?,
        )
    })?;
    Ok(WindrowTimings { library, command: Some(command) })
}
