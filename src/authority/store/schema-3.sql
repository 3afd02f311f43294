-- What cells keep with nlk:keep!.
CREATE TABLE kept (
    cell    TEXT NOT NULL,
    account TEXT NOT NULL,
    key     TEXT NOT NULL,
    -- As JSON.
    value   TEXT NOT NULL,
    PRIMARY KEY (cell, account, key)
);

-- A plan that waits for a person has its question in approvals, under the same id.
CREATE TABLE plans (
    id          TEXT PRIMARY KEY,
    title       TEXT NOT NULL,
    source      TEXT NOT NULL,
    made_at     INTEGER NOT NULL,
    -- Null while it waits, and empty if it needed nobody.
    approved_by TEXT,
    -- What an undo leaves as it is, as a JSON array of sentences.
    remarks     TEXT NOT NULL,
    -- A person stopped it half way.
    is_held     INTEGER NOT NULL
);

CREATE TABLE steps (
    plan     TEXT NOT NULL,
    number   INTEGER NOT NULL,
    name     TEXT NOT NULL,
    account  TEXT NOT NULL,
    target   TEXT NOT NULL,
    -- The call and what was shown of it, as JSON. Kept only while it may be needed.
    content  TEXT,
    -- The journal entry that it takes back, and which part of that entry's undo it is.
    undoes   INTEGER,
    part     INTEGER,
    -- Once it has a journal entry, that entry's outcome counts instead.
    outcome  TEXT NOT NULL,
    note     TEXT,
    write_id INTEGER,
    PRIMARY KEY (plan, number)
);
CREATE INDEX steps_by_write ON steps (write_id) WHERE write_id IS NOT NULL;
CREATE INDEX steps_by_undone ON steps (undoes) WHERE undoes IS NOT NULL;
CREATE INDEX plans_by_age ON plans (made_at);

-- The calls that would take a write back, as JSON.
ALTER TABLE journal ADD COLUMN undo TEXT;
-- A model made it, and neither a person nor a permission was needed.
ALTER TABLE journal ADD COLUMN is_unasked INTEGER NOT NULL DEFAULT 0;
CREATE INDEX journal_with_undo ON journal (sent_at) WHERE undo IS NOT NULL;
CREATE INDEX journal_unasked ON journal (sent_at) WHERE is_unasked;
