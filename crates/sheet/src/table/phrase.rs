//! Parses a header as a set of known words, whatever its case, spacing and punctuation.

use std::ops::RangeInclusive;

use crate::text::to_key;
use crate::unit::Unit;

/// Each word that patterns use, and its spellings. The empty word is ignored.
#[rustfmt::skip]
const VOCABULARY: &[(&str, &[&str])] = &[
    ("", &["of", "the", "de", "du"]),
    ("per", &["per", "in", "on", "within", "por", "par", "pro"]),
    ("tree", &["tree", "vine", "plant", "bush", "palm", "arbol", "arbre", "arvore", "baum", "planta"]),
    ("trees", &["trees", "vines", "plants", "bushes", "palms", "plots", "arboles", "arbres", "baume"]),
    ("plot", &["plot", "quadrat", "panel", "bay"]),
    ("block", &["block", "blocks", "blk", "bloc", "bloque", "bloco"]),
    ("parcel", &["parcel", "parcelle", "parcela", "parzelle", "stratum", "section", "zone", "lote", "talhao"]),
    ("field", &["field", "orchard", "vineyard", "grove", "paddock"]),
    ("row", &["row", "rows", "rang", "reihe", "fila", "hilera"]),
    ("position", &["position", "pos", "column", "col", "posicion"]),
    ("id", &["id", "tag"]),
    ("name", &["name", "label", "code"]),
    ("number", &["number", "no", "nr", "num", "nb", "nombre", "numero"]),
    ("n", &["n", "qty", "quantity"]),
    ("count", &["count", "counts", "counted", "anzahl", "conteo"]),
    ("fruit", &[
        "fruit", "fruits", "fruitlets", "bunch", "bunches", "cluster", "clusters", "nut", "nuts", "pod", "pods",
        "ear", "ears", "head", "heads", "tuber", "tubers", "mango", "mangoes", "mangos", "apple", "apples",
        "pear", "pears", "orange", "oranges", "avocado", "avocados", "peach", "peaches", "fruto", "frutos",
        "frucht", "fruchte",
    ]),
    ("weight", &["weight", "weights", "wt", "wgt", "mass", "peso", "poids", "gewicht"]),
    ("weighed", &["weighed"]),
    ("mean", &["mean", "average", "avg", "av", "ave", "each", "single", "individual", "medio", "moyen"]),
    ("total", &["total", "whole"]),
    ("yield", &["yield", "yields", "ertrag", "rendement", "rendimiento"]),
    ("harvest", &["harvest", "harvested", "crop", "production"]),
    ("batch", &["batch", "sample", "sampled", "subsample", "bag"]),
    ("size", &["size"]),
    ("area", &["area", "surface", "superficie", "flache"]),
    ("spacing", &["spacing", "distance", "apart"]),
    ("between", &["between", "inter"]),
    ("density", &["density"]),
    ("missing", &["missing", "gaps", "skips", "dead", "vacant", "misses", "mortality", "vacancies", "blanks"]),
    ("stand", &["stand", "standing", "survival", "alive", "living", "establishment"]),
    ("variety", &["variety", "varieties", "cultivar", "variedad", "variete", "sorte", "variedade"]),
    ("expected", &["expected"]),
    ("drop", &["drop"]),
    ("lost", &["lost", "loss"]),
    ("retained", &["retained", "retention", "kept"]),
    ("packout", &["packout"]),
    ("bin", &["bin"]),
    ("capacity", &["capacity"]),
    ("planted", &["planted"]),
    ("positions", &["positions", "spaces"]),
    ("fraction", &["share", "fraction", "frac", "proportion", "portion", "part", "multiplier"]),
    ("season", &["season", "year", "yr", "vintage", "annee", "saison", "jahr", "ano", "temporada", "safra"]),
    ("date", &["date", "day", "datum", "fecha"]),
    ("pick", &["pick", "picking", "visit", "pass", "round", "week"]),
    ("side", &["side", "face", "half", "quadrant"]),
    ("sides", &["sides"]),
    ("limb", &["limb", "branch", "scaffold"]),
    ("limbs", &["limbs", "branches", "scaffolds"]),
    ("quick", &["quick", "rapid", "camera", "eye", "byeye", "visual"]),
    ("estimated", &["estimated", "estimate"]),
    ("careful", &["careful", "hand", "byhand", "manual"]),
    ("counter", &["counter", "countedby", "observer", "scout", "assessor"]),
    ("survey", &["survey", "sampling", "observation", "assessment", "growing", "canopy"]),
    ("scale", &["scale", "scaling", "expansion"]),
    ("factor", &["factor"]),
    ("length", &["length", "transect"]),
    ("censored", &["censored"]),
    ("diameter", &["diameter", "diam", "dia", "calibre", "caliber", "diametro", "diametre", "durchmesser"]),
    ("measured", &["measured", "measurement"]),
    ("grade", &["grade", "class"]),
    ("min", &["min", "minimum", "from"]),
    ("max", &["max", "maximum", "to"]),
    ("carton", &["carton", "box", "tray"]),
    ("price", &["price"]),
    ("net", &["net", "nett"]),
    ("forecast", &["forecast", "estimate", "estimated", "predicted"]),
    ("actual", &["actual"]),
    ("delivered", &["delivered", "delivery", "deliveries", "received"]),
    ("factors", &["factors"]),
    ("value", &["value", "values"]),
    ("lower", &["lower"]),
    ("upper", &["upper"]),
    ("bound", &["bound", "limit"]),
    ("successes", &["successes", "success"]),
    ("frequency", &["frequency", "frequencies", "freq", "occurrences"]),
    ("exposure", &["exposure", "exposures"]),
    ("trials", &["trials", "attempts"]),
    ("chain", &["chain"]),
    ("iteration", &["iteration", "iter"]),
    ("draw", &["draw"]),
    ("warmup", &["warmup", "burnin", "tune", "iswarmup", "isadapt"]),
];

/// How many fruit may be weighed together.
pub(crate) const BATCH_SIZES: RangeInclusive<u32> = 1..=1000;

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Word(&'static str),
    Unit(Unit),
    Number(u32),
}

/// A header that consists entirely of known words.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Phrase {
    words: Vec<&'static str>,
    pub unit: Option<Unit>,
    /// A number that distinguishes similar columns: `weight 2`, `count 2024`.
    pub index: Option<u32>,
    /// The number of fruit weighed together: `weight of 10 fruit`.
    pub batch: Option<u32>,
    /// Whether its unit or its batch comes after "per" or a slash: `fruit/kg`, `weight per 100`.
    pub is_divided: bool,
}

impl Phrase {
    pub fn parse(header: &str) -> Option<Self> {
        // "Fruiting" is not fruit in g.
        let is_gerund = header.to_ascii_lowercase().strip_suffix("ing").is_some_and(|stem| {
            !["spac", "miss", "stand", "liv", "pick"].iter().any(|known| stem.ends_with(known))
        });
        if is_gerund || header.len() > 2 * u64::BITS as usize {
            return None;
        }
        let (key, mut tokens) = (to_key(header), Vec::new());
        if key.is_empty() || key.len() >= u64::BITS as usize || !tokenise(&key, &mut tokens, &mut 0) {
            return None;
        }
        let lower = header.to_lowercase();
        let (numerator, denominator) =
            lower.rsplit_once('/').or_else(|| lower.rsplit_once("per")).unwrap_or_default();
        // In a date such as 15/3, a digit stands before the slash too.
        let divides_by_number = denominator.trim_start_matches([' ', '_']).starts_with(char::is_numeric)
            && !numerator.ends_with(char::is_numeric);
        let mut phrase = Self {
            is_divided: divides_by_number || Unit::from_spelling(denominator).is_some(),
            ..Self::default()
        };
        for (index, token) in tokens.iter().enumerate() {
            let before_fruit = tokens.get(index + 1) == Some(&Token::Word("fruit"));
            // "Weight of 10", "weight per 100", "weight/100".
            let after_of = index > 0 && matches!(tokens[index - 1], Token::Word("" | "per"));
            let is_size = before_fruit || after_of || divides_by_number;
            let is_repeated = match *token {
                Token::Word("") => false,
                Token::Word(word) => {
                    phrase.words.push(word);
                    false
                }
                Token::Unit(unit) => phrase.unit.replace(unit).is_some(),
                Token::Number(size) if is_size && BATCH_SIZES.contains(&size) => {
                    phrase.batch.replace(size).is_some()
                }
                Token::Number(number) => phrase.index.replace(number).is_some(),
            };
            if is_repeated {
                return None;
            }
        }
        Some(phrase)
    }

    pub fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    /// Whether this gives a fruit's size as the number in a unit of weight: `nuts per lb`.
    pub fn is_fruit_per_unit(&self) -> bool {
        self.is_divided && self.batch.is_none() && self.matches("fruit @ ?per ?mean ?number ?count")
    }

    /// Whether the phrase has every plain word of `pattern`, and no others but those marked `?`.
    /// An `@` in the pattern requires a unit.
    pub fn matches(&self, pattern: &str) -> bool {
        let parts = || pattern.split_ascii_whitespace();
        parts().all(|part| {
            part.starts_with('?') || if part == "@" { self.unit.is_some() } else { self.has(part) }
        }) && self.words.iter().all(|word| parts().any(|part| part.trim_start_matches('?') == *word))
    }
}

/// Splits `rest` into tokens, longest match first. `failed_lengths` has a bit for each suffix length that failed.
fn tokenise(rest: &str, tokens: &mut Vec<Token>, failed_lengths: &mut u64) -> bool {
    if rest.is_empty() {
        return true;
    }
    if *failed_lengths & (1 << rest.len()) != 0 {
        return false;
    }
    let words = VOCABULARY.iter().map(|(word, spellings)| (Token::Word(word), *spellings));
    let units = Unit::SPELLINGS.iter().map(|(unit, spellings)| (Token::Unit(*unit), *spellings));
    let mut prefixes = Vec::new();
    for (token, spellings) in words.chain(units) {
        let fits =
            |spelling: &&&str| spelling.as_bytes()[0] == rest.as_bytes()[0] && rest.starts_with(**spelling);
        prefixes.extend(spellings.iter().filter(fits).map(|spelling| (spelling.len(), token)));
    }
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    prefixes.extend(rest[..digits].parse().ok().map(|number| (digits, Token::Number(number))));
    prefixes.sort_by_key(|(length, _)| std::cmp::Reverse(*length));
    for (length, token) in prefixes {
        tokens.push(token);
        if tokenise(&rest[length..], tokens, failed_lengths) {
            return true;
        }
        tokens.pop();
    }
    *failed_lengths |= 1 << rest.len();
    false
}
