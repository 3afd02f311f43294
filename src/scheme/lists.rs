//! Native functions on lists, in place of those of Steel's that go wrong on lists which share storage.
//!
//! Steel takes two lists for the same one if their first blocks are, so no list may begin with a
//! block of another and go on differently. Its `append`, `push-back` and `take` make such lists.

use std::cell::OnceCell;

use steel::SteelVal::{self, IntV, ListV};
use steel::primitives::lists::cons;

use super::datum::Datum;
use super::equality::{is_equal, is_eqv};
use super::natives::Natives;

pub(super) const NATIVES: Natives = natives! {
    "null?" [value] => matches!(value, ListV(items) if items.is_empty()),
    "eqv?" [left, right] => is_eqv(left, right),
    "equal?" all @ [_, _, ..] => all.array_windows().all(|[left, right]| is_equal(left, right)),
    "append" all => append(all)?,
    "push-back" [ListV(items), item] => ListV(items.iter().chain([item]).cloned().collect()),
    "#%take" [ListV(items), IntV(count @ 0..)] => ListV(items.iter().take(count.unsigned_abs()).cloned().collect()),
    "#%member" [wanted, ListV(items)] => {
        let found = items.iter().position(|item| is_equal(item, wanted));
        found.and_then(|place| items.tail(place)).map_or(false.into(), ListV)
    },
    "#%vector->list" [vector @ (SteelVal::VectorV(_) | SteelVal::MutableVector(_))] => {
        Datum::list(Datum(vector.clone()).as_items().ok_or("expects a vector, and not a record")?).0
    },
};

/// Steel's own loses the arguments before a list that `cdr` made, so it is given one whole list.
pub(super) fn mended_apply(steels_own: SteelVal) -> SteelVal {
    thread_local! {
        static APPLY: OnceCell<SteelVal> = const { OnceCell::new() };
    }
    APPLY.with(|apply| _ = apply.set(steels_own));
    SteelVal::BuiltIn(|machine, arguments| {
        let Some(SteelVal::BuiltIn(apply)) = APPLY.with(|apply| apply.get().cloned()) else {
            unreachable!("apply is such a builtin")
        };
        let [function, first @ .., last @ ListV(_)] = arguments else { return apply(machine, arguments) };
        apply(machine, &[function.clone(), prepend(first.to_vec(), last.clone())])
    })
}

pub(super) fn prepend(items: Vec<SteelVal>, tail: SteelVal) -> SteelVal {
    if matches!(&tail, ListV(tail) if tail.is_empty()) {
        return ListV(items.into());
    }
    items
        .into_iter()
        .rfold(tail, |mut tail, mut item| cons(&mut item, &mut tail).expect("cons takes anything"))
}

fn append(lists: &[SteelVal]) -> Result<SteelVal, String> {
    let Some((last, earlier)) = lists.split_last() else { return Ok(ListV(Default::default())) };
    let mut items = Vec::new();
    for list in earlier {
        let ListV(list) = list else { bail!("expects lists, and got: {}", Datum(list.clone()).describe()) };
        items.extend(list.iter().cloned());
    }
    Ok(prepend(items, last.clone()))
}
