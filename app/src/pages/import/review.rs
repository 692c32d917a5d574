//! What a file would bring, what it leaves open, and below that how it is read.

mod mapping;
mod settings;

use import_model::{Answer, Options, Preview, Question, SampleRow};

use super::{Choices, Job, Phase, Step, report};
use crate::{
    prelude::*,
    ui::format::{capitalised, sentence},
};

#[derive(Clone, Copy)]
struct Review {
    job: Job,
    /// Ahead of the server's copy only while a correction is on its way.
    choices: RwSignal<Choices>,
    preview: Memo<Preview>,
}

impl Review {
    fn revise(self, change: impl FnOnce(&mut Options)) {
        self.choices.update(|choices| change(&mut choices.options));
        self.job.send(Step::Revise(Box::new(self.choices.get_untracked())));
    }

    /// A list that shows what the server has again after a choice that did not reach it.
    fn select(
        self,
        label: String,
        options: Vec<Choice>,
        value: impl Fn(&Choices, &Preview) -> Option<String> + Send + Sync + 'static,
        on_choose: impl Fn(String) + Send + Sync + 'static,
    ) -> AnyView {
        let chosen = RwSignal::new(None::<String>);
        Effect::new(move || {
            if !self.job.is_waiting() {
                chosen.set(None);
            }
        });
        let value = Signal::derive(move || {
            let known = value(&self.choices.read(), &self.preview.read());
            chosen.get().or(known).unwrap_or_default()
        });
        let on_choose = move |value: String| {
            chosen.set(Some(value.clone()));
            on_choose(value);
        };
        view! { <Select label options value on_choose /> }.into_any()
    }
}

type Choice = (String, String);

fn choice(value: &str, text: &str) -> Choice {
    (value.to_owned(), capitalised(text))
}

pub(super) fn review(job: Job, name: String, choices: Choices) -> AnyView {
    let preview = Memo::new(move |_| match &job.status.read().phase {
        Phase::Review { preview, .. } => Preview::clone(preview),
        _ => Preview::default(),
    });
    let review = Review { job, choices: RwSignal::new(choices), preview };
    Effect::new(move || {
        if !job.is_waiting() {
            review.choices.set(job.status.read().choices.clone());
        }
    });
    let is_blocked = move || {
        job.is_waiting() || preview.with(|it| !it.questions.is_empty() || it.kind.is_none())
    };
    let refusal = Memo::new(move |_| preview.read().refusal.clone());
    let refusal = move || {
        refusal.get().map(|text| view! { <Notice tone=Tone::Error>{sentence(&text)}</Notice> })
    };
    let questions = move || preview.read().questions.clone();
    // No setting helps a file that is no table at all.
    let is_no_table = move || {
        preview.with(|it| it.columns.is_empty() && it.questions.is_empty() && it.sheets.is_empty())
            && review.choices.read().options == Options::default()
    };
    let has_columns = move || !preview.read().columns.is_empty();
    view! {
        <div class="import-review" aria-busy=move || job.is_waiting().to_string()>
            <Card title=name class="import-head">
                {outcome(review)}
                {refusal}
                <For each=questions key=Question::to_string children=move |it| question(review, it) />
                <div class="import-actions">
                    {settings::zone(review)}
                    <a class="button" href="/import">"Choose another file"</a>
                    <button class="button primary" disabled=is_blocked on:click=move |_| job.send(Step::Start)>"Import"</button>
                </div>
            </Card>
            <div class="import-mapping" hidden=move || !has_columns()>
                {mapping::columns(review)}
                <div class="import-meanings">{mapping::statuses(review)} {mapping::events(review)}</div>
            </div>
            {move || rows(&preview.read())}
            <div hidden=is_no_table>{settings::settings(review)}</div>
        </div>
    }
    .into_any()
}

fn outcome(review: Review) -> AnyView {
    let (job, preview) = (review.job, review.preview);
    let reading = Memo::new(move |_| match job.status.read().phase {
        Phase::Review { reading, .. } => reading,
        _ => None,
    });
    let report = Memo::new(move |_| {
        preview.with(|it| {
            it.report.clone().filter(|_| it.questions.is_empty() && it.refusal.is_none())
        })
    });
    let headline = move || match report.get() {
        Some(report) => report::headline(&report),
        None if reading.get().is_some() => "Reading the whole file…".to_owned(),
        None if preview.read().questions.is_empty() => {
            "This file cannot be imported as it is.".to_owned()
        }
        None => "The file leaves something open.".to_owned(),
    };
    let export =
        move || preview.read().export.as_ref().map(|name| format!("Recognised as {name}. "));
    let forget = move |_| review.revise(|options| options.is_fresh = true);
    view! {
        <div class="import-outcome">
            <p role="status" aria-label="Outcome">{headline}</p>
            <progress aria-label="Reading" max="1000" value=reading hidden=move || reading.get().is_none() />
            <p class="muted">
                {export}
                <span hidden=move || !preview.read().is_remembered>
                    "Read as you corrected the last file with these columns. "
                    <button class="button quiet" on:click=forget>"Guess afresh"</button>
                </span>
            </p>
            {move || report.get().as_ref().map(report::left_out)}
        </div>
    }
    .into_any()
}

fn question(review: Review, question: Question) -> AnyView {
    let button = move |(answer, label): (Answer, String)| {
        let choose = move |_| review.revise(|options| answer.clone().apply(options));
        view! { <button class="button" on:click=choose>{capitalised(&label)}</button> }
    };
    let (remedy, control) = match &question {
        Question::Encoding { .. } => ("", Some(settings::encoding(review, "Read it as"))),
        Question::Year { .. } => ("For an earlier year, choose it below.", None),
        Question::Column { .. } | Question::EventType => {
            ("If the file has one, say below which it is.", None)
        }
        Question::EventNames { .. } => ("Say below what they mean.", None),
        &Question::Rate { shop, other, .. } => ("", Some(settings::rate(review, other, shop))),
        _ => ("", None),
    };
    let (text, answers) = (sentence(&question.to_string()), question.answers());
    view! {
        <div class="import-question" role="group" aria-label=text.clone()>
            <p>{text.clone()} " " {remedy}</p>
            {answers.into_iter().map(button).collect_view()}
            {control}
        </div>
    }
    .into_any()
}

fn rows(preview: &Preview) -> Option<AnyView> {
    let (headings, rows) = (preview.headings.clone(), preview.rows.clone());
    let width = headings.len();
    let row = move |SampleRow { line, reading }| {
        let cells = match reading {
            Ok(cells) => {
                cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view().into_any()
            }
            Err(reason) => view! { <td class="left-out" colspan=width>{reason}</td> }.into_any(),
        };
        view! { <tr><th scope="row" class="num muted">{line}</th>{cells}</tr> }
    };
    (!rows.is_empty()).then(|| {
        view! {
            <Card title="The first rows, as they will be read" class="import-rows">
                <Table label="Sample rows">
                    <thead><tr><th class="num">"Line"</th>{headings.into_iter().map(|it| view! { <th>{it}</th> }).collect_view()}</tr></thead>
                    <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
                </Table>
            </Card>
        }
        .into_any()
    })
}
