package io.nuvec.distributed.spring.template.internal;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.AnnotationIntrospector;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.BeanDeserializerBuilder;
import tools.jackson.databind.deser.DeserializationProblemHandler;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotationIntrospectorPair;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.util.ClassUtil;

/**
 * Makes the application's mapper fit to read what another version of the application has written.
 */
final class PayloadMappers {
  private PayloadMappers() {}

  /** One to which an unknown field is nothing, and a missing one is null, zero or false. */
  static JsonMapper tolerant(JsonMapper applications) {
    return applications
        .rebuild()
        .disable(
            DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
            DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES,
            DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
        .addModule(new SimpleModule("nuvec-missing").setDeserializerModifier(new ZeroIfMissing()))
        .build();
  }

  /** As a tolerant one, but it throws rather than drop a field that holds a value. */
  static JsonMapper strict(JsonMapper tolerant) {
    return tolerant
        .rebuild()
        .annotationIntrospector(
            new SeeingUnknown(tolerant.deserializationConfig().getAnnotationIntrospector()))
        .addModule(new SimpleModule("nuvec-derived").setDeserializerModifier(new SkipDerived()))
        .addHandler(new RefuseValues())
        .build();
  }

  private static boolean holdsValue(JsonNode field) {
    return !(field.isNull()
        || (field.isBoolean() && !field.booleanValue())
        || (field.isNumber() && field.decimalValue().signum() == 0));
  }

  /** Jackson's own switch for this would also turn an explicit null into zero. */
  private static final class ZeroIfMissing extends ValueDeserializerModifier {
    @Override
    public ValueDeserializer<?> modifyDeserializer(
        DeserializationConfig config, BeanDescription.Supplier type, ValueDeserializer<?> reader) {
      return type.getType().isPrimitive() ? new Primitive(reader) : reader;
    }
  }

  private static final class Primitive extends DelegatingDeserializer {
    Primitive(ValueDeserializer<?> reader) {
      super(reader);
    }

    @Override
    protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> reader) {
      return new Primitive(reader);
    }

    @Override
    public Object getAbsentValue(DeserializationContext context) {
      return ClassUtil.defaultValue(handledType());
    }
  }

  /** Many classes have {@code ignoreUnknown} out of habit, and lose a new field all the same. */
  private static final class SeeingUnknown extends AnnotationIntrospectorPair {
    SeeingUnknown(AnnotationIntrospector annotations) {
      super(annotations, AnnotationIntrospector.nopInstance());
    }

    @Override
    public JsonIgnoreProperties.Value findPropertyIgnoralByName(
        MapperConfig<?> config, Annotated element) {
      return super.findPropertyIgnoralByName(config, element).withoutIgnoreUnknown();
    }
  }

  /** What a class writes but cannot read, as with {@code isEmpty()}, it works out again itself. */
  private static final class SkipDerived extends ValueDeserializerModifier {
    @Override
    public BeanDeserializerBuilder updateBuilder(
        DeserializationConfig config,
        BeanDescription.Supplier type,
        BeanDeserializerBuilder builder) {
      type.get().findProperties().stream()
          .filter(
              property -> property.couldSerialize() && !builder.hasProperty(property.getFullName()))
          .forEach(property -> builder.addIgnorable(property.getName()));
      return builder;
    }
  }

  private static final class RefuseValues extends DeserializationProblemHandler {
    @Override
    public boolean handleUnknownProperty(
        DeserializationContext context,
        JsonParser parser,
        ValueDeserializer<?> reader,
        Object bean,
        String field) {
      if (holdsValue(context.readTree(parser))) {
        context.reportInputMismatch(
            reader, "it has no field '%s', and would drop its value", field);
      }
      return true;
    }
  }
}
