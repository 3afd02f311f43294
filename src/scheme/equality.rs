//! `eqv?` and `equal?`. Steel's own `equal?` skips whatever it has met before, even against another partner, and
//! takes any two sets of one size for equal.

use std::collections::HashSet;

use steel::SteelVal::{self, *};

pub(super) fn is_eqv(left: &SteelVal, right: &SteelVal) -> bool {
    match (left, right) {
        (NumV(left), NumV(right)) => left.to_bits() == right.to_bits() || (left.is_nan() && right.is_nan()),
        (SymbolV(_) | Rational(_) | BigNum(_) | BigRational(_), _) => left == right,
        _ => steel::steel_vm::primitives::eq(left, right).is_ok_and(|same| same.is_truthy()),
    }
}

pub(super) fn is_equal(left: &SteelVal, right: &SteelVal) -> bool {
    // Values can nest deeper than the stack, and a vector can hold itself.
    let (mut waiting, mut met) = (Vec::new(), HashSet::new());
    let mut next = Some((left.clone(), right.clone()));
    while let Some((left, right)) = next {
        let is_new = address(&left).zip(address(&right)).is_none_or(|pair| met.insert(pair));
        if is_new && !is_alike(&left, &right, &mut waiting) {
            return false;
        }
        next = waiting.pop();
    }
    true
}

/// Whether they are equal, provided that the pairs of their members are, which go into `members`.
fn is_alike(left: &SteelVal, right: &SteelVal, members: &mut Vec<(SteelVal, SteelVal)>) -> bool {
    let (left, right) = match (left, right) {
        (ListV(left), ListV(right)) => (left.iter().cloned().collect(), right.iter().cloned().collect()),
        (Pair(left), Pair(right)) => (vec![left.car(), left.cdr()], vec![right.car(), right.cdr()]),
        (HashMapV(left), HashMapV(right)) if left.len() == right.len() => (
            left.values().cloned().collect(),
            left.keys().filter_map(|key| right.get(key)).cloned().collect(),
        ),
        (NumV(_), _) => return is_eqv(left, right),
        (HashSetV(left), HashSetV(right)) => {
            return left.len() == right.len() && left.iter().all(|item| right.contains(item));
        }
        _ => match vector_items(left).zip(vector_items(right)) {
            Some(items) => items,
            None => return is_eqv(left, right) || left == right,
        },
    };
    let is_same_length = left.len() == right.len();
    members.extend(left.into_iter().zip(right));
    is_same_length
}

fn vector_items(value: &SteelVal) -> Option<Vec<SteelVal>> {
    match value {
        VectorV(items) => Some(items.iter().cloned().collect()),
        MutableVector(items) => Some(items.get()),
        _ => None,
    }
}

fn address(value: &SteelVal) -> Option<usize> {
    match value {
        ListV(items) => Some(items.as_ptr_usize()),
        Pair(pair) => Some(pair.as_ptr() as usize),
        MutableVector(items) => Some(items.as_ptr_usize()),
        _ => None,
    }
}
