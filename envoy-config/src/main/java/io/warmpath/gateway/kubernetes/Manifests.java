package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.node.MissingNode;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The objects of a cluster, or of the files that describe one. They are only ever read. */
public interface Manifests {
    /** Without a namespace, those of all. A kind that the cluster does not know has none. */
    List<Manifest> list(Kind kind, @Nullable String namespace);

    default Optional<Manifest> find(Kind kind, ObjectName id) {
        return list(kind, kind == Kind.GATEWAY_CLASS ? null : id.namespace()).stream()
                .filter(object -> object.id().name().equals(id.name()))
                .findFirst();
    }

    /** Ends the sentence "It is not ...". */
    String place();

    default Manifest require(Kind kind, ObjectName id, String advice) {
        return find(kind, id)
                .orElseThrow(() -> new Manifest(kind, id, MissingNode.getInstance())
                        .refusal("it is not " + place() + ". " + advice));
    }
}
