-- One file holds one collection. PRAGMA user_version is its format version.

CREATE TABLE collection (
    name TEXT NOT NULL,
    settings TEXT,
    lease_owner TEXT,
    lease_expires REAL NOT NULL DEFAULT 0
);

CREATE TABLE changes (
    number INTEGER PRIMARY KEY,
    revision TEXT NOT NULL UNIQUE,
    documents TEXT NOT NULL,
    entities TEXT NOT NULL,
    removed TEXT NOT NULL DEFAULT '[]'
);

CREATE TABLE documents (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    fingerprint TEXT NOT NULL,
    title TEXT NOT NULL,
    source TEXT NOT NULL,
    file TEXT NOT NULL,
    metadata TEXT NOT NULL,
    text TEXT NOT NULL,
    origin TEXT NOT NULL DEFAULT '',
    overlay TEXT NOT NULL DEFAULT '{}',
    label_keys TEXT NOT NULL DEFAULT '[]',
    links TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX overlaid_documents ON documents (id) WHERE overlay <> '{}';
CREATE INDEX documents_by_origin ON documents (origin, file, id, fingerprint);

-- A passage's text is its document's, from start to stop, unless it is a summary of that span.
-- `refers` holds its references as JSON, and a mention's `written` a name on each line.
CREATE TABLE passages (
    number INTEGER PRIMARY KEY,
    document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    id TEXT NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    page INTEGER,
    content TEXT NOT NULL,
    failure TEXT,
    summary TEXT,
    vector BLOB NOT NULL,
    findings BLOB NOT NULL DEFAULT x'',
    refers TEXT NOT NULL DEFAULT ''
);
CREATE INDEX passages_by_document ON passages (document, start);
CREATE INDEX passages_by_content ON passages (content);
CREATE INDEX failed_passages ON passages (number) WHERE failure IS NOT NULL;

CREATE TABLE mentions (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    entity TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    about INTEGER NOT NULL,
    label TEXT NOT NULL,
    type TEXT NOT NULL DEFAULT '',
    written TEXT NOT NULL DEFAULT '',
    merged_from TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (passage, entity)
) WITHOUT ROWID;
CREATE INDEX mentions_by_entity ON mentions (entity);

CREATE TABLE facts (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    subject TEXT NOT NULL,
    predicate TEXT NOT NULL,
    object TEXT NOT NULL,
    start INTEGER NOT NULL DEFAULT 0,
    stop INTEGER NOT NULL DEFAULT 0,
    origin TEXT NOT NULL DEFAULT 'text',
    relation TEXT NOT NULL DEFAULT '',
    inverse INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (passage, subject, predicate, object)
) WITHOUT ROWID;
CREATE INDEX aliases_by_subject ON facts (subject) WHERE predicate = 'also known as';
CREATE INDEX aliases_by_object ON facts (object) WHERE predicate = 'also known as';

CREATE TABLE aliases (
    passage INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    entity TEXT NOT NULL,
    other TEXT NOT NULL,
    PRIMARY KEY (passage, entity, other)
) WITHOUT ROWID;
CREATE INDEX aliases_by_entity ON aliases (entity);
CREATE INDEX aliases_by_other ON aliases (other);

CREATE TABLE entities (
    id TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL,
    pending INTEGER NOT NULL,
    vector BLOB NOT NULL
);
CREATE INDEX pending_entities ON entities (pending) WHERE pending;

CREATE TABLE synonyms (
    first TEXT NOT NULL,
    second TEXT NOT NULL,
    score REAL NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;
CREATE INDEX synonyms_by_second ON synonyms (second);

CREATE TABLE artifacts (
    name TEXT NOT NULL PRIMARY KEY,
    data BLOB NOT NULL
);
