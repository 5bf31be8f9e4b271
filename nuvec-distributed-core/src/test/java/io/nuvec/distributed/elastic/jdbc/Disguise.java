package io.nuvec.distributed.elastic.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import javax.sql.DataSource;

/** Puts a fault or another database's habit before a real JDBC object. */
final class Disguise {
  private Disguise() {}

  interface Real {
    Object call() throws Throwable;
  }

  /** It may change the arguments before it calls the real method. */
  interface Habit {
    Object answer(String method, Object[] arguments, Real real) throws Throwable;
  }

  static <T> T of(Class<T> type, T target, Habit habit) {
    return type.cast(
        Proxy.newProxyInstance(
            Disguise.class.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              try {
                return habit.answer(
                    method.getName(), arguments, () -> method.invoke(target, arguments));
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            }));
  }

  /** The habit is that of each connection. What lies behind cannot be unwrapped. */
  static DataSource ofConnections(DataSource source, Habit habit) {
    return of(
        DataSource.class,
        source,
        (method, arguments, real) ->
            switch (method) {
              case "getConnection" -> of(Connection.class, (Connection) real.call(), habit);
              case "isWrapperFor" -> false;
              default -> real.call();
            });
  }
}
