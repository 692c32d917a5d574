//! The backend of the pages. Each area implements its trait for [`Site`] in a module of its own.

use std::{sync::Arc, time::Duration};

use app::{
    Failure,
    backend::Backend,
    lab::Selection,
    live::{LiveBackend, Pulse},
    shell::{Session, ShellBackend},
};
use engine::{BoardSpec, Role, Snapshot};
use futures::{StreamExt, stream};
use leptos::prelude::use_context;
use leptos_axum::ResponseOptions;

use crate::{api::Problem, auth::Caller, context::Context};

const PULSE: Duration = Duration::from_secs(1);
/// Without new data, views are refreshed every so many pulses, for the clock and the state of Redis.
const IDLE_PULSES: u32 = 5;

/// The server, as one caller may use it.
pub struct Site {
    pub context: Context,
    pub caller: Caller,
}

/// In the context of a server function that was called over plain HTTP. Leptos would answer every
/// refusal with 500, which monitoring takes for a fault.
#[derive(Clone)]
pub struct Call(pub ResponseOptions);

impl Backend for Site {}

impl Site {
    pub fn backend(context: Context, caller: Caller) -> Arc<dyn Backend> {
        Arc::new(Self { context, caller })
    }

    /// Runs `work` if the caller has `role`. Every backend method goes through here.
    pub async fn as_role<T>(
        &self,
        role: Role,
        work: impl Future<Output = engine::Result<T>>,
    ) -> Result<T, Failure> {
        self.caller.require(role).map_err(Failure::new)?;
        work.await.map_err(|error| {
            let problem = Problem::from(error);
            if let Some(Call(response)) = use_context() {
                response.set_status(problem.status());
            }
            Failure::new(problem)
        })
    }

    /// The draft's board, with what the selection leaves open taken from the store.
    pub fn draft_spec(
        &self,
        snapshot: &Snapshot,
        selection: &Selection,
    ) -> engine::Result<BoardSpec> {
        let live = snapshot.settings.live(&selection.ranking)?;
        Ok(BoardSpec {
            formula: selection.formula.unwrap_or(live.formula),
            moment: selection.moment(self.context.engine.latest_hour(snapshot)),
            segment: selection.segment.clone(),
        })
    }
}

impl ShellBackend for Site {
    fn session(&self) -> Session {
        Session {
            name: self.caller.name.clone(),
            can_edit: self.caller.role.allows(Role::Editor),
            tab: engine::random_token()[..16].to_owned(),
        }
    }
}

impl LiveBackend for Site {
    fn pulse(&self) -> Pulse {
        let engine = self.context.engine.clone();
        // A snapshot may trail the log for a moment, so a change counts for two pulses.
        stream::unfold([-1; 2], move |mut seen| {
            let engine = engine.clone();
            async move {
                for _ in 0..IDLE_PULSES {
                    tokio::time::sleep(PULSE).await;
                    let earlier = seen[0];
                    seen = [seen[1], engine.position()];
                    if seen[1] != earlier {
                        break;
                    }
                }
                Some(((), seen))
            }
        })
        .boxed()
    }
}
