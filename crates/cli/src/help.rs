//! The text that follows the options in each command's help.

/// Each command's text, by its name.
pub const EXAMPLES: &[(&str, &str)] = &[
    ("estimate", ESTIMATE),
    ("plan", PLAN),
    ("review", REVIEW),
    ("simulate", SIMULATE),
    ("grid", GRID),
    ("mixture", MIXTURE),
    ("predict", PREDICT),
    ("diagnose", DIAGNOSE),
    ("run", RUN),
    ("check", CHECK),
];

pub const OVERVIEW: &str = "\
Examples:
  Estimate the harvest of 1,800 trees from the ten in the built-in sheet:
    windrow example mango | windrow estimate - --trees 1800

  Find the groups in a column of counts:
    windrow example death-notices | windrow mixture -

Each command has more examples: windrow estimate --help
Exit status: 0 done, 1 `check` found a regression, 2 bad usage or input.";

const ESTIMATE: &str = "\
The sheet has one line for each sampled tree, with any of: count, weight_g (one fruit), yield_kg
(the whole tree), and optionally tree and block.

Examples:
  The whole orchard, from ten trees:
    windrow example mango | windrow estimate - --trees 1800

  What will be packed, in tonnes, and what to do about it:
    windrow example mango | windrow estimate - --trees 1800 --output-unit tonnes \\
      --factor pack-out=0.8..0.9 --contract 17t --container 400kg --precision 10%

  The textbook normal model, checked by NUTS:
    windrow example mango | windrow estimate - --trees 1800 --model normal \\
      --prior 'count.mean=normal(70,15)' --prior 'count.sd=normal(10,3)' --cross-check";

const PLAN: &str = "\
Give one of --roster, --rows, --trees and --blocks, and one of --sample and --precision.
A roster has one line for every tree: tree, and optionally block, row, position and covariates.
For a second round, give the filled-in sheet as --pilot and a new name as --out.

Examples:
  Thirty trees from 20 rows of 50, with a map and a sheet to print:
    windrow plan --rows 20 --trees-per-row 50 --sample 30 --out to-count.csv --report plan

  How many trees give ±10%, if they vary by about half their mean:
    windrow plan --trees 1800 --precision 10% --variation 50%

  How many give ±3%, if they vary as these ten did:
    windrow example mango | windrow plan --trees 1800 --precision 3% --pilot - --afresh";

const REVIEW: &str = "\
The deliveries have a column actual_kg, and optionally block and season.

Examples:
  Save a forecast, and once the crop is in, compare it and start a history:
    windrow example mango | windrow estimate - --trees 1800 --report forecast
    windrow example mango-deliveries | windrow review forecast --actual - --history history.csv
  Correct the next forecast by it:
    windrow example mango | windrow estimate - --trees 1800 --history history.csv";

const SIMULATE: &str = "\
DIST is a number, or a distribution such as normal(mean,sd), lognormal(log_mean,log_sd),
gamma(shape,rate), poisson(mean) or negative-binomial(mean,shape). A parameter may itself be a
distribution, which is drawn once for each harvest.

Examples:
  Known parameters:
    windrow simulate --trees 1800 --count 'normal(80,8)' --weight 'normal(150,15)'

  An uncertain mean and spread:
    windrow simulate --trees 1800 --count 'normal(normal(70,15),normal(10,3))' --weight 150

  Skewed trees, each one simulated:
    windrow simulate --trees 1800 --draws 1000 --count 'lognormal(4.3,0.5)' --per-tree";

const GRID: &str = "\
This is for teaching and for checking other software. It predicts a harvest of new trees, with
counts and fruit weights independent and normal. For a real orchard, use `windrow estimate`.

Examples:
  The mean and sd of ten counts, and the fruit on 1,800 trees:
    windrow example mango | windrow grid - --trees 1800 \\
      --prior 'count.mean=normal(70,15)' --bounds count.mean=20..120 \\
      --prior 'count.sd=normal(10,3)' --bounds count.sd=1..21";

const MIXTURE: &str = "\
Examples:
  Let the data choose the family and the number of groups:
    windrow example death-notices | windrow mixture -
  State the model and a prior, and write a report:
    windrow example death-notices | windrow mixture - --family poisson \\
      --components 2 --prior 'rate=gamma(1,0.5)' --report groups
  Keep each row's chance of each group, and the draws:
    windrow example death-notices | windrow mixture - --components 2 \\
      --memberships rows.csv --save-draws draws.parquet

For several columns: windrow mixture fruit.csv --all-columns --report groups";

const PREDICT: &str = "\
Examples:
  Save a model, and assign rows to its groups:
    windrow example death-notices | windrow mixture - --components 2 \\
      --save-model model.json
    windrow example death-notices | windrow predict model.json - --out scored.csv";

const DIAGNOSE: &str = "\
Examples:
  Save a mixture's draws, and diagnose them:
    windrow example death-notices | windrow mixture - --save-draws draws.csv
    windrow diagnose draws.csv
  With traces and rank plots:
    windrow diagnose draws.csv --report diagnostics

For CmdStan, name every chain's file: windrow diagnose output_*.csv";

const RUN: &str = "\
Examples:
  Keep a command as a study, then run it again:
    windrow example mango | windrow estimate - --trees 1800 --report first
    windrow run first/study.toml --out second --png

A study file is TOML. Its keys are the command's own options:
  version = 1
  [[analysis]]
  command = \"estimate\"
  data = \"sheet.csv\"
  trees = 1800";

const CHECK: &str = "\
Examples:
  Record a study's results, then check that another seed reproduces them:
    windrow example mango | windrow estimate - --trees 1800 --report harvest
    windrow check harvest/study.toml --baseline baseline.toml --update
    windrow check harvest/study.toml --baseline baseline.toml --seed 2 --junit check.xml";
