//! Chooses the cases of the matrix that a run tests, since the whole product takes hours.

use crate::case::{Case, Method, Op, Ordering, SCOPES, SPACES, Type};
use fastrand::Rng;

/// Which cases to test. On the axes that a variant does not name, a seeded generator picks a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sample {
    /// The whole product.
    Everything,
    /// Every method of every type. Integers of one width share the code that orders their accesses,
    /// so they divide the orderings between them. Each other type gets all of them.
    Orderings,
    /// Every plain method for each width, and every `contended()` method for three of them. One
    /// method for each kind of instruction gets every ordering. This is for a target whose code is
    /// also tested under [`Orderings`](Self::Orderings) on another.
    Methods,
    /// Every method of a few types, at Thread scope and in Generic space.
    Types(&'static [&'static str]),
}

/// The orderings of an operation's success and of its failure.
type Orders = (Ordering, Ordering);

impl Sample {
    /// The cases to test, out of all those of `methods`.
    pub fn of(self, methods: Vec<Method>, random: &mut Rng) -> Vec<Case> {
        let mut cases = Vec::new();
        for (method, (order, failure)) in self.calls(methods, random) {
            let in_each_space =
                |scope| SPACES.map(|space| Case { method, order, failure, scope, space });
            let places = SCOPES.map(in_each_space).concat();
            match self {
                Self::Everything => cases.extend(places),
                Self::Orderings if is_basic(method) => cases.extend(places),
                Self::Types(_) => cases.push(places[0]),
                _ => cases.extend(random.choice(places)),
            }
        }
        cases
    }

    fn calls(self, methods: Vec<Method>, random: &mut Rng) -> Vec<(Method, Orders)> {
        let mut calls = Vec::new();
        let chosen = match self {
            Self::Everything => return methods.into_iter().flat_map(with_each_ordering).collect(),
            Self::Orderings => {
                let groups = by_width(methods).into_iter();
                return groups.flat_map(|group| divide_orderings(group, random)).collect();
            }
            Self::Methods => {
                let basic = methods.iter().copied().filter(|&method| is_basic(method));
                calls.extend(basic.flat_map(with_each_ordering));
                let one_each = by_width(methods).into_iter().filter_map(|it| random.choice(it));
                let mut chosen = Vec::new();
                for group in grouped(one_each.collect(), form) {
                    let count = if group[0].contended { 3 } else { group.len() };
                    chosen.extend(random.choose_multiple(group, count));
                }
                chosen
            }
            Self::Types(types) => {
                methods.into_iter().filter(|method| types.contains(&method.ty.0)).collect()
            }
        };
        let with_one_ordering = |method: Method| Some((method, random.choice(method.orderings())?));
        calls.extend(chosen.into_iter().filter_map(with_one_ordering));
        // Two kernels may not have one name.
        grouped(calls, |call| call).into_iter().map(|copies| copies[0]).collect()
    }
}

/// One method for each kind of instruction gets every ordering, at every scope and in every space.
fn is_basic(method: Method) -> bool {
    matches!(method.op, Op::Load | Op::Store | Op::Add | Op::Fence)
        && method.ty == Type("u32")
        && !method.contended
}

fn with_each_ordering(method: Method) -> impl Iterator<Item = (Method, Orders)> {
    method.orderings().into_iter().map(move |orders| (method, orders))
}

/// Pairs the types of one method with its orderings, so that each type and each ordering occurs.
fn divide_orderings(group: Vec<Method>, random: &mut Rng) -> Vec<(Method, Orders)> {
    if group.iter().any(|&method| is_basic(method)) {
        return group.into_iter().flat_map(with_each_ordering).collect();
    }
    let mut orderings = group[0].orderings();
    random.shuffle(&mut orderings);
    let count = group.len().max(orderings.len());
    group.into_iter().cycle().zip(orderings.into_iter().cycle()).take(count).collect()
}

/// A method without its type.
fn form(method: Method) -> (Op, bool, bool) {
    (method.op, method.fetches, method.contended)
}

/// Groups each method's integer types by their width. Every other type is a group of its own.
fn by_width(methods: Vec<Method>) -> Vec<Vec<Method>> {
    grouped(methods, |method| {
        let is_integer = method.ty.0.starts_with(['u', 'i']);
        (form(method), method.ty.cell().bits, (!is_integer).then_some(method.ty))
    })
}

fn grouped<T: Copy, K: PartialEq>(items: Vec<T>, key: impl Fn(T) -> K) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| key(group[0]) == key(item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

#[test]
fn the_largest_sample_leaves_out_no_method_and_no_ordering_of_a_width() {
    let cases = Sample::Orderings.of(Method::all(), &mut Rng::with_seed(0));
    for method in Method::all() {
        assert!(cases.iter().any(|case| case.method == method), "{method:?}");
        let is_alike = |case: &&Case| {
            form(case.method) == form(method) && case.method.ty.cell().bits == method.ty.cell().bits
        };
        let tested: Vec<_> =
            cases.iter().filter(is_alike).map(|it| (it.order, it.failure)).collect();
        assert!(method.orderings().iter().all(|orders| tested.contains(orders)), "{method:?}");
    }
}
