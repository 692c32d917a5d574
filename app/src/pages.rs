//! The places that follow the Lab in the top navigation, each with its pages.

pub mod catalog;
pub mod experiments;
pub mod feeds;
pub mod history;
pub mod import;
pub mod incidents;
pub mod live;
pub mod results;
pub mod settings;
pub mod shop;
pub mod suspects;

use crate::address::{Destination, Group};

pub(crate) const PLACES: &[Group] = &[
    Group {
        label: "Live",
        destinations: &[
            Destination { segment: "live", label: "Serving now", view: live::page },
            Destination { segment: "results", label: "Results", view: results::page },
            Destination { segment: "history", label: "History", view: history::page },
        ],
    },
    Group {
        label: "Experiments",
        destinations: &[Destination {
            segment: "experiments",
            label: "Experiments",
            view: experiments::page,
        }],
    },
    Group {
        label: "Data",
        destinations: &[
            Destination { segment: "import", label: "Import", view: import::page },
            Destination { segment: "catalog", label: "Catalog", view: catalog::page },
            Destination { segment: "feeds", label: "Feeds", view: feeds::page },
            Destination { segment: "suspects", label: "Suspects", view: suspects::page },
            Destination { segment: "incidents", label: "Hides and voids", view: incidents::page },
        ],
    },
    Group {
        label: "Settings",
        destinations: &[Destination {
            segment: "settings",
            label: "Settings",
            view: settings::page,
        }],
    },
];

pub(crate) fn all() -> impl Iterator<Item = &'static Destination> {
    PLACES.iter().flat_map(|place| place.destinations)
}
