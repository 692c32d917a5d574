-- One schema for SQLite and PostgreSQL. Times are milliseconds since 1970, UTC.

-- One row. Every write locks it, so the order of log positions is the order of commits.
CREATE TABLE head (
    one BIGINT PRIMARY KEY CHECK (one = 1),
    store_id TEXT NOT NULL,
    secret TEXT NOT NULL,
    position BIGINT NOT NULL DEFAULT 0,
    -- Events up to this position are in the live blocks.
    checkpoint BIGINT NOT NULL DEFAULT 0,
    -- Event ids up to this position are in event_id_runs.
    ids_sealed BIGINT NOT NULL DEFAULT 0,
    -- Events up to this position may have been deleted.
    events_pruned BIGINT NOT NULL DEFAULT 0,
    -- Blocks retired up to this position may have been deleted.
    blocks_pruned BIGINT NOT NULL DEFAULT 0,
    -- When the newest event of each signal happened, as of the checkpoint.
    feeds BYTEA
);

-- What people did: publishes, imports, keys and the like, as JSON. Kept for ever.
CREATE TABLE actions (
    position BIGINT PRIMARY KEY,
    data TEXT NOT NULL
);

-- One batch of live events a row, with the earliest and latest time at which they happened.
CREATE TABLE events (
    position BIGINT PRIMARY KEY,
    received_at BIGINT NOT NULL,
    earliest BIGINT NOT NULL,
    latest BIGINT NOT NULL,
    data BYTEA NOT NULL
);
CREATE INDEX events_by_time ON events (latest, position);

-- The ids of the products whose keys run from first_key to just before end_key.
CREATE TABLE product_ids (
    end_key BIGINT PRIMARY KEY,
    first_key BIGINT NOT NULL,
    data BYTEA NOT NULL
);

-- The catalog is these patches, applied in order. Source 0 is the API; any other is an import.
-- Those that only fill gaps, as the names in a file of events do, go before all others.
CREATE TABLE catalog (
    position BIGINT NOT NULL,
    part BIGINT NOT NULL,
    source BIGINT NOT NULL,
    fills BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (position, part)
);

-- Totals of one source, day or hour (-1 is the whole day) and audience (0 is everyone).
-- A block counts from the position added_at until retired_at; before that it is only staged.
CREATE TABLE blocks (
    id BIGINT PRIMARY KEY,
    source BIGINT NOT NULL,
    day BIGINT NOT NULL,
    hour BIGINT NOT NULL,
    audience BIGINT NOT NULL,
    summary BYTEA NOT NULL,
    added_at BIGINT,
    retired_at BIGINT,
    purge_after BIGINT
);
CREATE INDEX blocks_by_source ON blocks (source);
CREATE INDEX blocks_by_added ON blocks (added_at);
CREATE INDEX blocks_by_retired ON blocks (retired_at);
CREATE INDEX blocks_by_purge ON blocks (purge_after);

CREATE TABLE block_data (
    id BIGINT PRIMARY KEY REFERENCES blocks (id) ON DELETE CASCADE,
    data BYTEA NOT NULL
);

-- Older event ids: a filter that says "maybe", and sorted pages that say yes or no.
CREATE TABLE event_id_runs (
    run BIGINT PRIMARY KEY,
    sealed_at BIGINT NOT NULL,
    pages BIGINT NOT NULL,
    data BYTEA NOT NULL
);

CREATE TABLE event_id_pages (
    run BIGINT NOT NULL REFERENCES event_id_runs (run) ON DELETE CASCADE,
    page BIGINT NOT NULL,
    data BYTEA NOT NULL,
    PRIMARY KEY (run, page)
);

-- One row, held by the instance that writes boards. It raises beat; each new holder raises token.
CREATE TABLE lease (
    one BIGINT PRIMARY KEY CHECK (one = 1),
    held BIGINT NOT NULL,
    token BIGINT NOT NULL,
    beat BIGINT NOT NULL
);
INSERT INTO lease (one, held, token, beat) VALUES (1, 0, 0, 0);

-- One-time sign-in links and browser sessions, by the hash of their token.
CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    key_hash TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- An experiment's sums over the events up to a log position. Once closed, they are final.
CREATE TABLE experiments (
    id BIGINT PRIMARY KEY,
    position BIGINT NOT NULL,
    closed BIGINT NOT NULL,
    ledger BYTEA NOT NULL
);

-- What each user did during an experiment, by a hash of their id. Deleted once it is closed.
CREATE TABLE experiment_users (
    experiment BIGINT NOT NULL,
    user_key BIGINT NOT NULL,
    journey BYTEA NOT NULL,
    PRIMARY KEY (experiment, user_key)
);

-- Each Kafka consumer group, with its last sign of life and any trouble that it reported.
CREATE TABLE streams (
    consumer_group TEXT PRIMARY KEY,
    heard_at BIGINT NOT NULL,
    problem TEXT NOT NULL,
    problem_at BIGINT NOT NULL
);

-- next_offset changes only in the commit that stores the records before it.
CREATE TABLE stream_partitions (
    consumer_group TEXT NOT NULL,
    topic TEXT NOT NULL,
    number BIGINT NOT NULL,
    next_offset BIGINT NOT NULL DEFAULT 0,
    lag BIGINT NOT NULL DEFAULT 0,
    dead_letters BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (consumer_group, topic, number)
);

-- The newest records that could not be read.
CREATE TABLE dead_letters (
    id BIGINT PRIMARY KEY,
    received_at BIGINT NOT NULL,
    topic TEXT NOT NULL,
    number BIGINT NOT NULL,
    record_offset BIGINT NOT NULL,
    reason TEXT NOT NULL,
    payload BYTEA NOT NULL
);
