//! Files of draws.

use windrow_sheet::{DrawsFile, Error, ReadOptions, Warning, read_draws};

use crate::{assert_error, create_source, list_warnings};

fn parse_draws(texts: &[&str]) -> Result<DrawsFile, Error> {
    read_draws(&texts.iter().map(|&text| create_source(text)).collect::<Vec<_>>(), &ReadOptions::default())
}

/// One chain in CmdStan's layout: two draws of warm-up, then `first` and `second`.
fn format_cmdstan_chain(first: u32, second: u32) -> String {
    format!(
        "# model = m\n# method = sample (Default)\n#     num_warmup = 2\n#     save_warmup = true\n# id = 1\n\
         lp__,accept_stat__,divergent__,mu\n-7,0.9,1,inf\n-7,0.9,1,90\n# Adaptation terminated\n# Step size = 0.9\n\
         # 1.2, 0.4\n-6,0.8,0,{first}\n-5,0.8,1,{second}\n# \n#  Elapsed Time: 0.1 seconds (Warm-up)\n"
    )
}

#[test]
fn every_layout_is_read_in_chain_major_order() {
    for text in [
        "\"\",\"mu\",\".chain\",\".iteration\",\".draw\"\n\"1\",1,1,1,1\n\"2\",2,1,2,2\n\"3\",3,2,1,3\n\"4\",4,2,2,4\n",
        ",chain,draw,mu\n0,0,0,1\n1,0,1,2\n2,1,0,3\n3,1,1,4\n",
        "chain,draw,mu\n0,1,2\n1,0,3\n0,0,1\n1,1,4\n",
        "chain,mu\na,1\nb,3\na,2\nb,4\n",
        "iteration,mu\n1,1\n2,2\n1,3\n2,4\n",
        "mu\n1\n2\nmu\n3\n4\n",
    ] {
        let read = parse_draws(&[text]).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!((read.names, read.chain_count, read.warnings), (vec!["mu".into()], 2, vec![]), "{text}");
        assert_eq!(read.columns, [[1.0, 2.0, 3.0, 4.0]], "{text}");
    }
    assert_eq!(parse_draws(&["mu,\"theta[1,2]\"\n1,2\n3,4\n"]).unwrap().names, ["mu", "theta[1,2]"]);
}

#[test]
fn cmdstan_warm_up_and_sampler_columns_are_dropped() {
    let (one, two) = (format_cmdstan_chain(1, 2), format_cmdstan_chain(3, 4));
    for read in [parse_draws(&[&one, &two]).unwrap(), parse_draws(&[&format!("{one}{two}")]).unwrap()] {
        assert_eq!(
            (read.names, read.chain_count, read.divergences),
            (vec!["lp__".into(), "mu".into()], 2, Some(2))
        );
        assert_eq!(read.columns[1], [1.0, 2.0, 3.0, 4.0]);
        assert_eq!(read.warnings, [Warning::WarmUp(4)]);
    }
}

#[test]
fn warm_up_without_adaptation_is_inferred_from_the_settings() {
    let text =
        "# num_warmup = 3\n# save_warmup = 1\n# thin = 2\n# engaged = 0\nlp__,mu\n0,9\n0,9\n0,1\n0,2\n";
    assert_eq!(parse_draws(&[text]).unwrap().columns[1], [1.0, 2.0]);
}

#[test]
fn non_numeric_parameters_are_skipped_with_a_warning() {
    let read = parse_draws(&["mu,a,b,model\n1,1,1,x\n2,-inf,2,x\n3,3,NaN,x\n"]).unwrap();
    assert_eq!((read.names, read.columns), (vec!["mu".into()], vec![vec![1.0, 2.0, 3.0]]));
    assert_eq!(list_warnings(&read.warnings), [("text-columns", vec![]), ("not-finite", vec![3])]);
}

#[test]
fn invalid_input_gives_a_located_error() {
    assert_error!(parse_draws(&["chain,mu\n1,1\n1,2\n2,3\n"]), UnequalChains);
    assert_error!(parse_draws(&["mu\n1\n2\n", "mu\n3\n"]), UnequalChains);
    assert_error!(parse_draws(&["mu\n1\n", "nu\n3\n"]), ParameterMismatch);
    assert_error!(parse_draws(&["chain,draw,mu\n1,1,1\n1,1,2\n"]), RepeatedDraw, &["line 3", "line 2"]);
    assert_error!(parse_draws(&["chain,mu\n1,1\n,2\n"]), Blank, &["line 3", "chain"]);
    assert_error!(parse_draws(&["mu,tau\n1,2\n3,4\n5"]), ShortRow, &["line 4"]);
    assert_error!(parse_draws(&["mu,tau\n1,2\n3,4\nx,5\n"]), NotANumber, &["line 4", "\"x\""]);
    assert_error!(parse_draws(&["mu,tau\n(1.5),2\n(0.5),4\n"]), NotANumber, &["line 2", "(1.5)"]);
    assert_error!(parse_draws(&["mu,mu\n1,2\n"]), RepeatedColumn);
    assert_error!(parse_draws(&["mu\n1\nnan\n"]), NoFiniteParameter, &["line 3"]);
}

#[test]
fn divergences_may_be_true_or_false() {
    let read = parse_draws(&["chain,mu,diverging\n1,0.5,True\n1,0.7,False\n1,0.2,TRUE\n"]).unwrap();
    assert_eq!((read.names, read.divergences, read.warnings), (vec!["mu".into()], Some(2), vec![]));
}

#[test]
fn flags_are_numbers_and_a_samplers_statistics_are_not_parameters() {
    let header = "chain,draw,b,\"('sample_stats', 'energy')\",\"('sample_stats', 'diverging')\"";
    let read = parse_draws(&[&format!("{header}\n0,0,True,3.5,False\n0,1,False,4.5,True\n")]).unwrap();
    assert_eq!(
        (read.names, read.columns, read.divergences),
        (vec!["b".into()], vec![vec![1.0, 0.0]], Some(1))
    );
}

#[test]
fn draw_is_a_parameter_when_index_columns_are_dotted() {
    let read = parse_draws(&[".chain,.iteration,win,draw\n1,1,0.5,0.2\n1,2,0.4,0.3\n"]).unwrap();
    assert_eq!(read.names, ["win", "draw"]);
}

#[test]
fn sampler_columns_are_not_parameters() {
    for text in [
        "iteration,chain,mu,n_steps,step_size,numerical_error\n5,1,1,3,0.6,0\n6,1,2,3,0.6,0\n5,2,3,7,0.7,0\n6,2,4,7,0.7,0\n",
        ",chain,draw,warmup,mu\n0,0,-1,1,90\n1,0,0,0,1\n2,0,1,0,2\n3,1,-1,1,90\n4,1,0,0,3\n5,1,1,0,4\n",
        "draws,lp__,stepsize__,mu\n0,0,0.6,1\n1,0,0.7,3\n2,0,0.6,2\n3,0,0.7,4\n",
        "lp__,stepsize__,mu\n0,0.6,1\n0,0.7,3\n0,0.6,2\n0,0.7,4\n",
        "chain__,iter__,draw__,mu\n1.0,1.0,1.0,1\n1.0,2.0,2.0,2\n2.0,1.0,3.0,3\n2.0,2.0,4.0,4\n",
    ] {
        let read = parse_draws(&[text]).unwrap_or_else(|error| panic!("{text}: {error}"));
        let names: Vec<_> = read.names.iter().filter(|name| *name != "lp__").collect();
        assert_eq!((names, read.chain_count), (vec![&"mu".to_owned()], 2), "{text}");
        assert_eq!(read.columns.last().unwrap(), &[1.0, 2.0, 3.0, 4.0], "{text}");
    }
    assert_error!(
        parse_draws(&["draws,lp__,stepsize__,mu\n0,0,0.6,1\n1,0,0.7,3\n2,0,0.2,2\n3,0,0.3,4\n"]),
        InterleavedChains
    );
}

#[test]
fn parameter_may_have_the_name_of_a_samplers_column() {
    for (text, names) in [
        ("lp__,win,draw\n-1,1,0\n-2,0,1\n-3,1,0\n", &["lp__", "win", "draw"][..]),
        (
            "chain,draw,tune,step_size,weight\n1,0.2,0.4,1,2\n1,0.3,0.5,2,3\n",
            &["draw", "tune", "step_size", "weight"],
        ),
    ] {
        let read = parse_draws(&[text]).unwrap();
        assert_eq!((read.names, read.chain_count), (names.iter().map(|&name| name.into()).collect(), 1));
    }
}

#[test]
fn variational_and_weighted_draws_are_rejected() {
    for (header, cause) in [
        ("# method = variational\nlp__,mu,tau", "variational"),
        ("lp_approx__,lp__,mu", "variational"),
        ("# method = laplace\nlog_p__,log_q__,mu", "Laplace"),
        (".chain,mu,.log_weight", "weighted"),
        ("mu,le,weight", "weighted"),
    ] {
        assert_error!(parse_draws(&[&format!("{header}\n1,2,3\n1,4,5\n")]), NotMarkovChains, &[cause]);
    }
}
