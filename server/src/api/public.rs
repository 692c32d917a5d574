//! The routes that a shopper's browser may call, with a storefront key.

use std::time::Duration;

use axum::{
    extract::{FromRequestParts, Request, State},
    http::{Method, StatusCode, header, request::Parts},
    middleware::Next,
    response::Response,
};
use engine::{DropReason, Role, Sender};
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::Problem;
use crate::{
    auth::Access,
    context::Context,
    storefront::{Address, Peer},
};

/// Middleware that lets a storefront key through within its limits, and else any key with `role`.
pub async fn guard(
    State((context, role)): State<(Context, Role)>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let (mut head, body) = request.into_parts();
    let caller = match context.access.public_caller(&head.uri, &head.headers).await? {
        None => context.access.admit(&head.method, &head.headers, role).await?,
        Some(caller) => {
            let address = Address::from_request_parts(&mut head, &context).await?;
            let refuse = |status, reason: DropReason, example: &str| {
                context.count_drops(Sender::Storefront, reason, 1, example);
                Problem::new(status, app::ui::format::sentence(&reason.to_string()))
            };
            (context.storefront.limits.admit_request(address, &caller.name))
                .map_err(|reason| refuse(StatusCode::TOO_MANY_REQUESTS, reason, ""))?;
            if !context.access.allows_origin(&head) {
                let origin = head.headers.get(header::ORIGIN).and_then(|it| it.to_str().ok());
                return Err(refuse(
                    StatusCode::FORBIDDEN,
                    DropReason::Origin,
                    origin.unwrap_or_default(),
                ));
            }
            caller
        }
    };
    head.extensions.insert(caller);
    Ok(next.run(Request::from_parts(head, body)).await)
}

/// Never with credentials, so a shop's page cannot borrow the session of somebody who is signed in.
pub fn cors(access: Access) -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::predicate(move |_, request| access.allows_origin(request)))
        .allow_methods([Method::GET, Method::POST])
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE, header::IF_NONE_MATCH])
        .vary([header::ORIGIN])
        .max_age(Duration::from_hours(2))
}

impl FromRequestParts<Context> for Address {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, context: &Context) -> Result<Self, Problem> {
        let peer = parts.extensions.get::<Peer>().expect("each connection names its peer");
        Ok(context.storefront.proxies.address(*peer, &parts.headers))
    }
}
