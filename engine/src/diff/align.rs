//! Pairs the items of two lists, so that one inserted item is one change.

use std::collections::{HashMap, VecDeque};

use similar::{Algorithm, DiffOp};

use super::rule::Rule;
use crate::schema::Order;
use crate::value::Value;

/// For each item of `new`, the item of `old` that it continues.
pub(super) fn align(rule: Rule<'_>, old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let prints = |items: &[Value]| -> Vec<u64> {
        items.iter().map(|item| rule.element().fingerprint(item)).collect()
    };
    let (old_prints, new_prints) = (prints(old), prints(new));
    let mut pairing = Pairing { rule, old, new, partners: vec![None; new.len()] };
    if *rule.order == Order::Significant {
        let (mut gap_old, mut gap_new) = (Vec::new(), Vec::new());
        for op in similar::capture_diff_slices(Algorithm::Myers, &old_prints, &new_prints) {
            if let DiffOp::Equal { .. } = op {
                pairing.pair_edited(std::mem::take(&mut gap_old), std::mem::take(&mut gap_new));
                op.old_range().zip(op.new_range()).for_each(|(from, to)| pairing.pair(from, to));
            } else {
                gap_old.extend(op.old_range());
                gap_new.extend(op.new_range());
            }
        }
        pairing.pair_edited(gap_old, gap_new);
    } else {
        let (rest_old, rest_new) = pairing.pair_by(
            ((0..old.len()).collect(), |at| old_prints.get(at).copied()),
            ((0..new.len()).collect(), |at| new_prints.get(at).copied()),
        );
        pairing.pair_edited(rest_old, rest_new);
    }
    pairing.partners
}

struct Pairing<'a> {
    rule: Rule<'a>,
    old: &'a [Value],
    new: &'a [Value],
    partners: Vec<Option<usize>>,
}

impl Pairing<'_> {
    fn pair(&mut self, from: usize, to: usize) {
        if let Some(partner) = self.partners.get_mut(to) {
            *partner = Some(from);
        }
    }

    /// Pairs items with equal labels, and returns those that are left on each side.
    fn pair_by(
        &mut self,
        (old, old_label): (Vec<usize>, impl Fn(usize) -> Option<u64>),
        (new, new_label): (Vec<usize>, impl Fn(usize) -> Option<u64>),
    ) -> (Vec<usize>, Vec<usize>) {
        let mut waiting: HashMap<Option<u64>, VecDeque<usize>> = HashMap::new();
        for from in old {
            waiting.entry(old_label(from)).or_default().push_back(from);
        }
        let keeps_order = *self.rule.order == Order::Significant;
        let (mut rest_old, mut rest_new, mut last) = (Vec::new(), Vec::new(), None);
        for to in new {
            let label = new_label(to);
            match label.and_then(|_| waiting.get_mut(&label)?.pop_front()) {
                // An item that has changed places is a change, even if it is otherwise the same.
                Some(from) if keeps_order && Some(from) < last => {
                    rest_old.push(from);
                    rest_new.push(to);
                }
                Some(from) => {
                    last = Some(from);
                    self.pair(from, to);
                }
                None => rest_new.push(to),
            }
        }
        rest_old.extend(waiting.into_values().flatten());
        rest_old.sort_unstable();
        (rest_old, rest_new)
    }

    /// Pairs items that differ: by their keys, or else by position.
    fn pair_edited(&mut self, old: Vec<usize>, new: Vec<usize>) {
        if old.is_empty() || new.is_empty() {
            return;
        }
        let (rule, old_items, new_items) = (self.rule, self.old, self.new);
        let old_key = |at: usize| key(rule, old_items.get(at)?);
        let new_key = |at: usize| key(rule, new_items.get(at)?);
        let count = new.len();
        let (rest_old, rest_new) = self.pair_by((old, old_key), (new, new_key));
        if *rule.order == Order::Significant && rest_new.len() < count {
            // Pairing the rest by position could cross the pairs that were just made.
            return;
        }
        for (from, to) in rest_old.into_iter().zip(rest_new) {
            if old_key(from).is_none() || new_key(to).is_none() {
                self.pair(from, to);
            }
        }
    }
}

/// What identifies an item: the members that the schema names, or else its `name`.
fn key(rule: Rule<'_>, item: &Value) -> Option<u64> {
    let element = rule.element();
    let object = element.object(item);
    let print = |name: &str| {
        let member = item.get(name).filter(|member| !member.is_opaque())?;
        Some(element.member(object, name).fingerprint(member))
    };
    match rule.order {
        Order::Keyed(names) if !names.is_empty() => {
            names.iter().try_fold(0_u64, |sum, name| Some(sum.rotate_left(7) ^ print(name)?))
        }
        _ => print("name"),
    }
}
