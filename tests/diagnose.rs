//! `windrow diagnose`.

use windrow_dist::Law;
use windrow_sim::Streams;

use crate::support::{Scratch, assert_contains, assert_near, assert_warning, list_warning_codes};

/// Independent standard normal draws.
fn sample_normals(chain: u64, draws: usize) -> Vec<f64> {
    let (law, mut stream) = (Law::normal(0.0, 1.0).unwrap(), Streams::new(7).stream(chain));
    (0..draws).map(|_| law.sample(&mut stream)).collect()
}

/// Four chains of 500 draws in the layout of R's posterior. `cells` receives the chain and a normal draw.
fn format_draws_file(names: &str, cells: impl Fn(f64, f64) -> String) -> String {
    let mut text = format!(".chain,.iteration,.draw,{names}\n");
    for chain in 0..4 {
        for (iteration, draw) in (1..).zip(sample_normals(chain, 500)) {
            text += &format!(
                "{},{iteration},{},{}\n",
                chain + 1,
                chain * 500 + iteration,
                cells(chain as f64, draw)
            );
        }
    }
    text
}

#[test]
fn converged_chains_pass_despite_constant_parameter() {
    let scratch =
        Scratch::with("draws.csv", format_draws_file("mu,fixed", |_, x| format!("{},2.5", 10.0 + x)));
    let result = scratch.json("diagnose draws.csv");
    let (mu, fixed) = (&result["parameters"]["mu"], &result["parameters"]["fixed"]);
    assert_near(&mu["mean"], 10.0, 0.09);
    assert_near(&mu["upper"], 11.645, 0.2);
    assert_near(&mu["rhat"], 1.0, 0.01);
    assert_near(&mu["ess_bulk"], 2000.0, 400.0);
    assert_near(&mu["ess_tail"], 2000.0, 400.0);
    assert_near(&mu["mcse_mean"], 0.0224, 0.003);
    assert!(fixed["rhat"].is_null() && fixed["median"] == 2.5, "{fixed}");
    assert_eq!((list_warning_codes(&result), &result["converged"]), (vec![], &true.into()));
    assert_contains(
        &scratch.run("diagnose draws.csv").assert_success(),
        &["no sign of trouble", "4 chains of 500 draws"],
    );
}

#[test]
fn reports_unmixed_and_stuck_parameters() {
    let text = format_draws_file("good,apart,stuck", |chain, x| format!("{x},{},{chain}", x + chain));
    let result = Scratch::with("draws.csv", text).json("diagnose draws.csv");
    assert_warning(&result, "not-converged", &["apart"]);
    assert_warning(&result, "stuck-chains", &["stuck"]);
    assert!(result["parameters"]["stuck"]["rhat"].as_f64().unwrap() > 1e300);
    assert_eq!(result["converged"], false);
}

#[test]
fn reads_one_chain_per_cmdstan_file() {
    let scratch = Scratch::with("together.csv", format_draws_file("theta.1", |_, x| x.to_string()));
    for chain in 0..4 {
        let mut text = "# model = example\nlp__,divergent__,theta.1\n# Adaptation terminated\n".to_owned();
        for (index, draw) in sample_normals(chain, 500).into_iter().enumerate() {
            text += &format!("{},{},{draw}\n", -draw * draw / 2.0, u8::from(index == 9));
        }
        scratch.write(&format!("{chain}.csv"), text + "# \n#  Elapsed Time: 0.01 seconds (Warm-up)\n");
    }
    let result = scratch.json("diagnose 0.csv 1.csv 2.csv 3.csv");
    assert_eq!(
        result["parameters"]["theta.1"],
        scratch.json("diagnose together.csv")["parameters"]["theta.1"]
    );
    assert_warning(&result, "divergences", &["4 of 2000"]);
    assert_warning(&scratch.json("diagnose 0.csv"), "one-chain", &[]);
    scratch.run("diagnose 0.csv ./0.csv").assert_error(&["named twice"]);
}

#[test]
fn non_finite_draw_fails_convergence_and_other_parameters_are_summarised() {
    let text = format_draws_file("mu,ratio", |chain, x| format!("{x},{}", x / (chain - 1.0)));
    let scratch = Scratch::with("draws.csv", text);
    let result = scratch.json("diagnose draws.csv");
    assert_warning(&result, "not-finite", &["ratio", "line 502"]);
    assert_eq!(result["converged"], false);
    assert_contains(&scratch.run("diagnose draws.csv").assert_success(), &["none should be trusted"]);
    assert_near(&result["parameters"]["mu"]["sd"], 1.0, 0.07);
}

#[test]
fn rejects_chains_that_are_too_short() {
    Scratch::new()
        .pipe(".chain,mu\n1,0.1\n1,0.2\n2,0.3\n2,0.4\n", "diagnose -")
        .assert_error(&["at least 4 draws"]);
}

#[test]
fn with_many_parameters_the_worst_are_shown_first() {
    let names: Vec<_> = (1..=40).map(|index| format!("x[{index}]")).collect();
    let cells = |chain, x| format!("{}{}", format!("{x},").repeat(39), x + chain);
    let scratch = Scratch::with("draws.csv", format_draws_file(&names.join(","), cells));
    let shown = scratch.run("diagnose draws.csv --report out").assert_success();
    assert_contains(&shown, &["should not be trusted", "Tail ESS x[40]", "the worst 30"]);
    assert_contains(&scratch.read("out/charts/traces.svg"), &["x[40]"]);
    assert_eq!(scratch.read("out/tables/parameters.csv").lines().count(), 41);
}

#[test]
fn study_in_another_directory_rejects_duplicate_chain_file() {
    let scratch = Scratch::with("run/a.csv", format_draws_file("mu", |_, x| x.to_string()));
    scratch.write(
        "run/study.toml",
        "version = 1\n[[analysis]]\ncommand = 'diagnose'\ndata = ['a.csv', './a.csv']\n",
    );
    scratch.run("run run/study.toml --out out").assert_error(&["named twice"]);
}

#[test]
fn positive_quantiles_are_not_rounded_to_zero() {
    let scratch =
        Scratch::with("draws.csv", format_draws_file("tau", |_, x| (3.0 * x - 3.0).exp().to_string()));
    let text = scratch.run("diagnose draws.csv").assert_success();
    let row = text.lines().find(|line| line.trim_start().starts_with("tau")).unwrap();
    assert!(row.split_whitespace().all(|cell| cell.parse() != Ok(0.0)), "{row}");
}

#[test]
fn identical_and_constant_chains_have_not_converged() {
    let rows = |chain, stream| {
        sample_normals(stream, 600).iter().map(|draw| format!("{chain},{draw}\n")).collect::<String>()
    };
    let copied = format!("chain,mu\n{}", [rows(1, 1), rows(2, 2), rows(3, 3), rows(4, 2)].concat());
    for (text, code) in [
        (copied, "identical-chains"),
        (format_draws_file("mu,sigma", |_, _| "0,1".into()), "motionless-chains"),
    ] {
        let result = Scratch::with("draws.csv", text).json("diagnose draws.csv");
        assert_eq!((&result["converged"], &result["warnings"][0]["code"]), (&false.into(), &code.into()));
    }
}
