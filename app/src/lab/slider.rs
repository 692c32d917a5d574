//! One number of the formula, as a slider and a typed box.

mod finger;

use finger::Finger;
use leptos::html::Input;
use scoring::{Formula, FormulaError, Share, Signal as Kind, Weights};

use super::{overview::Holding, url::read_number, use_draft};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Knob {
    Weight(Kind),
    Share(Share),
}

impl Knob {
    fn of(self, formula: &Formula) -> f64 {
        match self {
            Self::Weight(signal) => formula.weights[signal],
            Self::Share(share) => (share.get)(formula),
        }
    }

    fn turned(self, mut formula: Formula, text: &str) -> Result<Formula, String> {
        let value = read_number(text)?;
        match self {
            Self::Weight(signal) => formula.weights[signal] = value,
            Self::Share(share) => (share.set)(&mut formula, value),
        }
        formula.check().map(|()| formula).map_err(|FormulaError { field, problem }| {
            let subject = if field == "weights" { "the weights".to_owned() } else { self.label() };
            format!("{subject} {problem}")
        })
    }

    fn label(self) -> String {
        match self {
            Self::Weight(signal) => format!("{} weight", format::capitalised(signal.name())),
            Self::Share(share) => share.label.to_owned(),
        }
    }

    /// The power of ten at which the slider ends: 0, unless a weight is too large or too small to
    /// be dragged between 0 and 1.
    fn magnitude(self, value: f64) -> i32 {
        let value = value.abs();
        if matches!(self, Self::Share(_)) || value == 0.0 || (0.01..=1.0).contains(&value) {
            return 0;
        }
        let most = Weights::MAX.log10().round() as i32;
        (value.log10().floor() as i32 + 1).clamp(-15, most)
    }
}

#[component]
pub fn Slider(knob: Knob) -> impl IntoView {
    let draft = use_draft();
    let value = Memo::new(move |_| knob.of(&draft.formula()));
    let magnitude = Memo::new(move |_| knob.magnitude(knob.of(&draft.settled_formula())));
    let end = move || format!("1e{}", magnitude.get());
    let step = move || format!("1e{}", magnitude.get() - 2);
    let text = move || format::exact(value.get());
    // A shop's own signal may be bad news. Any other goes below zero once that is typed.
    let is_signed = Memo::new(move |_| {
        matches!(knob, Knob::Weight(Kind::Own(_))) || knob.of(&draft.settled_formula()) < 0.0
    });
    let start = move || if is_signed.get() { format!("-{}", end()) } else { "0".to_owned() };
    let scale = move || {
        let [start, end] = [start(), end()].map(|it| format::exact(it.parse().unwrap_or(0.0)));
        format!("{start} to {end}")
    };
    let fraction = move |value: f64| {
        let part = value / 10_f64.powi(magnitude.get());
        (if is_signed.get() { part.midpoint(1.0) } else { part }).clamp(0.0, 1.0)
    };
    let live = move || draft.overview.get().map_or(0.0, |overview| knob.of(&overview.live));

    // The server does not wait for this answer, so only the browser reads it.
    let hydrated = use_hydrated();
    let holds = Memo::new(move |_| match knob {
        Knob::Weight(signal) if hydrated.get() => {
            Some(draft.holding.get()?.ranges.as_ref()?[signal])
        }
        _ => None,
    });
    let holds_in_words = move || {
        holds
            .get()
            .map(|range| format!("The top {} holds: {}", Holding::TOP, format::weight_range(range)))
    };
    let mark = move || match holds.get() {
        Some((low, high)) => format!("--from:{:.3};--to:{:.3}", fraction(low), fraction(high)),
        None => "display:none".to_owned(),
    };

    let (range, typed) = (NodeRef::<Input>::new(), NodeRef::<Input>::new());
    let problem = RwSignal::new(None::<String>);
    let place_thumb = move || _ = range.get().inspect(|range| range.set_value(&text()));
    let show_value = move || {
        place_thumb();
        typed.get().inspect(|typed| typed.set_value(&text()));
        problem.set(None);
    };
    Effect::new(move || {
        // Any new address clears a refusal, and the text that caused it.
        draft.url.with(|_| ());
        // The ends go first, since a browser clamps the value to them.
        if let Some(range) = range.get() {
            range.set_min(&start());
            range.set_max(&end());
            range.set_step(&step());
        }
        untrack(show_value);
    });
    Effect::new(show_value);

    let turn = move |text: String| {
        let turned = knob.turned(untrack(|| draft.formula()), &text);
        problem.set(turned.as_ref().err().map(|problem| format::sentence(problem)));
        turned.ok()
    };
    let settle = move |formula: Formula| draft.update_formula(|settled| *settled = formula);
    // A held arrow key reports a change at each repeat. It is one step, like a drag.
    let key_is_down = StoredValue::new(false);
    let finger = StoredValue::new(Finger::Absent);
    let release = move || {
        key_is_down.set_value(false);
        if draft.is_gliding() {
            settle(untrack(|| draft.formula()));
        }
        untrack(place_thumb);
    };

    let (name, signal) = match knob {
        Knob::Weight(signal) => (view! { <SignalName signal /> }.into_any(), Some(ink(signal))),
        Knob::Share(share) => (view! { <span>{share.label}</span> }.into_any(), None),
    };
    view! {
        <div class="slider" data-signal=signal>
            {name}
            <div
                class="slider-track"
                style=move || format!("--at:{:.3};--live:{:.3};--zero:{:.3}", fraction(value.get()), fraction(live()), fraction(0.0))
                title=holds_in_words
            >
                <i class="holds" style=mark></i>
                <small class="scale" hidden=move || magnitude.get() == 0 && !is_signed.get()>{scale}</small>
                <input
                    type="range"
                    node_ref=range
                    aria-label=knob.label()
                    aria-valuetext=text
                    aria-description=holds_in_words
                    min=untrack(start)
                    max=untrack(end)
                    step=untrack(step)
                    value=untrack(text)
                    on:input=move |event| {
                        if !finger.get_value().may_slide() {
                            untrack(place_thumb);
                        } else if let Some(formula) = turn(event_target_value(&event)) {
                            draft.glide(Some(formula));
                        }
                    }
                    on:change=move |_| {
                        if !key_is_down.get_value() {
                            release();
                        }
                    }
                    on:keydown=move |event| key_is_down.set_value(event.key() != "Tab")
                    on:keyup=move |_| release()
                    on:pointerdown=move |event| finger.set_value(Finger::landed(&event))
                    on:pointermove=move |event| finger.update_value(|finger| finger.follow(&event))
                    on:pointerup=move |_| release()
                    on:touchend=move |_| finger.set_value(Finger::Absent)
                    on:touchcancel=move |_| finger.set_value(Finger::Absent)
                    on:blur=move |_| release()
                />
            </div>
            <input
                type="text"
                node_ref=typed
                aria-label=format!("{}, exact value", knob.label())
                aria-invalid=move || problem.read().is_some().then_some("true")
                autocomplete="off"
                spellcheck="false"
                value=untrack(text)
                on:change=move |event| turn(event_target_value(&event)).map_or((), settle)
            />
            {move || problem.get().map(|problem| view! { <p class="problem" role="alert">{problem}</p> })}
        </div>
    }
    .into_any()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_weight_is_within_reach_of_its_slider() {
        let values = [0.0, 0.01, 0.7, 1.0, 2.5, 999.0, 1000.0, 0.005, 3e-7];
        let magnitudes = values.map(|value| Knob::Weight(Kind::View).magnitude(value));
        assert_eq!(magnitudes, [0, 0, 0, 0, 1, 3, 3, -2, -6]);
    }
}
