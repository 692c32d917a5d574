-- A checksum covers a row's other columns, apart from those that are said to change.

-- Under its new name, a server of format 1 that is still running can neither read nor write the log.
ALTER TABLE head RENAME TO log_head;
ALTER TABLE log_head DROP COLUMN feeds;
-- The last commit that held a publish, an import or another decision. No answer may be older.
ALTER TABLE log_head ADD COLUMN decided BIGINT NOT NULL DEFAULT 0;
-- The last commit that deleted a document.
ALTER TABLE log_head ADD COLUMN documents_deleted BIGINT NOT NULL DEFAULT 0;
-- The last commit that changed the catalog other than by adding to its end.
ALTER TABLE log_head ADD COLUMN catalog_reordered BIGINT NOT NULL DEFAULT 0;
-- The sum of the ids of the blocks that count, each modulo 1,000,003. It tells if one goes missing.
ALTER TABLE log_head ADD COLUMN blocks_sum BIGINT NOT NULL DEFAULT 0;

-- A random id for each recent commit. Whoever finds another id at a position that they have read
-- knows that the log has forked.
CREATE TABLE commits (
    position BIGINT PRIMARY KEY,
    id BIGINT NOT NULL
);

-- One row: the head's checkpoint, and when the newest event of each signal had happened by then.
CREATE TABLE checkpoints (
    position BIGINT PRIMARY KEY,
    feeds BYTEA NOT NULL,
    checksum BIGINT NOT NULL
);

-- What is in force, as JSON: formulas, hidden products, imports, voids, keys, experiments, drafts,
-- reports and so on. A row was last written at position, and put there by its author at made.
CREATE TABLE documents (
    collection TEXT NOT NULL,
    name TEXT NOT NULL,
    position BIGINT NOT NULL,
    made BIGINT NOT NULL,
    at TEXT NOT NULL,
    author TEXT NOT NULL,
    body TEXT NOT NULL,
    checksum BIGINT NOT NULL,
    PRIMARY KEY (collection, name)
);
CREATE INDEX documents_by_position ON documents (position);

-- What people did, as JSON, for the History page. Nothing else reads it.
CREATE TABLE history (
    position BIGINT NOT NULL,
    part BIGINT NOT NULL,
    at TEXT NOT NULL,
    author TEXT NOT NULL,
    kind TEXT NOT NULL,
    action TEXT NOT NULL,
    checksum BIGINT NOT NULL,
    PRIMARY KEY (position, part)
);

-- The products for which an import repeated the last patch before it. Only an undo reads these.
CREATE TABLE catalog_echoes (
    position BIGINT NOT NULL,
    part BIGINT NOT NULL,
    source BIGINT NOT NULL,
    fills BIGINT NOT NULL,
    data BYTEA NOT NULL,
    checksum BIGINT NOT NULL,
    PRIMARY KEY (position, part)
);

-- The catalog's patches up to a position, joined into one for each product and value of fills.
CREATE TABLE catalog_checkpoint (
    position BIGINT NOT NULL,
    part BIGINT NOT NULL,
    source BIGINT NOT NULL,
    fills BIGINT NOT NULL,
    data BYTEA NOT NULL,
    checksum BIGINT NOT NULL,
    PRIMARY KEY (position, part)
);

-- A filter of the shoppers and products in the events after one position and through another.
CREATE TABLE event_index (
    through_position BIGINT PRIMARY KEY,
    after_position BIGINT NOT NULL,
    data BYTEA NOT NULL,
    checksum BIGINT NOT NULL
);

-- What one instance finds wrong with a part of the product, for every instance to show.
CREATE TABLE troubles (
    part TEXT PRIMARY KEY,
    problem TEXT NOT NULL,
    at BIGINT NOT NULL
);

-- One row, which instances overwrite to learn whether the store takes writes.
CREATE TABLE probe (
    one BIGINT PRIMARY KEY CHECK (one = 1),
    data BYTEA NOT NULL
);

-- What became of the events from browsers and from Segment: taken, by type, or dropped, by reason.
CREATE TABLE arrivals (
    day BIGINT NOT NULL,
    source TEXT NOT NULL,
    dropped BIGINT NOT NULL,
    what TEXT NOT NULL,
    events BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    example TEXT NOT NULL,
    PRIMARY KEY (day, source, dropped, what)
);

-- The impressions and clicks that count, added up by the commits that hold them.
CREATE TABLE exposure (
    ranking TEXT NOT NULL,
    day BIGINT NOT NULL,
    impressions BIGINT NOT NULL,
    clicks BIGINT NOT NULL,
    PRIMARY KEY (ranking, day)
);

-- Records that the broker had deleted before they were read.
ALTER TABLE stream_partitions ADD COLUMN lost BIGINT NOT NULL DEFAULT 0;

-- A duplicate now has the same type and product as well as the same id. The next ingest makes the
-- runs again from the events, starting well before the oldest that there was.
UPDATE log_head SET decided = position, ids_sealed = CASE
    WHEN NOT EXISTS (SELECT 1 FROM event_id_runs) THEN ids_sealed
    ELSE (SELECT COALESCE(MAX(position), 0) FROM events
          WHERE received_at < (SELECT MIN(sealed_at) FROM event_id_runs) - 172800000) END;
DROP TABLE event_id_pages;
DROP TABLE event_id_runs;

-- What ingest recalls of the events up to a position: a filter that says "maybe", and sorted pages
-- of hashes. Day -1 has event ids, and day -2 the keys and ids of order lines. Any other has how
-- often each shopper did what on that day.
CREATE TABLE runs (
    id BIGINT PRIMARY KEY,
    day BIGINT NOT NULL,
    position BIGINT NOT NULL,
    sealed_at BIGINT NOT NULL,
    pages BIGINT NOT NULL,
    data BYTEA NOT NULL,
    checksum BIGINT NOT NULL
);

CREATE TABLE run_pages (
    run BIGINT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    page BIGINT NOT NULL,
    data BYTEA NOT NULL,
    checksum BIGINT NOT NULL,
    PRIMARY KEY (run, page)
);

-- The live orders to which a cancel may be traced. The keys are hashes of the shopper and product,
-- and of the order's id, or 0 for none. A row is kept for 90 days from since. The runs are its
-- index, since one on a hash would rewrite a page for each order.
CREATE TABLE order_lines (
    id BIGINT PRIMARY KEY,
    shopper_key BIGINT NOT NULL,
    order_key BIGINT NOT NULL,
    since BIGINT NOT NULL,
    data BYTEA NOT NULL,
    checksum BIGINT NOT NULL
);

-- The same of cancels, each with where it is booked. One goes no later than its order.
CREATE TABLE cancel_lines (
    id BIGINT PRIMARY KEY,
    shopper_key BIGINT NOT NULL,
    order_key BIGINT NOT NULL,
    since BIGINT NOT NULL,
    data BYTEA NOT NULL,
    checksum BIGINT NOT NULL
);
CREATE INDEX cancel_lines_by_shopper ON cancel_lines (shopper_key) WHERE shopper_key <> 0;
CREATE INDEX cancel_lines_by_order ON cancel_lines (order_key) WHERE order_key <> 0;
CREATE INDEX cancel_lines_by_age ON cancel_lines (since);

-- What an experiment's users did, many to a row. A shard is the first bits of their hashes.
CREATE TABLE experiment_shards (
    experiment BIGINT NOT NULL,
    shard BIGINT NOT NULL,
    journeys BYTEA NOT NULL,
    checksum BIGINT NOT NULL,
    PRIMARY KEY (experiment, shard)
);

-- In blocks, added_at, retired_at and purge_after change.
ALTER TABLE blocks ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE block_data ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE catalog ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
-- In experiments, closed and erasures change.
ALTER TABLE experiments ADD COLUMN erasures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE experiments ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE product_ids ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;

DROP TABLE actions;
DROP TABLE experiment_users;
