//! Asks at a terminal. Anywhere else the questions are an error that names the options which answer them.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Context, Result, bail};
use import::{Answer, OnOverlap, Options, Overlap, Question};

use super::show::shell_word;

/// An answer, the option that gives it, and what it means.
struct Choice<T> {
    answer: T,
    option: String,
    label: String,
}

pub fn questions(questions: &[Question], options: &mut Options) -> Result<()> {
    let can_ask = |it: &Question| matches!(it, Question::Rate { .. }) || !it.answers().is_empty();
    if !is_terminal() || !questions.iter().all(can_ask) {
        let hints: Vec<String> = questions.iter().map(hint).collect();
        match &hints[..] {
            [only] => bail!("{only}"),
            all => bail!("{} things are open.\n- {}", all.len(), all.join("\n- ")),
        }
    }
    for question in questions {
        if let &Question::Rate { shop, other, .. } = question {
            eprint!(
                "Question: {question}.\nType what 1 {other} is worth in {shop}, or nothing to stop: "
            );
            let (currency, rate) = super::currency_and_rate(&format!("{other}={}", typed()?))?;
            options.rates.insert(currency, rate);
        } else {
            choose(question, choices(question))?.apply(options);
        }
    }
    Ok(())
}

pub fn overlap(overlap: &Overlap, given: Option<OnOverlap>) -> Result<OnOverlap> {
    let choice = |&answer: &OnOverlap| Choice {
        answer,
        option: format!("--overlap {}", answer.name()),
        label: answer.label().to_owned(),
    };
    let choices: Vec<_> = overlap.choices().iter().map(choice).collect();
    match given.filter(|given| overlap.choices().contains(given)) {
        Some(given) => Ok(given),
        None if is_terminal() => choose(overlap, choices),
        None => bail!("{overlap}. Pass one of:{}", list(&choices, |_| String::new())),
    }
}

fn hint(question: &Question) -> String {
    let choices = choices(question);
    let any = match question {
        Question::Encoding { .. } => "Name it, as in --encoding cp949".to_owned(),
        Question::Column { field, .. } => format!("Name it with --map {field}=COLUMN"),
        Question::EventType => "Name it with --map type=COLUMN".to_owned(),
        Question::Year { .. } => "Give it with --year N".to_owned(),
        Question::Rate { shop, other, .. } => {
            format!("Pass --rate {other}=N, where N is what 1 {other} is worth in {shop}")
        }
        Question::EventNames { .. } => {
            "Say what each means, as in --event NAME=view, or pass one type for all, as in --type order".to_owned()
        }
        _ => String::new(),
    };
    let pass = match (any.is_empty(), choices.len()) {
        (_, 0) => "",
        (true, 1) => "To go on, pass:",
        (true, _) => "Pass one of:",
        (false, _) => ", or pass:",
    };
    format!("{question}. {any}{pass}{}", list(&choices, |_| String::new()))
}

fn choices(question: &Question) -> Vec<Choice<Answer>> {
    let choice = |(answer, label): (Answer, String)| {
        let (option, value) = match &answer {
            Answer::Sheet(sheet) => ("sheet", sheet.clone()),
            Answer::Column(field, name) => ("map", format!("{field}={name}")),
            Answer::Kind(kind) => ("kind", kind.name().to_owned()),
            Answer::EventType(event_type) => ("type", event_type.to_string()),
            Answer::Status(name, true) => ("status", format!("{name}=count")),
            Answer::Status(name, false) => ("status", format!("{name}=ignore")),
            Answer::Year(year) => ("year", year.to_string()),
            Answer::DateOrder(order) => ("date-order", order.name().to_owned()),
            Answer::DecimalMark(mark) => ("decimal", mark.name().to_owned()),
        };
        Choice { answer, option: format!("--{option} {}", shell_word(&value)), label }
    };
    question.answers().into_iter().map(choice).collect()
}

fn list<T>(choices: &[Choice<T>], before: impl Fn(usize) -> String) -> String {
    let width = choices.iter().map(|choice| choice.option.chars().count()).max().unwrap_or(0);
    let line = |(number, Choice { option, label, .. }): (usize, &Choice<T>)| {
        format!("\n  {}{option:<width$}  {label}", before(number))
    };
    (1..).zip(choices).map(line).collect()
}

fn choose<T>(question: &impl std::fmt::Display, choices: Vec<Choice<T>>) -> Result<T> {
    let list = list(&choices, |number| format!("{number}. "));
    eprint!("Question: {question}.{list}\nType a number, or nothing to stop: ");
    let typed = typed()?;
    let is_typed = |(number, choice): &(usize, Choice<T>)| {
        typed == number.to_string() || choice.option.ends_with(&format!(" {typed}"))
    };
    let chosen = (1..).zip(choices).find(is_typed);
    chosen.map(|(_, choice)| choice.answer).context("no choice was made")
}

fn typed() -> Result<String> {
    let mut line = String::new();
    stdin().read_line(&mut line)?;
    Ok(line.trim().to_lowercase())
}

fn is_terminal() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}
