-- Under its new name, a server of format 1 that is still running can neither read nor write the log.
ALTER TABLE head RENAME TO log_head;

-- A random id for each recent commit. Whoever finds another id at a position that they have read
-- knows that the log has forked.
CREATE TABLE commits (
    position BIGINT PRIMARY KEY,
    id BIGINT NOT NULL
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
UPDATE log_head SET ids_sealed = 0;
