//! Asks at a terminal. Anywhere else a question is an error that names the option which answers it.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Context, Result, bail};
use import::{DecimalMark, OnOverlap, Options, Overlap, Question};

pub fn question(question: &Question, options: &mut Options) -> Result<()> {
    match question {
        Question::DateOrder { orders, .. } => {
            let choices = orders.iter().map(|&order| (order, order.name(), order.label()));
            options.date_order = Some(choose(question, "--date-order", choices)?);
        }
        Question::DecimalMark { .. } => {
            let choices = DecimalMark::ALL.map(|mark| (mark, mark.name(), mark.label()));
            options.decimal_mark = Some(choose(question, "--decimal", choices)?);
        }
        Question::Rate { other, .. } => bail!("{question}. Give one with --rate {other}=RATE"),
        Question::Sheet { .. } => bail!("{question}. Choose one with --sheet NAME"),
        Question::Encoding { .. } => bail!("{question}. Name it, as in --encoding cp949"),
        Question::Column { field, .. } => bail!("{question}. Name it with --map {field}=COLUMN"),
        Question::EventType => {
            bail!("{question}. Pass --map type=COLUMN, or one type for all, as in --type view")
        }
        Question::EventNames { .. } => {
            bail!(
                "{question}. Say what each means, as in --event NAME=view, or pass one type for all, as in --type order"
            )
        }
    }
    Ok(())
}

pub fn overlap(overlap: &Overlap, given: Option<OnOverlap>) -> Result<OnOverlap> {
    let choices = overlap.choices().iter().map(|&choice| (choice, choice.name(), choice.label()));
    match given.filter(|given| overlap.choices().contains(given)) {
        Some(given) => Ok(given),
        None => choose(overlap, "--overlap", choices),
    }
}

fn choose<T>(
    question: &impl ToString,
    option: &str,
    choices: impl IntoIterator<Item = (T, &'static str, &'static str)>,
) -> Result<T> {
    let (question, choices) = (question.to_string(), Vec::from_iter(choices));
    let list = |before: &str| -> String {
        choices.iter().map(|(_, name, label)| format!("\n  {before}{name:<8} {label}")).collect()
    };
    if !stdin().is_terminal() || !stderr().is_terminal() {
        bail!("{question}. Pass one of:{}", list(&format!("{option} ")));
    }
    eprint!("Question: {question}.{}\nType one of these, or nothing to stop: ", list(""));
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    let chosen = choices.into_iter().find(|choice| choice.1.eq_ignore_ascii_case(answer.trim()));
    chosen.map(|choice| choice.0).context("no choice was made")
}
