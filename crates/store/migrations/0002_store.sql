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

-- Records that the broker had deleted before they were read.
ALTER TABLE stream_partitions ADD COLUMN lost BIGINT NOT NULL DEFAULT 0;

-- A repeat now has the same type and product as well as the same id. The next ingest makes the
-- runs again from the events.
DELETE FROM event_id_runs;
UPDATE log_head SET ids_sealed = 0, decided = position;

-- In blocks, added_at, retired_at and purge_after change.
ALTER TABLE blocks ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE block_data ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE catalog ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE event_id_runs ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE event_id_pages ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
-- In experiments, closed changes.
ALTER TABLE experiments ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE experiment_users ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE product_ids ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;

DROP TABLE actions;
