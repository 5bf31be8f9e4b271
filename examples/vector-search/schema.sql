CREATE TABLE vectors (
  id     text    PRIMARY KEY,
  shard  integer NOT NULL, -- Shards.shardOf(id)
  vector real[]  NOT NULL
);
CREATE INDEX ON vectors (shard);
