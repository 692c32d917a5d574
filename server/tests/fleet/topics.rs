use jiff::{SignedDuration, Timestamp};
use kafka::rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use scoring::{EventType, Moment};
use serde_json::json;

use crate::{broker::*, *};

#[tokio::test]
async fn each_documented_shape_counts_from_the_earliest_offset_on_its_own_day() {
    let (broker, now) = (Broker::start(1), Timestamp::now());
    let earlier = now - SignedDuration::from_hours(48);
    let envelope = |id, kind, data| {
        json!({"eventId": id, "eventType": kind, "occurredAt": earlier, "data": data}).to_string()
    };
    let items = json!([{"productId": 4, "unitPrice": 100, "quantity": 10}, {"productId": 4, "unitPrice": "10"}, {"productId": 5}]);
    let order = envelope("o1", "ORDER_PAID", json!({"userId": 9, "items": items}));
    let like = envelope("c1", "PRODUCT_LIKED", json!({"productId": "3"}));
    broker.send("events", None, [Sent::view(1, earlier).json().to_string()]);
    broker.send("product-views", Some(earlier.as_millisecond()), [r#"{"sku": 2}"#; 2]);
    broker.send(
        "catalog-events",
        None,
        [&like, &like, &envelope("c2", "STOCK_CHANGED", json!(null))],
    );
    broker.send(
        "order-events",
        None,
        [&order, &order, &envelope("o2", "ORDER_SHIPPED", json!({}))],
    );

    let app = broker.app();
    let server = app.serve(&[]).await;
    let event = |product, kind, price, quantity| Sent {
        kind,
        price,
        quantity,
        ..Sent::view(product, earlier)
    };
    let mut events = [1, 2, 2].map(|product| Sent::view(product, earlier)).to_vec();
    events.push(event(3, EventType::Like, None, 1.0));
    events.extend(
        [(4, Some(100.0), 10.0), (4, Some(10.0), 1.0), (5, None, 1.0)]
            .map(|it| event(it.0, EventType::Order, it.1, it.2)),
    );
    await_board(&server, &Reference::of(&events), Moment::of_day(utc().hour_of(earlier).day()))
        .await;
    await_metric(&server, r#"events_total{outcome="duplicate"}"#, 4.0).await;
    assert_eq!(metric(&server, r#"events_total{outcome="rejected"}"#).await, 0.0);
}

#[tokio::test]
async fn unreadable_records_are_listed_once_and_block_nothing() {
    let (broker, now) = (Broker::start(1), Timestamp::now());
    let (view, app) = (Sent::view(1, now), broker.app());
    let order = |items| json!({"eventType": "ORDER_PAID", "data": {"items": items}}).to_string();
    let unreadable: [&[u8]; 4] =
        [b"\xff\x00<b>binary", b"42", b"{\"type\": \"share\"}", b"{\"type\": \"view\"}"];
    broker.send("events", None, unreadable.into_iter().chain([view.json().to_string().as_bytes()]));
    broker.send(
        "order-events",
        Some(now.as_millisecond()),
        [order(json!([])), order(json!([{"productId": 2, "unitPrice": -1}, {"productId": 3}]))],
    );
    broker.cluster.request_errors(
        RDKafkaApiKey::Fetch,
        &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION; 3],
    );
    broker.cluster.request_errors(
        RDKafkaApiKey::OffsetCommit,
        &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT; 20],
    );

    let mut reference =
        Reference::of(&[view.clone(), Sent { kind: EventType::Order, ..Sent::view(3, now) }]);
    for _ in 0..2 {
        // Dropping a server kills it, and none of these events has an id.
        let server = app.serve(&[]).await;
        broker.send("events", None, [view.json().to_string()]);
        reference.events.push(view.clone());
        await_board(&server, &reference, this_month(now)).await;
        await_metric(&server, "kafka_dead_letters", 6.0).await;
        await_metric(&server, "kafka_lag", 0.0).await;
        let page = server.text("/feeds").await;
        for shown in [
            "&lt;b&gt;binary",
            "is not JSON",
            "is not an event type",
            "product_id is missing",
            "no line items in data.items",
            "price is negative",
        ] {
            assert!(page.contains(shown), "{shown}");
        }
    }
}

#[tokio::test]
async fn a_record_that_only_its_commit_rejects_is_listed_whole() {
    let broker = Broker::start(1);
    let order = |id, currency| {
        let at = Timestamp::now();
        json!({"type": "order", "product_id": id, "price": 5, "currency": currency, "timestamp": at})
    };
    broker.send(
        "events",
        None,
        [order("home", "USD"), order("abroad", "EUR")].map(|it| it.to_string()),
    );
    let app = broker.app();
    let server = app.serve(&[]).await;
    await_metric(&server, "kafka_dead_letters", 1.0).await;
    assert!(server.text("/feeds").await.contains("abroad"));
}

#[tokio::test]
async fn a_new_store_reads_everything_whatever_the_group_has_committed() {
    let (broker, now) = (Broker::start(2), Timestamp::now());
    let events = traffic(1, 500, 40, now, 30);
    broker.send("events", None, records(&events));
    for _ in 0..2 {
        let app = broker.app();
        let mut server = app.serve(&[]).await;
        await_board(&server, &Reference::of(&events), this_month(now)).await;
        // The lag is reported together with the commit to Kafka.
        eventually(async || {
            server
                .text("/metrics")
                .await
                .contains("kafka_lag{")
                .then_some(())
                .ok_or("lag is shown".to_owned())
        })
        .await;
        assert!(server.process.end("TERM").success());
    }
}

fn records(events: &[Sent]) -> Vec<String> {
    events.iter().map(|event| event.json().to_string()).collect()
}

#[tokio::test]
async fn a_topic_made_anew_counts_once_it_is_reset_and_no_other_counts_twice() {
    let ([old, new], now) = ([Broker::start(1), Broker::start(1)], Timestamp::now());
    let views = |product, count| vec![Sent::view(product, now); count];
    // To its consumer, a topic on another cluster is the same topic made anew.
    old.send("events", None, records(&views(1, 10)));
    new.send("events", None, records(&views(3, 4)));
    for broker in [&old, &new] {
        broker.send("product-views", Some(now.as_millisecond()), [r#"{"sku": 2}"#; 5]);
    }
    let (app, mut counted) = (old.app(), [views(1, 10), views(2, 5)].concat());
    let first = app.serve(&[]).await;
    await_board(&first, &Reference::of(&counted), this_month(now)).await;
    drop(first);

    let app = app.with("KAFKA_BOOTSTRAP_SERVERS", &new.cluster.bootstrap_servers());
    let server = app.serve(&[]).await;
    testing::eventually_says("ranking-lab reset-topic events", async || server.text("/live").await)
        .await;
    // Not even what passes the old offset counts meanwhile.
    new.send("events", None, records(&views(3, 16)));
    await_metric(&server, "kafka_lag", 20.0).await;
    assert!(app.fail(&["reset-topic", "evnets"]).contains("never read"));
    app.run(&["reset-topic", "events"]);
    counted.extend(views(3, 20));
    await_board(&server, &Reference::of(&counted), this_month(now)).await;
}

#[tokio::test]
async fn records_that_retention_took_are_counted_and_logged() {
    let (broker, now) = (Broker::start(1), Timestamp::now());
    let (app, view) = (broker.app(), Sent::view(1, now));
    broker.send("events", None, records(std::slice::from_ref(&view)));
    let first = app.serve(&[]).await;
    await_board(&first, &Reference::of(std::slice::from_ref(&view)), this_month(now)).await;
    await_metric(&first, "kafka_lost_records", 0.0).await;
    drop(first);

    for _ in 0..12 {
        broker.send("events", None, vec![format!("{:<1000}", view.json().to_string()); 1000]);
    }
    let server = app.serve(&[]).await;
    testing::eventually_says("deleted before they were read", async || server.log()).await;
    eventually(async || {
        let lost = metric(&server, "kafka_lost_records").await;
        let read = metric(&server, r#"events_total{outcome="accepted"}"#).await;
        (lost > 6000.0 && lost + read == 12_000.0).then_some(()).ok_or(format!("{lost} + {read}"))
    })
    .await;
    assert!(server.text("/feeds").await.contains("deleted before they were read"));
}

#[tokio::test]
async fn schema_registry_the_newer_group_protocol_and_kubernetes_need_no_setting() {
    let (broker, now) = (Broker::start(2), Timestamp::now());
    let events = traffic(1, 50, 10, now, 0);
    broker.send(
        "events",
        None,
        records(&events).iter().map(|json| format!("\0\0\0\x01\x07{json}")),
    );
    let app = (broker.plain_app().with("KAFKA_GROUP_PROTOCOL", "consumer"))
        .with("KAFKA_PORT", "tcp://127.0.0.1:9092")
        .with("KAFKA_PORT_9092_TCP_ADDR", "127.0.0.1")
        .with("KAFKA_SERVICE_HOST", "127.0.0.1")
        .with("KAFKA_BOOTSTRAP_SERVICE_PORT_TLS", "9093");
    let server = app.serve(&[]).await;
    await_board(&server, &Reference::of(&events), this_month(now)).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn tls_trusts_the_authorities_of_the_system_in_a_namespace() {
    let (app, port) = (App::new(), testing::free_port());
    redis_shapes::certify(&app);
    let (address, heard) = (format!("127.0.0.1:{port}"), app.path("heard"));
    let mut listen = std::process::Command::new("openssl");
    listen.args([
        "s_server",
        "-quiet",
        "-cert",
        "server.pem",
        "-key",
        "server.key",
        "-accept",
        &address,
    ]);
    listen
        .current_dir(&app.folder)
        .stdin(std::process::Stdio::piped())
        .stdout(std::fs::File::create(&heard).unwrap());
    let _broker = testing::Process::spawn(&mut listen);

    let trust = format!(
        "unset SSL_CERT_FILE SSL_CERT_DIR && mount -t tmpfs none /etc/ssl/certs && cp {} /etc/ssl/certs/ca-certificates.crt",
        app.path("ca.pem")
    );
    let app = (app.after(&["unshare", "-rm"], &trust).with("KAFKA", CONFIG))
        .with("KAFKA_BOOTSTRAP_SERVERS", &address)
        .with("KAFKA_SECURITY_PROTOCOL", "ssl");
    let _server = app.serve(&[]).await;
    // Its first request, which names it, is sent only after the handshake.
    testing::eventually_says("ranking-lab", async || {
        String::from_utf8_lossy(&std::fs::read(&heard).unwrap()).into()
    })
    .await;
}

#[tokio::test]
async fn a_broker_that_is_away_is_reported() {
    let broker = Broker::start(1);
    broker.cluster.broker_down(1).unwrap();
    let app = (broker
        .app()
        .with("KAFKA_SECURITY_PROTOCOL", "sasl_ssl")
        .with("KAFKA_SASL_MECHANISM", "SCRAM-SHA-512"))
    .with("KAFKA_SASL_USERNAME", "shop")
    .with("KAFKA_SASL_PASSWORD", "kafka-secret");
    let server = app.serve(&[]).await;
    await_metric(&server, "kafka_problem", 1.0).await;
    let shown = server.log() + &server.text("/live").await;
    assert!(shown.contains("sasl_ssl://") && !shown.contains("kafka-secret"), "{}", server.log());
}

#[test]
fn a_bad_configuration_names_its_fault_and_no_secret() {
    let app = App::new();
    let client = "[client]\nbootstrap.servers = '127.0.0.1:1'\n";
    for (rest, cause) in [
        ("sasl.password = kafka-secret\n[topics.a]", "line 3"),
        ("sasl.pasword = 'kafka-secret'\n[topics.a]", "sasl.pasword"),
        ("auto.offset.reset = 'latest'\n[topics.a]", "always earliest"),
        ("[topics]", "no [topics.NAME]"),
        ("[topics.a]\ntype = 'share'", "\"share\" is not an event type"),
        ("[topics.a.types]\nPAID = 'buy'", "\"buy\" is not an event type"),
        ("[topics.a.fields]\nsku = 'id'", "\"sku\" is not a field"),
        ("[topics.a.fields]\nproduct_id = 'a[].id'\nprice = 'b[].price'", "second list"),
    ] {
        let error = app.fail(&[
            "serve",
            "--addr",
            "127.0.0.1:0",
            "--kafka",
            &app.file("kafka.toml", format!("{client}{rest}")),
        ]);
        assert!(error.contains(cause) && !error.contains("kafka-secret"), "{error}");
    }
}
