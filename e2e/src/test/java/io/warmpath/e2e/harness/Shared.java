package io.warmpath.e2e.harness;

import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Gives every test the same instance of a {@link Fixture}, which is closed when all have run. */
public final class Shared implements ParameterResolver {
    /** Something slow to start. It needs a constructor without arguments. */
    public interface Fixture extends AutoCloseable {}

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return Fixture.class.isAssignableFrom(parameter.getParameter().getType());
    }

    @Override
    public Object resolveParameter(ParameterContext parameter, ExtensionContext context) {
        return context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(parameter.getParameter().getType());
    }
}
