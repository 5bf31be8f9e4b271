package com.example.search;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Repository;

/** The table in {@code schema.sql}. Each write is committed when its method returns. */
@Repository
class VectorTable {
  private final JdbcClient jdbc;

  VectorTable(JdbcClient jdbc) {
    this.jdbc = jdbc;
  }

  Index load(int shard) {
    Index index = new Index();
    RowCallbackHandler add = row -> index.put(row.getString("id"), vectorOf(row));
    jdbc.sql("SELECT id, vector FROM vectors WHERE shard = ?").param(shard).query(add);
    return index;
  }

  Optional<float[]> find(String id) {
    return jdbc.sql("SELECT vector FROM vectors WHERE id = ?")
        .param(id)
        .query((row, number) -> vectorOf(row))
        .optional();
  }

  void put(String id, int shard, float[] vector) {
    jdbc.sql(
            """
            INSERT INTO vectors (id, shard, vector) VALUES (?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET vector = excluded.vector
            """)
        .params(id, shard, vector)
        .update();
  }

  void delete(String id) {
    jdbc.sql("DELETE FROM vectors WHERE id = ?").param(id).update();
  }

  static float[] vectorOf(ResultSet row) throws SQLException {
    Float[] boxed = (Float[]) row.getArray("vector").getArray();
    float[] vector = new float[boxed.length];
    for (int i = 0; i < vector.length; i++) {
      vector[i] = boxed[i];
    }
    return vector;
  }
}
