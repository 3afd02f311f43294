//! How well a record answers a search: BM25 over its weighted pieces, and more where the words stand together.

use std::collections::BTreeMap;

use super::index::{Piece, weight_of};
use super::terms::Term;

const SATURATION: f32 = 1.2;
/// How much a record's length counts against it. A long thread isn't padding, so this is less than usual.
const LENGTH_PENALTY: f32 = 0.5;
/// Two words of the search stand together if they are within this many places.
const NEAR: usize = 3;
const NEARNESS_BONUS: f32 = 0.5;
const SAME_PIECE_BONUS: f32 = 0.3;

/// A term that some record has.
pub(super) struct Weighed {
    pub term: Term,
    /// Greater for a rarer term.
    pub worth: f32,
}

/// What one record has of a search.
pub(super) struct Reading {
    counts: Vec<f32>,
    pub length: f32,
    bonus: f32,
    /// The piece with the most of the search.
    pub best: Option<Piece>,
}

pub(super) fn rarity(records: usize, having: usize) -> f32 {
    (1.0 + (records.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// What so many mentions are worth in a record that is `relative_length` times as long as most.
pub(super) fn saturated(count: f32, relative_length: f32) -> f32 {
    count * (SATURATION + 1.0)
        / (count + SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length))
}

impl Reading {
    pub fn of(pieces: BTreeMap<i64, Piece>, terms: &[Weighed]) -> Self {
        let (mut counts, mut length, mut best) = (vec![0.0; terms.len()], 0.0, (0.0, None));
        // Whether each term was seen near the one before it.
        let mut are_near = vec![false; terms.len()];
        for (number, piece) in pieces {
            let (stems, mut last_seen) = (Vec::from_iter(piece.stems.split(' ')), vec![None; terms.len()]);
            length += stems.len() as f32;
            for place in 0..stems.len() {
                for index in (0..terms.len()).filter(|index| terms[*index].term.opens(&stems[place..])) {
                    let is_near = |other: usize| {
                        last_seen.get(other).copied().flatten().is_some_and(|end| place <= end + NEAR)
                    };
                    are_near[index] |= is_near(index.wrapping_sub(1));
                    if is_near(index + 1) {
                        are_near[index + 1] = true;
                    }
                    counts[index] += weight_of(number);
                    last_seen[index] = Some(place + terms[index].term.stems.len() - 1);
                }
            }
            let held: f32 =
                terms.iter().zip(last_seen).filter(|(_, seen)| seen.is_some()).map(|(it, _)| it.worth).sum();
            if held > best.0 {
                best = (held, Some(piece));
            }
        }
        let pairs = terms.windows(2).zip(are_near.iter().skip(1)).filter(|(_, are_near)| **are_near);
        let nearness: f32 = pairs.map(|(pair, _)| pair[0].worth.min(pair[1].worth)).sum();
        Self { counts, length, bonus: NEARNESS_BONUS * nearness + SAME_PIECE_BONUS * best.0, best: best.1 }
    }

    pub fn has_every_term(&self) -> bool {
        self.counts.iter().all(|count| *count > 0.0)
    }

    pub fn score(&self, terms: &[Weighed], usual_length: f32) -> f32 {
        let worth =
            |(term, count): (&Weighed, &f32)| term.worth * saturated(*count, self.length / usual_length);
        self.bonus + terms.iter().zip(&self.counts).map(worth).sum::<f32>()
    }
}
