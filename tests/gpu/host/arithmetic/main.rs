//! Holds the arithmetic of the PTX interpreter to a card's, bit for bit.
//!
//! The `card` tests run every form of `forms.txt` on both. The `recorded` tests need no GPU: they
//! compare with `digests.txt`, which `arithmetic-tests --record` prints from a card's results.

mod card;
mod closeness;
mod form;
mod kernel;
mod operands;

use anyhow::{Context, Result, ensure};
use card::Loaded;
use form::{Case, Form, Results};
use harness::Gpu;
use libtest_mimic::{Arguments, Trial};
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex};

/// How many cases each form runs on a card, and how many of them go into its digest.
const COMPARED: usize = 1 << 17;
const RECORDED: usize = 1 << 12;

/// The cases of a form. Many forms share them, and making them costs more than running them.
fn cases(form: &Form, count: usize) -> Arc<[Case]> {
    type Made = BTreeMap<(Vec<String>, usize), Arc<[Case]>>;
    static MADE: Mutex<Made> = Mutex::new(BTreeMap::new());
    let mut made = MADE.lock().expect("no test panics here");
    let cases = made.entry((form.sources.clone(), count));
    cases.or_insert_with(|| operands::cases(&form.sources, count).into()).clone()
}

fn digest(results: &[Results]) -> String {
    let mut digest = 1;
    for [first, second] in results {
        digest = operands::mix(digest ^ first) ^ second;
    }
    format!("{:08x}", operands::mix(digest) >> 32)
}

fn agrees_with_the_card(gpu: &Gpu, forms: &[&Form]) -> Result<()> {
    let (loaded, mut faults) = (Loaded::new(gpu, forms)?, Vec::new());
    for (index, form) in forms.iter().enumerate() {
        let cases = cases(form, COMPARED);
        let (card, ours) = (loaded.run(index, &cases)?, form.interpret(&cases)?);
        let is_close = |i: usize| closeness::is_close(form, &cases[i], card[i][0], ours[i][0]);
        let differs = |&i: &usize| card[i] != ours[i] && !(form.is_approximate() && is_close(i));
        let wrong: Vec<_> = (0..cases.len()).filter(differs).collect();
        faults.extend(wrong.iter().take(3).map(|&i| {
            let (name, sources) = (form.name(), &cases[i][..form.sources.len()]);
            let (card, ours, count) = (card[i], ours[i], wrong.len());
            format!("{name} of {sources:x?} is {card:x?}, not {ours:x?} ({count} cases differ)")
        }));
    }
    ensure!(faults.is_empty(), "on the card,\n{}", faults.join("\n"));
    Ok(())
}

fn agrees_with_the_record(forms: &[&Form]) -> Result<()> {
    static DIGESTS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        include_str!("digests.txt").lines().filter_map(|line| line.split_once(' ')).collect()
    });
    let mut wrong = Vec::new();
    for form in forms {
        let (name, results) = (form.name(), form.interpret(&cases(form, RECORDED))?);
        // An approximation has no exact bits to record, but the interpreter must know it.
        if !form.is_approximate() {
            let recorded = DIGESTS.get(name.as_str());
            let recorded = recorded.with_context(|| format!("run `--record` to add {name}"))?;
            wrong.extend((digest(&results) != *recorded).then_some(name));
        }
    }
    ensure!(wrong.is_empty(), "these differ from the card's results: {}", wrong.join(" "));
    Ok(())
}

fn record(gpu: &Gpu, forms: &[Form]) -> Result<()> {
    println!("# Digests of the results of an {}, from `arithmetic-tests --record`.", gpu.name);
    let exact: Vec<_> = forms.iter().filter(|form| !form.is_approximate()).collect();
    let loaded = Loaded::new(gpu, &exact)?;
    for (index, form) in exact.iter().enumerate() {
        println!("{} {}", form.name(), digest(&loaded.run(index, &cases(form, RECORDED))?));
    }
    Ok(())
}

fn main() -> Result<()> {
    let gpu = Gpu::open()?.filter(|gpu| gpu.sm >= kernel::SM).map(Arc::new);
    let forms: &[Form] = form::all()?.leak();
    if std::env::args().nth(1).is_some_and(|argument| argument == "--record") {
        return record(gpu.as_ref().context("recording needs a GPU of sm_90 or later")?, forms);
    }
    let mut by_opcode = BTreeMap::<_, Vec<_>>::new();
    forms.iter().for_each(|form| by_opcode.entry(form.opcode()).or_default().push(form));
    let mut trials = Vec::new();
    for (opcode, forms) in by_opcode {
        let (forms, gpu, skipped) = (&*forms.leak(), gpu.clone(), gpu.is_none());
        let recorded = move || Ok(agrees_with_the_record(forms)?);
        let on_card = move || Ok(agrees_with_the_card(gpu.as_ref().ok_or("no GPU")?, forms)?);
        trials.push(Trial::test(format!("recorded::{opcode}"), recorded));
        trials.push(Trial::test(format!("card::{opcode}"), on_card).with_ignored_flag(skipped));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
