-- What cells keep with nlk:keep!.
CREATE TABLE kept (
    cell    TEXT NOT NULL,
    account TEXT NOT NULL,
    key     TEXT NOT NULL,
    -- As JSON.
    value   TEXT NOT NULL,
    PRIMARY KEY (cell, account, key)
);
