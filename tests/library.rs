//! `windrow-api` as a Rust program calls it, beside the command.

use std::assert_matches;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use windrow_api::{
    ColumnValues, Error, OptionErrorKind, Progress, Request, RunContext, Source, run_analysis,
};

use crate::support::{Scratch, read_files_recursively};

const SHEET: &str = "block,count,weight_g\nEast,70,400\nEast,82,\nEast,64,430\nWest,95,370\nWest,88,390\n";

fn build_columns(counts: [f64; 5]) -> Source {
    Source::from_columns(
        "sheet.csv",
        [
            ("block", ColumnValues::from(vec!["East", "East", "East", "West", "West"])),
            ("count", counts.to_vec().into()),
            ("weight_g", vec![400.0, f64::NAN, 430.0, 370.0, 390.0].into()),
        ],
    )
}

fn build_request(options: Value) -> Result<Request, Error> {
    let mut options = options.as_object().unwrap().clone();
    Request::from_options(options.remove("command").unwrap().as_str().unwrap(), &options)
}

fn build_estimate_request() -> Request {
    let trees = json!({ "East": 900, "West": "1,400" });
    build_request(
        json!({ "command": "estimate", "data": "sheet.csv", "trees": trees, "save-draws": "draws.csv" }),
    )
    .unwrap()
}

#[test]
fn path_bytes_and_columns_give_the_commands_result_and_write_no_file() {
    let scratch = Scratch::with("sheet.csv", SHEET);
    let context = RunContext { seed: 7, base_directory: scratch.path(""), ..RunContext::default() };
    let contexts = [
        context.clone(),
        context.clone().with_input(Source::bytes("sheet.csv", SHEET)),
        context.with_input(build_columns([70.0, 82.0, 64.0, 95.0, 88.0])),
    ];
    let responses = contexts.map(|context| run_analysis(&build_estimate_request(), &context).unwrap());
    assert_eq!(read_files_recursively(&scratch.path("")).len(), 1);

    let expected =
        scratch.json("estimate sheet.csv --trees East=900 --trees West=1400 --seed 7 --save-draws draws.csv");
    for response in responses {
        assert_eq!(response.to_json(), expected);
        assert!(response.files[0].bytes == scratch.read("draws.csv").into_bytes());
    }
}

#[test]
fn report_from_columns_holds_a_study_that_repeats_it() {
    let context = RunContext::default().with_input(build_columns([70.0, 82.0, 64.0, 95.0, 88.0]));
    let (response, scratch) = (run_analysis(&build_estimate_request(), &context).unwrap(), Scratch::new());
    response.build_report().unwrap().save(&scratch.path("first"), Default::default()).unwrap();
    assert_eq!(scratch.read("first/inputs/data.csv"), SHEET);
    scratch.run("run first/study.toml --out second").assert_success();
    assert_eq!(scratch.results("second")["analyses"]["estimate"]["blocks"], response.to_json()["blocks"]);
}

#[test]
fn hash_of_columns_depends_on_their_values() {
    let hash = |last_count| {
        let context = RunContext::default().with_input(build_columns([70.0, 82.0, 64.0, 95.0, last_count]));
        run_analysis(&build_estimate_request(), &context).unwrap().hash_inputs().unwrap()
    };
    assert_eq!(hash(88.0), hash(88.0));
    assert_ne!(hash(88.0), hash(89.0));
}

#[test]
fn data_error_has_code_and_line() {
    let context = RunContext::default().with_input(build_columns([70.0, 82.0, -64.0, 95.0, 88.0]));
    let error = run_analysis(&build_estimate_request(), &context).err().unwrap();
    assert_eq!((error.code(), error.location()), ("data", Some(("sheet.csv".to_owned(), Some(4)))));
}

#[test]
fn option_errors_name_the_option_and_the_rule() {
    let get_error = |options: Value| match build_request(options) {
        Err(Error::Option { option, kind }) => (option, kind),
        other => panic!("{other:?}"),
    };
    let (option, kind) = get_error(json!({ "command": "plan", "rows": 5, "sample": 3 }));
    assert_eq!((option.as_str(), kind), ("rows", OptionErrorKind::Requires("trees-per-row")));
    let (option, kind) = get_error(json!({ "command": "plan", "trees": 50, "sample": 3, "precision": "5%" }));
    assert_eq!((option.as_str(), kind), ("sample", OptionErrorKind::Conflicts("precision")));
    let (option, kind) = get_error(json!({ "command": "simulate", "trees": 50 }));
    assert_eq!((option.as_str(), kind), ("count", OptionErrorKind::Missing { alternatives: Vec::new() }));
    // `hidden-rows` is declared two `flatten`s deep.
    let (option, kind) =
        get_error(json!({ "command": "estimate", "data": "a", "trees": 5, "hidden-rows": "maybe" }));
    assert_eq!(option, "hidden-rows");
    assert_matches!(kind, OptionErrorKind::Unparsable(_));
    assert_matches!(
        get_error(json!({ "command": "mixture", "dat": "a" })).1,
        OptionErrorKind::Unknown { .. }
    );
}

#[test]
fn request_survives_a_serde_round_trip() {
    let serialised = json!(build_estimate_request());
    assert_eq!(json!(serde_json::from_value::<Request>(serialised.clone()).unwrap()), serialised);
}

#[test]
fn every_flag_of_a_command_is_an_option_of_its_request() {
    const COMMAND_LINE_ONLY: [&str; 7] = ["level", "json", "report", "png", "parquet", "seed", "threads"];
    let program = windrow::build_command();
    for spec in windrow_api::request::list_commands() {
        let arguments = program.find_subcommand(&spec.name).unwrap().get_arguments();
        let keys = arguments.map(|argument| argument.get_long().unwrap_or(argument.get_id().as_str()));
        let mut expected: Vec<_> = keys.filter(|key| !COMMAND_LINE_ONLY.contains(key)).collect();
        let mut actual: Vec<_> = spec.options.iter().map(|option| option.key.as_str()).collect();
        expected.sort_unstable();
        actual.sort_unstable();
        assert_eq!(actual, expected, "{}", spec.name);
    }
}

#[test]
fn callback_cancels_a_mixture_while_it_samples() {
    let request =
        build_request(json!({ "command": "mixture", "data": "x", "components": 2, "draws": 1_000_000 }))
            .unwrap();
    let sampling_call_count = AtomicUsize::new(0);
    let cancel = |progress| match progress {
        Progress::Mixture(windrow_api::mcmc::mixture::Progress::Sampling { .. }) => {
            sampling_call_count.fetch_add(1, Ordering::Relaxed);
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    };
    let values = (0..200).map(|index| f64::from(index % 7 + index % 2 * 20)).collect::<Vec<_>>();
    let context = RunContext { progress: Some(&cancel), ..RunContext::default() };
    let outcome = run_analysis(&request, &context.with_input(Source::from_columns("x", [("value", values)])));
    assert_matches!(outcome.err(), Some(Error::Cancelled));
    // Each chain stops at its first refusal.
    assert_matches!(sampling_call_count.into_inner(), 1..=4);
}
