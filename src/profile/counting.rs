//! How many samples a profile's weights rest on.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Counting {
    /// Each row is one sample, unless the unit is samples.
    #[default]
    Rows,
    /// Rows are sums of samples. The whole profile has so many, with this weight in all.
    Sums { samples: f64, weight: f64 },
    /// Rows are not samples, and the file does not tell how many there were.
    Unknown,
}

impl Counting {
    /// The number of samples behind some rows, whose weights without their signs add up to `scale`.
    pub fn samples(self, rows: usize, scale: f64) -> Option<f64> {
        match self {
            Self::Rows => Some(rows as f64),
            // `max` also passes over the NaN of a profile without weight.
            Self::Sums { samples, weight } => {
                Some((samples * (scale / weight)).round().max(rows as f64))
            }
            Self::Unknown => None,
        }
    }

    pub fn merged(self, other: Self) -> Self {
        match (self, other) {
            (Self::Rows, Self::Rows) => Self::Rows,
            (Self::Sums { samples, weight }, Self::Sums { samples: more, weight: added }) => {
                Self::Sums { samples: samples + more, weight: weight + added }
            }
            _ => Self::Unknown,
        }
    }
}
