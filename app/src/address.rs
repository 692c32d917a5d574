//! The address bar, which holds the state of every page. Nothing else navigates.

use leptos::{ev::MouseEvent, prelude::*};
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate},
};
use wasm_bindgen::JsValue;

use crate::ui::events::{around_target, on_every};

#[derive(Clone, Copy)]
pub struct Address {
    pub path: Memo<String>,
    /// Without its question mark.
    pub query: Memo<String>,
    /// Has the router show an address in the current step of the history, and whether to scroll up.
    show: Callback<(String, bool)>,
}

/// A view at `/{segment}`. Whatever else it needs to know goes in the query string.
#[derive(Clone, Copy)]
pub struct Destination {
    pub segment: &'static str,
    pub label: &'static str,
    pub view: fn() -> AnyView,
}

impl Destination {
    pub fn path(&self) -> String {
        format!("/{}", self.segment)
    }
}

/// Destinations that share one entry of a navigation, which leads to the first.
pub struct Group {
    pub label: &'static str,
    pub destinations: &'static [Destination],
}

impl Group {
    pub fn path(&self) -> String {
        self.destinations[0].path()
    }

    pub fn holds(&self, path: &str) -> bool {
        self.destinations.iter().any(|it| it.path() == path)
    }
}

pub fn use_address() -> Address {
    expect_context()
}

impl Address {
    /// Call it once, inside the router.
    pub fn provide() -> Self {
        let location = use_location();
        let navigate = use_navigate();
        let show = Callback::new(move |(address, scroll): (String, bool)| {
            navigate(&address, NavigateOptions { replace: true, scroll, ..Default::default() });
        });
        let address = Self { path: location.pathname, query: location.search, show };
        provide_context(address);
        Effect::new(move || on_every("click", move |click| address.follow_link(click)));
        address
    }

    /// The path with its query.
    pub fn get(self) -> String {
        joined(&self.path.read(), &self.query.read())
    }

    pub fn parameter(self, name: impl AsRef<str> + Send + Sync + 'static) -> Memo<Option<String>> {
        Memo::new(move |_| {
            let query = self.query.get();
            let pairs = form_urlencoded::parse(query.as_bytes());
            pairs.filter(|pair| pair.0 == name.as_ref()).last().map(|pair| pair.1.into_owned())
        })
    }

    /// A parameter that is left out while it is `usual`, and the way to set it.
    pub fn setting<T>(self, name: &'static str, usual: T) -> (Memo<T>, Callback<T>)
    where
        T: std::str::FromStr + ToString + Clone + PartialEq + Send + Sync + 'static,
    {
        let given = self.parameter(name);
        let left_out = usual.clone();
        (
            Memo::new(move |_| {
                given.get().and_then(|text| text.parse().ok()).unwrap_or_else(|| usual.clone())
            }),
            Callback::new(move |value: T| {
                self.set_parameter(name, (value != left_out).then(|| value.to_string()))
            }),
        )
    }

    pub fn set_parameter(self, name: &str, value: Option<String>) {
        let query = self.query.get_untracked();
        let mut next = form_urlencoded::Serializer::new(String::new());
        next.extend_pairs(form_urlencoded::parse(query.as_bytes()).filter(|pair| pair.0 != name));
        self.set_query(&next.extend_pairs(value.map(|value| (name, value))).finish());
    }

    /// Changes the page's state, as one step of the history.
    pub fn set_query(self, query: &str) {
        self.step(joined(&self.path.get_untracked(), query), false);
    }

    /// As [`Self::set_query`], in place of the current step of the history.
    pub fn replace_query(self, query: &str) {
        self.show.run((joined(&self.path.get_untracked(), query), false));
    }

    /// Follows a link. Another page starts at its top, and the same one stays where it is.
    pub fn open(self, address: String) {
        let is_elsewhere = address.split('?').next() != Some(&*self.path.read_untracked());
        self.step(address, is_elsewhere);
    }

    /// As [`Self::open`], in place of the current step of the history.
    pub fn replace(self, address: String) {
        self.show.run((address, true));
    }

    /// Takes a click on a link within the site, before the router does.
    fn follow_link(self, click: MouseEvent) {
        let is_modified =
            click.ctrl_key() || click.meta_key() || click.shift_key() || click.alt_key();
        let link = around_target(&click, "a[href^='/']:not([target], [rel=external])");
        if let Some(address) = link.and_then(|link| link.get_attribute("href"))
            && !is_modified
            && !click.default_prevented()
        {
            click.prevent_default();
            self.open(address);
        }
    }

    /// The router's own record of the history is wrong after Forward, and it then leaves out steps.
    /// So each step is made here, and the router only fills it in.
    fn step(self, address: String, scroll: bool) {
        if address != untrack(|| self.get()) {
            _ = window()
                .history()
                .and_then(|it| it.push_state_with_url(&JsValue::NULL, "", Some(&address)));
        }
        self.show.run((address, scroll));
    }
}

pub fn joined(path: &str, query: &str) -> String {
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}
