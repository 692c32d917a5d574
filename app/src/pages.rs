//! The whole pages that follow the Lab in the top navigation.

pub mod catalog;
pub mod experiments;
pub mod history;
pub mod import;
pub mod incidents;
pub mod live;
pub mod shop;
pub mod suspects;

use crate::address::Destination;

pub(crate) const PAGES: &[Destination] = &[
    Destination { segment: "live", label: "Live", view: live::page },
    Destination { segment: "history", label: "History", view: history::page },
    Destination { segment: "incidents", label: "Incidents", view: incidents::page },
    Destination { segment: "experiments", label: "Experiments", view: experiments::page },
    Destination { segment: "import", label: "Import", view: import::page },
    Destination { segment: "catalog", label: "Catalog", view: catalog::page },
    Destination { segment: "suspects", label: "Suspects", view: suspects::page },
    Destination { segment: "settings", label: "Settings", view: shop::section },
];
