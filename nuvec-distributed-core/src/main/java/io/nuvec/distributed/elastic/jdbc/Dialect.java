package io.nuvec.distributed.elastic.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;

/** Where databases differ: in their types, and in how they report an error. */
enum Dialect {
  POSTGRESQL("BIGINT", "TEXT", "OCTET_LENGTH"),
  H2("BIGINT", "TEXT", "OCTET_LENGTH"),
  /** Also MariaDB. Their TEXT ends at 64 KB. */
  MYSQL("BIGINT", "MEDIUMTEXT", "OCTET_LENGTH"),
  SQL_SERVER("BIGINT", "VARCHAR(MAX)", "DATALENGTH"),
  ORACLE("NUMBER(19)", "CLOB", "LENGTH"),
  DB2("BIGINT", "CLOB(4M)", "LENGTH"),
  SQLITE("BIGINT", "TEXT", "LENGTH"),
  OTHER("BIGINT", "CLOB", "LENGTH");

  final String versionType;
  final String textType;
  final String lengthFunction;

  Dialect(String versionType, String textType, String lengthFunction) {
    this.versionType = versionType;
    this.textType = textType;
    this.lengthFunction = lengthFunction;
  }

  static Dialect of(Connection connection) throws SQLException {
    String product = connection.getMetaData().getDatabaseProductName();
    return switch (product) {
      case "PostgreSQL" -> POSTGRESQL;
      case "H2" -> H2;
      case "MySQL", "MariaDB" -> MYSQL;
      case "Microsoft SQL Server" -> SQL_SERVER;
      case "Oracle" -> ORACLE;
      case "SQLite" -> SQLITE;
      default -> product.startsWith("DB2") ? DB2 : OTHER;
    };
  }

  /** Whether the table or one of its columns is missing, or the user lacks a right to it. */
  boolean isMissingOrDenied(SQLException e) {
    return switch (this) {
      case SQL_SERVER -> hasCode(e, 207, 208, 229) || hasState(e, "S0002") || hasState(e, "42");
      case SQLITE -> hasCode(e, 1);
      default -> hasState(e, "42");
    };
  }

  boolean isReadOnly(SQLException e) {
    return switch (this) {
      case H2 -> hasCode(e, 90097);
      case MYSQL -> hasCode(e, 1290, 1792, 1836);
      case SQL_SERVER -> hasCode(e, 3906);
      case ORACLE -> hasCode(e, 16000);
      case DB2 -> hasCode(e, -1773);
      case SQLITE -> hasCode(e, 8);
      case POSTGRESQL, OTHER -> hasState(e, "25006");
    };
  }

  /**
   * Class 23 is any violated constraint, and 23502 a missing value. SQLite's driver gives no
   * states.
   */
  boolean isDuplicate(SQLException e) {
    return this == SQLITE ? hasCode(e, 19) : hasState(e, "23") && !hasState(e, "23502");
  }

  static boolean isTooLong(SQLException e) {
    return hasState(e, "22001");
  }

  static boolean isRolledBack(SQLException e) {
    return hasState(e, "40001");
  }

  /** 08004 is a server that was reached, and turned the connection down. */
  static boolean isUnreachable(SQLException e) {
    return hasState(e, "08") && !hasState(e, "08004");
  }

  private static boolean hasState(SQLException e, String start) {
    return e.getSQLState() != null && e.getSQLState().startsWith(start);
  }

  private static boolean hasCode(SQLException e, int... codes) {
    return Arrays.stream(codes).anyMatch(code -> code == e.getErrorCode());
  }
}
