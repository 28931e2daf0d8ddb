//! The roles that a column can have.

use crate::text::keyword_enum;
use crate::unit::Dimension;

keyword_enum! {
    /// What a column is used as. Its text form is in kebab case: `batch-weight`.
    Role "role" {
        Tree ["tree"] "The name of a tree, vine or plot.",
        Block ["block"] "The name of a block.",
        Row ["row"] "The row that a tree stands in.",
        Position ["position"] "A tree's position along its row.",
        Season ["season"] "The season or year of a count.",
        Date ["date"] "The date of a count.",
        Pick ["pick"] "Which of several picks or visits a row records.",
        Count ["count"] "The number of fruit on a tree.",
        Weight ["weight"] "The weight of one fruit.",
        Yield ["yield"] "The weight of all the fruit on a tree.",
        BatchWeight ["batch-weight"] "The weight of several fruit together.",
        BatchCount ["batch-count"] "The number of fruit in that batch.",
        Side ["side"] "The side of the tree that was counted.",
        Limb ["limb"] "The limb that was counted.",
        LimbCount ["limbs"] "The number of limbs that the tree has.",
        CountedLimbs ["limbs-counted"] "The number of limbs whose fruit the row adds up.",
        LimbSize ["limb-size"] "The cross-section, girth or diameter of the limb.",
        TrunkSize ["trunk-size"] "The cross-section, girth or diameter of the trunk.",
        PanelTrees ["panel-trees"] "The number of trees that the row covers.",
        QuickCount ["quick-count"] "A count by eye or camera, to be calibrated.",
        Counter ["counter"] "Who or what made the quick count.",
        Fraction ["fraction"] "The fraction of the tree that was counted.",
        Length ["length"] "The length of row that was counted.",
        Censored ["censored"] "Whether a value is only a lower bound.",
        Covariate ["covariate"] "Something known about every tree of a roster.",
        Trees ["trees"] "The number of standing trees in a block.",
        Planted ["planted"] "The number of planting positions in a block, empty ones included.",
        Area ["area"] "The area of a block.",
        Spacing ["spacing"] "Both planting distances in one cell: `6 x 4`.",
        RowSpacing ["row-spacing"] "The distance between rows.",
        TreeSpacing ["tree-spacing"] "The distance between the trees of a row.",
        Density ["density"] "Planting positions in a unit of area.",
        Missing ["missing"] "The fraction of planting positions without a tree.",
        Stand ["stand"] "The fraction of planting positions with a tree.",
        Variety ["variety"] "The name of a variety.",
        Rows ["rows"] "The number of rows in a block, or its first and last row: `13-24`.",
        TreesPerRow ["trees-per-row"] "The number of planting positions in each row.",
        FruitWeight ["fruit-weight"] "The expected weight of one fruit in a block.",
        Drop ["drop"] "The fraction of a block's fruit that drops before picking, or that is retained.",
        PackOut ["pack-out"] "The fraction of a block's picked fruit that is packed.",
        Bin ["bin"] "The weight that one picking bin holds.",
        ExpectedCrop ["expected-crop"] "A hint of a block's crop, such as last season's.",
        Diameter ["diameter"] "The diameter of a single fruit.",
        SingleWeight ["single-weight"] "The weight of a single fruit, in a file of sizes.",
        Tag ["tag"] "The name of a fruit that is measured on several dates.",
        Grade ["grade"] "The name of a size class.",
        MinWeight ["min-weight"] "The lower limit of a size class, by weight.",
        MaxWeight ["max-weight"] "The upper limit of a size class, by weight.",
        MinDiameter ["min-diameter"] "The lower limit of a size class, by diameter.",
        MaxDiameter ["max-diameter"] "The upper limit of a size class, by diameter.",
        Carton ["carton"] "The net weight of one carton.",
        Price ["price"] "The price of a carton, or of a unit of weight.",
        Delivered ["delivered-weight", "delivered"] "The weight of a delivery.",
        Forecast ["forecast"] "The weight that was forecast in an earlier season.",
        Actual ["actual-weight", "actual"] "The weight that was delivered in that season.",
        Factors ["factors"] "The stated factors that an earlier forecast included.",
        Value ["value"] "An observation for a mixture.",
        Lower ["lower"] "The lower bound of a class of observations.",
        Upper ["upper"] "The upper bound of that class.",
        Frequency ["frequency"] "How often that observation occurred.",
        Exposure ["exposure"] "The time, area or population in which a count arose.",
        Trials ["trials"] "The number of trials of which a count is the successes.",
        Label ["label"] "The known group of a row of mixture data.",
        Chain ["chain"] "The chain that a draw belongs to.",
        Iteration ["iteration"] "A draw's index in its chain.",
        Draw ["draw"] "A draw's index in its chain or among all draws.",
        WarmUp ["warm-up"] "Whether a draw belongs to the warm-up.",
    }
}

impl Role {
    /// What the role's unit measures, if it has one.
    pub(crate) fn dimension(self) -> Option<Dimension> {
        match self {
            Self::Weight | Self::Yield | Self::BatchWeight => Some(Dimension::Mass),
            Self::FruitWeight | Self::Bin => Some(Dimension::Mass),
            Self::Drop | Self::PackOut => Some(Dimension::Fraction),
            Self::Area | Self::Density => Some(Dimension::Area),
            Self::Spacing | Self::RowSpacing | Self::TreeSpacing | Self::Length => Some(Dimension::Length),
            Self::Missing | Self::Stand | Self::Fraction => Some(Dimension::Fraction),
            Self::SingleWeight | Self::MinWeight | Self::MaxWeight | Self::Carton | Self::Price => {
                Some(Dimension::Mass)
            }
            Self::Delivered | Self::Forecast | Self::Actual => Some(Dimension::Mass),
            Self::Diameter | Self::MinDiameter | Self::MaxDiameter => Some(Dimension::Length),
            _ => None,
        }
    }

    /// Whether its cells name something rather than measure it.
    pub(crate) fn is_label(self) -> bool {
        use Role::{Block, Date, Pick, Position, Row, Season, Tree};
        matches!(self, Tree | Block | Row | Position | Season | Date | Pick | Self::Tag | Self::Grade)
    }

    /// Whether people write its cells only on the rows where they change.
    pub(crate) fn is_filled_down(self) -> bool {
        self.is_label() && !matches!(self, Self::Tree | Self::Position)
    }

    /// Whether its cells count things.
    pub(crate) fn is_count(self) -> bool {
        use Role::{BatchCount, Count, Frequency, Planted, QuickCount, Trees, Trials};
        matches!(self, Count | QuickCount | BatchCount | Trees | Planted | Frequency | Trials)
    }

    /// Whether a summary row would hold the sum or the mean of its cells.
    pub(crate) fn is_measurement(self) -> bool {
        use Role::{Area, BatchWeight, Value, Weight, Yield};
        self.is_count() || matches!(self, Weight | Yield | BatchWeight | Area | Value | Self::Delivered)
    }
}
