package io.nuvec.distributed.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.training.LocalParameterServer;
import ai.djl.training.ParameterStore;
import ai.djl.training.Trainer;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.MultiFactorTracker;
import ai.djl.training.tracker.ParameterTracker;
import ai.djl.training.tracker.WarmUpTracker;
import io.nuvec.distributed.djl.ModelLayout.Entry;
import io.nuvec.distributed.state.StatePart;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What an optimizer remembers: its counts of updates, and its tables, such as Adam's means, which
 * have an array for each parameter. Both go by parameter ids, which differ between processes, so
 * they are saved in the order of the parameters.
 */
final class OptimizerState implements StatePart {
  private static final String TABLE =
      "java.util.Map<java.lang.String, java.util.Map<ai.djl.Device, ai.djl.ndarray.NDArray>>";
  private static final int NEVER_UPDATED = -1;

  private final Optimizer optimizer;
  private final Map<String, NDArray> weights = new LinkedHashMap<>();
  private final Map<String, Integer> counts;
  private final List<Map<String, Map<Device, NDArray>>> tables = new ArrayList<>();

  /** The one kind of DJL's trackers that remembers where it is, and cannot go back by itself. */
  private final List<MultiFactorTracker> trackers = new ArrayList<>();

  /**
   * @throws IllegalArgumentException if the optimizer may remember anything else
   */
  @SuppressWarnings("unchecked")
  OptimizerState(Optimizer optimizer, List<Entry> entries) {
    this.optimizer = optimizer;
    entries.forEach(entry -> weights.put(entry.parameter().getId(), entry.array()));
    counts = (Map<String, Integer>) DjlFields.get(optimizer, Optimizer.class, "updateCounts");
    for (Class<?> type = optimizer.getClass();
        type != Optimizer.class;
        type = type.getSuperclass()) {
      Field[] fields = type.getDeclaredFields();
      Arrays.sort(fields, Comparator.comparing(Field::getName));
      for (Field field : fields) {
        if (field.getGenericType().getTypeName().equals(TABLE)) {
          tables.add(
              (Map<String, Map<Device, NDArray>>) DjlFields.get(optimizer, type, field.getName()));
        } else if (!isSetting(field)) {
          throw refusal("its field '%s' may hold some".formatted(field.getName()));
        } else if (ParameterTracker.class.isAssignableFrom(field.getType())) {
          addTracker(DjlFields.get(optimizer, type, field.getName()));
        }
      }
    }
    adoptArrays();
  }

  static Optimizer optimizerOf(Trainer trainer) {
    Object store = DjlFields.get(trainer, Trainer.class, "parameterStore");
    Object server = DjlFields.get(store, ParameterStore.class, "parameterServer");
    if (!(server instanceof LocalParameterServer)) {
      throw new IllegalArgumentException(
          "this engine keeps the optimizer in a %s, where its state cannot be captured. Use PyTorch."
              .formatted(server.getClass().getName()));
    }
    return (Optimizer) DjlFields.get(server, LocalParameterServer.class, "optimizer");
  }

  String description() {
    return "optimizer (%s%s)"
        .formatted(
            optimizer.getClass().getSimpleName(), trackers.isEmpty() ? "" : ", MultiFactorTracker");
  }

  /**
   * Applies the gradients. {@code Trainer.step} would refuse a first gradient that sums to zero,
   * and members have their first at different steps.
   */
  void update() {
    weights.forEach(
        (id, weight) -> {
          if (weight.hasGradient()) {
            try (NDArray gradient = weight.getGradient()) {
              optimizer.update(id, weight, gradient);
            }
          }
        });
    adoptArrays();
  }

  @Override
  public void save(OutputStream out) throws IOException {
    DataOutputStream data = new DataOutputStream(out);
    data.writeInt((Integer) DjlFields.get(optimizer, Optimizer.class, "numUpdate"));
    for (MultiFactorTracker tracker : trackers) {
      data.writeInt((Integer) DjlFields.get(tracker, MultiFactorTracker.class, "stepIndex"));
      data.writeFloat((Float) DjlFields.get(tracker, MultiFactorTracker.class, "baseValue"));
    }
    for (String id : weights.keySet()) {
      data.writeInt(counts.getOrDefault(id, NEVER_UPDATED));
      for (Map<String, Map<Device, NDArray>> table : tables) {
        Map<Device, NDArray> arrays = table.get(id);
        data.writeBoolean(arrays != null);
        if (arrays != null) {
          HostBytes.save(only(arrays), data);
        }
      }
    }
  }

  @Override
  public void load(InputStream in) throws IOException {
    DataInputStream data = new DataInputStream(in);
    DjlFields.set(optimizer, Optimizer.class, "numUpdate", data.readInt());
    for (MultiFactorTracker tracker : trackers) {
      DjlFields.set(tracker, MultiFactorTracker.class, "stepIndex", data.readInt());
      DjlFields.set(tracker, MultiFactorTracker.class, "baseValue", data.readFloat());
    }
    for (Map.Entry<String, NDArray> weight : weights.entrySet()) {
      String id = weight.getKey();
      counts.put(id, data.readInt());
      counts.remove(id, NEVER_UPDATED);
      for (Map<String, Map<Device, NDArray>> table : tables) {
        if (data.readBoolean()) {
          HostBytes.load(
              only(table.computeIfAbsent(id, absent -> zerosLike(weight.getValue()))), data);
        } else if (table.containsKey(id)) {
          only(table.remove(id)).close();
        }
      }
    }
  }

  private void addTracker(Object tracker) {
    if (tracker instanceof MultiFactorTracker remembering) {
      trackers.add(remembering);
    } else if (tracker instanceof WarmUpTracker) {
      addTracker(DjlFields.get(tracker, WarmUpTracker.class, "mainTracker"));
    }
  }

  /** DJL's own optimizers never change their settings, though they do not declare them final. */
  private static boolean isSetting(Field field) {
    Class<?> type = field.getType();
    boolean fixed =
        Modifier.isFinal(field.getModifiers())
            || field.getDeclaringClass().getPackageName().equals(Optimizer.class.getPackageName());
    return Modifier.isStatic(field.getModifiers())
        || (fixed && (type.isPrimitive() || ParameterTracker.class.isAssignableFrom(type)));
  }

  /** Checks that {@link #save} covers each array, and has the model free it, as DJL never does. */
  private void adoptArrays() {
    if (!weights.keySet().containsAll(counts.keySet())) {
      throw refusal("it has updated a parameter that is not this model's");
    }
    for (Map<String, Map<Device, NDArray>> table : tables) {
      table.forEach(
          (id, arrays) -> {
            NDArray weight = weights.get(id);
            NDArray array = only(arrays);
            if (weight == null
                || !array.shapeEquals(weight)
                || array.getDataType() != weight.getDataType()) {
              throw refusal("its array '%s' is not like a parameter with that id".formatted(id));
            } else if (!array.getManager().equals(weight.getManager())) {
              array.attach(weight.getManager());
            }
          });
    }
  }

  private static Map<Device, NDArray> zerosLike(NDArray weight) {
    return new ConcurrentHashMap<>(Map.of(weight.getDevice(), weight.zerosLike()));
  }

  /** A member trains on one device. */
  private static NDArray only(Map<Device, NDArray> arrays) {
    return arrays.values().iterator().next();
  }

  private IllegalArgumentException refusal(String reason) {
    return new IllegalArgumentException(
        ("the state of the optimizer %s cannot be captured: %s. Use a new one of DJL's, or one whose"
                + " fields are final numbers, final trackers, and maps for withDefaultState.")
            .formatted(optimizer.getClass().getName(), reason));
  }
}
